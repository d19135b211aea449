package extremal

import (
	"slices"

	"blockspin/runner"
	"blockspin/stages/internal/figure"
	"blockspin/stages/internal/lattice"
)

// View is how the report shows this kind.
var View = figure.Define(figure.Definition[Params]{Figures: (*Params).Figures})

// Figures implements figure.Definition.Figures.
func (*Params) Figures(results figure.Sweep) []figure.Figure {
	return results.Each(func(r figure.Result) []figure.Figure {
		picture, p := figure.Slices{PerRow: 6}, r.Params.(*Params)
		for _, row := range r.Rows(runner.MainTable) {
			plane := figure.Floor(p.learned().Model)
			for axis := range 3 {
				if lattice.AxisName(axis) == row.Text("normal") {
					plane.Normal = axis
				}
			}
			panel := figure.Panel{Title: row.Text("operator") + " " + row.Text("extremum") + ", " + plane.Name()}
			spins := r.Rows("spins").Where("operator", row.Text("operator")).Where("extremum", row.Text("extremum"))
			addSpins(&panel, plane, spins.Where("in_slice", "true"))
			picture.Panels = append(picture.Panels, panel)
		}
		return []figure.Figure{picture.Figure("extremes", "The first face of the configurations on which each operator of the stage "+
			p.From.Instances[0].Stage.Name+" is largest and smallest.")}
	})
}

// addSpins draws rows of the table spins. Spins of more than two states are shaded from their smallest value, as -1, to
// their largest, as +1.
func addSpins(panel *figure.Panel, plane figure.Plane, rows figure.Rows) {
	space := plane.Model.Alphabet()
	low, high := -1.0, 1.0
	if space.Width() > 1 {
		low, high = slices.Min(space.States), slices.Max(space.States)
	}
	fields, _ := plane.Model.Fields()
	for spinFields := range slices.Chunk(fields, space.Width()) {
		for _, row := range rows.Where("field", formatSpinName(space, spinFields[0])) {
			at := lattice.Vector{int(row.Number("x")), int(row.Number("y")), int(row.Number("z"))}
			plane.Add(panel, spinFields[0], at, (2*row.Number("spin")-low-high)/(high-low))
		}
	}
}
