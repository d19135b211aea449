// Package symmetry finds the symmetries of a Hamiltonian from its terms, and the quantum numbers that they define:
// irreducible representations, spins and wavevectors.
package symmetry

import (
	"slices"

	"blockspin/stages/internal/hamiltonian"
	"blockspin/stages/internal/lattice"
)

// Group is the symmetry group of a Hamiltonian. It is shared between goroutines, and must not be modified.
type Group struct {
	// Basis is the Cartesian basis in which every element of Space is an isometry. It differs from that of the
	// Hamiltonian's cell if the terms have more symmetry than the cell, as a triangular model on a square cell does.
	Basis []lattice.Point
	// Fields lists the Hamiltonian's fields, with their positions in Basis, and then the gauge-invariant ones.
	Fields []lattice.Field
	// FirstInput is the index of the first field that a learner reads. It is 0 unless there is a gauge symmetry.
	FirstInput int
	// Space is the space group modulo translations by whole cells, the identity first. Elements that differ by an
	// internal symmetry may share a matrix.
	Space []Element
	// Internal generates the symmetries that leave every site in place.
	Internal []Element
	// Named lists the internal symmetries that a spec can name.
	Named []NamedElement
	// Components is N if the internal group is O(N), and otherwise 0. Internal then generates the signed permutations.
	Components int

	hamiltonian *hamiltonian.Hamiltonian
	// composites defines the fields that follow the sampled ones, Space.Width() fields each.
	composites []composite
	// cellTranslations is the translations that preserve the terms, and origins those that preserve each term.
	cellTranslations, origins lattice.Sublattice
}

// maxPointGroupOrders holds, by dimension, the order from which no further embedding is tried.
var maxPointGroupOrders = [...]int{1: 2, 2: 12, 3: 48, 4: 384}

// FindGroup returns the symmetries of h. A Hamiltonian without terms has the space group of its cell and no internal
// symmetry. named are internal symmetries, on the sampled fields, which the caller has verified.
func FindGroup(h *hamiltonian.Hamiltonian, named ...NamedElement) *Group {
	terms := newTermSet(h)
	composites, isGauge := findComposites(h)
	search := func(cell lattice.Cell) *Group {
		g := &Group{Basis: cell.Basis, hamiltonian: h, composites: composites, origins: terms.origins}
		g.placeFields(cell.Sites, isGauge)
		g.findSpaceGroup(terms)
		return g
	}
	given := lattice.Cell{Basis: h.Cell.Basis}
	for _, site := range h.Sites {
		given.Sites = append(given.Sites, h.Cell.Sites[site])
	}
	g := search(given)
	if order := len(g.ListMatrices()); order < maxPointGroupOrders[given.Dim()] && len(h.Derived) == 0 {
		if relaxed, found := findEquilibriumCell(h, given); found {
			if other := search(relaxed); len(other.ListMatrices()) > order {
				g = other
			}
		}
	}
	if !terms.isPreservedBy(g.Space[0].translate(lattice.Unit(0))) {
		g.cellTranslations = terms.origins
	}
	if len(h.Terms) > 0 {
		g.findInternalGroup(terms, named)
	}
	for _, symmetry := range named {
		if extended, found := g.extend(symmetry.Element); found {
			g.Named = append(g.Named, NamedElement{symmetry.Name, extended})
		}
	}
	return g
}

// NewTrivialGroup returns the identity alone, for spins that have no geometry.
func NewTrivialGroup(h *hamiltonian.Hamiltonian) *Group {
	return &Group{
		Basis:       h.Cell.Basis,
		Fields:      h.Fields,
		Space:       []Element{NewInternalElement(len(h.Fields))},
		hamiltonian: h,
	}
}

// IsSymmetry reports whether an element on the sampled fields, without a Period, preserves the weight.
func IsSymmetry(h *hamiltonian.Hamiltonian, element Element) bool {
	return newTermSet(h).isPreservedBy(element)
}

// Dim is the number of dimensions.
func (g *Group) Dim() int { return len(g.Basis) }

// HasGaugeSymmetry reports whether the terms are invariant under a change of finitely many spins.
func (g *Group) HasGaugeSymmetry() bool { return g.FirstInput > 0 }

