package lengths

import (
	"math"

	"blockspin/runner"
	"blockspin/stages/internal/figure"
)

// View is how the report shows this kind.
var View = figure.Define(figure.Definition[Params]{Figures: (*Params).Figures, Answer: (*Params).Answer})

// Answer implements figure.Definition.Answer.
func (*Params) Answer(figure.Result) (string, []string) { return "", []string{"nu", "error", "note"} }

// Figures implements figure.Definition.Figures.
func (*Params) Figures(results figure.Sweep) []figure.Figure {
	growth := figure.Chart{X: figure.Axis{Label: figure.Italic("T") + " − " + figure.Italic("T") + figure.Sub("c"), Log: true}, Y: figure.Axis{Label: figure.Italic("ξ"), Log: true}}
	for i, r := range figure.Spread(results, figure.MostSeries) {
		fit, points := r.Rows(runner.MainTable)[0], r.Rows("lengths").Points("distance_to_critical", "xi", "error")
		line := figure.Series{Name: r.Label + " fit", Colour: i, Form: figure.Curve}
		for _, p := range points {
			line.Points = append(line.Points, figure.Point{X: p.X, Y: fit.Number("amplitude") * math.Pow(p.X, -fit.Number("nu"))})
		}
		growth.Series = append(growth.Series, figure.Series{Label: r.Label, Colour: i, Points: points}, line)
	}
	return append([]figure.Figure{{Name: "lengths", Picture: growth, Caption: "Correlation lengths, in spacings of their own lattice, and the power law that gives ν."}},
		results[:1].Each(func(r figure.Result) []figure.Figure {
			chart := figure.Chart{X: figure.Axis{Label: "distance"}, Y: figure.Axis{Label: "connected correlation", Log: true}}
			for i, beta := range figure.Spread(r.Rows("correlation").By("beta"), 4) {
				chart.Series = append(chart.Series, figure.Series{Label: beta.Label, Colour: i, Points: beta.Points("distance", "value", "error")},
					figure.Series{Name: beta.Label + " fit", Colour: i, Form: figure.Curve, Points: beta.Points("distance", "fit", "")})
			}
			return []figure.Figure{{Name: "fits", Picture: chart, Caption: "Correlation functions and their fits."}}
		})...)
}
