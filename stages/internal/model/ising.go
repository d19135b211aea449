package model

import (
	"blockspin/stages/internal/hamiltonian"
	"blockspin/stages/internal/lattice"
)

// Ising has the weight exp(beta sum of s s' over bonds).
type Ising struct {
	Dim  int     `json:"dim" default:"2" found:"" min:"1" max:"4" doc:"number of dimensions"`
	Beta float64 `json:"beta" required:"" found:"" min:"-10" max:"10" doc:"coupling over temperature; negative for an antiferromagnet"`
}

// Couplings implements Model.
func (m *Ising) Couplings() []float64 { return []float64{m.Beta} }

// BuildHamiltonian implements Model.
func (m *Ising) BuildHamiltonian() *hamiltonian.Hamiltonian {
	return buildNeighborModel(m.Dim, hamiltonian.NewSignSpace(1), m.Beta)
}

// buildNeighborModel returns a hypercubic model whose first term joins nearest neighbors with coupling 1.
// dim is 0 while an import has yet to find it.
func buildNeighborModel(
	dim int, space Alphabet, beta float64, otherTerms ...hamiltonian.Term,
) *hamiltonian.Hamiltonian {
	h := hamiltonian.New(lattice.NewHypercubic(dim), space)
	bonds := hamiltonian.Term{Coupling: 1}
	if dim > 0 {
		bonds.Supports = h.ListNeighborSupports(1)
	}
	if space.Potts {
		bonds.Interaction.Kind = hamiltonian.Delta
	}
	h.Beta, h.Terms = beta, append([]hamiltonian.Term{bonds}, otherTerms...)
	h.DeriveObservables()
	return h
}
