package symmetry

import (
	"math"
	"math/big"
	"math/cmplx"
	"slices"

	"blockspin/stages/internal/hamiltonian"
	"blockspin/stages/internal/lattice"
)

const (
	// gaugeBoxSide is the side, in cells, of the box within which a local symmetry is searched for.
	gaugeBoxSide = 3
	// maxTransformedTable is the largest table interaction whose Fourier transform is computed.
	maxTransformedTable = 1024
)

// findComposites returns the Hamiltonian's derived fields if it has any. Otherwise, if the terms are invariant under a
// shift of the states of finitely many spins, it returns gauge-invariant variables: each spin that no such shift
// changes, and the combinations of the others on which the terms depend.
func findComposites(h *hamiltonian.Hamiltonian) (composites []composite, isGauge bool) {
	for _, factors := range h.Derived {
		derived, _ := newComposite(factors, slices.Repeat([]int{1}, len(factors)), 2)
		composites = append(composites, derived)
	}
	if len(composites) > 0 || h.Space.Real() {
		return composites, false
	}
	stateCount, combinations := len(h.Space.States), listCombinations(h)
	isShifted := findShiftedSpins(h, combinations)
	if len(combinations) == 0 || !slices.Contains(isShifted, true) {
		return nil, false
	}
	for spin := range isShifted {
		if !isShifted[spin] {
			composites = append(composites, composite{[]lattice.Spin{{Field: spin}}, []int{1}})
		}
	}
	for _, combination := range combinations {
		isMultiple := func(other composite) bool { return combination.findMultiplier(other, stateCount) != 0 }
		needsShiftedSpin := slices.ContainsFunc(
			combination.spins,
			func(spin lattice.Spin) bool { return isShifted[spin.Field] },
		)
		if needsShiftedSpin && !slices.ContainsFunc(composites, isMultiple) {
			composites = append(composites, combination)
		}
	}
	return composites, true
}

// listCombinations returns linear combinations of state indices through which alone the terms depend on the spins.
func listCombinations(h *hamiltonian.Hamiltonian) (combinations []composite) {
	stateCount := len(h.Space.States)
	add := func(spins []lattice.Spin, charges []int) {
		if combination, _ := newComposite(spins, charges, stateCount); len(combination.spins) > 0 {
			combinations = append(combinations, combination)
		}
	}
	if h.Space.Signs() {
		for _, monomial := range slices.Concat(newTermSet(h).collected...) {
			add(monomial.Factors, slices.Repeat([]int{1}, len(monomial.Factors)))
		}
		return combinations
	}
	for _, term := range h.Terms {
		if term.Coupling == 0 && !term.Forbid {
			continue
		}
		for _, support := range term.Supports {
			for _, charges := range listCharges(term.Interaction, len(support.Spins), stateCount) {
				add(support.Spins, charges)
			}
		}
	}
	return combinations
}

// listCharges returns vectors that generate the support of an interaction's Fourier transform, or a superset of it.
func listCharges(interaction hamiltonian.Interaction, argumentCount, stateCount int) (all [][]int) {
	switch {
	case interaction.Kind == hamiltonian.Cosine:
		return [][]int{interaction.Charges}
	case interaction.Kind == hamiltonian.Table && len(interaction.Values) <= maxTransformedTable:
		return transformTable(interaction.Values, argumentCount, stateCount)
	}
	for i := range argumentCount {
		single := make([]int, argumentCount)
		single[i] = 1
		if interaction.Kind != hamiltonian.Delta {
			all = append(all, single)
			continue
		}
		for j := range i {
			difference := slices.Clone(single)
			difference[j] = -1
			all = append(all, difference)
		}
	}
	return all
}

// transformTable returns the charges at which the discrete Fourier transform of values is not zero.
func transformTable(values []float64, argumentCount, stateCount int) (all [][]int) {
	charges, states := make([]int, argumentCount), make([]int, argumentCount)
	scale := max(slices.Max(values), -slices.Min(values))
	for hamiltonian.AdvanceStates(charges, stateCount) {
		sums := make([]float64, stateCount)
		for _, value := range values {
			phase := 0
			for i, state := range states {
				phase += charges[i] * state
			}
			sums[phase%stateCount] += value
			hamiltonian.AdvanceStates(states, stateCount)
		}
		var amplitude complex128
		for phase, sum := range sums {
			amplitude += cmplx.Rect(sum, 2*math.Pi*float64(phase)/float64(stateCount))
		}
		if cmplx.Abs(amplitude) > 1e-9*scale*float64(len(values)) {
			all = append(all, slices.Clone(charges))
		}
	}
	return all
}

// findShiftedSpins reports for each spin of the cell whether it changes under some shift of the states within a box
// that leaves every combination unchanged. It solves for shifts of each prime order.
func findShiftedSpins(h *hamiltonian.Hamiltonian, combinations []composite) []bool {
	box, spinCount := slices.Repeat(lattice.Shape{gaugeBoxSide}, h.Cell.Dim()), h.Space.Spins
	isShifted := make([]bool, spinCount)
	for prime := 2; prime <= len(h.Space.States); prime++ {
		if len(h.Space.States)%prime != 0 || !big.NewInt(int64(prime)).ProbablyPrime(0) {
			continue
		}
		system := linearSystem{modulus: prime, size: box.Volume() * spinCount}
		for _, combination := range combinations {
			for _, origin := range listOverlappingOrigins(combination.spins, box) {
				if len(system.rows) == system.size {
					break
				}
				row := make([]int, system.size)
				for i, spin := range lattice.Translate(combination.spins, origin) {
					if box.Contains(spin.At) {
						row[box.Index(spin.At)*spinCount+spin.Field] = combination.charges[i]
					}
				}
				system.addEquation(row)
			}
		}
		for _, solution := range system.solve() {
			for unknown, shift := range solution {
				isShifted[unknown%spinCount] = isShifted[unknown%spinCount] || shift != 0
			}
		}
	}
	return isShifted
}

// listOverlappingOrigins returns the translations that move at least one of spins into box.
func listOverlappingOrigins(spins []lattice.Spin, box lattice.Shape) (origins []lattice.Vector) {
	seen := map[lattice.Vector]bool{}
	for _, spin := range spins {
		for _, cell := range box.Positions() {
			if origin := cell.Minus(spin.At); !seen[origin] {
				seen[origin] = true
				origins = append(origins, origin)
			}
		}
	}
	return origins
}
