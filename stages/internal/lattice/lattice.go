// Package lattice is geometry as data: unit cells in one to four dimensions, their neighbor shells and space groups,
// and boxes of cells.
package lattice

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"blockspin/artifacts"
)

// MaxDim is the largest number of dimensions.
const MaxDim = 4

// Vector is a position or an extent. Axes that a lattice lacks have position 0 and extent 1.
type Vector [MaxDim]int

// Unit is the step along an axis.
func Unit(axis int) (v Vector) {
	v[axis] = 1
	return v
}

// Plus adds two vectors.
func (v Vector) Plus(w Vector) Vector {
	return Vector{v[0] + w[0], v[1] + w[1], v[2] + w[2], v[3] + w[3]}
}

// Minus subtracts a vector.
func (v Vector) Minus(w Vector) Vector { return v.Plus(w.Times(-1)) }

// Times scales a vector.
func (v Vector) Times(n int) Vector { return Vector{n * v[0], n * v[1], n * v[2], n * v[3]} }

// Shape is a number of unit cells along each axis. In a spec, one number stands for all axes.
type Shape []int

// In spells the shape out for a number of dimensions.
func (s Shape) In(dim int) (Shape, error) {
	if len(s) == 1 {
		return slices.Repeat(s, dim), nil
	}
	if len(s) != dim {
		return nil, fmt.Errorf("has %d numbers, but the model has %d dimensions; give one number, or one for each axis",
			len(s), dim)
	}
	return s, nil
}

// Volume is the number of cells.
func (s Shape) Volume() int {
	v := s.Extent()
	return v[0] * v[1] * v[2] * v[3]
}

// Extent returns the shape as a vector.
func (s Shape) Extent() Vector {
	v := Vector{1, 1, 1, 1}
	copy(v[:], s)
	return v
}

// Isotropic reports whether all sides are equal.
func (s Shape) Isotropic() bool { return slices.Min(s) == slices.Max(s) }

// Similar reports whether two shapes have the same proportions.
func (s Shape) Similar(other Shape) bool {
	return slices.EqualFunc(s, other, func(a, b int) bool { return a*other[0] == b*s[0] })
}

// String gives one number if all sides are equal, and otherwise 4x4x12.
func (s Shape) String() string {
	if s.Isotropic() {
		return fmt.Sprint(s[0])
	}
	return artifacts.Join(s, "x")
}

// Cell returns the shape as a table shows it: a number if all sides are equal.
func (s Shape) Cell() any {
	if s.Isotropic() {
		return s[0]
	}
	return s.String()
}

// Positions yields every site with its index, the first axis fastest.
func (s Shape) Positions() iter.Seq2[int, Vector] {
	return func(yield func(int, Vector) bool) {
		var at Vector
		for index := range s.Volume() {
			if !yield(index, at) {
				return
			}
			for axis, side := range s {
				if at[axis]++; at[axis] < side {
					break
				}
				at[axis] = 0
			}
		}
	}
}

// Contains reports whether a position lies in the box, without wrapping.
func (s Shape) Contains(v Vector) bool {
	for axis, side := range s.Extent() {
		if v[axis] < 0 || v[axis] >= side {
			return false
		}
	}
	return true
}

// Index numbers a position, which may lie outside the periodic lattice.
func (s Shape) Index(v Vector) (index int) {
	for axis, v0 := range slices.Backward(s) {
		index = index*v0 + (v[axis]%v0+v0)%v0
	}
	return index
}

// Position is the inverse of Index.
func (s Shape) Position(index int) (v Vector) {
	for axis, side := range s {
		v[axis], index = index%side, index/side
	}
	return v
}

// Stride is the difference in index between neighbours along an axis.
func (s Shape) Stride(axis int) int { return s[:axis].Volume() }

// Layer lists the sites with a given position along an axis.
func (s Shape) Layer(axis, position int) []int32 {
	stride := s.Stride(axis)
	sites := make([]int32, 0, s.Volume()/s[axis])
	for first, volume := position*stride, s.Volume(); first < volume; first += stride * s[axis] {
		for i := range stride {
			sites = append(sites, int32(first+i))
		}
	}
	return sites
}

// Field is one spin a site. It lives on the site itself, or on the bond or plaquette that spans
// one step from the site along some axes.
type Field struct {
	// Kind is shared by the fields that rotations turn into each other.
	Kind string
	Span Vector
	// Position is that of its site, or of the center of its bond or plaquette, in fractional coordinates.
	Position Point
	// Spin names the spin of several states that is in State wherever this field is -1, if there is one.
	Spin  string
	State float64
}

// Name tells the fields of a kind apart, as in bond_x and plaquette_xy.
func (f Field) Name() string {
	var axes strings.Builder
	for axis, step := range f.Span {
		axes.WriteString(AxisName(axis)[:step])
	}
	return strings.TrimSuffix(f.Kind+"_"+axes.String(), "_")
}

// AxisName is x, y, z or w.
func AxisName(axis int) string { return "xyzw"[axis : axis+1] }

// Kinds lists the kinds of some fields, in which those of a kind stand together.
func Kinds(fields []Field) (kinds []string) {
	for _, f := range fields {
		kinds = append(kinds, f.Kind)
	}
	return slices.Compact(kinds)
}
