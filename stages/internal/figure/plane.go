package figure

import (
	"math"

	"gonum.org/v1/plot/vg"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/model"
)

// Plane is a slice through a model's lattice, at a height along its normal.
type Plane struct {
	Model          model.Spec
	Normal, Height int
}

// Floor is the plane z = 0.
func Floor(m model.Spec) Plane { return Plane{Model: m, Normal: 2} }

func (p Plane) axes() (right, up int) {
	both := [...][2]int{{1, 2}, {0, 2}, {0, 1}}[p.Normal]
	return both[0], both[1]
}

// Name is that of its two axes, as in xy.
func (p Plane) Name() string {
	right, up := p.axes()
	return Italic(lattice.AxisName(right) + lattice.AxisName(up))
}

// Add places a spin on a panel, if its site, bond or plaquette lies in the plane. Of two interlaced
// lattices one has discs and the other its plaquettes, as in Figure 6 of Oppenheim et al.
func (p Plane) Add(to *Panel, field lattice.Field, at lattice.Vector, value float64) {
	right, up := p.axes()
	spot := Spot{Field: field.Name(), X: at[right], Y: at[up], Value: value}
	switch first := p.Model.Corners(); {
	case at[p.Normal] != p.Height || at[3] != 0 || field.Span[p.Normal] > 0:
		return
	case field.Span[right] > 0 && field.Span[up] > 0:
		spot.Shape = plaquette
	case field.Span[right] > 0:
		spot.Shape = bondRight
	case field.Span[up] > 0:
		spot.Shape = bondUp
	case !first.Has(at):
		spot.Shape = diamond
	case first != lattice.Whole:
		spot.Shape = disc
	case !isTiled(p.Model):
		cell := p.Model.Hamiltonian().Cell
		spot.Shape = cellSite
		spot.center, spot.radius = p.project(cell, field.Position.Plus(at.ToPoint()))
	}
	to.Spots = append(to.Spots, spot)
}

// isTiled reports whether a model's spins can be drawn on a square grid.
func isTiled(m model.Spec) bool {
	h := m.Hamiltonian()
	return h.Cell.IsHypercubic() || h.Fields[0].Span != (lattice.Vector{})
}

// project returns the orthogonal projection of a fractional position on the plane, with the first of its basis vectors
// along x, and a radius at which the discs of the sites nearly touch.
func (p Plane) project(cell lattice.Cell, position lattice.Point) (center vg.Point, radius vg.Length) {
	right, up := p.axes()
	first, second := cell.ToCartesian(lattice.Unit(right).ToPoint()), cell.ToCartesian(lattice.Unit(up).ToPoint())
	width := math.Sqrt(first.Dot(first))
	second = second.Plus(first.Times(-second.Dot(first) / (width * width)))
	height, cartesian := math.Sqrt(second.Dot(second)), cell.ToCartesian(position)
	center.X = vg.Length(cartesian.Dot(first) / width)
	if cell.Dim() == 1 {
		return center, vg.Length(0.43 * width / float64(len(cell.Sites)))
	}
	center.Y = vg.Length(cartesian.Dot(second) / height)
	return center, vg.Length(0.43 * math.Sqrt(width*height/float64(len(cell.Sites))))
}

// AddRows takes the columns field, x, y, z and in four dimensions w, and the one that has the values.
func (p Plane) AddRows(to *Panel, rows Rows, value string) {
	fields, _ := p.Model.Fields()
	for _, field := range fields {
		for _, row := range rows.Where("field", field.Name()) {
			at := lattice.Vector{int(row.Number("x")), int(row.Number("y")), int(row.Number("z"))}
			if p.Model.Dimension() > 3 {
				at[3] = int(row.Number("w"))
			}
			p.Add(to, field, at, row.Number(value))
		}
	}
}

// key is a caption's sentence on how the spins are drawn.
func (s Slices) key() string {
	has := map[shape]bool{}
	for _, panel := range s.Panels {
		for _, spot := range panel.Spots {
			has[spot.Shape] = true
		}
	}
	key := "Blue is positive and red negative"
	if has[disc] {
		key += "; discs are σ spins and diamonds τ spins"
	} else if has[plaquette] {
		key += "; lines are bonds and squares plaquettes"
	}
	return key + "."
}

// mostSites is the number of sites along a side that a panel shows.
const mostSites = 64

// Corner is the part of the plane z = 0 that a panel shows.
func Corner(size lattice.Shape) lattice.Shape {
	return lattice.Shape{min(size[0], mostSites), min(size.Extent()[1], mostSites)}
}

// Image is a panel with a number for each site of a lattice.
func Image(title string, size lattice.Shape, value func(site int) float64) Panel {
	panel := Panel{Title: title}
	for _, at := range Corner(size).Positions() {
		panel.Spots = append(panel.Spots, Spot{X: at[0], Y: at[1], Value: value(size.Index(at))})
	}
	return panel
}
