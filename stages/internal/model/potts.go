package model

import (
	"blockspin/stages/internal/hamiltonian"
)

// Potts has the weight exp(beta times the number of bonds between equal spins).
type Potts struct {
	Dim  int     `json:"dim" default:"2" found:"" min:"1" max:"4" doc:"number of dimensions"`
	Q    int     `json:"q" default:"3" found:"" min:"3" max:"32" doc:"number of states"`
	Beta float64 `json:"beta" required:"" found:"" min:"-20" max:"20" doc:"coupling over temperature; negative for an antiferromagnet"`
}

// Couplings implements Model.
func (m *Potts) Couplings() []float64 { return []float64{m.Beta} }

// BuildHamiltonian implements Model.
func (m *Potts) BuildHamiltonian() *hamiltonian.Hamiltonian {
	return buildNeighborModel(m.Dim, Alphabet{Spins: 1, States: hamiltonian.ListStateIndices(m.Q), Potts: true}, m.Beta)
}
