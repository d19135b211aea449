// Package multispin holds simd.Width configurations side by side, one in each lane, and measures them.
package multispin

import (
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/simd"
)

// Values holds a measurement of each lane.
type Values = [simd.Width]float64

// Batch is simd.Width configurations, one a lane. Its methods are not safe for concurrent use.
type Batch struct {
	Shape lattice.Shape
	// Spins holds each field in turn, site by site, and Reals does if the fields are not signs.
	Spins []simd.Lanes
	Reals []simd.Floats

	// OpenAxes marks the axes whose boundaries no measured product may cross.
	OpenAxes [lattice.MaxDim]bool
	// Reducer, if set, computes every reduction in place of Spins and Reals.
	Reducer Reducer

	sites     int
	adder     simd.Adder
	sum, part simd.Floats // local ones would be allocated for each call of a kernel
	factor    [1]lattice.Spin
	scratch   [][]simd.Lanes
	origins   map[originsKey][]int32
	layers    [lattice.MaxDim][]int32
	runs      map[lattice.Vector][]run
	shifted   map[shiftedKey][]int32
}

// NewBatch returns configurations in which every spin is +1.
func NewBatch(shape lattice.Shape, fields int) *Batch {
	return &Batch{
		Shape: shape, Spins: make([]simd.Lanes, fields*shape.Volume()), sites: shape.Volume(),
		origins: map[originsKey][]int32{}, runs: map[lattice.Vector][]run{}, shifted: map[shiftedKey][]int32{},
	}
}

// Fields returns the spins of n fields from the first on.
func (b *Batch) Fields(first, n int) []simd.Lanes { return b.Spins[first*b.sites : (first+n)*b.sites] }

// Field returns the spins of one field.
func (b *Batch) Field(f int) []simd.Lanes { return b.Fields(f, 1) }

// Array returns all fields.
func (b *Batch) Array() Array {
	if b.Reals != nil {
		return Array{Reals: b.Reals}
	}
	return Array{Signs: b.Spins}
}

// Scratch returns a buffer for one field, which the next call hands out again.
func (b *Batch) Scratch() []simd.Lanes { return b.Scratches(1)[0] }

// Scratches is Scratch for n fields.
func (b *Batch) Scratches(n int) [][]simd.Lanes {
	for len(b.scratch) < n {
		b.scratch = append(b.scratch, make([]simd.Lanes, b.sites))
	}
	return b.scratch
}

// Multiply sets dst at each site to x there times y a distance further up an axis.
func (b *Batch) Multiply(dst, x, y []simd.Lanes, axis, distance int) {
	stride := b.Shape.Stride(axis)
	period := stride * b.Shape[axis]
	shift := distance * stride
	for first := 0; first < b.sites; first += period {
		wrap := first + period - shift
		simd.Xor(dst[first:wrap], x[first:], y[first+shift:])
		simd.Xor(dst[wrap:first+period], x[wrap:], y[first:])
	}
}

// AddScaled adds scale x to sum, without the fused rounding that only some processors have.
func AddScaled(sum *Values, x Values, scale float64) {
	for lane := range sum {
		sum[lane] += float64(scale * x[lane])
	}
}

// originsKey selects the cells of a sublattice that lie at least some cells from the lower and the upper faces.
type originsKey struct {
	sublattice   lattice.Sublattice
	below, above lattice.Vector
}

func (b *Batch) listCells(key originsKey) []int32 {
	cells, ok := b.origins[key]
	if !ok {
		cells = []int32{}
		for cell, at := range b.Shape.Positions() {
			if key.sublattice.Has(at) && b.Shape.Contains(at.Minus(key.below)) && b.Shape.Contains(at.Plus(key.above)) {
				cells = append(cells, int32(cell))
			}
		}
		b.origins[key] = cells
	}
	return cells
}

// Sites lists a sublattice's cells. The list must not be modified.
func (b *Batch) Sites(s lattice.Sublattice) []int32 { return b.listCells(originsKey{sublattice: s}) }

// ListOrigins returns the cells of a sublattice from which no spin lies beyond an open boundary, or nil for all cells.
// The list must not be modified.
func (b *Batch) ListOrigins(s lattice.Sublattice, spins []lattice.Spin) []int32 {
	key := originsKey{sublattice: s}
	for axis, isOpen := range b.OpenAxes {
		for i := 0; isOpen && i < len(spins); i++ {
			key.below[axis] = max(key.below[axis], -spins[i].At[axis])
			key.above[axis] = max(key.above[axis], spins[i].At[axis])
		}
	}
	if key == (originsKey{}) {
		return nil
	}
	return b.listCells(key)
}

// CountOrigins returns the number of cells that a result of ListOrigins stands for.
func (b *Batch) CountOrigins(origins []int32) int {
	if origins == nil {
		return b.sites
	}
	return len(origins)
}
