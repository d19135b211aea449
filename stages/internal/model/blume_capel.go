package model

import (
	"blockspin/stages/internal/hamiltonian"
	"blockspin/stages/internal/lattice"
)

// BlumeCapel has spins of -1, 0 and 1, and the weight exp(beta (sum of s s' over bonds - d sum of s^2)).
type BlumeCapel struct {
	Dim  int     `json:"dim" default:"2" found:"" min:"1" max:"4" doc:"number of dimensions"`
	Beta float64 `json:"beta" required:"" found:"" min:"-10" max:"10" doc:"coupling over temperature"`
	D    float64 `json:"d" required:"" min:"-100" max:"100" doc:"crystal field, the cost of a spin that is not 0, in units of the coupling"`
}

// Couplings implements Model.
func (m *BlumeCapel) Couplings() []float64 { return []float64{m.Beta, m.Beta * -m.D} }

// BuildHamiltonian implements Model. Its epsilon is the share of spins that are not 0.
func (m *BlumeCapel) BuildHamiltonian() *hamiltonian.Hamiltonian {
	square := hamiltonian.Term{Coupling: -m.D, Supports: []hamiltonian.Support{{Spins: make([]lattice.Spin, 2)}}}
	h := buildNeighborModel(m.Dim, Alphabet{Spins: 1, States: []float64{-1, 0, 1}}, m.Beta, square)
	h.Monitors = append(h.Monitors,
		hamiltonian.NewMeanMonitor("bond", h.Expand(h.Terms[0])),
		hamiltonian.NewMeanMonitor("density", h.Expand(square)))
	h.Operators[1] = hamiltonian.NewMeanOperator("epsilon", "", h.Expand(square))
	return h
}
