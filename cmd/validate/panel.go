package main

import (
	"math"
	"slices"
)

// The exact values in two dimensions, and in three those of Kos et al. 2016 (Ising), Chester et al. 2020 (XY)
// and Chester et al. 2021 (Heisenberg).
var (
	ising2D    = listExponents(2, 1.0/8, 1)
	potts2D    = listExponents(2, 2.0/15, 4.0/5)
	potts4     = listExponents(2, 1.0/8, 1.0/2)
	ising3D    = listExponents(3, 0.5181489, 1.412625)
	xy3D       = append(listExponents(3, 0.519088, 1.51136)[:3], quantity{"tensor", 1.23629}, quantity{"current", 2})
	heisenberg = append(listExponents(3, 0.518936, 1.59488)[:3], quantity{"tensor", 1.20954}, quantity{"current", 2})
)

func listExponents(dimension, sigma, epsilon float64) []quantity {
	return []quantity{{"nu", 1 / (dimension - epsilon)}, {"sigma", sigma}, {"epsilon", epsilon}, {"dsigma", sigma + 1}}
}

func addCoupling(value float64, exponents []quantity) []quantity {
	return slices.Concat([]quantity{{"coupling", value}}, exponents)
}

var (
	planeLadder  = []rung{{4, 3e5}, {6, 3e5}, {8, 3e5}, {12, 2e5}, {16, 1.5e5}, {24, 8e4}}
	spaceLadder  = []rung{{4, 3e5}, {6, 3e5}, {8, 2e5}, {12, 8e4}, {16, 3e4}}
	vectorLadder = []rung{{4, 1.5e5}, {6, 1e5}, {8, 6e4}, {12, 2e4}}
	shortLadder  = []rung{{4, 2e4}, {6, 2e4}, {8, 2e4}, {12, 2e4}}
)

const bonds = "name: custom, terms: [{neighbors: 1, coupling: 1}], lattice: "

var panel = slices.Concat(ladderPanel, spectrumPanel)

