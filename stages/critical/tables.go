package critical

import (
	"fmt"
	"math"
	"strings"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/scaling"
)

// buildTables takes the instances of from that have no result.
func (a *analysis) buildTables(c *runner.Context, omitted []*schema.Instance) map[string]*artifacts.Table {
	tables := map[string]*artifacts.Table{
		"crossings": a.buildCrossings(), "collapse": a.buildCurves(), "evidence": a.buildEvidence(),
		"flow": a.buildFlows(), "peaks": a.buildPeaks(), "histogram": a.buildHistograms(),
	}
	if len(a.anisotropy) > 0 {
		tables["anisotropy"] = a.buildAnisotropies()
	}
	note := a.Note
	if omitted != nil {
		tables["omitted"] = artifacts.NewTable("size", "coupling", "reason")
		for _, in := range omitted {
			parameter, _ := getOutline(in).Model.Parameter(a.coupling)
			tables["omitted"].Add(getOutline(in).Size.Cell(), parameter.Value, c.InputError(in).Error())
		}
		note = fmt.Sprintf(
			"%s; corpora without equilibrium are left out (%d, in the table omitted)",
			note,
			len(omitted),
		)
		note = strings.TrimPrefix(note, "; ")
	}
	fit, y := a.Coupling, a.InverseNu
	width := a.curves[len(a.curves)-1].Width
	if math.IsInf(width, 0) {
		width = math.NaN()
	}
	table := artifacts.NewTable("coupling", "verdict", "value", "error", "statistical", "extrapolation",
		"nu", "nu_error", "omega", "omega_error", "estimate", "width", "probe", "sizes", "chi2", "note")
	table.Add(a.coupling, string(a.Verdict), fit.Value, fit.Error, fit.Statistical, fit.Extrapolation,
		1/y.Value, y.Error/(y.Value*y.Value), a.Omega.Value, a.Omega.Error, a.Guess, width,
		strings.Join(a.family.ListProbeNames(), " and "), fit.FormatSizes(), fit.Chi2, note)
	tables[runner.MainTable] = table
	return tables
}

func (a *analysis) buildAnisotropies() *artifacts.Table {
	table := artifacts.NewTable("size", "components", "anisotropy", "error")
	for _, point := range a.anisotropy {
		magnitude := point.EstimateMagnitude()
		table.Add(point.Size, point.ComponentCount, magnitude.Value, magnitude.Error)
	}
	return table
}

func (a *analysis) buildCrossings() *artifacts.Table {
	table := artifacts.NewTable("ratio", "size", "larger_size", "crossing", "error", "value", "value_error")
	if math.IsNaN(a.Guess) {
		return table
	}
	names := a.family.ListRatioNames()
	for _, pair := range scaling.ListPairCrossings(a.curves, a.Guess) {
		table.Add(names[pair.Ratio], pair.Size, pair.LargerSize, pair.Coupling.Value, pair.Coupling.Error,
			pair.Value.Value, pair.Value.Error)
	}
	return table
}

// buildCurves gives each ratio against the coupling. Around a critical point it also gives the distance
// from it times size^(1/nu), against which all sizes fall on one curve.
func (a *analysis) buildCurves() *artifacts.Table {
	const stepsPerWidth, criticalWidths = 4, 3
	table := artifacts.NewTable("ratio", "size", "coupling", "scaled", "value", "error")
	names := a.family.ListRatioNames()
	for _, curve := range a.curves {
		for _, coupling := range curve.ListCouplings(stepsPerWidth) {
			distance := coupling - a.Coupling.Value
			if a.Verdict == scaling.Continuous && math.Abs(distance) > criticalWidths*curve.Width {
				continue
			}
			o := curve.Evaluate(coupling)
			if o == nil {
				continue
			}
			scaled := distance * math.Pow(float64(curve.Size), a.InverseNu.Value)
			for k, ratio := range o.Ratios {
				table.Add(names[k], curve.Size, coupling, scaled, ratio[0], ratio.Estimate().Error)
			}
		}
	}
	return table
}

func (a *analysis) buildEvidence() *artifacts.Table {
	table := artifacts.NewTable("test", "size", "larger_size", "value", "error", "meaning")
	for _, e := range a.Evidence {
		var size any
		if e.Size > 0 {
			size = e.Size
		}
		table.Add(e.Test, size, e.LargerSize, e.Value, e.Error, e.Expected)
	}
	return table
}

func (a *analysis) buildFlows() *artifacts.Table {
	table := artifacts.NewTable("coupling", "size", "larger_size", "rate", "rate_error", "decay", "decay_error")
	for _, f := range a.Flows {
		rate := f.MeasuredRate
		table.Add(f.Coupling, f.Size, f.LargerSize, rate.Value, rate.Error, f.Decay.Value, f.Decay.Error)
	}
	return table
}

func (a *analysis) buildPeaks() *artifacts.Table {
	table := artifacts.NewTable("size", "coupling", "variance", "variance_error", "bimodality", "bimodality_error")
	for _, p := range a.Peaks {
		table.Add(p.Size, p.Coupling, p.Variance.Value, p.Variance.Error, p.Bimodality.Value, p.Bimodality.Error)
	}
	return table
}

func (a *analysis) buildHistograms() *artifacts.Table {
	const minDensity = 1e-4
	table := artifacts.NewTable("size", "coupling", "value", "density")
	for _, peak := range a.Peaks {
		nodes := a.family.ComputeHistogram(peak.Size, peak.Coupling)
		var highest float64
		for _, node := range nodes {
			highest = max(highest, node.Density)
		}
		for _, node := range nodes {
			if node.Density > minDensity*highest {
				table.Add(peak.Size, peak.Coupling, node.Value, node.Density)
			}
		}
	}
	return table
}
