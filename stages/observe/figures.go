package observe

import (
	"math"
	"slices"

	"blockspin/runner"
	"blockspin/stages/internal/figure"
)

// View is how the report shows this kind.
var View = figure.Define(figure.Definition[Params]{Figures: (*Params).Figures})

// Figures implements figure.Definition.Figures.
func (*Params) Figures(results figure.Sweep) (figures []figure.Figure) {
	rows := results.Rows(runner.MainTable)
	// A coupling goes along x if one is swept, and otherwise the size.
	axes := append(results.AxesBut("size", "seed", "snapshots"), "size")
	if i := slices.IndexFunc(axes, func(axis string) bool { return len(rows.By(axis)) > 1 && !math.IsNaN(rows[0].Number(axis)) }); i >= 0 {
		for _, observable := range rows.By("observable") {
			chart := figure.Chart{X: figure.Axis{Label: figure.Symbol(axes[i])}, Y: figure.Axis{Label: figure.Symbol(observable.Label)}}
			chart.AddGroups(observable.By(results.AxesBut(axes[i], "snapshots")...), figure.Joined, axes[i], "value", "error")
			figures = append(figures, figure.Figure{
				Name: observable.Label, Picture: chart, Caption: "The observable " + observable.Label + " against " + axes[i] + ". Lines guide the eye.",
			})
		}
	}
	chart := figure.Chart{X: figure.Axis{Label: "distance"}, Y: figure.Axis{Label: "connected correlation", Log: true}}
	chart.AddGroups(results.Rows("correlation").By(append(results.AxesBut("snapshots"), "field")...), figure.Joined, "distance", "value", "error")
	return append(figures, figure.Figure{
		Name: "correlation", Picture: chart, Caption: "Each field's connected correlation function along the axes, where it is positive.",
	})
}