// ListMatrices returns the point group.
func (g *Group) ListMatrices() (matrices []lattice.Matrix) {
	seen := map[lattice.Matrix]bool{}
	for _, element := range g.Space {
		if !seen[element.Matrix] {
			seen[element.Matrix] = true
			matrices = append(matrices, element.Matrix)
		}
	}
	return matrices
}

// getSpinPosition returns the fractional coordinates of a spin of cell 0.
func (g *Group) getSpinPosition(spin int) lattice.Point {
	return g.Fields[spin*g.hamiltonian.Space.Width()].Position
}

// getPosition returns the fractional coordinates of a field in a cell.
func (g *Group) getPosition(spin lattice.Spin) lattice.Point {
	return g.Fields[spin.Field].Position.Plus(spin.At.ToPoint())
}

// findSpaceGroup tests each automorphism of the spins' positions against the terms.
func (g *Group) findSpaceGroup(terms termSet) {
	cell := lattice.Cell{Basis: g.Basis}
	for spin := range g.hamiltonian.Space.Spins {
		if _, found := cell.FindSite(g.getSpinPosition(spin)); !found {
			cell.Sites = append(cell.Sites, g.getSpinPosition(spin))
		}
	}
	for _, automorphism := range cell.FindAutomorphisms() {
		for _, reorder := range g.listReorderings() {
			images, found := g.mapSpins(automorphism.Matrix, automorphism.Translation, reorder)
			if !found {
				continue
			}
			if elements := g.findConjugations(terms, automorphism.Matrix, images); len(elements) > 0 {
				g.Space = append(g.Space, elements...)
				break
			}
		}
	}
}

// maxConjugatedSpins is the largest cell for which every subset of the spins is tried with conjugated states.
const maxConjugatedSpins = 4

// findConjugations returns the map of the spins to images if it preserves the terms. Otherwise it returns those of its
// combinations with the conjugation of some spins that do, as for a rotation that reverses links of a gauge field.
func (g *Group) findConjugations(terms termSet, matrix lattice.Matrix, images []lattice.Spin) (elements []Element) {
	space := g.hamiltonian.Space
	allSpins := 1<<min(space.Spins, 62) - 1
	step := 1
	if space.Spins > maxConjugatedSpins {
		step = allSpins
	}
	for subset := 0; subset <= allSpins; subset += step {
		element := g.buildElement(matrix, images, getConjugation(space), func(spin int) bool { return subset>>spin&1 == 1 })
		if !terms.isPreservedBy(element) {
			continue
		}
		if extended, found := g.extend(element); found {
			elements = append(elements, extended)
		}
		if subset == 0 {
			break
		}
	}
	return elements
}

// listSpinsAt returns the spins at some fractional coordinates, in the order of the cell.
func (g *Group) listSpinsAt(position lattice.Point) (spins []lattice.Spin) {
	for spin := range g.hamiltonian.Space.Spins {
		if site, found := (lattice.Cell{Sites: []lattice.Point{g.getSpinPosition(spin)}}).FindSite(position); found {
			spins = append(spins, lattice.Spin{Field: spin, At: site.At})
		}
	}
	return spins
}

// mapSpins returns the image of each spin under x -> matrix x + translation. The k-th spin at a position becomes the
// reorder[k]-th at the image of that position.
func (g *Group) mapSpins(matrix lattice.Matrix, translation lattice.Point, reorder []int) ([]lattice.Spin, bool) {
	images := make([]lattice.Spin, g.hamiltonian.Space.Spins)
	for spin := range images {
		position := g.getSpinPosition(spin)
		sources, targets := g.listSpinsAt(position), g.listSpinsAt(matrix.ApplyToPoint(position).Plus(translation))
		if len(sources) != len(targets) {
			return nil, false
		}
		rank := slices.Index(sources, lattice.Spin{Field: spin})
		if len(sources) == len(reorder) {
			rank = reorder[rank]
		}
		images[spin] = targets[rank]
	}
	return images, true
}

// listReorderings returns permutations of the largest number of spins that share a position, the identity first.
func (g *Group) listReorderings() [][]int {
	count := 1
	for spin := range g.hamiltonian.Space.Spins {
		count = max(count, len(g.listSpinsAt(g.getSpinPosition(spin))))
	}
	return listCandidatePermutations(count, 3)
}
