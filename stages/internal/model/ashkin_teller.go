package model

import (
	"slices"

	"blockspin/stages/internal/hamiltonian"
	"blockspin/stages/internal/lattice"
)

// AshkinTeller is the transverse-field model of Oppenheim et al., Eq. 3, in imaginary time, which is
// the third axis. sigma lives on the sites of even x + y and tau on the odd ones, so the diagonals
// of each spatial plaquette are one bond of each.
type AshkinTeller struct {
	H      float64 `json:"h" required:"" above:"0" max:"100" doc:"transverse field"`
	JSigma float64 `json:"j_sigma" default:"1" min:"-100" max:"100" doc:"coupling of the sigma spins"`
	JTau   float64 `json:"j_tau" default:"1" min:"-100" max:"100" doc:"coupling of the tau spins"`
	JAT    float64 `json:"j_at" default:"0.625" min:"-100" max:"100" doc:"four-spin coupling; positive values set crossing bonds against each other"`
	DTau   float64 `json:"dtau" default:"0.083" above:"0" max:"1" doc:"step of imaginary time"`
	Aspect int     `json:"aspect" default:"3" min:"1" max:"1000" doc:"time steps for each site of a side, where size is one number"`
}

// Couplings implements Model, for the sigma bonds, the tau bonds, their products and the time bonds.
func (m *AshkinTeller) Couplings() []float64 {
	return []float64{m.DTau * m.JSigma, m.DTau * m.JTau, -m.DTau * m.JAT, computeTimeCoupling(m.H, m.DTau)}
}

// BuildHamiltonian implements Model. The product of the two magnetizations exposes their direction.
func (m *AshkinTeller) BuildHamiltonian() *hamiltonian.Hamiltonian {
	h, couplings := hamiltonian.New(lattice.NewHypercubic(3), hamiltonian.NewSignSpace(1)), m.Couplings()
	h.TimeAspect = m.Aspect
	rising := []lattice.Spin{{}, {At: lattice.Vector{1, 1}}}
	falling := []lattice.Spin{{At: lattice.Unit(0)}, {At: lattice.Unit(1)}}
	for index, supports := range [][]hamiltonian.Support{
		{{Spins: rising, Origins: lattice.Even}, {Spins: falling, Origins: lattice.Odd}},
		{{Spins: rising, Origins: lattice.Odd}, {Spins: falling, Origins: lattice.Even}},
		{{Spins: slices.Concat(rising, falling)}},
		h.ListNeighborSupports(1)[2:],
	} {
		h.Terms = append(h.Terms, hamiltonian.Term{Coupling: couplings[index], Supports: supports})
	}
	sigma, tau := hamiltonian.NewFieldDensity(0, 1), hamiltonian.NewFieldDensity(0, 1)
	sigma[0].Origins, tau[0].Origins = lattice.Even, lattice.Odd
	h.OrderParameter = []hamiltonian.Polynomial{sigma, tau}
	h.Monitors = []hamiltonian.Monitor{
		hamiltonian.NewMeanMonitor("energy", h.ExpandAction().Scale(-1)),
		hamiltonian.NewMeanMonitor("spatial_bond", slices.Concat(h.Expand(h.Terms[0]), h.Expand(h.Terms[1])).Scale(0.5)),
		hamiltonian.NewMeanMonitor("time_bond", h.Expand(h.Terms[3])),
		{Name: "abs_magnetization", Kind: hamiltonian.Norm, Densities: h.OrderParameter},
		{Name: "abs_sigma_tau", Kind: hamiltonian.AbsProduct, Densities: h.OrderParameter},
	}
	h.Operators = listAshkinTellerOperators(sigma, tau)
	return h
}

// listAshkinTellerOperators returns Table 1 of Oppenheim et al.
func listAshkinTellerOperators(s, t hamiltonian.Polynomial) []hamiltonian.Operator {
	type sum = []hamiltonian.MeanProduct
	product := hamiltonian.NewMeanProduct
	return []hamiltonian.Operator{
		{Name: "sigma", Products: sum{product(1, s)}},
		{Name: "tau", Products: sum{product(1, t)}},
		{
			Name: "s2-t2", Products: sum{product(1, s, s), product(-1, t, t)},
			HasGradient: true, NeedsAverage: true, IsTensor: true,
		},
		{Name: "st", Products: sum{product(1, s, t)}, HasGradient: true, IsTensor: true},
		{Name: "s2+t2", Products: sum{product(1, s, s), product(1, t, t)}, NeedsAverage: true},
		{Name: "current", Products: sum{product(1, s, t)}, IsCurrent: true},
	}
}
