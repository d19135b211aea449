package cuda

import (
	"fmt"
	"math"
	"slices"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/model"
	"blockspin/stages/internal/update"
)

// The structs of this file mirror those of kernels/local.cuh, which explains the method.

const (
	// finePlaneCount is the number of bit planes for weights without a small common unit. They are rounded.
	finePlaneCount = 30
	// maxRoundingUnit bounds the unit that weights are rounded to.
	maxRoundingUnit = 1e-6
)

type weightedProduct struct {
	product product
	weight  uint32
	_       [3]uint32
}

type localMove struct {
	colors, terms, flips   span
	isExchange, planeCount int32
	constant               uint32
	thresholds             int32
}

// gainTerm adds gain, which is positive, to the action's change where a product's bit differs from isInverted.
type gainTerm struct {
	factors    []lattice.Spin
	isInverted bool
	gain       float64
}

// splitChange writes a move's change of the action as the sum of the terms' gains, less deficit. For an exchange, each
// term's bit is also inverted where the spin is in the second state.
func splitChange(change []update.Term, isExchange bool) (terms []gainTerm, deficit float64) {
	// addBit adds weight * bit.
	addBit := func(weight float64, factors []lattice.Spin) {
		terms = append(terms, gainTerm{factors, weight < 0, math.Abs(weight)})
		deficit -= min(weight, 0)
	}
	// With r for the second state, (1 - 2r) bit = (bit xor r) - r. The product of no factors has the bit 0.
	reversalWeight := 0.0
	for _, term := range change {
		switch {
		case len(term.Factors) == 0:
			deficit -= term.Weight
			reversalWeight -= float64(2 * term.Weight)
		case isExchange:
			addBit(term.Weight, term.Factors)
			reversalWeight -= term.Weight
		default:
			deficit -= term.Weight
			addBit(float64(-2*term.Weight), term.Factors)
		}
	}
	if isExchange && math.Abs(reversalWeight) > 1e-12 {
		addBit(reversalWeight, nil)
	}
	return terms, max(deficit, 0)
}

// findUnit returns the coarsest unit of which deficit and all smaller gains are multiples, and the bit planes that
// hold deficit in that unit.
func findUnit(terms []gainTerm, deficit float64) (unit float64, planeCount int) {
	if deficit < 1e-12 {
		return 1, 4
	}
	for divisor := 1; divisor <= 1<<8; divisor++ {
		unit = deficit / float64(divisor)
		isIncommensurate := func(term gainTerm) bool {
			multiple := min(term.gain, deficit) / unit
			return math.Abs(multiple-math.Round(multiple)) > 1e-9
		}
		if slices.ContainsFunc(terms, isIncommensurate) {
			continue
		}
		if divisor <= 1<<4 {
			return unit, 4
		}
		return unit, 8
	}
	return math.Ldexp(deficit, -finePlaneCount), finePlaneCount
}

func compileLocalMove(move *update.LocalMove, isExchange bool, tables *tableBuilder) (localMove, error) {
	terms, deficit := splitChange(move.Change, isExchange)
	unit, planeCount := findUnit(terms, deficit)
	if planeCount == finePlaneCount && !(unit <= maxRoundingUnit) {
		return localMove{}, fmt.Errorf("a local move changes the action by up to %.3g, and the GPU kernel resolves at most %.0f",
			deficit, math.Ldexp(maxRoundingUnit, finePlaneCount))
	}
	capacity := math.Ldexp(1, planeCount)
	compiled := localMove{
		flips:      tables.addFactors(move.Flips),
		isExchange: toFlag(isExchange),
		planeCount: int32(planeCount),
		constant:   uint32(capacity - math.Round(deficit/unit)),
	}
	products := make([]weightedProduct, len(terms))
	for k, term := range terms {
		products[k].product = product{
			factors:       tables.addFactors(term.factors),
			isConjunction: toFlag(isExchange && len(term.factors) > 0),
			inversion:     toMask(term.isInverted),
		}
		products[k].weight = uint32(math.Round(min(term.gain, deficit) / unit))
	}
	compiled.terms = tables.add(products...)

	var colors []span
	for _, sites := range move.Colors {
		colors = append(colors, tables.addSites(sites))
	}
	compiled.colors = tables.add(colors...)

	// A digit of the budget that is worth w is set with the odds exp(-w), and the budget reaches w with probability exp(-w).
	getOdds := func(plane int) float64 { return model.PortableExp(-min(math.Ldexp(unit, plane), 100)) }
	var thresholds []uint32
	for plane := range planeCount {
		thresholds = append(thresholds, toThreshold(getOdds(plane)/(1+getOdds(plane))))
	}
	thresholds = append(thresholds, toThreshold(getOdds(planeCount)), toThreshold(update.MaxAcceptance))
	compiled.thresholds = tables.add(thresholds...).offset
	return compiled, nil
}
