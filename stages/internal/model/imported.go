package model

import (
	"blockspin/stages/internal/hamiltonian"
)

// Imported stands for the model of samples that came without one. It has no symmetries and no known
// operators, and specs cannot name it.
type Imported struct {
	Dim int `json:"dim"`
	Alphabet
	// Block is set for ready-cut pairs, which lie on one site. It counts the first spins, which are
	// the block. The rest are its environment.
	Block int `json:"block,omitempty"`
}

const importedName = "imported"

func (*Imported) name() string { return importedName }

// Cut returns the number of fields that are the block of ready-cut pairs, or 0 for a lattice.
func (s Spec) Cut() int {
	if m, ok := s.Model.(*Imported); ok {
		return m.Block * m.Width()
	}
	return 0
}

// Couplings implements Model.
func (*Imported) Couplings() []float64 { return nil }

// BuildHamiltonian implements Model. It has no terms, and monitors the energy of a ferromagnet.
func (m *Imported) BuildHamiltonian() *hamiltonian.Hamiltonian {
	h := buildNeighborModel(m.Dim, m.Alphabet, 1)
	h.Terms, h.Operators = nil, nil
	return h
}
