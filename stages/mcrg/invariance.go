package mcrg

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/ensemble"
	"blockspin/stages/internal/scaling"
	"blockspin/stages/internal/stats"
)

// estimateWithSlope returns the jackknife of a function of the means, and its derivative by the coupling.
func (l layout) estimateWithSlope(
	bins stats.Bins,
	f func(mean []float64) float64,
) (value stats.Replicas, slope float64) {
	count := l.countQuantities()
	// The step changes the action by about 1e-4 standard deviations.
	step := 1e-4 / math.Sqrt(float64(l.size.Volume()))
	isFirst := true
	value = bins.Jackknife(func(mean []float64) []float64 {
		result := f(mean)
		if isFirst {
			isFirst = false
			covariances := floats.AddScaledTo(make([]float64, count), mean[count:], -mean[2*count-1], mean[:count])
			above := f(floats.AddScaledTo(make([]float64, count), mean[:count], step, covariances))
			below := f(floats.AddScaledTo(make([]float64, count), mean[:count], -step, covariances))
			slope = (above - below) / (2 * step)
		}
		return []float64{result}
	})[0]
	return value, slope
}

// checkInvariance follows the total coupling of a spin to its neighbours under majority.
func (l layout) checkInvariance(bins stats.Bins, from corpus.Outline) scaling.FlowInvariance {
	var levels []scaling.Level
	for step := range 1 + l.majority.Steps {
		var level scaling.Level
		level.Coupling, level.Slope = l.estimateWithSlope(bins, func(mean []float64) float64 {
			return floats.Dot(l.near.Couplings(l.getMajorityCounts(mean, step)), l.near.CountNeighbors())
		})
		levels = append(levels, level)
	}
	parameter, _ := from.Model.Parameter(ensemble.ChooseCoupling(from.Model))
	if from.Unweighted {
		parameter.Name = ""
	}
	return scaling.CheckFlowInvariance(levels, parameter.Name, parameter.Value)
}