var ladderPanel = []experiment{
	{
		name: "square-ising", half: tuning, model: "name: ising", scan: "0.38, 0.43, 0.48", ladder: planeLadder,
		learnedCount: 2, expected: addCoupling(math.Log(1+math.Sqrt2)/2, ising2D),
	},
	{
		name: "square-potts-3", half: tuning, model: "name: potts, q: 3", scan: "0.93, 0.99, 1.05", ladder: planeLadder,
		learnedCount: 3, expected: addCoupling(math.Log(1+math.Sqrt(3)), potts2D),
	},
	{
		name: "square-potts-4", half: tuning, model: "name: potts, q: 4", scan: "1.04, 1.09, 1.14", ladder: planeLadder,
		expected: addCoupling(math.Log(3), potts4),
	},
	{
		name: "cubic-ising", half: tuning, model: "name: ising, dim: 3",
		scan: "0.205, 0.22, 0.235", ladder: spaceLadder, learnedCount: 2,
		expected: addCoupling(0.221654626, ising3D),
	},
	{
		name: "cubic-xy", half: tuning, model: "name: xy", scan: "0.43, 0.45, 0.47", ladder: vectorLadder,
		expected: addCoupling(0.45416474, xy3D),
	},
	{
		name: "tricritical-ising", half: tuning, model: "name: blume-capel, beta: 1.6431758, d: 1.9658149",
		ladder:   []rung{{4, 1e5}, {6, 1e5}, {8, 1e5}, {12, 6e4}, {16, 4e4}},
		expected: listExponents(2, 3.0/40, 1.0/5)[1:],
	},
	{
		name: "z2-gauge", half: tuning, model: "name: ising-higgs, tanh_j: 0", coupling: "tanh_k",
		scan: "0.625, 0.635, 0.645, 0.655", ladder: []rung{{4, 3e5}, {6, 2e5}, {8, 1.5e5}, {12, 5e4}},
		expected: addCoupling(math.Tanh(0.7614133), ising3D[:1]),
	},
	{
		name: "triangular-ising", half: heldOut, model: bonds + "triangular",
		scan: "0.24, 0.27, 0.3", ladder: planeLadder, learnedCount: 2,
		expected: addCoupling(math.Log(3)/4, ising2D),
	},
	{
		name: "honeycomb-ising", half: heldOut, model: bonds + "honeycomb", scan: "0.6, 0.65, 0.7", ladder: planeLadder,
		expected: addCoupling(math.Log(2+math.Sqrt(3))/2, ising2D),
	},
	{
		name: "transverse-chain", half: heldOut,
		model: "name: transverse-ising, dim: 1, dtau: 0.25, aspect: 2", coupling: "h",
		scan: "0.85, 0.95, 1.05, 1.15", ladder: planeLadder, expected: addCoupling(1, ising2D),
	},
	{
		// The critical coupling solves v^3 + 3 v^2 = 3 for v = exp(beta) - 1.
		name:     "triangular-potts-3",
		half:     heldOut,
		scan:     "0.58, 0.62, 0.66",
		ladder:   planeLadder,
		model:    "name: custom, lattice: triangular, states: 3, terms: [{neighbors: 1, interaction: delta, coupling: 1}]",
		expected: addCoupling(math.Log(2*math.Cos(math.Pi/9)), potts2D),
	},
	{
		name: "triangular-potts-4", half: heldOut, scan: "0.66, 0.69, 0.72", ladder: planeLadder,
		model:    "name: custom, lattice: triangular, states: 4, terms: [{neighbors: 1, interaction: delta, coupling: 1}]",
		expected: addCoupling(math.Ln2, potts4),
	},
	{
		name: "bcc-ising", half: heldOut, model: bonds + "bcc", scan: "0.145, 0.155, 0.165", ladder: spaceLadder,
		expected: addCoupling(0.1573725, ising3D),
	},
	{
		name: "cubic-heisenberg", half: heldOut, model: "name: heisenberg", scan: "0.66, 0.69, 0.72",
		ladder: vectorLadder, expected: addCoupling(0.693003, heisenberg),
	},

	{name: "ising-too-hot", half: tuning, model: "name: ising, beta: 0.425", ladder: shortLadder},
	{name: "ising-too-cold", half: tuning, model: "name: ising, beta: 0.455", ladder: shortLadder},
	{
		name: "potts-10", half: tuning, model: "name: potts, q: 10", scan: "1.31, 1.37, 1.42", ladder: shortLadder[:3],
		verdicts: []string{"first-order"},
	},
	{
		name: "potts-5", half: tuning, model: "name: potts, q: 5", scan: "1.12, 1.16, 1.2", ladder: shortLadder,
		verdicts: []string{"first-order", "undecided"},
	},
	{
		name: "square-heisenberg", half: tuning, model: "name: heisenberg, dim: 2", scan: "1.6, 1.8, 2",
		ladder: shortLadder, verdicts: []string{"none", "undecided"},
	},
	{name: "cubic-ising-too-hot", half: heldOut, model: "name: ising, dim: 3, beta: 0.218", ladder: shortLadder},
	{name: "gauge-off-self-dual-point", half: heldOut, model: "name: ising-higgs, tanh_k: 0.65", ladder: shortLadder},
	{
		name: "ising-chain", half: heldOut, model: "name: ising, dim: 1, beta: 1.2",
		ladder: []rung{{8, 2e4}, {16, 2e4}, {32, 2e4}},
	},
	{name: "potts-7-at-its-transition", half: heldOut, model: "name: potts, q: 7, beta: 1.29356", ladder: shortLadder},
	{
		name: "cubic-potts-4", half: heldOut, model: "name: potts, q: 4, dim: 3",
		scan: "0.61, 0.63, 0.65", ladder: shortLadder[:3], verdicts: []string{"first-order", "undecided"},
	},
	{
		name: "square-o4", half: heldOut, model: "name: o-n, n: 4, dim: 2", scan: "2.2, 2.6, 3", ladder: shortLadder,
		verdicts: []string{"none", "undecided"},
	},
}
