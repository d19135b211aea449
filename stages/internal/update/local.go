package update

import (
	"slices"

	"blockspin/stages/internal/hamiltonian"
	"blockspin/stages/internal/lattice"
)

// compileLocalSteps returns one sweep of single-spin Metropolis moves. With q > 2 states, sweep t tries to exchange
// each state s with s + 1 + t mod (q/2).
func (a *action) compileLocalSteps() (steps []Step) {
	classes, stateCount := a.classifyCells(sublattice{}), len(a.space.States)
	for spin := range a.space.Spins {
		for _, class := range classes {
			around := a.expandAround(spin, class.position)
			colors := a.colorCells(class.cells, []lattice.Spin{{Field: spin}}, around)
			if a.space.Signs() {
				move := &LocalMove{Flips: []lattice.Spin{{Field: spin}}, Change: listTerms(around.Scale(-2)), Colors: colors}
				steps = append(steps, Step{Period: 1, Local: move})
				continue
			}
			for distance := 1; distance <= stateCount/2; distance++ {
				for state := range stateCount {
					if 2*distance == stateCount && state == distance {
						break // The remaining pairs repeat the earlier ones.
					}
					from := lattice.Spin{Field: spin*stateCount + state}
					to := lattice.Spin{Field: spin*stateCount + (state+distance)%stateCount}
					move := &LocalMove{Flips: []lattice.Spin{from, to}, Change: listExchangeTerms(around, from, to), Colors: colors}
					steps = append(steps, Step{Period: stateCount / 2, Phase: distance - 1, Local: move})
				}
			}
		}
	}
	return steps
}

func listTerms(polynomial hamiltonian.Polynomial) (terms []Term) {
	for _, m := range polynomial {
		terms = append(terms, Term{Weight: m.Weight, Factors: m.Factors})
	}
	return terms
}

// listExchangeTerms returns the change of the monomials around a spin as it goes from one state's field to another's.
func listExchangeTerms(around hamiltonian.Polynomial, from, to lattice.Spin) []Term {
	var change hamiltonian.Polynomial
	for _, m := range around {
		for i, field := range m.Factors {
			if field != from && field != to {
				continue
			}
			if field == from {
				m.Weight = -m.Weight
			}
			m.Factors = slices.Concat(m.Factors[:i], m.Factors[i+1:])
			change = append(change, m)
			break
		}
	}
	return listTerms(change.Merge())
}

// colorCells greedily partitions cells, so that within a class no application of a move changes a spin that another
// reads or changes. The move changes the spins in changed, and reads the fields of change.
func (a *action) colorCells(cells []int32, changed []lattice.Spin, change hamiltonian.Polynomial) (colors [][]int32) {
	used := slices.Clone(changed)
	for _, m := range change {
		for _, field := range m.Factors {
			used = append(used, a.getSpin(field))
		}
	}
	var conflicts [][]int32
	isListed := map[lattice.Vector]bool{{}: true}
	for _, written := range changed {
		for _, read := range used {
			for _, offset := range []lattice.Vector{read.At.Minus(written.At), written.At.Minus(read.At)} {
				if read.Field == written.Field && !isListed[offset] {
					isListed[offset] = true
					conflicts = append(conflicts, ShiftCells(a.shape, cells, offset))
				}
			}
		}
	}
	// colorOf counts colors from 1. lastConflict[color] is the last i for which a conflicting cell had that color.
	colorOf := make([]int32, a.shape.Volume())
	lastConflict := slices.Repeat([]int{-1}, len(conflicts)+2)
	for i, cell := range cells {
		for _, others := range conflicts {
			lastConflict[colorOf[others[i]]] = i
		}
		color := 1
		for lastConflict[color] == i {
			color++
		}
		if color > len(colors) {
			colors = append(colors, nil)
		}
		colorOf[cell] = int32(color)
		colors[color-1] = append(colors[color-1], cell)
	}
	return colors
}
