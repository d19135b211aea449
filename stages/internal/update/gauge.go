package update

import (
	"math"
	"slices"

	"blockspin/stages/internal/hamiltonian"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/model"
)

// gaugeCouplings define the action K * sum of plaquettes + J * sum of bonds.
type gaugeCouplings struct{ plaquette, bond float64 }

// matchGaugeModel recognizes the Z2 gauge model, with or without matter, whose spin d is the bond along axis d.
func (a *action) matchGaugeModel() (couplings gaugeCouplings, ok bool) {
	if !a.space.Signs() || a.space.Spins != 3 || len(a.shape) != 3 || slices.Contains(a.openAxes[:], true) {
		return couplings, false
	}
	var actual, expected hamiltonian.Polynomial
	for _, support := range a.supports {
		actual = append(actual, support.polynomial...)
	}
	actual = actual.Canonicalize(a.space)
	for _, m := range actual {
		if len(m.Factors) == 1 {
			couplings.bond = m.Weight
		} else {
			couplings.plaquette = m.Weight
		}
	}
	for d := range 3 {
		e := (d + 1) % 3
		plaquette := []lattice.Spin{{Field: d}, {Field: e, At: lattice.Unit(d)}, {Field: d, At: lattice.Unit(e)}, {Field: e}}
		expected = append(expected,
			hamiltonian.Monomial{Weight: couplings.bond, Factors: []lattice.Spin{{Field: d}}},
			hamiltonian.Monomial{Weight: couplings.plaquette, Factors: plaquette})
	}
	return couplings, actual.Equal(expected.Canonicalize(a.space))
}

// compileGaugeSteps returns the local moves of the gauge model, and a twist that runs often enough for the winding
// sectors to relax as fast as the slowest local mode.
func (a *action) compileGaugeSteps(couplings gaugeCouplings) []Step {
	var steps []Step
	if move, ok := newGaugeMove(couplings); ok {
		steps = []Step{{Period: 1, Gauge: move}}
	} else {
		steps = append(a.compileLocalSteps(), Step{Period: 1, Local: a.compileMatterMove(couplings.bond)})
	}
	side := slices.Max(a.shape)
	period := max(2*side, side*side/8)
	twist := &TwistMove{
		FreezeProbability: 1 - ComputeRatio(-2*math.Abs(couplings.bond)),
		Antiferromagnetic: couplings.bond < 0,
	}
	return append(steps, Step{Period: period, Phase: period - 1, Twist: twist})
}

// newGaugeMove returns plain Metropolis probabilities. ok is false if the couplings are outside the range of GaugeMove,
// or if a flip is so nearly free that it would be made on every sweep and would randomize nothing.
func newGaugeMove(couplings gaugeCouplings) (move *GaugeMove, ok bool) {
	const minCost = 0.1
	move = &GaugeMove{}
	for n := range move.Link {
		for bit := range 2 {
			cost := float64(couplings.plaquette*float64(8-4*n)) + float64(couplings.bond*float64(2-4*bit))
			move.Link[n][bit] = ComputeRatio(-cost)
		}
	}
	for n := range move.Matter {
		move.Matter[n] = ComputeRatio(couplings.bond * float64(4*n-12))
	}
	return move, 2*couplings.bond > minCost && 2*couplings.plaquette-couplings.bond > minCost/2
}

// compileMatterMove flips the six bonds around a site, which changes no plaquette.
func (a *action) compileMatterMove(bondCoupling float64) *LocalMove {
	move := &LocalMove{}
	var change hamiltonian.Polynomial
	for d := range 3 {
		for _, bond := range []lattice.Spin{{Field: d}, {Field: d, At: lattice.Unit(d).Times(-1)}} {
			move.Flips = append(move.Flips, bond)
			change = append(change, hamiltonian.Monomial{Weight: -2 * bondCoupling, Factors: []lattice.Spin{bond}})
		}
	}
	move.Change = listTerms(change.Merge())
	move.Colors = a.colorCells(a.classifyCells(sublattice{})[0].cells, move.Flips, change)
	return move
}

// ComputeRatio returns min(1, exp(change)), with the same bits on every processor. It is 0 from -NegligibleCost down.
func ComputeRatio(change float64) float64 {
	if change <= -NegligibleCost {
		return 0
	}
	return model.PortableExp(min(change, 0))
}
