// Package level turns the modes of learned operators at several sizes into a labelled table of scaling dimensions.
package level

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"blockspin/stages/internal/mode"
	"blockspin/stages/internal/stats"
)

const (
	// maxReach is the largest change of the action, in standard deviations, that is reweighted to first order.
	maxReach = 0.3
	// probeReach is the change by which slopes in the coupling are taken.
	probeReach = 1e-3
	// referenceSide is the smallest side at which the components of operators are chosen.
	referenceSide = 8
)

// Size is the modes at one size.
type Size struct {
	*mode.Spectra
	// Reach is the change of the action by reweighting, in standard deviations.
	Reach float64
	// shifted is at a coupling that is higher by increment, or nil if the size cannot be reweighted.
	shifted   *Size
	increment float64
}

// GetSide returns the number of cells along the first axis.
func (s Size) GetSide() int { return s.Size[0] }

// Ladder is the modes at several sizes, in increasing order.
type Ladder []Size

// NewLadder sorts spectra by size.
func NewLadder(spectra []*mode.Spectra) (ladder Ladder) {
	for _, s := range spectra {
		ladder = append(ladder, Size{Spectra: s})
	}
	slices.SortFunc(ladder, func(a, b Size) int { return cmp.Compare(a.GetSide(), b.GetSide()) })
	return ladder
}

// getReference returns the size at which the components of operators are chosen.
func (l Ladder) getReference() Size {
	return l[max(0, slices.IndexFunc(l, func(s Size) bool { return s.GetSide() >= referenceSide }))]
}

func (l Ladder) getDimension() float64 { return float64(len(l[0].Size)) }

// sumFirstClass sums a quantity over the directions of class 0.
func sumFirstClass(s *mode.Spectra, quantity func(direction int) stats.Replicas) stats.Replicas {
	sum := s.NewConstant(0)
	for index, direction := range s.Directions {
		if direction.Class == 0 {
			floats.Add(sum, quantity(index))
		}
	}
	return sum
}

// computeDrop returns power(harmonic) - power(harmonic + 1), summed over the directions of class 0. The difference has
// no contribution from short distances that is independent of the momentum.
func computeDrop(s *mode.Spectra, harmonic int, power func(direction, harmonic int) stats.Replicas) stats.Replicas {
	return sumFirstClass(s, func(direction int) stats.Replicas {
		return power(direction, harmonic).Minus(power(direction, harmonic+1))
	})
}

// computeLogRatio returns ln R, where R = (chi_1 - chi_2)/(chi_0 - chi_1) and chi_n is the power of the first multiplet
// of spin 0 in harmonic n. At a critical point R does not depend on the size. For a conserved current in two
// dimensions, which leads in a dimer model, chi_1 - chi_2 would vanish.
func computeLogRatio(s *mode.Spectra) stats.Replicas {
	index := slices.IndexFunc(
		s.Basis.Multiplets,
		func(m mode.Multiplet) bool { return m.Spin == 0 && len(m.Members) > 0 },
	)
	computePower := func(direction, harmonic int) stats.Replicas {
		return s.ComputeMultipletPower(s.Basis.Multiplets[max(index, 0)], direction, harmonic)
	}
	return computeDrop(s, 1, computePower).Over(computeDrop(s, 0, computePower)).Log()
}

// Reweight moves every size to a value of the coupling, and leaves out those that are too far from it. It sets the
// Reach of those in l too.
func (l Ladder) Reweight(coupling float64) (moved Ladder) {
	for i, s := range l {
		parameter, _ := s.Model.Parameter(s.Coupling)
		step := coupling - parameter.Value
		reach := math.Abs(step) * s.ActionDeviation
		l[i].Reach = reach
		if reach <= maxReach {
			increment := probeReach / s.ActionDeviation
			shifted := Size{Spectra: s.Reweight(step + increment)}
			moved = append(moved, Size{Spectra: s.Reweight(step), Reach: reach, shifted: &shifted, increment: increment})
		}
	}
	return moved
}

// MeasureDrift returns the change of ln R for each doubling of the size, between the largest size and about half of it.
func (l Ladder) MeasureDrift() stats.Estimate {
	largest := l[len(l)-1]
	half := l[max(0, l.findHalf(largest))]
	a, b := computeLogRatio(half.Spectra).Estimate(), computeLogRatio(largest.Spectra).Estimate()
	doublings := math.Log2(float64(largest.GetSide()) / float64(half.GetSide()))
	return stats.Estimate{Value: (b.Value - a.Value) / doublings, Error: math.Hypot(a.Error, b.Error) / doublings}
}

// findHalf returns the index of the largest size with at most half the side of s, or -1.
func (l Ladder) findHalf(s Size) int {
	return slices.IndexFunc(l, func(other Size) bool { return 2*other.GetSide() > s.GetSide() }) - 1
}

// findMostPrecise returns a quantity at the largest size where its error is below maxError, or else where that is least.
// The error of a quantity that is not available is NaN.
func (l Ladder) findMostPrecise(maxError float64, quantity func(Size) stats.Estimate) (best stats.Estimate, side int) {
	best = stats.Estimate{Value: math.NaN(), Error: math.Inf(1)}
	for _, s := range l {
		if estimate := quantity(s); estimate.Error < max(best.Error, maxError) {
			best, side = estimate, s.GetSide()
		}
	}
	return best, side
}
