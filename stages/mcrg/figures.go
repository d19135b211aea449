package mcrg

import (
	"blockspin/runner"
	"blockspin/stages/internal/figure"
)

// View is how the report shows this kind.
var View = figure.Define(figure.Definition[Params]{
	Figures: (*Params).Figures, Answer: (*Params).Answer, SummaryTable: scoreTable,
})

// Answer implements figure.Definition.Answer.
func (*Params) Answer(figure.Result) (string, []string) {
	return "", []string{"step", "information", "information_error", "nearest", "nearest_error", "next_nearest", "next_nearest_error", "y_t", "y_t_error", "y_h", "y_h_error"}
}

// Figures implements figure.Definition.Figures.
func (*Params) Figures(results figure.Sweep) []figure.Figure {
	groups, steps := results.Rows(scoreTable).By(results.AxesBut()...), figure.Axis{Label: "step"}
	for _, step := range results.Rows(runner.MainTable).By("step") {
		steps.At = append(steps.At, step.Rows[0].Number("step"))
	}
	flow := figure.Chart{X: figure.Axis{Label: "nearest coupling"}, Y: figure.Axis{Label: "next-nearest coupling"}}
	flow.AddGroups(groups, figure.Path, "nearest", "next_nearest", "next_nearest_error")
	figures := []figure.Figure{{Name: "flow", Picture: flow, Caption: "The flow in two couplings, with a point for the corpus and one for each step."}}
	for _, q := range [][3]string{
		{"y_t", figure.Italic("y") + figure.Sub("t"), "The thermal exponent at each step."},
		{"y_h", figure.Italic("y") + figure.Sub("h"), "The magnetic exponent at each step."},
		{"information", "information (nats)", "What a block spin says about the spins one block's side beyond its block, on held-out chains."},
	} {
		chart := figure.Chart{X: steps, Y: figure.Axis{Label: q[1]}}
		chart.AddGroups(groups, figure.Joined, "step", q[0], q[0]+"_error")
		figures = append(figures, figure.Figure{Name: q[0], Picture: chart, Caption: q[2]})
	}
	return figures
}
