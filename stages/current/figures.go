package current

import (
	"fmt"
	"math"
	"strings"

	"blockspin/runner"
	"blockspin/stages/internal/figure"
)

// View is how the report shows this kind.
var View = figure.Define(figure.Definition[Params]{Figures: (*Params).Figures, Answer: (*Params).Answer})

// Answer implements figure.Definition.Answer.
func (*Params) Answer(r figure.Result) (string, []string) {
	rows := r.Rows(runner.MainTable)
	vectors, whole := rows[:len(rows)-1], rows[len(rows)-1]
	named := func(verdict string) string {
		var names []string
		for _, row := range vectors.Where("current", verdict) {
			names = append(names, row.Text("operator"))
		}
		return strings.Join(names, ", ")
	}
	sentence := "No conserved current was found among the operators that were measured."
	switch limit := whole.Number("strength_limit"); {
	case whole.Text("current") == yes:
		sentence = "There is a conserved current: " + named(yes) + "."
	case whole.Text("current") == undecided && whole.Text("reason") != "":
		sentence = "It is undecided whether there is a conserved current: " + whole.Text("reason") + "."
	case whole.Text("current") == undecided:
		sentence = "It is undecided whether there is a conserved current: the data do not settle " + named(undecided) + "."
	case limit > 0:
		sentence += " Any other vector in the block and the sectors that were searched has a strength below " + fmt.Sprintf("%.2g.", 1.05*limit) // rounding must not lower it
	}
	return sentence, nil
}

// Figures implements figure.Definition.Figures.
func (*Params) Figures(results figure.Sweep) []figure.Figure {
	return results.Each(func(r figure.Result) []figure.Figure {
		y := figure.Italic("C") + "(" + figure.Symbol("size") + "/4) / " + figure.Italic("C") + "(" + figure.Symbol("size") + "/2)"
		chart := figure.Chart{X: figure.Axis{Label: "vector operator"}, Y: figure.Axis{Label: y, FromZero: true}}
		for i, match := range r.Rows(runner.MainTable).Having("ratio").By("match") {
			chart.AddNamed(figure.Series{Label: match.Label, Colour: i}, match.Rows, "operator", "ratio", "ratio_error")
		}
		chart.Series = append(chart.Series, figure.Series{
			Label: "conserved", Colour: figure.Neutral, Form: figure.Across, Points: []figure.Point{{Y: 1, Error: math.NaN()}},
		})
		return []figure.Figure{{Name: "conservation", Picture: chart, Caption: "Each vector's correlator between planes a quarter of the lattice " +
			"apart, over that at a half. A conserved flux is the same through every plane, which gives 1."}}
	})
}
