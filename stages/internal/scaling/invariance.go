package scaling

import (
	"fmt"
	"math"

	"blockspin/stages/internal/stats"
)

// MaxLinearReach is the standard deviation of the change in the action up to which a correlator is
// reweighted to first order.
const MaxLinearReach = 0.15

// Invariance is the result of CheckInvariance.
type Invariance struct {
	// Refusal is why the data have no scaling dimensions, or "".
	Refusal string
	// Reference is at the sampled coupling.
	Reference Reference
	// Offset is the distance to the critical coupling. It is NaN if the coupling is not relevant.
	Offset stats.Estimate
	// Drift is about what d ln C/d ln L is off by, through a Flow.Rate that no change of the coupling removes.
	Drift float64
	// IsTested is false if the data have no ratio that could show a lack of scale invariance.
	IsTested bool
}

// CheckInvariance tests curves that were all sampled at one coupling, which is claimed to be critical.
// name is that of the coupling in a refusal, or "" if its value means nothing to the user.
func CheckInvariance(curves []Curve, name string, coupling float64, dimension int) Invariance {
	v := Invariance{
		Reference: Reference{Coupling: coupling},
		Offset:    stats.Estimate{Value: math.NaN(), Error: math.NaN()},
	}
	if len(curves) < 2 {
		return v
	}
	test := testFixedPoint(curves, coupling, dimension)
	ratios := NormalizeRatios(ListRatios(curves, coupling))
	// Without an order parameter, a response that dies out with the size is the only sign of a phase.
	if !test.hasFlow && countLongestSeries(ratios) >= 2 && !(test.response.Value > minResponse) {
		v.IsTested, v.Refusal = true, describeOffset(curves, test, name, coupling)
		return v
	}
	isMarginal := test.hasFlow && test.response.Value < minResponse
	if countLongestSeries(ratios) < 2 || isMarginal {
		v.IsTested = test.hasFlow
		if test.hasFlow && !test.flow.isFlat() {
			v.Refusal = describeOffset(curves, test, name, coupling)
		} else if test.hasFlow {
			rate := test.flow.Rate
			resolved := math.Sqrt(max(0, rate.Value*rate.Value-rate.Error*rate.Error))
			v.Drift = resolved * min(1, 4*test.flow.Decay.Value)
		}
		return v
	}
	// Away from the critical point a linear fit of several ratios finds only half of the offset, since their
	// difference is quadratic in it. So the ratios are linearized at the crossing.
	found, hasCrossing := findCrossing(curves, coupling)
	v.Offset = estimateOffset(ratios)
	if hasCrossing {
		v.Offset = stats.Estimate{Value: found.Coupling.Value - coupling, Error: found.Coupling.Error}
		ratios = NormalizeRatios(ShiftRatios(ListRatios(curves, found.Coupling.Value), -v.Offset.Value))
	}
	v.Reference = Reference{Coupling: coupling, Prior: Claimed, Ratios: ratios}
	exceeds := func(errorCount, reach float64) bool {
		return math.Abs(v.Offset.Value) > max(errorCount*v.Offset.Error, reach*test.width)
	}
	isOff := exceeds(3, MaxLinearReach) || exceeds(2, 3*MaxLinearReach) || hasCrossing && !found.isConsistent()
	// Corrections to scaling leave no flow as large as this.
	const maxRate = 0.25
	flowsAway := test.hasFlow && math.Abs(test.flow.Rate.Value)-3*test.flow.Rate.Error > maxRate
	v.Refusal = CheckContinuity(curves, coupling, dimension)
	if v.Refusal == "" && (isOff || flowsAway) {
		v.Refusal = describeOffset(curves, test, name, coupling)
	}
	v.IsTested = v.Refusal != "" || hasCrossing || test.hasFlow
	return v
}

// CheckContinuity returns the evidence for a first-order transition near a coupling, or "".
func CheckContinuity(curves []Curve, coupling float64, dimension int) string {
	curves = selectReaching(curves, coupling)
	if len(curves) < 2 {
		return ""
	}
	test, heat := testFixedPoint(curves, coupling, dimension), analyzeHeat(listPeaks(curves), dimension)
	switch {
	case heat.isFirstOrder():
		return "not critical: the transition is first-order, since " + heat.describe()
	case test.mayBeFirstOrder(heat) && !heat.isConverging() && test.hasDisagreeingRatios():
		return "not critical, as far as these sizes show: " + test.describeWeakFirstOrder(heat)
	}
	return ""
}

// describeOffset gives the direction of the critical coupling and, if some sizes reach it, its value.
func describeOffset(curves []Curve, test fixedPointTest, name string, coupling float64) string {
	text := "not critical: the dimensionless ratios drift with the size"
	if test.hasFlow && test.flow.getSign() != 0 {
		phase := map[bool]string{true: "an ordered", false: "a disordered"}[test.flow.Rate.Value > 0]
		text = fmt.Sprintf("not critical: xi/L goes as L^%.2f, as in %s phase", test.flow.Rate.Value, phase)
	}
	if name == "" {
		return text
	}
	for count := len(curves); count >= 2; count-- {
		found, ok := findCrossing(curves[:count], coupling)
		if ok && found.isConsistent() &&
			testFixedPoint(found.curves, found.Coupling.Value, test.dimension).isRelevant() {
			// Noisy corpora that are reweighted far tend to find only a part of the offset.
			const relativeError = 0.5
			offset := found.Coupling.Value - coupling
			estimate := stats.Estimate{
				Value: found.Coupling.Value,
				Error: math.Hypot(found.Coupling.Error, relativeError*offset),
			}
			return fmt.Sprintf(
				"%s; the critical %s is %s, near %v", text, name, describeSide(offset, coupling), estimate,
			)
		}
	}
	direction := estimateOffset(NormalizeRatios(ListRatios(curves, coupling))).Value
	if slope := curves[0].Evaluate(coupling).LengthSlope; test.hasFlow && slope.Significant() {
		direction = -test.flow.getSign() * slope[0]
	}
	if direction == 0 || math.IsNaN(direction) {
		return text
	}
	return fmt.Sprintf(
		"%s; any critical %s is %s, beyond what these data reach", text, name, describeSide(direction, coupling),
	)
}

func describeSide(offset, coupling float64) string {
	if offset > 0 {
		return fmt.Sprintf("above %.8g", coupling)
	}
	return fmt.Sprintf("below %.8g", coupling)
}
