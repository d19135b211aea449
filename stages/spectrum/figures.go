package spectrum

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"blockspin/runner"
	"blockspin/stages/internal/figure"
	"blockspin/stages/internal/level"
	"blockspin/stages/internal/scaling"
	"blockspin/stages/internal/stats"
)

// View and LevelsView are how the report shows the kinds spectrum and levels.
var (
	View       = figure.Define(figure.Definition[Params]{Figures: drawFigures[Params], Answer: summarize})
	LevelsView = figure.Define(
		figure.Definition[LevelsParams]{Figures: drawFigures[LevelsParams], Answer: summarizeLevels},
	)
)

var summaryColumns = []string{
	"operator", "delta", "error", "degeneracy", "spin", "sector", "wavevector", "role", "parent", "match", "note",
}

// summarize gives the verdict where there is no spectrum.
func summarize(_ *Params, result figure.Result) (sentence string, columns []string) {
	if len(result.Rows(runner.MainTable)) > 0 {
		return "", summaryColumns
	}
	row := result.Rows(TransitionTable)[0]
	if row.Text("verdict") == string(scaling.Continuous) {
		return "The transition is continuous, but there is no spectrum: " + row.Text("note") + ".", nil
	}
	return fmt.Sprintf("There is no spectrum, since the verdict is %s: %s.", row.Text("verdict"), row.Text("note")), nil
}

func summarizeLevels(*LevelsParams, figure.Result) (sentence string, columns []string) {
	return "", summaryColumns
}

func drawFigures[P any](_ *P, results figure.Sweep) []figure.Figure {
	return results.Each(func(r figure.Result) []figure.Figure {
		return []figure.Figure{drawTower(r), drawGaps(r), drawPairs(r)}
	})
}

func drawTower(r figure.Result) figure.Figure {
	var tower figure.Tower
	for _, row := range r.Rows(runner.MainTable).Having("delta").Having("spin") {
		next := figure.TowerLevel{
			Name:   row.Text("operator"),
			Parent: row.Text("parent"),
			Sector: nameColumn(row),
			Spin:   int(row.Number("spin")),
			Delta:  row.Number("delta"),
			Error:  row.Number("error"),
			IsOpen: row.Text("role") == level.Descendant || row.Text("role") == level.Undecided,
		}
		next.Label = figure.Times(cmp.Or(row.Text("match"), next.Name), int(row.Number("degeneracy")))
		// The far sites of an oblique projection come first.
		sites := r.Rows(blocksTable).Where("operator", next.Name)
		slices.SortStableFunc(sites, func(a, b figure.Row) int { return cmp.Compare(b.Number("z"), a.Number("z")) })
		for _, site := range sites {
			x, y := site.Number("x")+0.45*site.Number("z"), site.Number("y")+0.35*site.Number("z")
			next.Sites = append(next.Sites, figure.TowerSite{X: x, Y: y, State: int(site.Number("state"))})
		}
		tower.Levels = append(tower.Levels, next)
	}
	caption := "The spectrum, with a column for each internal representation and wavevector. " +
		"Filled markers are primary and conserved operators, and dashed lines join descendants to their primaries."
	if r.Rows(blocksTable) != nil {
		caption += " Each picture is a configuration of the block on which the operator is largest, " +
			"with a color for each state."
	}
	return figure.Figure{Name: "spectrum", Lead: true, Picture: tower, Caption: caption}
}

// nameColumn returns a level's internal representation, and its wavevector unless that is zero.
func nameColumn(row figure.Row) string {
	name := "all"
	if internal, _, hasBoth := strings.Cut(row.Text("sector"), ", "); hasBoth {
		name = internal
	}
	if wavevector := row.Text("wavevector"); strings.Contains(wavevector, "/") {
		return name + " at " + wavevector
	}
	return name
}

func drawGaps(r figure.Result) figure.Figure {
	chart := figure.Chart{
		X: figure.Axis{Label: "descendant"},
		Y: figure.Axis{Label: "Δ less that of the parent", FromZero: true},
	}
	rows := r.Rows(derivativesTable).Where("is_parent", "yes").Having("gap")
	chart.AddNamed(figure.Series{Label: "measured"}, rows, "operator", "gap", "gap_error")
	orders := figure.Series{Label: "order of the derivative", Colour: figure.Neutral, Form: figure.Levels}
	for i, row := range rows {
		orders.Points = append(orders.Points, figure.Point{X: float64(i), Y: row.Number("order")})
	}
	chart.Series = append(chart.Series, orders)
	return figure.Figure{
		Name:    "descendants",
		Picture: chart,
		Caption: "Each descendant is measured by itself, and must lie an integer above its primary.",
	}
}

func drawPairs(r figure.Result) figure.Figure {
	const maxLevelCount = 6
	chart := figure.Chart{X: figure.Axis{Label: "1/" + figure.Italic("L"), FromZero: true}, Y: figure.Axis{Label: "Δ"}}
	rows := r.Rows(runner.MainTable).Having("delta")
	for i, row := range rows[:min(len(rows), maxLevelCount)] {
		name, delta := row.Text("operator"), stats.Estimate{Value: row.Number("delta"), Error: row.Number("error")}
		points := r.Rows(pairsTable).Where("operator", name).By("estimator")[0].Points("size", "delta", "error")
		points = slices.DeleteFunc(points, func(p figure.Point) bool { return math.Abs(p.Y-delta.Value) > 1 })
		chart.Series = append(
			chart.Series,
			figure.Series{Label: name, Colour: i, Form: figure.Joined, Points: figure.Inverted(points)},
			figure.Series{
				Name:   name + ", limit",
				Colour: i,
				Form:   figure.Hollow,
				Points: []figure.Point{{Y: delta.Value, Error: delta.Error}},
			},
		)
	}
	return figure.Figure{
		Name:    "extrapolation",
		Picture: chart,
		Caption: "Each level's first estimator from the sizes L and 2L, and the limit of all (hollow).",
	}
}
