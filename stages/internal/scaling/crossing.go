package scaling

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"blockspin/stages/internal/stats"
)

const maxSearchSteps = 25

// estimateOffset averages the ratios' own estimates of the distance to the critical coupling, under one
// typical correction model. Far from that coupling, their curvature would mislead a joint fit.
func estimateOffset(ratios []Point) stats.Estimate {
	typical := model{shared: sharedModel{omega: 1, amplitude: 0.5}, ratio: localModel{independent: 1, length: 1.5}}
	var sum, weight float64
	for _, series := range SplitSeries(ratios) {
		if s, ok := newRegression(series, nil).solve(typical); ok {
			sum -= s.linear
			weight += s.quadratic
		}
	}
	return stats.Estimate{Value: sum / weight, Error: 1 / math.Sqrt(weight)}
}

// crossing is the coupling at which the ratios of all sizes agree, up to corrections that decay.
type crossing struct {
	// JointFit has 1/nu as its one result.
	JointFit
	// curves are those that reach the crossing.
	curves []Curve
}

// findCrossing takes Newton steps from start. It reports false if they leave the reach of the largest size.
func findCrossing(curves []Curve, start float64) (_ crossing, ok bool) {
	largest := curves[len(curves)-1]
	coupling := start
	search := func(curves []Curve, estimate func(ratios []Point) stats.Estimate) bool {
		for iteration := range maxSearchSteps {
			ratios := NormalizeRatios(ListRatios(curves, coupling))
			if !slices.ContainsFunc(ratios, func(p Point) bool { return p.Size == largest.Size }) {
				return false
			}
			step := estimate(ratios)
			if math.IsNaN(step.Value) {
				return false
			}
			// The tolerance grows, since noise can make the steps cycle within a fraction of their error.
			if math.Abs(step.Value) < max(0.005*largest.Width, (0.1+0.02*float64(iteration))*step.Error) {
				return true
			}
			coupling += math.Copysign(min(math.Abs(step.Value), largest.Width/2), step.Value)
		}
		return false
	}
	var fit JointFit
	fitJointly := func(ratios []Point) stats.Estimate {
		// The slopes' noise is correlated with the ratios', so without their derivatives they would bias the coupling.
		var groups [][]Point
		if !largest.IsInterpolated {
			groups = append(groups, listSlopes(curves, coupling))
		}
		fit = FitJoint(Reference{Coupling: coupling, Prior: Unknown, Ratios: ratios, Traits: largest.Traits}, groups)
		return stats.Estimate{Value: fit.Coupling.Value - coupling, Error: fit.Coupling.Error}
	}
	if !search(curves, estimateOffset) || !search(curves, fitJointly) || math.IsNaN(fit.Coupling.Error) ||
		largest.Evaluate(fit.Coupling.Value) == nil {
		return crossing{}, false
	}
	if largest.IsInterpolated {
		fit.Results = []Fit{fitInterpolatedSlopes(curves, fit.Coupling.Estimate)}
	}
	return crossing{fit, selectReaching(curves, fit.Coupling.Value)}, true
}

// fitInterpolatedSlopes returns 1/nu at a coupling. Its error includes the change over one error of the coupling, on
// the sides that the curves reach.
func fitInterpolatedSlopes(curves []Curve, coupling stats.Estimate) Fit {
	var reference Reference
	if traits := curves[0].Traits; traits.HasMarginalField {
		// Only the ratios bound the amplitude of a marginal field.
		reference = Reference{Ratios: NormalizeRatios(ListRatios(curves, coupling.Value)), Traits: traits}
	}
	fitSlopes := func(value float64) Fit { return FitJoint(reference, [][]Point{listSlopes(curves, value)}).Results[0] }
	var changes []float64
	inverseNu := fitSlopes(coupling.Value)
	for _, step := range []float64{-coupling.Error, coupling.Error} {
		if change := fitSlopes(coupling.Value+step).Value - inverseNu.Value; !math.IsNaN(change) {
			changes = append(changes, math.Abs(change))
		}
	}
	if changes != nil {
		inverseNu.Coupling = stat.Mean(changes, nil)
		inverseNu.Error = math.Hypot(inverseNu.Error, inverseNu.Coupling)
	}
	return inverseNu
}

