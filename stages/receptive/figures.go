package receptive

import (
	"blockspin/stages/internal/figure"
)

// View is how the report shows this kind.
var View = figure.Define(figure.Definition[Params]{Figures: (*Params).Figures})

// Figures implements figure.Definition.Figures. Pictures are large, so only the middle instance of a sweep is drawn.
func (*Params) Figures(results figure.Sweep) []figure.Figure {
	return results[(len(results)-1)/2:][:1].Each(func(r figure.Result) []figure.Figure {
		figures := append(pictures(r), weightsFigure(r))
		for _, quantity := range r.Rows("histograms").By("quantity") {
			figures = append(figures, histogram(quantity))
		}
		return figures
	})
}

func pictures(r figure.Result) []figure.Figure {
	o := r.Params.(*Params).stack()
	content, _ := r.Read(r.Files[picturesFile]) // without it nothing is drawn
	g, _ := readGallery(content, o.Size)
	slices := map[string]*figure.Slices{"fields": {PerRow: fieldsShown, Scale: "weight over the largest"}, "reconstructions": {PerRow: 5}}
	for k, name := range g.Figures {
		values := g.values[k*o.Size.Volume():]
		slices[name].Panels = append(slices[name].Panels, figure.Image(g.Titles[k], o.Size, func(site int) float64 { return float64(values[site]) }))
	}
	byLayer, byWay := slices["reconstructions"], slices["reconstructions"].Panels
	byLayer.Panels = nil
	for k := range byWay {
		byLayer.Panels = append(byLayer.Panels, byWay[k%5*o.Layers+k/5])
	}
	return []figure.Figure{
		slices["fields"].Figure("fields", "Receptive fields of each layer's first units: the products of the weights that lead to them. "+
			"The last row is their counterpart for block spins, the share of snapshots in which a spin of the block agrees with its majority."),
		byLayer.Figure("reconstructions", "A held-out snapshot, reconstructed from each layer: with all weights, with each unit's two "+
			"large weights on the way down, with those alone both ways, and from block spins."),
	}
}

func weightsFigure(r figure.Result) figure.Figure {
	chart := figure.Chart{X: figure.Axis{Label: "magnitude"}, Y: figure.Axis{Label: "larger weights for each spin", Log: true}}
	for i, layer := range r.Rows("weights").By("layer") {
		own := layer.Where("tensor", layer.Rows[len(layer.Rows)-1].Text("tensor"))
		chart.Series = append(chart.Series,
			figure.Series{Label: layer.Label, Name: layer.Label + ", positive", Colour: i, Form: figure.Joined, Points: own.Points("magnitude", "positive_per_spin", "")},
			figure.Series{Name: layer.Label + ", negative", Colour: i, Form: figure.Hollow, Points: own.Points("magnitude", "negative_per_spin", "")})
	}
	return figure.Figure{Name: "large-weights", Picture: chart,
		Caption: "The number of positive (filled) and negative (hollow) weights of a visible unit that exceed a magnitude."}
}

func histogram(quantity figure.Group) figure.Figure {
	about := map[string]string{
		"block_size": "the number of spins in a block", "distance": "the distances between the spins of a block", "largest_distance": "the largest distance within a block",
	}[quantity.Label]
	chart := figure.Chart{X: figure.Axis{Label: figure.Symbol(quantity.Label), Log: quantity.Label == "block_size"}, Y: figure.Axis{Label: "share", FromZero: true}}
	chart.AddGroups(quantity.By("layer", "tensor"), figure.Joined, "value", "share", "")
	return figure.Figure{Name: quantity.Label, Picture: chart,
		Caption: "The distribution of " + about + ". A unit's block is the spins whose largest positive or negative weight leads to it."}
}
