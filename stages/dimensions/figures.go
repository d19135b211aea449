package dimensions

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"blockspin/runner"
	"blockspin/stages/internal/figure"
)

// mostDetailed is the number of operators that get a figure of their own.
const mostDetailed = 6

// View is how the report shows this kind.
var View = figure.Define(figure.Definition[Params]{Figures: (*Params).Figures, Answer: (*Params).Answer})

// Answer implements figure.Definition.Answer.
func (*Params) Answer(figure.Result) (string, []string) {
	return "", []string{"operator", "match", "delta", "error", "expected", "source", "note"}
}

// Figures implements figure.Definition.Figures.
func (*Params) Figures(results figure.Sweep) []figure.Figure {
	return results.Each(func(r figure.Result) []figure.Figure {
		levels := levelsOf(r.Rows(runner.MainTable))
		figures := []figure.Figure{spectrumFigure(levels)}
		if len(levels) > 1 {
			figures = append(figures, overviewFigure(r, levels))
		}
		for _, level := range levels[:min(len(levels), mostDetailed)] {
			f := estimatorsFigure(r, level)
			if len(levels) == 1 {
				f.Name, f.Lead = "extrapolation", true
			}
			figures = append(figures, f)
		}
		return append(figures, identificationFigure(r))
	})
}

// levelsOf groups the operators that have a dimension by their match. One without a match stands alone.
func levelsOf(rows figure.Rows) (levels []figure.Group) {
	for _, group := range rows.Having("delta").By("match") {
		if group.Label == unknown {
			levels = append(levels, group.By("operator")...)
		} else {
			levels = append(levels, group)
		}
	}
	return levels
}

func nameOf(row figure.Row) string {
	if match := row.Text("match"); match != unknown && !strings.HasPrefix(row.Text("operator"), match) {
		return row.Text("operator") + " (" + match + ")"
	}
	return row.Text("operator")
}

func spectrumFigure(levels []figure.Group) figure.Figure {
	chart := figure.Chart{X: figure.Axis{Label: "operator"}, Y: figure.Axis{Label: "scaling dimension Δ"}}
	expected := figure.Series{Label: "expected", Colour: figure.Neutral, Form: figure.Levels}
	for i, level := range levels {
		for k, row := range level.Rows {
			expected.Points = append(expected.Points, figure.Point{X: float64(len(chart.X.Names) + k), Y: row.Number("expected"), Error: math.NaN()})
		}
		chart.AddNamed(figure.Series{Label: figure.Times(level.Label, len(level.Rows)), Colour: i}, level.Rows, "operator", "delta", "error")
	}
	if chart.Series = append(chart.Series, expected); len(chart.X.Names) < 2 {
		chart.Series = nil
	}
	return figure.Figure{Name: "spectrum", Lead: true, Picture: chart, Caption: "The extrapolated dimensions. Operators that match " +
		"the same known one share a colour, and the legend counts them."}
}

func ladderChart() figure.Chart {
	return figure.Chart{X: figure.Axis{Label: "1/" + figure.Symbol("size"), FromZero: true}, Y: figure.Axis{Label: "Δ(" + figure.Symbol("size") + ")"}}
}

const ladderKey = " Each point compares a size L with its double, or the next size if none has one. Lines are the fit, " +
	"for doubled sizes. Open markers at 1/L = 0 are the results."

// estimatorSeries are an operator's points by one estimator, and their fit.
func estimatorSeries(r figure.Result, pairs figure.Rows, label string, colour int) []figure.Series {
	fit := r.Rows("fits").Where("operator", pairs[0].Text("operator")).Where("estimator", pairs[0].Text("estimator"))
	// The fit says nothing of sizes smaller than this estimator's first.
	if last := slices.IndexFunc(fit, func(row figure.Row) bool { return row.Number("inverse_size") >= 1/pairs[0].Number("size") }); last >= 0 {
		fit = fit[:last+1]
	}
	return []figure.Series{
		{Label: label, Colour: colour, Points: figure.Inverted(pairs.Points("size", "delta", "error"))},
		{Name: label + ", fit", Colour: colour, Form: figure.Curve, Points: fit.Points("inverse_size", "delta", "")},
	}
}

