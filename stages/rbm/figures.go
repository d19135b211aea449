package rbm

import "blockspin/stages/internal/figure"

// View is how the report shows this kind.
var View = figure.Define(figure.Definition[Params]{Figures: (*Params).Figures})

// Figures implements figure.Definition.Figures.
func (*Params) Figures(results figure.Sweep) []figure.Figure {
	return results.Each(func(r figure.Result) []figure.Figure {
		chart := figure.Chart{X: figure.Axis{Label: "epoch"}, Y: figure.Axis{Label: "share of units changed"}}
		for i, layer := range r.Rows("training").By("layer") {
			chart.Series = append(chart.Series,
				figure.Series{Name: layer.Label + ", training", Colour: i, Form: figure.Curve, Points: layer.Points("epoch", "training", "")},
				figure.Series{Label: layer.Label, Colour: i, Points: figure.Spread(layer.Points("epoch", "held_out", "error"), 12)})
		}
		return []figure.Figure{{Name: "training", Picture: chart, Caption: "Training: the share of visible units that a step up and down " +
			"changes. Lines are the training chains during each epoch, and points the held-out ones at its end."}}
	})
}
