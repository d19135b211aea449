package scaling

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"blockspin/stages/internal/stats"
)

// Observables are those of one size at one coupling.
type Observables struct {
	// Ratios do not depend on the size at a critical point. Slopes are their derivatives by the coupling.
	Ratios, Slopes []stats.Replicas
	// Backgrounds is proportional, across sizes, to the analytic background's share of each ratio.
	Backgrounds []float64
	// Order is the mean square of the order parameter, Length is xi/L, and LengthSlope its derivative by the
	// coupling. They are nil without an order parameter.
	Order, Length, LengthSlope stats.Replicas
	// Variance is that of the energy that the coupling multiplies. Bimodality is its kurtosis less its
	// squared skewness, which is 3 for a normal distribution and 1 for two sharp peaks of any weights.
	Variance, Bimodality stats.Replicas
}

// Curve gives the observables of one size as a function of the coupling.
type Curve struct {
	Size          int
	Sample        string
	SnapshotCount int
	// Couplings lists those that were sampled, in ascending order.
	Couplings []float64
	// Width is the change in the coupling that moves the action by one standard deviation. It is +Inf if
	// the action does not fluctuate.
	Width float64
	// IsInterpolated is set if Evaluate fits the sampled couplings, so that its second derivatives are mostly noise.
	// IsGlassy is set if the order parameter is the overlap of a spin glass, whose 1/nu is small.
	IsInterpolated, IsGlassy bool
	// Traits are the same for all sizes.
	Traits Traits
	// Evaluate returns nil where no sample can be reweighted to.
	Evaluate func(coupling float64) *Observables
}

// getRatioWidth returns the change in the coupling that sets the unit of the ratios' corrections. Over one Width,
// ln(xi/L) of a ferromagnet changes by about lengthChange. A spin glass gets the same unit.
func (c Curve) getRatioWidth(o *Observables) float64 {
	const lengthChange = 0.3
	if c.IsGlassy && o.LengthSlope.Significant() {
		return max(c.Width, lengthChange*math.Abs(o.Length[0]/o.LengthSlope[0]))
	}
	return c.Width
}

// getMinResponse returns the least effective 1/nu of a critical point.
func (c Curve) getMinResponse() float64 {
	if c.IsGlassy {
		return minGlassResponse
	}
	return minResponse
}

// RatioPoint is a dimensionless ratio in its own units.
type RatioPoint struct {
	Point
	SnapshotCount int `json:"snapshots"`
	// Change is Slope times Curve.Width, or 0 if Slope is within five errors of zero.
	Change float64 `json:"change"`
}

// ListRatios returns the ratios of the sizes that reach a coupling, if they have errors.
func ListRatios(curves []Curve, coupling float64) (points []RatioPoint) {
	backgrounds := map[int][]float64{}
	for _, curve := range curves {
		o := curve.Evaluate(coupling)
		if o == nil {
			continue
		}
		backgrounds[curve.Size] = o.Backgrounds
		for k, ratio := range o.Ratios {
			variances := ratio.Covariance(ratio) * o.Slopes[k].Covariance(o.Slopes[k])
			if !(variances > 0) || math.IsInf(variances, 0) || math.IsNaN(ratio[0]+o.Slopes[k][0]) {
				continue
			}
			p := RatioPoint{SnapshotCount: curve.SnapshotCount}
			p.Point = Point{Series: k, Size: curve.Size, Sample: curve.Sample, Value: ratio, Slope: o.Slopes[k][0]}
			if o.Slopes[k].Significant() {
				p.Change = p.Slope * curve.getRatioWidth(o)
			}
			points = append(points, p)
		}
	}
	for i := range points {
		first, last, k := points[0].Size, points[len(points)-1].Size, points[i].Series
		exponent := math.Log(backgrounds[first][k]/backgrounds[last][k]) / math.Log(float64(last)/float64(first))
		// A slower background would be a sign of noise, or of a ratio that does not scale.
		if exponent > 0.5 && !math.IsInf(exponent, 0) {
			points[i].Background = exponent
		}
	}
	return points
}

// ShiftRatios returns the ratios at a coupling that is higher by a small step, to first order.
func ShiftRatios(ratios []RatioPoint, step float64) []RatioPoint {
	shifted := slices.Clone(ratios)
	for i, p := range ratios {
		shifted[i].Value = p.Value.Map(func(x float64) float64 { return x + p.Slope*step })
	}
	return shifted
}

// NormalizeRatios leaves out the ratios that do not clearly depend on the coupling at two sizes. It gives
// the others in units of their mean Change, in which they rise and their corrections are of order one.
func NormalizeRatios(ratios []RatioPoint) (points []Point) {
	ratios = slices.Clone(ratios)
	slices.SortStableFunc(ratios, func(a, b RatioPoint) int { return a.Size - b.Size })
	changes, backgrounds := map[int][]float64{}, map[int]float64{}
	for _, p := range ratios {
		if p.Change != 0 {
			changes[p.Series] = append(changes[p.Series], p.Change)
		}
		backgrounds[p.Series] = p.Background
	}
	for _, p := range ratios {
		own := changes[p.Series]
		if len(own) < 2 {
			continue
		}
		magnitudes := stats.Replicas(own).Map(math.Abs)
		unit := math.Copysign(stat.Mean(magnitudes, nil), own[len(own)-1])
		p.Value, p.Slope = p.Value.Map(func(x float64) float64 { return x / unit }), p.Slope/unit
		p.Background = backgrounds[p.Series]
		points = append(points, p.Point)
	}
	return points
}

// listSlopes returns the logarithms of the ratios' slopes, which grow as ln(size)/nu. A ratio counts
// only if its slope is resolved at two sizes, and then where it is.
func listSlopes(curves []Curve, coupling float64) (points []Point) {
	for _, curve := range curves {
		o := curve.Evaluate(coupling)
		increment := 0.02 * curve.Width
		shifted := curve.Evaluate(coupling + increment)
		if curve.IsInterpolated {
			shifted = o // fitInterpolatedSlopes needs no derivative
		}
		if o == nil || shifted == nil {
			continue
		}
		for k, slope := range o.Slopes {
			if slope.Significant() {
				points = append(points, Point{
					Series: k, Size: curve.Size, Sample: curve.Sample, Value: slope.Log(),
					Regressor: math.Log(float64(curve.Size)), Slope: (shifted.Slopes[k][0]/slope[0] - 1) / increment,
				})
			}
		}
	}
	points = slices.DeleteFunc(points, func(p Point) bool { return math.IsNaN(p.Slope) })
	return slices.Concat(
		slices.DeleteFunc(SplitSeries(points), func(series []Point) bool { return len(series) < 2 })...)
}

// selectReaching returns the curves that reach a coupling.
func selectReaching(curves []Curve, coupling float64) []Curve {
	return slices.DeleteFunc(slices.Clone(curves), func(c Curve) bool { return c.Evaluate(coupling) == nil })
}

// findPartner returns the index of the size, before the one with the given index, that is nearest its half.
func findPartner(sizes []int, index int) (partner int) {
	distance := func(i int) float64 { return math.Abs(math.Log(float64(2*sizes[i]) / float64(sizes[index]))) }
	for i := range index {
		if distance(i) < distance(partner) {
			partner = i
		}
	}
	return partner
}

func listCurveSizes(curves []Curve) (sizes []int) {
	for _, curve := range curves {
		sizes = append(sizes, curve.Size)
	}
	return sizes
}
