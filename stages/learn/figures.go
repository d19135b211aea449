package learn

import (
	"fmt"
	"strings"

	"blockspin/runner"
	"blockspin/stages/internal/figure"
	"blockspin/stages/internal/operator"
)

// View is how the report shows this kind.
var View = figure.Define(figure.Definition[Params]{Figures: (*Params).Figures})

// Figures implements figure.Definition.Figures.
func (*Params) Figures(results figure.Sweep) []figure.Figure {
	return results.Each(func(r figure.Result) []figure.Figure {
		return []figure.Figure{towerFigure(r), bitsFigure(r), trainingFigure(r), filtersFigure(r)}
	})
}

func towerFigure(r figure.Result) figure.Figure {
	chart := figure.Chart{X: figure.Axis{Label: "learned operator"}, Y: figure.Axis{Label: "strength " + figure.Italic("ρ") + figure.Sup("2"), Log: true}}
	parities := strings.NewReplacer(", even under ", " +", ", odd under ", " −", ", mixed under ", " ±")
	for i, multiplet := range r.Rows(runner.MainTable).By("multiplet") {
		first := multiplet.Rows[0]
		s := figure.Series{Label: figure.Times(parities.Replace(first.Text("sector")), int(first.Number("degeneracy"))), Colour: i}
		if multiplet.Label == "" {
			s = figure.Series{Label: onlyNoise, Colour: figure.Neutral, Form: figure.Hollow}
		}
		chart.AddNamed(s, multiplet.Rows, "operator", "strength", "strength_error")
	}
	if len(chart.X.Names) < 2 { // one number is no tower
		chart.Series = nil
	}
	return figure.Figure{Name: "tower", Picture: chart, Caption: "The operator tower: each operator's squared correlation with the " +
		"environment, on held-out chains. Operators that the symmetries mix share a colour. The legend gives " +
		"their sector, even (+), odd (−) or mixed (±) under each flip, and degeneracy."}
}

func bitsFigure(r figure.Result) figure.Figure {
	chart := figure.Chart{X: figure.Axis{Label: "bit"}, Y: figure.Axis{Label: "information added (nats)", FromZero: true}}
	for i, step := range r.Rows("bits").By("step") {
		chart.AddNamed(figure.Series{Label: "step " + step.Rows[0].Text("step"), Colour: i}, step.Rows, "bit", "information", "error")
	}
	if len(chart.X.Names) < 2 {
		chart.Series = nil
	}
	return figure.Figure{Name: "bits", Picture: chart,
		Caption: "What each bit adds to those before it, on held-out chains. A dash marks one that was dropped because its step was saturated."}
}

func trainingFigure(r figure.Result) figure.Figure {
	chart := figure.Chart{X: figure.Axis{Label: "pairs trained on", Log: true}, Y: figure.Axis{Label: "objective"}}
	chart.AddGroups(r.Rows("training").By("network"), figure.Joined, "pairs", "held_out", "error")
	if len(chart.Series) == 1 {
		chart.Series[0].Label = ""
	}
	for i, network := range figure.Spread(r.Rows("training").By("network"), figure.MostSeries) {
		chart.Series = append(chart.Series, figure.Series{Name: network.Label + ", training", Colour: i, Form: figure.Hollow, Points: network.Points("pairs", "training", ""), Shift: -3})
	}
	return figure.Figure{Name: "training", Picture: chart, Caption: "Training: the objective after each round on chains that were not trained on, " +
		"and with score_training (hollow) on some batches of those that were."}
}

func filtersFigure(r figure.Result) figure.Figure {
	picture, learned := figure.Slices{Scale: "weight", PerRow: 6}, r.Outline.(operator.Outline)
	plane, layers := figure.Floor(learned.Model), learned.Block.Extent()[2]
	// Fields on the same sites would hide each other.
	apart := []string{"operator"}
	if fields, _ := learned.Model.Fields(); len(fields) > 1 && fields[1].Position == fields[0].Position {
		apart = append(apart, "field")
	}
	for _, filter := range r.Rows("filters").By(apart...) {
		for plane.Height = range layers {
			panel := figure.Panel{Title: filter.Label}
			if layers > 1 {
				panel.Title += fmt.Sprintf(", %s = %d", figure.Italic("z"), plane.Height)
			}
			plane.AddRows(&panel, filter.Rows, "weight")
			picture.Panels = append(picture.Panels, panel)
		}
	}
	return picture.Figure("filters", "Filters: each linear operator's weights on the block's spins, in xy planes.")
}
