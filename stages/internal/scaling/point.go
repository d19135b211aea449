// Package scaling extrapolates from finite sizes and classifies transitions, by one rule for every
// quantity and model. It knows no model and no file format.
package scaling

import (
	"math"
	"slices"

	"blockspin/stages/internal/stats"
)

// Point is one measurement. With offset the distance from Reference.Coupling to the critical coupling,
// the points of a series follow
//
//	Value + Slope offset = constant + result Regressor + corrections(Size)
type Point struct {
	Series int `json:"series"`
	Size   int `json:"size"`
	// Sample names the chains. Points are correlated if they agree in Size, Sample and number of replicas.
	Sample string         `json:"sample"`
	Value  stats.Replicas `json:"value"`
	// Regressor is -2 ln(Size) for the logarithm of a correlator, and 0 for a dimensionless ratio.
	Regressor float64 `json:"regressor"`
	// Slope is the derivative of Value by the coupling.
	Slope float64 `json:"slope"`
	// Background is the exponent with which the analytic background decays, or 0 if there is none.
	Background float64 `json:"background"`
	// Bias is the typical magnitude of what reweighting left out of Value.
	Bias float64 `json:"bias"`
	// Contact is the typical magnitude of what distances below the operator's extent add to Value.
	Contact float64 `json:"contact,omitzero"`
}

// IsCorrelatedWith reports whether two points come from the same bins.
func (p *Point) IsCorrelatedWith(other *Point) bool {
	return p.Size == other.Size && p.Sample == other.Sample && len(p.Value) == len(other.Value)
}

// CouplingPrior is what is assumed of the critical coupling before the data are seen.
type CouplingPrior int

const (
	// Exact takes Reference.Coupling to be critical.
	Exact CouplingPrior = iota
	// Claimed gives equal probability to an exact Reference.Coupling and to one that is slightly off.
	Claimed
	// Unknown is the flat prior.
	Unknown
)

// Traits are the properties of a lattice model that select the prior of its corrections.
type Traits struct {
	// LacksOrderParameter is set if the ratios are cumulants of a density. Those reveal slow corrections only with many
	// samples, so every group is then allowed a large one, and the coupling gets a wider error.
	LacksOrderParameter bool `json:"lacks_order_parameter,omitzero"`
	// HasMarginalField is set if the dimension and the order parameter imply logarithmic corrections, which the ratios
	// could not tell from a power. It has no effect without ratios.
	HasMarginalField bool `json:"has_marginal_field,omitzero"`
}

// Reference holds the dimensionless ratios, which determine the critical coupling and the corrections
// to scaling that all series share. The zero Reference has no ratios and an exact coupling.
type Reference struct {
	// Coupling is the value at which the points of the ratios, and of all groups, are given.
	Coupling float64       `json:"coupling"`
	Prior    CouplingPrior `json:"prior"`
	// Ratios are in the units of NormalizeRatios.
	Ratios []Point `json:"ratios"`
	Traits
	// Anisotropy is that of the order parameter, for Fit.AddAnisotropyError.
	Anisotropy float64 `json:"anisotropy,omitzero"`
}

// Fit is an extrapolated result. Without one, its numbers are NaN and Note gives the cause.
type Fit struct {
	stats.Estimate
	// The squares of these parts add up to that of Error. Coupling is NaN if the coupling is Exact.
	Statistical, Extrapolation, Coupling float64
	// CouplingCovariance is the covariance of the result with the critical coupling.
	CouplingCovariance float64
	// VarianceBySize is each size's part of the variance that more samples would reduce, through the
	// coupling too.
	VarianceBySize map[int]float64
	// Replicas is the jackknife of Value, or nil if the points differ in their number of bins.
	Replicas stats.Replicas
	// Sizes lists the sizes that have a point, in ascending order.
	Sizes []int
	// Chi2 is that of the most probable correction model, per degree of freedom.
	Chi2 float64
	Note string

	regression *regression
	draws      []draw
}

// NewEmptyFit returns a Fit without a result.
func NewEmptyFit(note string) Fit {
	nan := math.NaN()
	return Fit{
		Value: nan, Error: nan, Statistical: nan, Extrapolation: nan, Coupling: nan, CouplingCovariance: nan,
		Chi2: nan, Note: note,
	}
}

// PairSizes pairs each of some ascending sizes with its double or, if none has one, with the next. It
// returns their indices.
func PairSizes(sizes []int) (pairs [][2]int) {
	for i, size := range sizes {
		if j := slices.Index(sizes, 2*size); j >= 0 {
			pairs = append(pairs, [2]int{i, j})
		}
	}
	if pairs == nil {
		for i := 1; i < len(sizes); i++ {
			pairs = append(pairs, [2]int{i - 1, i})
		}
	}
	return pairs
}

// SplitSeries returns the points of each series, in the order in which the series first appear.
func SplitSeries(points []Point) (series [][]Point) {
	indices := map[int]int{}
	for _, p := range points {
		index, found := indices[p.Series]
		if !found {
			index = len(series)
			indices[p.Series] = index
			series = append(series, nil)
		}
		series[index] = append(series[index], p)
	}
	return series
}

// listSizes returns the distinct sizes in ascending order.
func listSizes(points []Point) (sizes []int) {
	for _, p := range points {
		sizes = append(sizes, p.Size)
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}

// countLongestSeries returns the largest number of sizes in one series.
func countLongestSeries(points []Point) (count int) {
	for _, series := range SplitSeries(points) {
		count = max(count, len(listSizes(series)))
	}
	return count
}

// computeLogSlope returns d ln|y| / d ln(size) between two independent measurements.
func computeLogSlope(small, large stats.Estimate, smallSize, largeSize int) stats.Estimate {
	distance := math.Log(float64(largeSize) / float64(smallSize))
	return stats.Estimate{
		Value: math.Log(large.Value/small.Value) / distance,
		Error: math.Hypot(small.Error/small.Value, large.Error/large.Value) / distance,
	}
}
