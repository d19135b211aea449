package level

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"blockspin/stages/internal/mode"
	"blockspin/stages/internal/stats"
)

// computeRatioResponse returns the derivative of ln R by the coefficient of a scalar's mean in the action.
func computeRatioResponse(s Size, field mode.Field) stats.Replicas {
	respond := func(direction, harmonic int) stats.Replicas { return s.ComputeResponse(direction, harmonic, field) }
	computeRelative := func(harmonic int) stats.Replicas {
		return computeDrop(s.Spectra, harmonic, respond).Over(computeDrop(s.Spectra, harmonic, s.ComputePower))
	}
	return computeRelative(1).Minus(computeRelative(0))
}

// computeAnisotropyResponse returns the derivative, by the coefficient of a field's mean in the action, of
// ln chi_1 in one direction less its mean over the directions of the same class. Short distances add the same to every
// direction, so no higher harmonic is subtracted. That would add noise, and larger corrections from the lattice.
func computeAnisotropyResponse(s Size, direction int, field mode.Field) stats.Replicas {
	computeRelative := func(index int) stats.Replicas {
		return s.ComputeResponse(index, 1, field).Over(s.ComputePower(index, 1))
	}
	var all []stats.Replicas
	for index, other := range s.Directions {
		if other.Class == s.Directions[direction].Class {
			all = append(all, computeRelative(index))
		}
	}
	return computeRelative(direction).Minus(stats.Average(all))
}

// findResponse sets level.respond if the level is the strongest singlet of its representation whose sum over the
// lattice changes the correlator of the first multiplet. That response scales as L^-delta. A derivative sums to zero,
// so it does not contribute. The first multiplet's response to itself is not used: an emergent symmetry, such as a
// duality, can make it vanish, and what is left then falls with another exponent.
func (a *analysis) findResponse(level *Level) {
	if level.index == 0 || !level.IsSinglet() || level.Spin != 0 && level.Spin != 2 {
		return
	}
	index := slices.IndexFunc(a.levels[:level.index], func(stronger *Level) bool {
		return stronger.SharesLabels(level.Multiplet) && (stronger.respond != nil || level.Spin == 0)
	})
	reference := a.ladder.getReference()
	if index >= 0 {
		if level.Spin == 2 {
			level.cancelResponse(reference, a.levels[index])
		}
		return
	}
	if level.Spin == 0 {
		level.respond = func(s Size) stats.Replicas { return computeRatioResponse(s, level.members[0]) }
	} else {
		level.fluxes = findFluxes(reference, level.members)
		level.respond = func(s Size) stats.Replicas { return sumFluxResponses(s, level.fluxes) }
	}
	if !level.respond(reference).Significant() {
		level.respond, level.fluxes = nil, nil
	}
}

// findFluxes returns, for each direction in which a spin-2 multiplet responds, the combination that responds most.
// For the stress tensor that is the flux of the normal momentum.
func findFluxes(s Size, members []mode.Field) map[int]mode.Field {
	fluxes := map[int]mode.Field{}
	for direction := range s.Directions {
		coefficients := make([]float64, len(members))
		for i, member := range members {
			coefficients[i] = computeAnisotropyResponse(s, direction, member)[0]
		}
		if norm := floats.Norm(coefficients, 2); norm > 0 {
			floats.Scale(1/norm, coefficients)
		}
		if flux := combineFields(members, coefficients); computeAnisotropyResponse(s, direction, flux).Significant() {
			fluxes[direction] = flux
		}
	}
	return fluxes
}

// sumFluxes sums a quantity over the directions that have a flux.
func sumFluxes(s Size, fluxes map[int]mode.Field, quantity func(int, mode.Field) stats.Replicas) stats.Replicas {
	sum := s.NewConstant(0)
	for direction := range s.Directions {
		if flux, ok := fluxes[direction]; ok {
			floats.Add(sum, quantity(direction, flux))
		}
	}
	return sum
}

func sumFluxResponses(s Size, fluxes map[int]mode.Field) stats.Replicas {
	return sumFluxes(s, fluxes, func(direction int, flux mode.Field) stats.Replicas {
		return computeAnisotropyResponse(s, direction, flux)
	})
}

// cancelResponse subtracts from each member the combination of a stronger level's members that has the same response,
// which removes the stronger level from it even where that is faint in the correlators.
func (level *Level) cancelResponse(s Size, stronger *Level) {
	for i, member := range level.members {
		var numerators []float64
		var denominator float64
		for _, other := range stronger.members {
			var numerator float64
			for direction := range s.Directions {
				response := computeAnisotropyResponse(s, direction, other)[0]
				numerator += response * computeAnisotropyResponse(s, direction, member)[0]
				denominator += response * response / float64(len(stronger.members))
			}
			numerators = append(numerators, numerator)
		}
		floats.Scale(-1/denominator, numerators)
		level.members[i] = combineFields(
			append([]mode.Field{member}, stronger.members...),
			append([]float64{1}, numerators...),
		)
	}
}
