package sample

import (
	"math"

	"blockspin/stages/internal/figure"
)

// View is how the report shows this kind.
var View = figure.Define(figure.Definition[Params]{Figures: (*Params).Figures})

// Figures implements figure.Definition.Figures.
func (*Params) Figures(results figure.Sweep) []figure.Figure {
	return []figure.Figure{equilibration(results), figure.Snapshots(results, "equilibrium", "First snapshots after the warm-up")}
}

func equilibration(results figure.Sweep) figure.Figure {
	chart := figure.Chart{X: figure.Axis{Label: "monitor"}, Y: figure.Axis{Label: "(ordered − random) / error"}}
	monitors, place := results.Rows("equilibrium").By("observable"), map[string]float64{}
	for i, monitor := range monitors {
		chart.X.Names, place[monitor.Label] = append(chart.X.Names, figure.Symbol(monitor.Label)), float64(i)
	}
	groups := results.Rows("equilibrium").By(results.Telling()...)
	for i, group := range groups {
		series := figure.Series{Name: group.Label}
		if len(groups) <= figure.MostSeries {
			series.Label, series.Colour = group.Label, i
			series.Shift = figure.ComputeSeriesShift(i, len(groups), 130/float64(len(monitors)))
		}
		for _, row := range group.Rows {
			gap := math.Copysign(row.Number("deviations"), row.Number("ordered_start")-row.Number("random_start"))
			series.Points = append(series.Points, figure.Point{X: place[row.Text("observable")], Y: gap, Error: 1})
		}
		chart.Series = append(chart.Series, series)
	}
	chart.Series = append(chart.Series, figure.Series{
		Name: "limit", Colour: figure.Neutral, Form: figure.Across, Points: []figure.Point{{Y: -rejectionThreshold}, {Y: rejectionThreshold}},
	})
	return figure.Figure{Name: "equilibration", Picture: chart, Caption: "Equilibration: the difference between chains that started " +
		"ordered and chains that started random, in units of its error. A corpus beyond the dashed lines would have been refused."}
}
