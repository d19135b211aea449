package model

import (
	"fmt"
	"math/bits"
	"slices"

	"blockspin/stages/internal/hamiltonian"
	"blockspin/stages/internal/lattice"
)

// Dimers is the close-packed dimer model: each site touches exactly one occupied bond. Its weight is exp(beta times
// the number of plaquettes whose bonds are alternately occupied).
type Dimers struct {
	Lattice LatticeSpec `json:"lattice,omitzero" short:"name" doc:"the lattice, whose nearest-neighbor bonds hold the dimers; by default hypercubic"`
	Dim     int         `json:"dim" min:"1" max:"4" doc:"number of dimensions; by default that of lattice, or 2"`
	Beta    float64     `json:"beta" default:"0" min:"-10" max:"10" doc:"the aligning interaction: positive values favor plaquettes with parallel dimers"`
}

// maxDimerDegree bounds the bonds of a site, whose constraint is a table.
const maxDimerDegree = 8

// Check implements schema.Checker.
func (m *Dimers) Check(report reportFunc) {
	var err *fieldError
	if m.Dim, err = m.Lattice.resolve(m.Dim); err != nil {
		err.report(report, "lattice")
		return
	}
	cell := m.Lattice.build(m.Dim)
	graph := newBondGraph(cell)
	degree := len(graph[0])
	hasOtherDegree := func(own []bondEnd) bool { return len(own) != degree }
	switch {
	case degree < 2 || degree > maxDimerDegree || slices.ContainsFunc(graph, hasOtherDegree):
		report("lattice", "must give every site the same number of nearest neighbors, from 2 to %d", maxDimerDegree)
	case degree*len(graph) > 2*maxCellSpins:
		report("lattice", "has %d bonds in a unit cell, and the limit is %d", degree*len(graph)/2, maxCellSpins)
	case m.Beta != 0 && graph.listAlternatingBonds() == nil:
		report("beta", "has no effect, since the lattice has no plaquette of 4 or 6 bonds")
	}
}

// bondEnd is a bond at a site of cell 0, and the site at its other end.
type bondEnd struct{ bond, neighbor lattice.Spin }

// bondGraph lists the nearest-neighbor bonds at each site of the cell.
type bondGraph [][]bondEnd

func newBondGraph(cell lattice.Cell) bondGraph {
	graph := make(bondGraph, len(cell.Sites))
	for index, pair := range cell.FindShells(1)[0].Pairs {
		first, second, back := pair[0].Field, pair[1].Field, pair[1].At.Times(-1)
		graph[first] = append(graph[first], bondEnd{lattice.Spin{Field: index}, pair[1]})
		graph[second] = append(graph[second],
			bondEnd{lattice.Spin{Field: index, At: back}, lattice.Spin{Field: first, At: back}})
	}
	return graph
}

// listAlternatingBonds returns every other bond of each plaquette, in both ways. The plaquettes are the loops of four
// bonds or, if there are none, of six.
func (g bondGraph) listAlternatingBonds() (supports []hamiltonian.Support) {
	seen := map[string]bool{}
	var extend func(sites, bonds []lattice.Spin, remaining int)
	extend = func(sites, bonds []lattice.Spin, remaining int) {
		last := sites[len(sites)-1]
		for _, end := range g[last.Field] {
			next := lattice.Translate([]lattice.Spin{end.neighbor, end.bond}, last.At)
			if remaining > 1 && !slices.Contains(sites, next[0]) {
				// An even number of remaining bonds selects the first, the third and so on.
				extend(slices.Concat(sites, next[:1]), slices.Concat(bonds, next[1:2-remaining%2]), remaining-1)
			} else if remaining == 1 && next[0] == sites[0] {
				spins := hamiltonian.Polynomial{{Weight: 1, Factors: bonds}}.Collect()[0].Factors
				if key := fmt.Sprint(spins); !seen[key] {
					seen[key], supports = true, append(supports, hamiltonian.Support{Spins: spins})
				}
			}
		}
	}
	for length := 4; length <= 6 && supports == nil; length += 2 {
		for site := range g {
			extend([]lattice.Spin{{Field: site}}, nil, length)
		}
	}
	return supports
}

// Couplings implements Model, for the plaquettes and the constraint.
func (m *Dimers) Couplings() []float64 { return []float64{m.Beta, 0} }

// BuildHamiltonian implements Model. Its spins are the occupation numbers of the bonds, at their midpoints.
func (m *Dimers) BuildHamiltonian() *hamiltonian.Hamiltonian {
	cell := m.Lattice.build(m.Dim)
	graph, bondCell := newBondGraph(cell), lattice.Cell{Basis: cell.Basis}
	for _, pair := range cell.FindShells(1)[0].Pairs {
		bondCell.Sites = append(bondCell.Sites, cell.GetPosition(pair[0]).Plus(cell.GetPosition(pair[1])).Times(0.5))
	}
	h := hamiltonian.New(bondCell, Alphabet{Spins: len(bondCell.Sites), States: []float64{0, 1}})
	h.Beta, h.VertexCount = m.Beta, len(cell.Sites)
	// The faces of a chain's environment are points, which would hold no whole bond.
	for axis := 0; cell.IsHypercubic() && m.Dim > 1 && axis < m.Dim; axis++ {
		h.Fields[axis].Kind, h.Fields[axis].Span = "bond", lattice.Unit(axis)
	}
	covering := hamiltonian.Term{Forbid: true, Interaction: hamiltonian.Interaction{Kind: hamiltonian.Table}}
	for occupied := range uint(1) << len(graph[0]) {
		covering.Interaction.Values = append(covering.Interaction.Values, float64(min(bits.OnesCount(occupied)^1, 1)))
	}
	for _, ends := range graph {
		var support hamiltonian.Support
		for _, end := range ends {
			support.Spins = append(support.Spins, end.bond)
		}
		covering.Supports = append(covering.Supports, support)
	}
	plaquettes := hamiltonian.Term{Coupling: 1, Supports: graph.listAlternatingBonds()}
	h.Terms = []hamiltonian.Term{plaquettes, covering}

	// The anisotropy is twice the difference between each bond's occupation and its mean, 1/degree.
	degree := float64(len(graph[0]))
	for field := range h.Fields {
		constant := hamiltonian.Monomial{Weight: 1 - 2/degree}
		h.OrderParameter = append(h.OrderParameter, append(hamiltonian.NewFieldDensity(field, 1), constant))
	}
	h.Monitors = []hamiltonian.Monitor{
		hamiltonian.NewTermMonitor("energy", -1/float64(h.VertexCount), plaquettes),
		{Name: "anisotropy", Kind: hamiltonian.Norm, Densities: h.OrderParameter},
	}
	h.Operators = []hamiltonian.Operator{hamiltonian.NewMeanOperator("epsilon", "", h.Expand(plaquettes))}
	return h
}
