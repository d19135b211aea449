package scaling

import (
	"math"

	"blockspin/stages/internal/stats"
)

// Flow compares the largest size at one coupling with the one nearest its half.
type Flow struct {
	Coupling         float64
	Size, LargerSize int
	// MeasuredRate is d ln(xi/L)/d ln L, or NaN where xi/L is lost in the noise at one of the sizes.
	MeasuredRate stats.Estimate
	// Rate is what the verdict uses for it: -1 in a disordered phase, 0 at scale invariance, and positive with order.
	Rate stats.Estimate
	// Decay is -d ln<m^2>/d ln L, which is twice the order parameter's dimension at scale invariance.
	Decay stats.Estimate
	// Response is d ln|d(xi/L)/d coupling|/d ln L, which is 1/nu at a critical point.
	Response stats.Estimate
	// Length is xi/L at LargerSize.
	Length float64
}

// measureFlow reports false without an order parameter, or unless two sizes reach the coupling.
func measureFlow(curves []Curve, coupling float64, dimension int) (flow Flow, ok bool) {
	curves = selectReaching(curves, coupling)
	if len(curves) < 2 {
		return flow, false
	}
	last := len(curves) - 1
	smallCurve, largeCurve := curves[findPartner(listCurveSizes(curves), last)], curves[last]
	small, large := smallCurve.Evaluate(coupling), largeCurve.Evaluate(coupling)
	if large.Order == nil {
		return flow, false
	}
	compare := func(a, b stats.Replicas) stats.Estimate {
		return computeLogSlope(a.Estimate(), b.Estimate(), smallCurve.Size, largeCurve.Size)
	}
	flow = Flow{
		Coupling: coupling, Size: smallCurve.Size, LargerSize: largeCurve.Size, Length: large.Length[0],
		MeasuredRate: stats.Estimate{Value: math.NaN(), Error: math.NaN()}, Decay: compare(small.Order, large.Order),
		Response: compare(small.LengthSlope, large.LengthSlope),
	}
	flow.Decay.Value = -flow.Decay.Value
	if small.Length.Significant() && large.Length.Significant() {
		flow.MeasuredRate = compare(small.Length, large.Length)
	}
	flow.Rate = flow.inferRate(dimension)
	return flow, !math.IsNaN(flow.Rate.Value)
}

// inferRate returns MeasuredRate unless that misrepresents the phase. Without one, it returns the rate of the phase
// that Decay shows, or NaN.
func (f Flow) inferRate(dimension int) stats.Estimate {
	rate := f.MeasuredRate
	switch isMissing := math.IsNaN(rate.Value); {
	case isMissing && f.Decay.Value-3*f.Decay.Error > 0.7*float64(dimension):
		rate = stats.Estimate{Value: -1}
	case isMissing && f.Decay.Value+3*f.Decay.Error < 0.01:
		rate = stats.Estimate{Value: float64(dimension) / 2}
	}
	// An order parameter with a dimension of d/2 or more, as in free dimers, has a susceptibility that is mostly
	// background, so xi/L falls slowly although correlations are a power law. A correlation length that is this far
	// below the size would have converged, and give a rate of -1.
	const maxConvergedLength, minPowerLawRate = 0.15, -0.5
	if f.Length < maxConvergedLength && rate.Value-2*rate.Error > minPowerLawRate {
		rate.Value = max(rate.Value, 0)
	}
	return rate
}
