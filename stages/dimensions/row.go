package dimensions

import (
	"math"
	"slices"

	"blockspin/stages/internal/correlator"
	"blockspin/stages/internal/scaling"
	"blockspin/stages/internal/stats"
)

// row is the analysis of one operator.
type row struct {
	correlator.Operator
	index int
	// axis is the one that a vector points along, or correlator.AllAxes.
	axis int
	// leading lists the earlier operators that are projected out of it.
	leading []int
	identity
	points []scaling.Point
	fit    scaling.Fit
}

// buildRows returns a row for each operator, the learned ones first, without its fit.
func (l *ladder) buildRows() (rows []row) {
	for k, operator := range l.rungs[0].Operators {
		r := row{Operator: operator, index: k, axis: l.findAxis(k), match: operator.Known}
		if operator.Known == "" {
			for _, earlier := range rows {
				alike := earlier.axis == r.axis || earlier.axis == correlator.AllAxes
				if alike && l.rungs[0].Connected(l.selectCommonEstimator(), r.axis, earlier.index, k).Significant() {
					r.leading = append(r.leading, earlier.index)
				}
			}
			r.identity = l.identify(r, rows)
		}
		r.points = l.listPoints(r)
		rows = append(rows, r)
	}
	return rows
}

// selectCommonEstimator returns the least noisy estimator that every size has.
func (l *ladder) selectCommonEstimator() correlator.Estimator {
	if len(l.rungs[0].Size) == 1 {
		return correlator.Antipodal
	}
	return correlator.Planes
}

// findAxis rests on reflection positivity: the correlator of two planes is negative only for an
// operator that is odd along their normal.
func (l *ladder) findAxis(k int) int {
	found, lowest := correlator.AllAxes, 0.0
	for axis := range l.rungs[0].Size {
		c := l.rungs[0].Connected(correlator.Planes, axis, k, k)
		if c.Significant() && c[0]/c.Estimate().Error < lowest {
			found, lowest = axis, c[0]/c.Estimate().Error
		}
	}
	return found
}

// listPoints returns ln C, by each estimator up to the first size where it is lost in the noise.
func (l *ladder) listPoints(r row) (points []scaling.Point) {
	for e := range correlator.Estimators {
		sign := 0.0
		for _, at := range l.rungs {
			c := r.getCorrelator(at.Correlators, e)
			if c == nil {
				continue
			}
			if !c.Significant() || c[0]*sign < 0 {
				break
			}
			sign = c[0]
			points = append(points, scaling.Point{
				Series:    int(e),
				Size:      at.getSide(),
				Sample:    at.moments.GetSample(),
				Value:     c.Log(),
				Regressor: -2 * math.Log(float64(at.getSide())),
				Slope:     (r.getCorrelator(at.shifted, e)[0]/c[0] - 1) / at.increment,
			})
		}
	}
	return points
}

func (r row) getCorrelator(c correlator.Correlators, e correlator.Estimator) stats.Replicas {
	return r.projectOut(c, e, r.leading)
}

// projectOut returns the operator's correlator, less the multiples of some others that leave it
// uncorrelated with them. It is nil if the estimator was not measured.
func (r row) projectOut(c correlator.Correlators, e correlator.Estimator, others []int) stats.Replicas {
	order := append(slices.Clip(others), r.index)
	gram := make([][]stats.Replicas, len(order))
	for a, i := range order {
		for _, j := range order[:a+1] {
			gram[a] = append(gram[a], c.Connected(e, r.axis, i, j))
		}
	}
	for pivot, i := range others {
		// One that is noise, or only repeats those before it, would be a division by zero.
		own := gram[pivot][pivot]
		if !own.Significant() || math.Abs(own[0]) < 1e-4*math.Abs(c.Connected(e, r.axis, i, i)[0]) {
			continue
		}
		for a := pivot + 1; a < len(order); a++ {
			for b := pivot + 1; b <= a; b++ {
				for k := range own {
					gram[a][b][k] -= gram[a][pivot][k] * gram[b][pivot][k] / own[k]
				}
			}
		}
	}
	return gram[len(others)][len(others)]
}

// findMostPrecise returns a quantity at the largest size where it is known to 3%, or else where it is known best.
func (l *ladder) findMostPrecise(quantity func(rung) stats.Replicas) (at rung, value stats.Replicas) {
	const enough = 0.03
	at, best := l.rungs[0], math.Inf(1)
	for _, candidate := range l.rungs {
		if q := quantity(candidate); q.Significant() {
			if e := q.Log().Estimate().Error; e < max(best, enough) {
				at, value, best = candidate, q, min(best, e)
			}
		}
	}
	return at, value
}
