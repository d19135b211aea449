package correlate

import (
	"cmp"
	"math"
	"slices"

	"blockspin/runner"
	"blockspin/stages/internal/correlator"
	"blockspin/stages/internal/figure"
)

// mostLadders bounds the figures of a sweep.
const mostLadders = 3

// View is how the report shows this kind.
var View = figure.Define(figure.Definition[Params]{Figures: (*Params).Figures})

// Figures implements figure.Definition.Figures.
func (*Params) Figures(results figure.Sweep) (figures []figure.Figure) {
	own := slices.DeleteFunc(results.Rows(runner.MainTable), func(row figure.Row) bool { return row.Text("operator") != row.Text("other") })
	known := func(row figure.Row) bool { return !correlator.LearnedName.MatchString(row.Text("operator")) }
	if learned := slices.DeleteFunc(slices.Clone(own), known); len(learned) > 0 {
		own = learned
	}
	for _, ladder := range figure.Spread(own.By(append(results.Across("size"), "estimator")...), mostLadders) {
		chart := figure.Chart{X: figure.Axis{Label: figure.Symbol("size"), Log: true}, Y: figure.Axis{Label: "|connected correlator|", Log: true}}
		for _, size := range ladder.By("size") {
			chart.X.At = append(chart.X.At, size.Rows[0].Side())
		}
		operators := ladder.By("operator")
		for i, operator := range operators[:min(len(operators), figure.MostSeries)] {
			chart.Series = append(chart.Series, figure.Series{Label: operator.Label, Colour: i, Form: figure.Joined, Points: magnitudes(operator.Rows)})
		}
		if len(chart.X.At) > 1 {
			figures = append(figures, figure.Figure{Name: ladder.Label, Picture: chart, Caption: "The first operators' correlators (" + ladder.Label +
				"), along the axis where each is clearest and where it exceeds twice its error. At a critical point the slope tends to −2Δ."})
		}
	}
	return figures
}

func magnitudes(rows figure.Rows) (points []figure.Point) {
	clarity := func(row figure.Row) float64 { return math.Abs(row.Number("value")) / row.Number("error") }
	axis := slices.MaxFunc(rows, func(a, b figure.Row) int { return cmp.Compare(clarity(a), clarity(b)) }).Text("axis")
	for _, row := range rows.Where("axis", axis) {
		if clarity(row) > 2 {
			points = append(points, figure.Point{X: row.Side(), Y: math.Abs(row.Number("value")), Error: row.Number("error")})
		}
	}
	return points
}