func limitSeries(row figure.Row, colour int) figure.Series {
	return figure.Series{
		Name: nameOf(row) + ", extrapolated", Colour: colour, Form: figure.Hollow,
		Points: []figure.Point{{Y: row.Number("delta"), Error: row.Number("error")}},
	}
}

func estimatorsOf(r figure.Result, row figure.Row) []figure.Group {
	return r.Rows("pairs").Where("operator", row.Text("operator")).By("estimator")
}

func overviewFigure(r figure.Result, levels []figure.Group) figure.Figure {
	chart, levels := ladderChart(), levels[:min(len(levels), figure.MostSeries)]
	precision := func(estimator figure.Group) (sum float64) {
		for _, pair := range estimator.Rows {
			sum += 1 / pair.Number("error")
		}
		return sum
	}
	for i, level := range levels {
		first := level.Rows[0]
		if estimators := estimatorsOf(r, first); estimators != nil {
			best := slices.MaxFunc(estimators, func(a, b figure.Group) int { return cmp.Compare(precision(a), precision(b)) })
			series := append(estimatorSeries(r, best.Rows, nameOf(first), i), limitSeries(first, i))
			for k := range series {
				series[k].Shift = figure.ComputeSeriesShift(i, len(levels), 10)
			}
			chart.Series = append(chart.Series, series...)
		}
	}
	return figure.Figure{Name: "extrapolation", Lead: true, Picture: chart, Caption: "Dimension against inverse size for the first operator " +
		"of each level, by its most precise estimator, and set slightly apart." + ladderKey}
}

func estimatorsFigure(r figure.Result, level figure.Group) figure.Figure {
	chart, first := ladderChart(), level.Rows[0]
	for _, estimator := range estimatorsOf(r, first) {
		// An estimator keeps its colour from figure to figure.
		colour := slices.IndexFunc(r.Rows("pairs").By("estimator"), func(g figure.Group) bool { return g.Label == estimator.Label })
		chart.Series = append(chart.Series, estimatorSeries(r, estimator.Rows, figure.Symbol(estimator.Label), colour)...)
	}
	chart.Y.Label += " of " + nameOf(first)
	chart.Series = append(chart.Series, limitSeries(first, figure.Neutral), figure.Series{
		Label: "expected", Colour: figure.Neutral, Form: figure.Across, Points: []figure.Point{{Y: first.Number("expected"), Error: math.NaN()}},
	})
	return figure.Figure{Name: "extrapolation-" + first.Text("operator"), Picture: chart,
		Caption: "The dimension of " + nameOf(first) + " against inverse size, by each estimator." + ladderKey}
}

func identificationFigure(r figure.Result) figure.Figure {
	const sharp = 0.05
	matrix := figure.Matrix{RowLabel: "learned operator", ColumnLabel: "known operator"}
	worst := func(g figure.Group) (err float64) {
		for _, row := range g.Having("error") {
			err = max(err, row.Number("error"))
		}
		return err
	}
	for _, operator := range r.Rows(runner.MainTable) {
		var chosen figure.Rows
		least := math.Inf(1)
		for _, candidate := range r.Rows("identification").Where("operator", operator.Text("operator")).By("size", "estimator") {
			if err := worst(candidate); err < max(least, sharp) {
				chosen, least = candidate.Rows, min(least, err)
			}
		}
		for k, row := range chosen {
			if k == 0 {
				matrix.Rows = append(matrix.Rows, fmt.Sprintf("%s, %s = %g", row.Text("operator"), figure.Symbol("size"), row.Side()))
			}
			if !slices.Contains(matrix.Columns, row.Text("known")) {
				matrix.Columns = append(matrix.Columns, row.Text("known"))
			}
			matrix.Cells = append(matrix.Cells, figure.Cell{
				Row: len(matrix.Rows) - 1, Column: slices.Index(matrix.Columns, row.Text("known")), Value: row.Number("correlation"), Error: row.Number("error"),
			})
		}
	}
	return figure.Figure{Name: "identification", Picture: matrix, Caption: fmt.Sprintf("Long-range correlations of learned with known operators, "+
		"at the largest size where a row's errors are below %g, or else where they are least. Brackets mark what is mostly noise.", sharp)}
}
