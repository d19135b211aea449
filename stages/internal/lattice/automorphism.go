package lattice

import (
	"math"
	"slices"
)

// Matrix is an integer matrix, by rows, that acts on fractional coordinates. It is the identity on the axes that
// a lattice lacks.
type Matrix [MaxDim]Vector

// Identity is the unit matrix.
var Identity = Matrix{{1}, {0, 1}, {0, 0, 1}, {0, 0, 0, 1}}

// Apply maps a cell.
func (m Matrix) Apply(v Vector) (image Vector) {
	for axis, row := range m {
		image[axis] = row[0]*v[0] + row[1]*v[1] + row[2]*v[2] + row[3]*v[3]
	}
	return image
}

// ApplyToPoint maps fractional coordinates.
func (m Matrix) ApplyToPoint(p Point) (image Point) {
	for axis, row := range m {
		image[axis] = row.ToPoint().Dot(p)
	}
	return image
}

// Automorphism is an element of a lattice's space group: x -> Matrix x + Translation, in fractional coordinates.
type Automorphism struct {
	Matrix      Matrix
	Translation Point
	// Sites holds the image of each site of cell 0.
	Sites []Spin
}

// Apply maps a site, whose Field is its index in the cell.
func (a Automorphism) Apply(site Spin) Spin {
	image := a.Sites[site.Field]
	return Spin{image.Field, image.At.Plus(a.Matrix.Apply(site.At))}
}

// FindAutomorphisms returns the space group modulo translations by whole cells, the identity first.
// Each element maps site 0 into cell 0.
func (c Cell) FindAutomorphisms() (group []Automorphism) {
	for _, matrix := range c.findPointGroup() {
		for _, target := range c.Sites {
			element := Automorphism{Matrix: matrix, Translation: target.Plus(matrix.ApplyToPoint(c.Sites[0]).Times(-1))}
			for _, site := range c.Sites {
				if image, found := c.FindSite(matrix.ApplyToPoint(site).Plus(element.Translation)); found {
					element.Sites = append(element.Sites, image)
				}
			}
			if len(element.Sites) == len(c.Sites) {
				group = append(group, element)
			}
		}
	}
	return group
}

// findPointGroup returns the integer matrices that preserve the scalar products of the basis, the identity first.
func (c Cell) findPointGroup() []Matrix {
	partial, reciprocal := []Matrix{Identity}, c.ComputeReciprocalBasis()
	for axis, vector := range c.Basis {
		length := math.Sqrt(vector.Dot(vector))
		candidates := slices.DeleteFunc(listCellsNear(Point{}, length*(1+Tolerance), reciprocal), func(v Vector) bool {
			return v == Unit(axis) || math.Abs(c.ComputeLength(v.ToPoint())-length) > Tolerance*length
		})
		candidates = slices.Insert(candidates, 0, Unit(axis))
		var extended []Matrix
		for _, matrix := range partial {
			for _, image := range candidates {
				for row := range matrix {
					matrix[row][axis] = image[row]
				}
				if c.preservesAngles(matrix, axis) {
					extended = append(extended, matrix)
				}
			}
		}
		partial = extended
	}
	return partial
}

// preservesAngles compares the scalar products of basis vector axis with the earlier ones to those of their images.
func (c Cell) preservesAngles(matrix Matrix, axis int) bool {
	vector, image := c.Basis[axis], c.ToCartesian(matrix.Apply(Unit(axis)).ToPoint())
	for other, earlier := range c.Basis[:axis] {
		change := image.Dot(c.ToCartesian(matrix.Apply(Unit(other)).ToPoint())) - vector.Dot(earlier)
		if math.Abs(change) > 2*Tolerance*math.Sqrt(vector.Dot(vector)*earlier.Dot(earlier)) {
			return false
		}
	}
	return true
}

// ListOrbit returns the images of some sites under the space group that are distinct up to translations. Each is sorted,
// and has 0 as its lowest coordinate on every axis.
func (c Cell) ListOrbit(sites []Spin) (orbit [][]Spin) {
	for _, g := range c.FindAutomorphisms() {
		image := make([]Spin, len(sites))
		for index, site := range sites {
			image[index] = g.Apply(site)
		}
		low, _ := FindBounds(image)
		image = Translate(image, low.Times(-1))
		slices.SortFunc(image, CompareSpins)
		if !slices.ContainsFunc(orbit, func(other []Spin) bool { return slices.Equal(other, image) }) {
			orbit = append(orbit, image)
		}
	}
	return orbit
}
