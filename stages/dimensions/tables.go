package dimensions

import (
	"math"
	"slices"
	"strconv"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/stages/internal/correlator"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/scaling"
	"blockspin/stages/internal/stats"
)

// selectMainRows returns those of the learned operators, or of the known ones if there are no others.
func selectMainRows(rows []row) []row {
	if i := slices.IndexFunc(rows, func(r row) bool { return r.Known != "" }); i > 0 {
		return rows[:i]
	}
	return rows
}

func (r row) getAxisName() string {
	if r.axis == correlator.AllAxes {
		return ""
	}
	return lattice.AxisName(r.axis)
}

func (l *ladder) buildTables(rows []row) map[string]*artifacts.Table {
	main := selectMainRows(rows)
	tables := map[string]*artifacts.Table{
		runner.MainTable:        buildSpectrumTable(main),
		correlator.VectorsTable: l.buildVectorTable(main),
		"pairs":                 buildPairTable(rows),
		"fits":                  buildFitTable(rows),
		"sizes":                 l.buildSizeTable(),
		"coupling":              l.buildCouplingTable(),
		"gradients":             buildGradientTable(rows, main),
	}
	if len(main) < len(rows) {
		tables["known"], tables["identification"] = buildSpectrumTable(rows[len(main):]), l.buildIdentificationTable(main)
	}
	return tables
}

func buildSpectrumTable(rows []row) *artifacts.Table {
	table := artifacts.NewTable(
		"operator", "match", "axis", "delta", "error", "statistical", "extrapolation", "coupling", "correlation",
		"correlation_error", "sum_rule", "sum_rule_error", "sizes", "chi2", "note",
	)
	for _, r := range rows {
		fit, rho, sum := r.fit, r.correlation.Estimate(), r.sumRule.Estimate()
		table.Add(
			r.Label, r.match, r.getAxisName(), fit.Value, fit.Error, fit.Statistical, fit.Extrapolation, fit.Coupling,
			rho.Value, rho.Error, sum.Value, sum.Error, fit.FormatSizes(), fit.Chi2, fit.Note,
		)
	}
	return table
}

// buildPairTable evaluates Eq. S.1, for any ratio of sizes.
func buildPairTable(rows []row) *artifacts.Table {
	table := artifacts.NewTable("operator", "estimator", "size", "larger_size", "delta", "error")
	for _, r := range rows {
		for e := range correlator.Estimators {
			points := slices.DeleteFunc(
				slices.Clone(r.points),
				func(p scaling.Point) bool { return p.Series != int(e) },
			)
			var sizes []int
			for _, p := range points {
				sizes = append(sizes, p.Size)
			}
			for _, pair := range scaling.PairSizes(sizes) {
				small, large := points[pair[0]], points[pair[1]]
				a, b, distance := small.Value.Estimate(), large.Value.Estimate(), small.Regressor-large.Regressor
				table.Add(
					r.Label, e.String(), small.Size, large.Size, (a.Value-b.Value)/distance,
					math.Hypot(a.Error, b.Error)/distance,
				)
			}
		}
	}
	return table
}

// buildFitTable evaluates Eq. S.2: what the fit gives for a size and its double.
func buildFitTable(rows []row) *artifacts.Table {
	const steps = 20
	table := artifacts.NewTable("operator", "estimator", "inverse_size", "delta")
	for _, r := range rows {
		for e := range correlator.Estimators {
			for step := 0; step <= steps && len(r.fit.Sizes) > 0; step++ {
				inverse := float64(step) / steps / float64(r.fit.Sizes[0])
				if small, ok := r.fit.PredictRemainder(int(e), 1/inverse); ok {
					large, _ := r.fit.PredictRemainder(int(e), 2/inverse)
					table.Add(r.Label, e.String(), inverse, r.fit.Value+(small-large)/(2*math.Ln2))
				}
			}
		}
	}
	return table
}

