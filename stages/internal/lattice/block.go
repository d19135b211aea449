package lattice

import (
	"cmp"
	"slices"
)

// Spin is a field's spin at a position, counted from a block's first corner.
type Spin struct {
	Field int
	At    Vector
}

// CompareSpins orders by field and then by position, the first axis fastest.
func CompareSpins(a, b Spin) int {
	return cmp.Or(a.Field-b.Field, a.At[3]-b.At[3], a.At[2]-b.At[2], a.At[1]-b.At[1], a.At[0]-b.At[0])
}

// FindBounds returns the lowest and the highest coordinates of some spins. Both are zero if there are none.
func FindBounds(spins []Spin) (low, high Vector) {
	for i, spin := range spins {
		if i == 0 {
			low, high = spin.At, spin.At
		}
		for axis, x := range spin.At {
			low[axis], high[axis] = min(low[axis], x), max(high[axis], x)
		}
	}
	return low, high
}

// Translate returns a copy of spins, moved by offset.
func Translate(spins []Spin, offset Vector) []Spin {
	moved := slices.Clone(spins)
	for i := range moved {
		moved[i].At = moved[i].At.Plus(offset)
	}
	return moved
}

// Block is spins within a box of cells. A spin on a bond or plaquette lies wholly inside.
type Block struct {
	Shape  Shape
	Fields []Field
	// Spins are ordered by field and then by position, the first axis fastest.
	Spins []Spin
}

// NewBlock lists all spins of a box.
func NewBlock(shape Shape, fields []Field) Block {
	b := Block{Shape: shape, Fields: fields}
	for f, field := range fields {
		for _, at := range shape.Positions() {
			if shape.Contains(at.Plus(field.Span)) {
				b.Spins = append(b.Spins, Spin{f, at})
			}
		}
	}
	return b
}

// Offset is twice the position of a spin's centre, measured from the block's centre.
func (b Block) Offset(s Spin) Vector {
	return s.At.Times(2).Plus(b.Fields[s.Field].Span).Plus(Vector{1, 1, 1, 1}).Plus(b.Shape.Extent().Times(-1))
}

// ComputeDisplacements returns the fractional coordinates of each spin, measured from the centroid of all.
func (b Block) ComputeDisplacements() []Point {
	positions := make([]Point, len(b.Spins))
	var sum Point
	for i, spin := range b.Spins {
		positions[i] = b.Fields[spin.Field].Position.Plus(spin.At.ToPoint())
		sum = sum.Plus(positions[i])
	}
	for i := range positions {
		positions[i] = positions[i].Plus(sum.Times(-1 / float64(len(positions))))
	}
	return positions
}

// FindIndex returns the index of a spin in Spins.
func (b Block) FindIndex(spin Spin) (index int, found bool) {
	return slices.BinarySearchFunc(b.Spins, spin, CompareSpins)
}

// Locator finds spins in a Batch, for a block whose corner moves over a periodic lattice.
type Locator struct {
	shape Shape
	// wrap[axis][c] is the part of a site's index that comes from coordinate c - side.
	wrap [MaxDim][]int32
}

// NewLocator serves spins that lie less than a side from the corner.
func NewLocator(shape Shape) Locator {
	l := Locator{shape: shape}
	for axis, side := range shape.Extent() {
		for c := range 3 * side {
			l.wrap[axis] = append(l.wrap[axis], int32(shape.Index(Unit(axis).Times(c))))
		}
	}
	return l
}

// Locate returns the indices in Batch.Spins of spins counted from corner, reusing at.
func (l Locator) Locate(at []int32, spins []Spin, corner Vector) []int32 {
	at = slices.Grow(at[:0], len(spins))[:len(spins)]
	sites, c := l.shape.Volume(), corner.Plus(l.shape.Extent())
	x, y, z, w := l.wrap[0], l.wrap[1], l.wrap[2], l.wrap[3]
	for i := range spins {
		s := &spins[i]
		at[i] = int32(s.Field*sites) + x[c[0]+s.At[0]] + y[c[1]+s.At[1]] + z[c[2]+s.At[2]] + w[c[3]+s.At[3]]
	}
	return at
}
