package scaling

import (
	"fmt"
	"math"
	"slices"

	"blockspin/stages/internal/stats"
)

// checkGroup returns why a group can have no result, or "".
func checkGroup(group []Point) string {
	if countLongestSeries(group) < 2 {
		return "lost in the noise"
	}
	all := SplitSeries(group)
	for i, first := range all {
		if note := checkPowerLaw(first); note != "" {
			return note
		}
		for _, second := range all[:i] {
			if note := checkCommonLimit(second, first); note != "" {
				return note
			}
		}
	}
	return ""
}

// HasPowerLaw is the test of scale invariance where no ratio provides one. It reports whether some
// correlator decays slowly, as size^(-1.2 dimension) or slower, and steadily over three sizes or more.
func HasPowerLaw(groups [][]Point, dimension int) bool {
	const maxResultPerDimension, maxGrowth = 0.6, 0.1
	for _, group := range groups {
		for _, series := range SplitSeries(group) {
			count := len(series)
			if count < 3 || checkGroup(group) != "" {
				continue
			}
			first := estimateLocalResult(series[0], series[1])
			last := estimateLocalResult(series[count/2], series[count-1])
			tolerance := maxGrowth*first.Value + 3*math.Hypot(first.Error, last.Error)
			isSlow := last.Value > 3*last.Error && last.Value < maxResultPerDimension*float64(dimension)
			if isSlow && last.Value-first.Value < tolerance {
				return true
			}
		}
	}
	return false
}

// estimateLocalResult returns the result from two points of one series, without corrections.
func estimateLocalResult(small, large Point) stats.Estimate {
	a, b, distance := small.Value.Estimate(), large.Value.Estimate(), large.Regressor-small.Regressor
	return stats.Estimate{
		Value: (b.Value - a.Value) / distance,
		Error: math.Hypot(a.Error, b.Error) / math.Abs(distance),
	}
}

// differMuch reports whether two local results differ by more than corrections to scaling explain: by a
// fifth of the larger one plus 0.05, beyond three errors.
func differMuch(a, b stats.Estimate) bool {
	const relativeTolerance, absoluteTolerance, errorCount = 0.2, 0.05, 3
	tolerance := relativeTolerance*max(math.Abs(a.Value), math.Abs(b.Value)) + absoluteTolerance
	return math.Abs(a.Value-b.Value) > tolerance+errorCount*math.Hypot(a.Error, b.Error)
}

// checkCommonLimit compares two series over the largest pair of sizes that both have.
func checkCommonLimit(first, second []Point) string {
	keepCommon := func(points, others []Point) []Point {
		sizes := listSizes(others)
		return slices.DeleteFunc(slices.Clone(points), func(p Point) bool { return !slices.Contains(sizes, p.Size) })
	}
	first, second = keepCommon(first, second), keepCommon(second, first)
	pairs := PairSizes(listSizes(first))
	if len(pairs) == 0 || len(first) != len(second) {
		return ""
	}
	pair := pairs[len(pairs)-1]
	a, b := estimateLocalResult(first[pair[0]], first[pair[1]]), estimateLocalResult(second[pair[0]], second[pair[1]])
	if !differMuch(a, b) {
		return ""
	}
	return fmt.Sprintf("the estimators share no limit: sizes %d and %d give %v and %v",
		first[pair[0]].Size, first[pair[1]].Size, a, b)
}

// checkPowerLaw refuses a series whose local result moves much between the last sizes, and no slower in
// ln(size) than between the first. Corrections to scaling decay, and a correlation length does not.
func checkPowerLaw(series []Point) string {
	count := len(series)
	if count < 3 {
		return ""
	}
	first := estimateLocalResult(series[0], series[1])
	middle := first
	if count > 3 {
		middle = estimateLocalResult(series[1], series[count-2])
	}
	last := estimateLocalResult(series[count-2], series[count-1])
	early, late := middle.Value-first.Value, last.Value-middle.Value
	if !differMuch(middle, last) || math.Abs(late) < math.Abs(early) || count == 3 && late < 0 {
		return ""
	}
	return fmt.Sprintf("not scale-invariant: the exponent moves from %v to %v at sizes %d and %d",
		middle, last, series[count-2].Size, series[count-1].Size)
}
