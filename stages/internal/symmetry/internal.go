package symmetry

import (
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"blockspin/stages/internal/lattice"
)

const (
	// maxInternalOrder is the largest internal group that is enumerated. It admits the permutations of five states.
	maxInternalOrder = 128
	// maxFlipGenerators bounds the independent periodic flips. A model with more has a symmetry for each line or plane.
	maxFlipGenerators = 4
)

// findInternalGroup tests permutations of the states and of the spins that share a position, and solves for the flips.
func (g *Group) findInternalGroup(terms termSet, named []NamedElement) {
	space := g.hamiltonian.Space
	var generators []Action
	generated, isEnumerated := generateGroup(newIdentity(g.hamiltonian.CountSampledFields()), nil, maxInternalOrder)
	// add skips an element that the earlier ones generate, and stops testing once the group is too large to tell.
	add := func(element Element, isRequired bool) {
		action := Action{Negate: element.Negate}
		for _, image := range element.Images {
			action.From = append(action.From, image.Field)
		}
		if isEnumerated && slices.ContainsFunc(generated, action.isEqual) || !isEnumerated && !isRequired ||
			!terms.isPreservedBy(element) {
			return
		}
		if extended, found := g.extend(element); found {
			g.Internal, generators = append(g.Internal, extended), append(generators, action)
		}
		if isEnumerated {
			generated, isEnumerated = generateGroup(generated[0], generators, maxInternalOrder)
		}
	}
	inPlace, _ := g.mapSpins(lattice.Identity, lattice.Point{}, nil)
	isAny := func(int) bool { return true }
	add(g.buildElement(lattice.Identity, inPlace, getConjugation(space), isAny), true)
	for _, symmetry := range named {
		if symmetry.Period == nil {
			add(symmetry.Element, true)
		}
	}
	for i, states := range listCandidatePermutations(max(len(space.States), 2), 5) {
		add(g.buildElement(lattice.Identity, inPlace, states, isAny), i <= 2)
		for spin := 0; spin < space.Spins && space.Spins > 1; spin++ {
			add(g.buildElement(lattice.Identity, inPlace, states, func(other int) bool { return other == spin }), i <= 1)
		}
	}
	for i, reorder := range g.listReorderings() {
		images, _ := g.mapSpins(lattice.Identity, lattice.Point{}, reorder)
		add(g.buildElement(lattice.Identity, images, nil, func(int) bool { return false }), i <= 2)
	}
	if space.Real() && len(g.hamiltonian.Cell.Sites) == 1 {
		g.Components = space.Spins
	}
	if space.Signs() && len(g.composites) == 0 {
		for _, flip := range g.solveFlips(terms, 1) {
			add(flip, false)
		}
		g.Internal = append(g.Internal, g.findPeriodicFlips(terms)...)
	}
}

// listCandidatePermutations returns permutations of count items: the identity, a transposition and the cyclic shift,
// which generate all, and then others to try where those are no symmetries. Up to maxExhaustive items they are all
// permutations, and beyond that the transpositions and the maps k -> a k + b and k -> k XOR b.
func listCandidatePermutations(count, maxExhaustive int) (permutations [][]int) {
	add := func(getImage func(k int) int) {
		images := make([]int, count)
		for k := range images {
			images[k] = getImage(k)
		}
		sorted := slices.Compact(slices.Sorted(slices.Values(images)))
		isListed := slices.ContainsFunc(permutations, func(other []int) bool { return slices.Equal(other, images) })
		if len(sorted) == count && sorted[count-1] == count-1 && !isListed {
			permutations = append(permutations, images)
		}
	}
	addTransposition := func(i, j int) {
		add(func(k int) int {
			if k == i || k == j {
				return i + j - k
			}
			return k
		})
	}
	addTransposition(0, 0)
	addTransposition(0, 1)
	add(func(k int) int { return (k + 1) % count })
	if count <= maxExhaustive {
		for _, images := range combin.Permutations(count, count) {
			add(func(k int) int { return images[k] })
		}
		return permutations
	}
	for b := range count {
		add(func(k int) int { return k ^ b })
		add(func(k int) int { return (count - k + b) % count })
		add(func(k int) int { return (k + b) % count })
		add(func(k int) int { return k * b % count })
		for a := 0; a < b && count <= 8; a++ {
			addTransposition(a, b)
		}
	}
	return permutations
}

// findPeriodicFlips returns generators of the sign changes of period 2 or 3, such as the flip of two of the three
// sublattices of the Baxter-Wu model. It returns none if all of them are uniform.
func (g *Group) findPeriodicFlips(terms termSet) (flips []Element) {
	uniformCount := len(g.solveFlips(terms, 1))
	for _, period := range []int{2, 3} {
		if period%2 != 0 && g.origins != lattice.Whole {
			continue
		}
		if found := g.solveFlips(terms, period); len(found) > uniformCount && len(flips)+len(found) <= maxFlipGenerators {
			flips = append(flips, found...)
		}
	}
	return flips
}

// solveFlips returns a basis of the sign changes of a period under which every monomial is even.
func (g *Group) solveFlips(terms termSet, period int) (flips []Element) {
	supercell, spinCount := slices.Repeat(lattice.Shape{period}, g.Dim()), g.hamiltonian.Space.Spins
	system := linearSystem{modulus: 2, size: supercell.Volume() * spinCount}
	for _, monomial := range slices.Concat(terms.collected...) {
		for _, origin := range supercell.Positions() {
			row := make([]int, system.size)
			for _, factor := range monomial.Factors {
				row[supercell.Index(origin.Plus(factor.At))*spinCount+factor.Field]++
			}
			if period == 1 || monomial.Origins.Has(origin) {
				system.addEquation(row)
			}
		}
	}
	for _, solution := range system.solve() {
		flip := Element{Matrix: lattice.Identity, Images: g.Space[0].Images}
		for _, bit := range solution {
			flip.Negate = append(flip.Negate, bit == 1)
		}
		if period > 1 {
			flip.Period = supercell
		}
		flips = append(flips, flip)
	}
	return flips
}