// buildGradientTable compares each gradient with the operator that it is the gradient of. The fit does not
// know that they differ by 1, so this checks it.
func buildGradientTable(rows, main []row) *artifacts.Table {
	table := artifacts.NewTable("operator", "match", "parent", "difference", "error")
	for _, r := range main {
		isGradient := slices.ContainsFunc(rows, func(known row) bool { return known.Known == r.match && known.Gradient })
		i := slices.IndexFunc(main, func(parent row) bool { return "d"+parent.match == r.match })
		if !isGradient || i < 0 {
			continue
		}
		parent := main[i].fit
		variance := r.fit.Error*r.fit.Error + parent.Error*parent.Error
		if parent.Replicas != nil && len(parent.Replicas) == len(r.fit.Replicas) {
			variance -= 2 * parent.Replicas.Covariance(r.fit.Replicas)
		}
		table.Add(r.Label, r.match, main[i].Label, r.fit.Value-parent.Value, math.Sqrt(variance))
	}
	return table
}

// buildCouplingTable gives the parameters that all operators share.
func (l *ladder) buildCouplingTable() *artifacts.Table {
	table := artifacts.NewTable("coupling", "value", "error", "omega", "omega_error", "note")
	coupling := l.shared.Coupling
	table.Add(
		l.line.Coupling, coupling.Value, coupling.Error, l.shared.Omega.Value, l.shared.Omega.Error, coupling.Note,
	)
	return table
}

func (l *ladder) buildSizeTable() *artifacts.Table {
	table := artifacts.NewTable("size", "snapshots", "snapshots_measured", "sampled_at", "reweighted_by")
	for _, at := range l.rungs {
		table.Add(at.Size.Cell(), at.Snapshots, at.Measured, l.getSampledCoupling(at), at.reach)
	}
	return table
}

// buildIdentificationTable evaluates Eq. S.3 wherever the learned operator's own correlator stands out from the noise.
func (l *ladder) buildIdentificationTable(rows []row) *artifacts.Table {
	table := artifacts.NewTable("size", "estimator", "operator", "known", "correlation", "error")
	for _, at := range l.rungs {
		for e := range correlator.Estimators {
			for _, r := range rows {
				if !r.projectOut(at.Correlators, e, nil).Significant() {
					continue
				}
				for _, name := range listKnownNames(at.Layout) {
					rho := r.computeLongRangeCorrelation(at, e, []string{name}, nil).Estimate()
					table.Add(at.Size.Cell(), e.String(), r.Label, name, rho.Value, rho.Error)
				}
			}
		}
	}
	return table
}

// buildVectorTable compares planes a quarter and half of the lattice apart. A last row without an operator
// has the limit on the strength of any other vector.
func (l *ladder) buildVectorTable(rows []row) *artifacts.Table {
	table := artifacts.NewTable(
		"operator", "match", "axis", "gradient", "delta", "error", "size", "ratio", "ratio_error", "strength_limit",
		"spin",
	)
	for _, r := range rows {
		if r.axis == correlator.AllAxes {
			continue
		}
		at, ratio := l.findMostPrecise(func(at rung) stats.Replicas {
			if near := r.getCorrelator(at.Correlators, correlator.NearPlanes); near != nil {
				return near.Over(r.getCorrelator(at.Correlators, correlator.Planes))
			}
			return nil
		})
		var size any
		if ratio != nil {
			size = at.Size.Cell()
		}
		gradient := slices.ContainsFunc(
			at.Operators,
			func(o correlator.Operator) bool { return o.Known == r.match && o.Gradient },
		)
		var spin any
		if r.Spin >= 0 {
			spin = r.Spin
		}
		table.Add(r.Label, r.match, r.getAxisName(), strconv.FormatBool(gradient), r.fit.Value, r.fit.Error,
			size, ratio.Estimate().Value, ratio.Estimate().Error, nil, spin)
	}
	if limit := l.rungs[0].VectorCeiling; limit > 0 {
		table.Add(nil, nil, nil, nil, nil, nil, nil, nil, nil, limit)
	}
	return table
}
