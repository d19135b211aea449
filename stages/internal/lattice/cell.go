package lattice

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Tolerance is the relative difference below which two lengths are equal. It accepts 0.866 for sqrt(3)/2 and
// 0.333 for 1/3.
const Tolerance = 5e-3

// Point is a position with real coordinates. Axes that a lattice lacks are 0.
type Point [MaxDim]float64

// Plus adds two points.
func (p Point) Plus(q Point) Point {
	for axis := range p {
		p[axis] += q[axis]
	}
	return p
}

// Times scales a point.
func (p Point) Times(factor float64) Point {
	for axis := range p {
		p[axis] = float64(p[axis] * factor)
	}
	return p
}

// Dot is the scalar product of two points in Cartesian coordinates.
func (p Point) Dot(q Point) (sum float64) {
	for axis := range p {
		sum += float64(p[axis] * q[axis])
	}
	return sum
}

// Round returns the nearest integer vector.
func (p Point) Round() (v Vector) {
	for axis, x := range p {
		v[axis] = int(math.Round(x))
	}
	return v
}

// ToPoint converts integer coordinates to real ones.
func (v Vector) ToPoint() (p Point) {
	for axis, x := range v {
		p[axis] = float64(x)
	}
	return p
}

// Cell is a unit cell. A Shape counts its copies along each basis vector.
type Cell struct {
	// Basis holds one Cartesian vector for each dimension.
	Basis []Point
	// Sites holds fractional coordinates: positions in units of the basis vectors.
	Sites []Point
}

// Dim is the number of dimensions.
func (c Cell) Dim() int { return len(c.Basis) }

// ToCartesian converts fractional coordinates.
func (c Cell) ToCartesian(fractional Point) (cartesian Point) {
	for axis, vector := range c.Basis {
		cartesian = cartesian.Plus(vector.Times(fractional[axis]))
	}
	return cartesian
}

// ComputeLength returns the Euclidean length of a displacement in fractional coordinates.
func (c Cell) ComputeLength(fractional Point) float64 {
	cartesian := c.ToCartesian(fractional)
	return math.Sqrt(cartesian.Dot(cartesian))
}

// ComputeReciprocalBasis returns the Cartesian vectors b_i with b_i . a_j = delta_ij, without a factor of 2 pi.
// 1/|b_i| is the distance between adjacent planes of cells along axis i. It returns nil for a singular basis.
func (c Cell) ComputeReciprocalBasis() []Point {
	matrix := mat.NewDense(c.Dim(), c.Dim(), nil)
	for axis, vector := range c.Basis {
		matrix.SetCol(axis, vector[:c.Dim()])
	}
	if matrix.Inverse(matrix) != nil {
		return nil
	}
	reciprocal := make([]Point, c.Dim())
	for axis := range reciprocal {
		copy(reciprocal[axis][:], matrix.RawRowView(axis))
	}
	return reciprocal
}

// GetPosition returns the fractional coordinates of a site, whose Field is its index in Sites.
func (c Cell) GetPosition(site Spin) Point { return c.Sites[site.Field].Plus(site.At.ToPoint()) }

// FindSite returns the site at some fractional coordinates, if there is one within Tolerance.
func (c Cell) FindSite(position Point) (site Spin, found bool) {
	for index, origin := range c.Sites {
		offset := position.Plus(origin.Times(-1))
		cell := offset.Round()
		if residual := offset.Plus(cell.ToPoint().Times(-1)); residual.Dot(residual) < 4*Tolerance*Tolerance {
			return Spin{index, cell}, true
		}
	}
	return Spin{}, false
}

// Shell is the pairs of sites at one distance.
type Shell struct {
	Distance float64
	// Pairs lists each pair once, up to translations. Field is the index of a site, and the first lies in cell 0.
	Pairs [][2]Spin
}

// FindShells returns the first count neighbor shells, by increasing distance.
func (c Cell) FindShells(count int) []Shell {
	radius := math.Inf(1)
	for _, vector := range c.Basis {
		radius = min(radius, math.Sqrt(vector.Dot(vector)))
	}
	for ; ; radius *= 1.5 {
		// The last shell may be cut by the radius.
		if shells := c.findShellsWithin(radius); len(shells) > count {
			return shells[:count]
		}
	}
}

func (c Cell) findShellsWithin(radius float64) (shells []Shell) {
	var pairs []Shell
	reciprocal := c.ComputeReciprocalBasis()
	for first, origin := range c.Sites {
		for second := first; second < len(c.Sites); second++ {
			offset := c.Sites[second].Plus(origin.Times(-1))
			for _, at := range listCellsNear(offset.Times(-1), radius, reciprocal) {
				distance := c.ComputeLength(offset.Plus(at.ToPoint()))
				if distance <= radius && (first < second || isForward(at)) {
					pairs = append(pairs, Shell{distance, [][2]Spin{{{Field: first}, {second, at}}}})
				}
			}
		}
	}
	slices.SortFunc(pairs, func(a, b Shell) int { return cmp.Compare(a.Distance, b.Distance) })
	for _, pair := range pairs {
		if last := len(shells) - 1; last >= 0 && pair.Distance <= shells[last].Distance*(1+Tolerance) {
			shells[last].Pairs = append(shells[last].Pairs, pair.Pairs[0])
		} else {
			shells = append(shells, pair)
		}
	}
	// The order within a shell must not depend on rounding.
	for _, shell := range shells {
		slices.SortFunc(shell.Pairs, func(a, b [2]Spin) int { return slices.CompareFunc(a[:], b[:], CompareSpins) })
	}
	return shells
}

// isForward reports whether the last nonzero coordinate is positive, which holds for one of v and -v.
func isForward(v Vector) bool { return CompareSpins(Spin{At: v}, Spin{}) > 0 }

// listCellsNear returns a box of cells that includes all within a Cartesian radius of a fractional center.
func listCellsNear(center Point, radius float64, reciprocal []Point) (cells []Vector) {
	var low Vector
	box := make(Shape, len(reciprocal))
	for axis, vector := range reciprocal {
		reach := radius*math.Sqrt(vector.Dot(vector)) + Tolerance
		low[axis] = int(math.Ceil(center[axis] - reach))
		box[axis] = int(math.Floor(center[axis]+reach)) - low[axis] + 1
	}
	for _, at := range box.Positions() {
		cells = append(cells, low.Plus(at))
	}
	return cells
}
