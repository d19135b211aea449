package machine

import (
	"math"
	"slices"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/simd"
)

// Placement lays a layer's hidden units out on a lattice.
type Placement struct {
	// Units gives the one at each site, and Negated marks those that answer to spins of -1.
	Units   []int32 `json:"units"`
	Negated []bool  `json:"negated"`
}

// Lay turns the units into the spins of the lattice.
func (p Placement) Lay(spins []simd.Lanes) {
	simd.Gather(spins, slices.Clone(spins), p.Units)
	p.negate(spins)
}

// Lift is the inverse of Lay.
func (p Placement) Lift(spins []simd.Lanes) {
	p.negate(spins)
	for site, spin := range slices.Clone(spins) {
		spins[p.Units[site]] = spin
	}
}

func (p Placement) negate(spins []simd.Lanes) {
	for site, negated := range p.Negated {
		if negated {
			simd.Flip(spins[site:site+1], simd.Repeat(^uint64(0)))
		}
	}
}

// Matrix has a row for each output. Input i goes to the column that it is given, where it is added up.
func (w Weights) Matrix(columns int, column func(input int) int) simd.Matrix {
	m := simd.NewMatrix(w.Outputs, columns)
	for first := 0; first < w.Outputs; first += width {
		for i := range w.Inputs {
			sums := m.Data[first*m.Stride+column(i):]
			for j, weight := range simd.StripAt(w.At(i, first))[:min(width, w.Outputs-first)] {
				sums[j*m.Stride] += weight
			}
		}
	}
	return m
}

// Dense has a row for each output and a column for each input.
func (w Weights) Dense() simd.Matrix { return w.Matrix(w.Inputs, func(i int) int { return i }) }

// Fields has a row for each unit at the top of a stack: the product of the weights that lead to it,
// summed over the spins of each block of a coarser lattice.
func Fields(stack []*Layer, size, coarse lattice.Shape) simd.Matrix {
	fields := stack[0].Up.Matrix(coarse.Volume(), func(site int) int { return size.BlockOf(site, coarse) })
	for _, l := range stack[1:] {
		above := simd.NewMatrix(l.Up.Outputs, fields.Cols)
		simd.Multiply(above, l.Up.Dense(), fields, 0)
		fields = above
	}
	return fields
}

// Place gives each site a unit of its own, so that the sum of their fields there is strongest.
func Place(fields simd.Matrix) Placement {
	p := Placement{Units: assign(fields)}
	for site, unit := range p.Units {
		p.Negated = append(p.Negated, fields.Row(int(unit))[site] < 0)
	}
	return p
}

// assign returns each column's row in the matching with the largest sum of magnitudes. It adds one
// row after another along a shortest augmenting path (the Hungarian method).
func assign(gains simd.Matrix) []int32 {
	n := gains.Rows
	// Column n stands for the row that is being added.
	rowOf, before := slices.Repeat([]int32{-1}, n+1), make([]int, n+1)
	rowPrice, columnPrice, slack, reached := make([]float64, n), make([]float64, n+1), make([]float64, n), make([]bool, n+1)
	for row := range n {
		rowOf[n] = int32(row)
		clear(reached)
		for j := range slack {
			slack[j] = math.Inf(1)
		}
		column := n
		for rowOf[column] >= 0 {
			reached[column] = true
			i, step, next := rowOf[column], math.Inf(1), 0
			for j, gain := range gains.Row(int(i)) {
				if reached[j] {
					continue
				}
				if cost := -math.Abs(float64(gain)) - rowPrice[i] - columnPrice[j]; cost < slack[j] {
					slack[j], before[j] = cost, column
				}
				if slack[j] < step || slack[j] == step && rowOf[j] < 0 {
					step, next = slack[j], j
				}
			}
			for j, done := range reached {
				if done {
					rowPrice[rowOf[j]] += step
					columnPrice[j] -= step
				} else {
					slack[j] -= step
				}
			}
			column = next
		}
		for ; column != n; column = before[column] {
			rowOf[column] = rowOf[before[column]]
		}
	}
	return rowOf[:n]
}
