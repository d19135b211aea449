package scaling

import (
	"fmt"
	"math"
	"slices"

	"blockspin/stages/internal/stats"
)

// Peak is the maximum of the specific heat at one size.
type Peak struct {
	Size     int
	Coupling float64
	// Width is that of the Curve.
	Width float64
	// Variance and Bimodality are as in Observables.
	Variance, Bimodality stats.Estimate
}

// ListCouplings returns a grid over all that a curve may reach, in ascending order.
func (c Curve) ListCouplings(stepsPerWidth int) (grid []float64) {
	const maxReach, maxCount = 1.2, 200
	if math.IsInf(c.Width, 0) {
		return c.Couplings
	}
	first, last := c.Couplings[0]-maxReach*c.Width, c.Couplings[len(c.Couplings)-1]+maxReach*c.Width
	step := max(c.Width/float64(stepsPerWidth), (last-first)/maxCount)
	for coupling := first + step/2; coupling < last; coupling += step {
		grid = append(grid, coupling)
	}
	return grid
}

// findPeak reports false unless the largest variance lies between two smaller ones that the curve reaches.
func findPeak(curve Curve) (_ Peak, ok bool) {
	grid := curve.ListCouplings(4)
	logVariances := make([]float64, len(grid))
	for i, coupling := range grid {
		logVariances[i] = math.Inf(-1)
		if o := curve.Evaluate(coupling); o != nil && o.Variance.Significant() {
			logVariances[i] = math.Log(o.Variance.Map(math.Abs)[0])
		}
	}
	i := slices.Index(logVariances, slices.Max(logVariances))
	if i < 1 || i == len(grid)-1 || math.IsInf(logVariances[i-1]+logVariances[i+1], 0) {
		return Peak{}, false
	}
	before, after := logVariances[i-1]-logVariances[i], logVariances[i+1]-logVariances[i]
	coupling := grid[i] + (grid[i+1]-grid[i])*(before-after)/(before+after)/2
	o := curve.Evaluate(coupling)
	if o == nil {
		return Peak{}, false
	}
	return Peak{curve.Size, coupling, curve.Width, o.Variance.Estimate(), o.Bimodality.Estimate()}, true
}

func listPeaks(curves []Curve) (peaks []Peak) {
	for _, curve := range curves {
		if peak, ok := findPeak(curve); ok {
			peaks = append(peaks, peak)
		}
	}
	return peaks
}

// computeGrowth returns the effective 1/nu of two peaks, whose variance grows as size^(2/nu) if the
// specific heat diverges. It tends to the dimension of space at a first-order transition.
func computeGrowth(small, large Peak) stats.Estimate {
	slope := computeLogSlope(small.Variance, large.Variance, small.Size, large.Size)
	return stats.Estimate{Value: slope.Value / 2, Error: slope.Error / 2}
}

// heatAnalysis compares the peak of the largest size with that of the size nearest its half. It has NaN
// estimates if there are not two peaks.
type heatAnalysis struct {
	dimension    int
	small, large Peak
	// growth is the effective 1/nu, and drift is d Bimodality/d ln(size).
	growth, drift stats.Estimate
}

// sharpBimodality is the Bimodality below which the two peaks of the energy are well apart.
const sharpBimodality = 1.7

func analyzeHeat(peaks []Peak, dimension int) heatAnalysis {
	unknown := stats.Estimate{Value: math.NaN(), Error: math.NaN()}
	h := heatAnalysis{dimension: dimension, growth: unknown, drift: unknown}
	if len(peaks) < 2 {
		return h
	}
	var sizes []int
	for _, peak := range peaks {
		sizes = append(sizes, peak.Size)
	}
	h.small, h.large = peaks[findPartner(sizes, len(peaks)-1)], peaks[len(peaks)-1]
	distance := math.Log(float64(h.large.Size) / float64(h.small.Size))
	h.growth = computeGrowth(h.small, h.large)
	h.drift = stats.Estimate{
		Value: (h.large.Bimodality.Value - h.small.Bimodality.Value) / distance,
		Error: math.Hypot(h.large.Bimodality.Error, h.small.Bimodality.Error) / distance,
	}
	return h
}

// isFirstOrder needs two peaks that are well apart and still separate, and a specific heat that grows
// nearly as the volume.
func (h heatAnalysis) isFirstOrder() bool {
	const minGrowthPerDimension, saturatedBimodality = 0.8, 1.4
	bimodality := h.large.Bimodality.Value + 2*h.large.Bimodality.Error
	separates := h.drift.Value+2*h.drift.Error < 0 || bimodality < saturatedBimodality
	return h.growth.Value > minGrowthPerDimension*float64(h.dimension) && bimodality < sharpBimodality && separates
}

// isConverging reports whether the peaks of the energy merge as the size grows, at sizes where those of
// a weak first-order transition have stopped doing so.
func (h heatAnalysis) isConverging() bool {
	const minSize, minDrift = 12, 0.09
	return h.large.Size >= minSize && h.drift.Value-2*h.drift.Error > minDrift
}

func (h heatAnalysis) describe() string {
	return fmt.Sprintf("from size %d to %d the energy's bimodality goes from %v to %v, and the specific heat "+
		"grows with an effective 1/nu of %v", h.small.Size, h.large.Size, h.small.Bimodality, h.large.Bimodality, h.growth)
}

func (h heatAnalysis) listEvidence() []Evidence {
	if h.large.Size == 0 {
		return nil
	}
	return []Evidence{
		{"bimodality", 0, h.large.Size, h.large.Bimodality, "3 for one normal peak; tends to 1 if first-order"},
		{"bimodality_drift", h.small.Size, h.large.Size, h.drift, "negative if first-order; otherwise positive or 0"},
		{
			"specific_heat_growth",
			h.small.Size,
			h.large.Size,
			h.growth,
			fmt.Sprintf(
				"tends to %d if first-order; otherwise to 1/nu, or to %g if that is larger",
				h.dimension,
				float64(h.dimension)/2,
			),
		},
	}
}
