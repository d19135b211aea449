package scaling

import (
	"fmt"
	"math"

	"blockspin/stages/internal/stats"
)

// Level is the effective coupling after some steps of a coarse-graining, and its derivative by the model's
// coupling. All levels come from the same bins.
type Level struct {
	Coupling stats.Replicas
	Slope    float64
}

// FlowInvariance is the result of CheckFlowInvariance.
type FlowInvariance struct {
	// IsRefused is set if the corpus is too far from a critical point to have exponents.
	IsRefused bool
	// Note gives the cause of a refusal, or the coupling that results are reweighted to.
	Note string
	// offset is the posterior distance to the critical coupling.
	offset stats.Estimate
}

// CheckFlowInvariance tests one size for scale invariance. At a critical point the effective coupling
// converges from level to level, and elsewhere it runs away. name and coupling are as in CheckInvariance.
func CheckFlowInvariance(levels []Level, name string, coupling float64) FlowInvariance {
	// The transient is the relative change in the first step at a critical point. It decays with each step.
	const firstTransient, transientDecay, minTransient = 0.04, 0.33, 0.002
	// A relative change up to maxChange can be reweighted away, and one up to linearChange locates the point.
	const maxChange, linearChange = 0.025, 0.12
	var estimates []stats.Estimate
	var change stats.Estimate
	var sensitivity float64
	for n := 1; n < len(levels) && math.Abs(change.Value) < linearChange; n++ {
		previous := levels[n-1].Coupling
		change = levels[n].Coupling.Minus(previous).Estimate()
		transient := max(minTransient, firstTransient*math.Pow(transientDecay, float64(n-1)))
		change = stats.Estimate{
			Value: change.Value / previous[0],
			Error: math.Hypot(change.Error/previous[0], transient),
		}
		if math.IsNaN(change.Value) || !(previous[0] > 0) {
			return FlowInvariance{
				IsRefused: true,
				Note:      "not critical: the block spins are frozen, or do not attract each other",
			}
		}
		sensitivity = (levels[n].Slope - levels[n-1].Slope) / previous[0]
		estimates = append(
			estimates,
			stats.Estimate{Value: -change.Value / sensitivity, Error: change.Error / math.Abs(sensitivity)},
		)
	}
	offset := poolEstimates(estimates)
	isLinear := math.Abs(change.Value) < linearChange && offset.Error > 0
	isResolved := math.Abs(offset.Value) > 3*offset.Error
	if isLinear && (!isResolved || math.Abs(offset.Value*sensitivity) < maxChange) {
		v := FlowInvariance{offset: applyClaim(offset)}
		if isResolved && name != "" {
			v.Note = fmt.Sprintf(
				"reweighted to the critical %s of %v",
				name,
				stats.Estimate{Value: coupling + offset.Value, Error: offset.Error},
			)
		}
		return v
	}
	note := "not critical: the coupling of the block spins falls with each step, as in a disordered phase"
	if change.Value > 0 {
		note = "not critical: the coupling of the block spins rises with each step, as in an ordered phase"
	}
	if name != "" {
		note += fmt.Sprintf("; the critical %s is %s", name, describeSide(-change.Value*levels[0].Slope, coupling))
	}
	if name != "" && len(estimates) > 1 {
		// The flow's curvature is of the order of its last change.
		offset.Error = math.Hypot(offset.Error, offset.Value*change.Value)
		note += fmt.Sprintf(", near %v", stats.Estimate{Value: coupling + offset.Value, Error: offset.Error})
	}
	return FlowInvariance{IsRefused: true, Note: note}
}

// applyClaim returns the posterior of a measured offset under the prior Claimed.
func applyClaim(measured stats.Estimate) stats.Estimate {
	z := measured.Value / measured.Error
	total, mean, square := math.Exp(-z*z/2), 0.0, 0.0
	for _, width := range claimWidths {
		shrinkage := width * width / (1 + width*width)
		weight := math.Exp(-z*z*(1-shrinkage)/2) * math.Sqrt(1-shrinkage) / float64(len(claimWidths))
		total += weight
		mean += weight * shrinkage * z
		square += weight * shrinkage * (1 + shrinkage*z*z)
	}
	mean /= total
	return stats.Estimate{Value: mean * measured.Error, Error: math.Sqrt(square/total-mean*mean) * measured.Error}
}

// Correct moves a quantity with the given derivative by the coupling to the critical point. It returns NaN
// after a refusal.
func (v FlowInvariance) Correct(e stats.Estimate, slope float64) stats.Estimate {
	if v.IsRefused {
		return stats.Estimate{Value: math.NaN(), Error: math.NaN()}
	}
	return stats.Estimate{Value: e.Value + slope*v.offset.Value, Error: math.Hypot(e.Error, slope*v.offset.Error)}
}