// RefineCoupling takes Newton steps from a coupling that is close to the critical one, until they are small
// beside the error. buildReference gives the ratios at a coupling.
func RefineCoupling(coupling float64, buildReference func(coupling float64) Reference) float64 {
	const maxSteps = 6
	for range maxSteps {
		fit := FitJoint(buildReference(coupling), nil).Coupling
		if !(math.Abs(fit.Value-coupling) > 0.1*fit.Error) {
			break
		}
		coupling = fit.Value
	}
	return coupling
}

// isConsistent is false where only some ratios cross, as a kurtosis does on either side of its maximum.
func (c crossing) isConsistent() bool {
	const maxChi2 = 6
	return !(c.Coupling.Chi2 > maxChi2)
}

// searchCrossing tries each start, first with all sizes and then without the largest ones. Without them, a
// crossing counts only between couplings at which the largest size was sampled. It returns the first one
// with a good fit, or else the best.
func searchCrossing(curves []Curve, starts []float64) (best crossing, isFound bool) {
	const goodChi2 = 2
	sampled := curves[len(curves)-1].Couplings
	for count := len(curves); count >= 2 && !isFound; count-- {
		for _, start := range starts {
			found, ok := findCrossing(curves[:count], start)
			if !ok || !found.isConsistent() {
				continue
			}
			value := found.Coupling.Value
			isInside := value > sampled[0] && value < sampled[len(sampled)-1]
			if count < len(curves) && (!isInside || curves[count].Evaluate(value) != nil) {
				continue
			}
			if !isFound || found.Coupling.Chi2 < best.Coupling.Chi2 {
				best, isFound = found, true
			}
			if !(best.Coupling.Chi2 > goodChi2) {
				return best, true
			}
		}
		if len(sampled) == 1 {
			break
		}
	}
	return best, isFound
}

// PairCrossing is where one ratio of two sizes agrees.
type PairCrossing struct {
	Ratio, Size, LargerSize int
	Coupling, Value         stats.Estimate
}

// ListPairCrossings follows each ratio of each pair of sizes from start to where they meet.
func ListPairCrossings(curves []Curve, start float64) (crossings []PairCrossing) {
	curves = selectReaching(curves, start)
	if len(curves) == 0 {
		return nil
	}
	for k := range curves[0].Evaluate(start).Ratios {
		for _, pair := range PairSizes(listCurveSizes(curves)) {
			if found, ok := findPairCrossing(curves[pair[0]], curves[pair[1]], k, start); ok {
				crossings = append(crossings, found)
			}
		}
	}
	return crossings
}

func findPairCrossing(smallCurve, largeCurve Curve, k int, coupling float64) (_ PairCrossing, ok bool) {
	for range maxSearchSteps {
		small, large := smallCurve.Evaluate(coupling), largeCurve.Evaluate(coupling)
		if small == nil || large == nil {
			break
		}
		smallSlope, largeSlope := small.Slopes[k].Estimate(), large.Slopes[k].Estimate()
		if !(smallSlope.Deviations(largeSlope) > 5) {
			break
		}
		a, b, difference := small.Ratios[k].Estimate(), large.Ratios[k].Estimate(), smallSlope.Value-largeSlope.Value
		step := (b.Value - a.Value) / difference
		coupling += step
		if math.Abs(step) < 0.01*largeCurve.Width {
			valueError := math.Hypot(a.Error*largeSlope.Value, b.Error*smallSlope.Value) / math.Abs(difference)
			return PairCrossing{
				Ratio: k, Size: smallCurve.Size, LargerSize: largeCurve.Size,
				Coupling: stats.Estimate{Value: coupling, Error: math.Hypot(a.Error, b.Error) / math.Abs(difference)},
				Value:    stats.Estimate{Value: a.Value + smallSlope.Value*step, Error: valueError},
			}, true
		}
	}
	return PairCrossing{}, false
}
