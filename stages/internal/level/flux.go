package level

import (
	"math"

	"blockspin/stages/internal/mode"
	"blockspin/stages/internal/stats"
)

const (
	// A flux is conserved if its variation lies an error below conservedVariation.
	conservedVariation = 0.1
	// maxConservedError is the largest error of a dimension that can confirm that of a conserved operator.
	maxConservedError = 0.2
)

var unmeasured = stats.Estimate{Value: math.NaN(), Error: math.NaN()}

// classifyConserved makes the flux test on a vector or on a spin-2 singlet that responds. It returns false if the level
// is certainly neither a current nor the stress tensor.
func (a *analysis) classifyConserved(level *Level) bool {
	var measureVariation func(Size) stats.Estimate
	role := Current
	switch {
	case level.Spin == 1:
		measureVariation = level.measureCurrentVariation
	case level.fluxes != nil:
		role = StressTensor
		measureVariation = func(s Size) stats.Estimate { return a.measureStressVariation(level, s) }
	default:
		return false
	}
	variation := a.ladder.selectVariation(measureVariation)
	level.FluxVariation = &variation
	expected := stats.Estimate{Value: a.ladder.getDimension() - 2 + float64(level.Spin)}
	hasOtherDimension := level.Fit.Deviations(expected) > maxDeviations
	isConserved := showsConservation(variation)
	switch {
	case isConserved && !hasOtherDimension && level.Fit.Error < maxConservedError:
		level.Role = role
	case isConserved:
		level.addNote("its flux is conserved, but its dimension does not confirm the value %g", expected.Value)
	case hasOtherDimension:
		return false
	default:
		level.addNote("its dimension is that of a conserved operator, but the flux test does not confirm that")
	}
	return true
}

func showsConservation(variation stats.Estimate) bool {
	return math.Abs(variation.Value)+variation.Error < conservedVariation
}

// selectVariation returns the flux variation at the largest size where its error is half of conservedVariation. If that
// is within two errors of zero and yet too noisy to show conservation, it takes a size with half that error.
func (l Ladder) selectVariation(measureVariation func(Size) stats.Estimate) stats.Estimate {
	variation, _ := l.findMostPrecise(conservedVariation/2, measureVariation)
	if !showsConservation(variation) && math.Abs(variation.Value) < 2*variation.Error {
		variation, _ = l.findMostPrecise(conservedVariation/4, measureVariation)
	}
	return variation
}

// measureCurrentVariation compares the correlators of a vector's normal component in the two narrowest windows. They
// are equal if it does not depend on the distance.
func (level *Level) measureCurrentVariation(s Size) stats.Estimate {
	narrow, wide := level.correlate(s, anyClass, mode.MaxHarmonic), level.correlate(s, anyClass, mode.MaxHarmonic-1)
	if !narrow.Significant() || wide == nil {
		return unmeasured
	}
	return wide.Minus(narrow).Over(narrow).Estimate()
}

// measureStressVariation makes the same comparison for the correlator of the flux T with the first scalar singlet S,
// which is far stronger than that of T with itself. A learned T is defined only up to c times the second derivative of
// S, whose share falls as L^-x with x = delta_S + 2 - delta_T. So c is chosen to cancel the variation at about half the
// size, and what is left at the size s is divided by 1 - (L_half/L)^x, which gives the variation at infinite size.
func (a *analysis) measureStressVariation(level *Level, s Size) stats.Estimate {
	scalar, halfIndex := a.findScalarSinglet(), a.ladder.findHalf(s)
	if scalar == nil || halfIndex < 0 || a.ladder[halfIndex].GetSide() < referenceSide {
		return unmeasured
	}
	half := a.ladder[halfIndex]
	curvature := mode.Field{Weights: scalar.members[0].Weights, Order: 2}
	correlate := func(s Size, window int) (flux, derivative stats.Replicas) {
		flux = sumFluxes(s, level.fluxes, func(direction int, flux mode.Field) stats.Replicas {
			return s.Correlate(direction, window, flux, scalar.members[0])
		})
		derivative = sumFluxes(s, level.fluxes, func(direction int, _ mode.Field) stats.Replicas {
			return s.Correlate(direction, window, curvature, scalar.members[0])
		})
		return flux, derivative
	}
	wideFlux, wideDerivative := correlate(half, mode.MaxHarmonic-1)
	narrowFlux, narrowDerivative := correlate(half, mode.MaxHarmonic)
	coefficient := wideFlux.Minus(narrowFlux).Over(wideDerivative.Minus(narrowDerivative)).Estimate()

	wideFlux, wideDerivative = correlate(s, mode.MaxHarmonic-1)
	narrowFlux, narrowDerivative = correlate(s, mode.MaxHarmonic)
	computeVariation := func(c float64) stats.Estimate {
		narrow := narrowFlux.Minus(narrowDerivative.Scale(c))
		if !narrow.Significant() {
			return unmeasured
		}
		return wideFlux.Minus(wideDerivative.Scale(c)).Minus(narrow).Over(narrow).Estimate()
	}
	variation := computeVariation(coefficient.Value)
	shift := computeVariation(coefficient.Value+coefficient.Error).Value - variation.Value
	exponent := scalar.Fit.Value + 2 - level.Fit.Value
	share := 1 - math.Pow(float64(half.GetSide())/float64(s.GetSide()), exponent)
	if !(share > 0) {
		return unmeasured
	}
	return stats.Estimate{Value: variation.Value / share, Error: math.Hypot(variation.Error, shift) / share}
}
