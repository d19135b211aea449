package critical

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"blockspin/runner"
	"blockspin/stages/internal/figure"
	"blockspin/stages/internal/scaling"
	"blockspin/stages/internal/stats"
)

// mostRatios is the number of ratios whose curves are drawn.
const mostRatios = 2

// View is how the report shows this kind.
var View = figure.Define(figure.Definition[Params]{Figures: (*Params).Figures, Answer: (*Params).Answer})

// Answer implements figure.Definition.Answer.
func (*Params) Answer(figure.Result) (string, []string) {
	return "", []string{"coupling", "verdict", "value", "error", "nu", "nu_error", "sizes", "note"}
}

// Figures implements figure.Definition.Figures.
func (*Params) Figures(results figure.Sweep) []figure.Figure {
	return results.Each(func(r figure.Result) (figures []figure.Figure) {
		point, ratios := r.Rows(runner.MainTable)[0], r.Rows("collapse").By("ratio")
		slices.SortStableFunc(ratios, func(a, b figure.Group) int {
			return cmp.Compare(computeSharpness(b), computeSharpness(a))
		})
		for i, ratio := range ratios[:min(len(ratios), mostRatios)] {
			crossing, collapse := crossingFigure(point, ratio), collapseFigure(point, ratio)
			crossing.Lead, collapse.Lead = i == 0, i == 0
			figures = append(figures, crossing, collapse)
		}
		figures = append(figures, driftFigure(point, r.Rows("crossings")))
		return append(figures, drawEvidence(point, r)...)
	})
}

// computeSharpness is how many of its errors a ratio changes by from one end of a curve to the other, on average.
func computeSharpness(ratio figure.Group) (mean float64) {
	sizes := ratio.Having("error").By("size")
	for _, size := range sizes {
		first, centre, last := size.Rows[0], size.Rows[len(size.Rows)/2], size.Rows[len(size.Rows)-1]
		mean += math.Abs(last.Number("value")-first.Number("value")) / centre.Number("error") / float64(len(sizes))
	}
	return mean
}

func criticalSeries(point figure.Row, form figure.Form) figure.Series {
	value := stats.Estimate{Value: point.Number("value"), Error: point.Number("error")}
	return figure.Series{
		Label: criticalSymbol(point) + " = " + value.String(), Colour: figure.Neutral, Form: form,
		Points: []figure.Point{{X: value.Value, Y: value.Value, Error: value.Error}},
	}
}

func criticalSymbol(point figure.Row) string {
	return figure.Symbol(point.Text("coupling")) + figure.Sub("c")
}

func crossingFigure(point figure.Row, ratio figure.Group) figure.Figure {
	chart := figure.Chart{X: figure.Axis{Label: figure.Symbol(point.Text("coupling"))}, Y: figure.Axis{Label: figure.Symbol(ratio.Label)}}
	chart.AddGroups(ratio.By("size"), figure.Curve, "coupling", "value", "error")
	if !math.IsNaN(point.Number("value")) {
		chart.Series = append(chart.Series, criticalSeries(point, figure.Upright))
	}
	return figure.Figure{Name: "crossing-" + ratio.Label, Picture: chart, Caption: "The " + figure.Symbol(ratio.Label) + " against the coupling, reweighted from " +
		"the corpora, with bands of one error. A dashed line is the transition, from all ratios and extrapolated in size."}
}

func collapseFigure(point figure.Row, ratio figure.Group) figure.Figure {
	x := fmt.Sprintf("(%s − %s) %s%s", figure.Symbol(point.Text("coupling")), criticalSymbol(point), figure.Symbol("size"), figure.Sup("1/ν"))
	chart := figure.Chart{X: figure.Axis{Label: x}, Y: figure.Axis{Label: figure.Symbol(ratio.Label)}}
	chart.AddGroups(ratio.By("size"), figure.Dots, "scaled", "value", "error")
	return figure.Figure{Name: "collapse-" + ratio.Label, Picture: chart, Caption: fmt.Sprintf("The %s collapsed with ν = %v, without corrections "+
		"to scaling. The points of one size share their snapshots.", figure.Symbol(ratio.Label), stats.Estimate{Value: point.Number("nu"), Error: point.Number("nu_error")})}
}

func driftFigure(point figure.Row, crossings figure.Rows) figure.Figure {
	chart := figure.Chart{
		X: figure.Axis{Label: "1/" + figure.Symbol("size"), FromZero: true}, Y: figure.Axis{Label: figure.Symbol(point.Text("coupling")) + " at the crossing"},
	}
	ratios := crossings.By("ratio")
	for i, ratio := range ratios {
		chart.Series = append(chart.Series, figure.Series{
			Label: figure.Symbol(ratio.Label), Colour: i, Form: figure.Joined, Points: figure.Inverted(ratio.Points("size", "crossing", "error")),
			Shift: figure.ComputeSeriesShift(i, len(ratios), 10),
		})
	}
	if ratios != nil && !math.IsNaN(point.Number("value")) {
		limit := criticalSeries(point, figure.Hollow)
		limit.Points[0].X = 0
		chart.Series = append(chart.Series, limit)
	}
	return figure.Figure{Name: "crossings", Picture: chart, Caption: "Where each ratio of a size L crosses that of its double, or of the next size " +
		"if none has one. Points are set slightly apart, and lines guide the eye."}
}

// drawEvidence draws what the verdict rests on, beside the crossings.
func drawEvidence(point figure.Row, r figure.Result) []figure.Figure {
	coupling, size := figure.Symbol(point.Text("coupling")), figure.Symbol("size")
	verdict := scaling.Verdict(point.Text("verdict"))
	histogram := figure.Chart{
		X: figure.Axis{Label: "derivative of the action by " + coupling + ", for each cell"},
		Y: figure.Axis{Label: "probability density"},
	}
	histogram.AddGroups(r.Rows("histogram").By("size"), figure.Curve, "value", "density", "")
	bimodality := figure.Chart{X: figure.Axis{Label: size, Log: true}, Y: figure.Axis{Label: "bimodality"}}
	bimodality.Series = []figure.Series{{
		Name: "bimodality", Form: figure.Joined, Points: r.Rows("peaks").Points("size", "bimodality", "bimodality_error"),
	}}
	flow := figure.Chart{X: figure.Axis{Label: coupling}, Y: figure.Axis{Label: "d ln(ξ/" + size + ") / d ln " + size}}
	flow.Series = []figure.Series{{
		Name: "flow", Form: figure.Joined, Points: r.Rows("flow").Points("coupling", "rate", "rate_error"),
	}}
	return []figure.Figure{{
		Name: "histogram", Picture: histogram, Lead: verdict == scaling.FirstOrder || verdict == scaling.Undecided,
		Caption: "The energy's distribution at each size's peak of the specific heat. At a first-order transition " +
			"it has two peaks, which separate as the size grows.",
	}, {
		Name: "bimodality", Picture: bimodality,
		Caption: "The kurtosis of that distribution less its squared skewness. It is 3 for a normal distribution, " +
			"and falls towards 1 at a first-order transition.",
	}, {
		Name: "flow", Picture: flow, Lead: verdict == scaling.CriticalPhase || verdict == scaling.NoTransition,
		Caption: "How ξ/L changes with the size. It falls in a disordered phase, rises in an ordered one, and is " +
			"constant at a critical point and throughout a critical phase.",
	}}
}
