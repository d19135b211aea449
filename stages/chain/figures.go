package chain

import (
	"fmt"
	"math"

	"blockspin/runner"
	"blockspin/stages/internal/figure"
)

// View is how the report shows this kind.
var View = figure.Define(figure.Definition[Params]{Figures: (*Params).Figures, Answer: (*Params).Answer})

// Answer implements figure.Definition.Answer.
func (*Params) Answer(r figure.Result) (string, []string) {
	var deviation, loss float64
	for _, row := range r.Rows(runner.MainTable) {
		deviation, loss = max(deviation, math.Abs(row.Number("log_deviation"))), max(loss, row.Number("final_loss"))
	}
	return fmt.Sprintf("With loss: %s, ln β′ strays from the exact flow by up to %.2g, at a loss of up to %.1g.", r.Params.(*Params).Loss, deviation, loss), nil
}

// Figures implements figure.Definition.Figures.
func (*Params) Figures(results figure.Sweep) []figure.Figure {
	beta := figure.Axis{Label: figure.Symbol("beta")}
	flow, constant := figure.Chart{X: beta, Y: figure.Axis{Label: figure.Symbol("beta") + "′"}}, figure.Chart{X: beta, Y: figure.Axis{Label: figure.Italic("g")}}
	rows := results.Rows(runner.MainTable)
	groups := rows.By(results.AxesBut()...)
	if len(rows.By("factor")) > 1 {
		groups = rows.By(append(results.AxesBut(), "factor")...)
	}
	flow.AddGroups(groups, figure.Dots, "beta", "beta_prime", "")
	constant.AddGroups(groups, figure.Dots, "beta", "g", "")
	for _, factor := range figure.Spread(rows.By("factor"), figure.MostSeries) {
		lines := [2]figure.Series{{Name: "exact", Colour: figure.Neutral, Form: figure.Curve}, {Name: "exact", Colour: figure.Neutral, Form: figure.Curve}}
		low, high := factor.Rows[0].Number("beta"), factor.Rows[len(factor.Rows)-1].Number("beta")
		for k := range 41 {
			x := low + (high-low)*float64(k)/40
			logNew, g := exact(x, factor.Rows[0].Number("factor"))
			lines[0].Points, lines[1].Points = append(lines[0].Points, figure.Point{X: x, Y: math.Exp(logNew)}), append(lines[1].Points, figure.Point{X: x, Y: g})
		}
		if flow.Series = append(flow.Series, lines[0]); len(rows.Having("g")) > 0 {
			constant.Series = append(constant.Series, lines[1])
		}
	}
	return []figure.Figure{
		{Name: "flow", Picture: flow, Caption: "The learned coupling of the renormalized chain. Lines are the exact flow."},
		{Name: "constant", Picture: constant, Caption: "The learned constant in the free energy of each spin. Lines are exact."},
	}
}
