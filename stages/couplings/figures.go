package couplings

import "blockspin/stages/internal/figure"

// View is how the report shows this kind.
var View = figure.Define(figure.Definition[Params]{Figures: (*Params).Figures, Answer: (*Params).Answer})

// Answer implements figure.Definition.Answer.
func (p *Params) Answer(figure.Result) (string, []string) {
	if p.Pairs == allPairs {
		return "", []string{"distance", "coupled_pairs", "all_pairs", "value", "error"}
	}
	return "", []string{"coupling", "value", "error"}
}

// Figures implements figure.Definition.Figures.
func (*Params) Figures(results figure.Sweep) []figure.Figure {
	return results.Each(func(r figure.Result) []figure.Figure {
		chart := figure.Chart{X: figure.Axis{Label: "first site of the pair"}, Y: figure.Axis{Label: "coupling", FromZero: true}}
		chart.AddGroups(r.Rows("pairs").By("distance"), figure.Dots, "site", "value", "error")
		return []figure.Figure{{Name: "pairs", Picture: chart, Caption: "Every pair of sites that was found to be coupled. All others have a coupling of zero."}}
	})
}
