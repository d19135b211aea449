package dimensions

import (
	"math"
	"slices"

	"blockspin/stages/internal/correlator"
	"blockspin/stages/internal/stats"
)

const (
	// A match needs a correlation within two errors of the first, and an error below the second.
	matchCorrelation, vagueCorrelation = 0.9, 0.15
	unknown                            = "unknown"
)

// identity is the known operator that a learned one is.
type identity struct {
	match string
	// correlation is with the nearest known operator (Eq. S.3), and sumRule is its square with all
	// of them together (Eq. S.4).
	correlation, sumRule stats.Replicas
}

// identify compares a vector with the known components along its own axis. A sub-leading operator holds some of the
// earlier matches, so one that is mostly its match may also pass without them.
func (l *ladder) identify(r row, earlier []row) identity {
	e := l.selectCommonEstimator()
	at, own := l.findMostPrecise(func(at rung) stats.Replicas { return r.getCorrelator(at.Correlators, e) })
	found := identity{match: unknown}
	if own == nil {
		return found
	}
	best := ""
	for _, name := range listKnownNames(at.Layout) {
		rho := r.computeLongRangeCorrelation(at, e, []string{name}, nil)
		if isCorrelation(rho) && (found.correlation == nil || rho[0] > found.correlation[0]) {
			best, found.correlation = name, rho
		}
	}
	if found.correlation == nil {
		return found
	}
	found.sumRule = r.computeLongRangeCorrelation(at, e, listKnownNames(at.Layout), nil).Map(func(rho float64) float64 { return rho * rho })
	var leading []string
	for _, other := range earlier {
		if other.match != best {
			leading = append(leading, other.match)
		}
	}
	near := func(rho stats.Replicas) bool {
		return isCorrelation(rho) && rho[0]+2*rho.Estimate().Error >= matchCorrelation &&
			rho.Estimate().Error < vagueCorrelation
	}
	if !r.correlatesWith(at, e, best) {
		return found
	}
	if near(found.correlation) ||
		found.correlation[0] > math.Sqrt(0.5) && near(r.computeLongRangeCorrelation(at, e, []string{best}, leading)) {
		found.match = best
	}
	return found
}

// correlatesWith reports whether the correlator with some member of a known operator is resolved. It
// vanishes between different sectors of any symmetry.
func (r row) correlatesWith(at rung, e correlator.Estimator, name string) bool {
	for j, o := range at.Operators {
		if o.Known == name && at.Connected(e, r.axis, r.index, j).Significant() {
			return true
		}
	}
	return false
}

// isCorrelation reports whether rho is at most 1, within its error and 5% for operators that are not
// mirror images of themselves. A larger one comes from a known operator whose own correlator nearly cancels.
func isCorrelation(rho stats.Replicas) bool {
	const maxCorrelation = 1.05
	e := rho.Estimate()
	return e.Value-2*min(e.Error, vagueCorrelation) <= maxCorrelation
}

func listKnownNames(layout correlator.Layout) (names []string) {
	for _, o := range layout.Operators {
		if o.Known != "" && !slices.Contains(names, o.Known) {
			names = append(names, o.Known)
		}
	}
	return names
}

// computeLongRangeCorrelation returns the operator's long-range correlation with the span of some known operators, once
// the leading ones are projected out of all of them. A single name stands for one component only,
// since on a lattice one vector's may hold another's along a different axis. Operators whose
// correlators have opposite signs differ in their parity, and their correlation is 0.
func (r row) computeLongRangeCorrelation(at rung, e correlator.Estimator, known, leading []string) stats.Replicas {
	indices := func(names []string) (all []int) {
		for j, o := range at.Operators {
			if slices.Contains(names, o.Known) && (o.Component == "" || o.Component == r.getAxisName() || len(known) > 1) {
				all = append(all, j)
			}
		}
		return all
	}
	whole, rest := r.projectOut(at.Correlators, e, indices(leading)), r.projectOut(
		at.Correlators,
		e,
		slices.Concat(indices(leading), indices(known)),
	)
	return rest.Over(whole).Map(func(unexplained float64) float64 { return math.Sqrt(max(0, 1-unexplained)) })
}
