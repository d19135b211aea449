package figure

import (
	"cmp"
	"slices"

	"gonum.org/v1/plot/vg"

	"blockspin/artifacts"
)

// Chart is series of points on two axes.
type Chart struct {
	X, Y   Axis
	Series []Series
}

// Point has an error along y, or NaN.
type Point struct{ X, Y, Error float64 }

// Form is how a series is drawn.
type Form int

// Dots, Hollow, Joined and Path are measurements, with error bars. The rest are lines.
const (
	Dots Form = iota
	Hollow
	// Joined has a line to guide the eye.
	Joined
	// Path is Joined in the order of the points, and not along x.
	Path
	// Curve has its error as a band.
	Curve
	// Levels is a short dashed line at each point.
	Levels
	// Across is a dashed line at each point's Y, and Upright one at its X with its error as a band.
	Across
	Upright
)

// Neutral is the Colour of what belongs to no one series.
const Neutral = -1

// Series is points that look alike.
type Series struct {
	// Label is its entry in the legend. Name is for the data, if that needs another or there is none.
	Label, Name string
	// Colour numbers its colour and its marker.
	Colour int
	Form
	Points []Point
	// Shift moves it along x by so many points, to keep error bars apart.
	Shift float64
}

// AddGroups adds a series for each group, or for MostSeries of them, which the legend names.
func (ch *Chart) AddGroups(groups []Group, form Form, x, y, err string) {
	for i, group := range Spread(groups, MostSeries) {
		ch.Series = append(ch.Series, Series{Label: group.Label, Colour: i, Form: form, Points: group.Points(x, y, err)})
	}
}

// AddNamed adds a series whose rows each take the next place along x, under a name or else a dash.
func (ch *Chart) AddNamed(s Series, rows Rows, name, y, err string) {
	for _, row := range rows {
		s.Points = append(s.Points, Point{float64(len(ch.X.Names)), row.Number(y), row.Number(err)})
		ch.X.Names = append(ch.X.Names, cmp.Or(row.Text(name), "–"))
	}
	ch.Series = append(ch.Series, s)
}

// ComputeSeriesShift returns the Shift of one of seriesCount series, which together span at most width points.
func ComputeSeriesShift(index, seriesCount int, width float64) float64 {
	return (float64(index) - float64(seriesCount-1)/2) * min(4, width/float64(seriesCount))
}

// Inverted puts points at 1/x.
func Inverted(points []Point) []Point {
	for i := range points {
		points[i].X = 1 / points[i].X
	}
	return points
}

// shown has only the points that the axes can show, and the series that keep some.
func (ch Chart) shown() (all []Series) {
	for _, s := range ch.Series {
		s.Points = slices.DeleteFunc(slices.Clone(s.Points), func(p Point) bool {
			return s.Form != Across && !ch.X.shows(p.X) || s.Form != Upright && !ch.Y.shows(p.Y)
		})
		if s.Form == Joined || s.Form == Curve {
			slices.SortStableFunc(s.Points, func(a, b Point) int { return cmp.Compare(a.X, b.X) })
		}
		if len(s.Points) > 0 {
			all = append(all, s)
		}
	}
	if !slices.ContainsFunc(all, func(s Series) bool { return s.Form <= Curve }) {
		return nil
	}
	assignColors(all)
	return all
}

// assignColors gives each legend entry a color of its own, and series without a label that of the latest entry with
// the same Colour. Series for which no color is left turn gray and leave the legend.
func assignColors(all []Series) {
	isRequested, isUsed, assigned := map[int]bool{}, map[int]bool{}, map[int]int{}
	for _, s := range all {
		isRequested[s.Colour] = true
	}
	for i, s := range all {
		color, isAssigned := assigned[s.Colour]
		if !isAssigned || s.Label != "" {
			color = s.Colour
		}
		for next := 0; color >= len(palette) || s.Label != "" && isUsed[color]; next++ {
			if next == len(palette) {
				color, all[i].Name, all[i].Label = Neutral, cmp.Or(s.Name, s.Label), ""
				break
			}
			if !isRequested[next] && !isUsed[next] {
				color = next
			}
		}
		all[i].Colour, assigned[s.Colour] = color, color
		isUsed[color] = isUsed[color] || all[i].Label != ""
	}
}

// Data implements Picture.
func (ch Chart) Data() *artifacts.Table {
	table := artifacts.NewTable("series", "x", "y", "error")
	for _, s := range ch.shown() {
		for _, p := range s.Points {
			cells := []any{Plain(cmp.Or(s.Name, s.Label)), p.X, p.Y, p.Error}
			switch {
			case s.Form == Upright:
				cells[2] = nil
			case s.Form == Across:
				cells[1] = nil
			case ch.X.Names != nil:
				cells[1] = Plain(ch.X.Names[int(p.X)])
			}
			table.Add(cells...)
		}
	}
	return table
}

func (ch Chart) size() (width, height vg.Length) {
	all := ch.shown()
	_, rows := layOutLegend(all)
	return column, 2*margin + ch.frame(all).bottom + frameHeight + legendRow*vg.Length(rows) + 1
}

// extent lists the values that the axes must cover.
func (ch Chart) extent(all []Series) (xs, ys []float64) {
	for _, s := range all {
		for _, p := range s.Points {
			if s.Form != Across {
				xs = append(xs, p.X)
			}
			if s.Form == Upright {
				continue
			}
			if ys = append(ys, p.Y); s.Form != Curve && p.Error > 0 {
				// On a logarithmic axis a bar that nears zero runs off the edge.
				if ys = append(ys, p.Y+p.Error); !ch.Y.Log || p.Error < 0.8*p.Y {
					ys = append(ys, p.Y-p.Error)
				}
			}
		}
	}
	return xs, ys
}

func (ch Chart) draw(c canvas) {
	all := ch.shown()
	f, inside := ch.frame(all), c
	inside.Min = c.Min.Add(vg.Point{X: f.left, Y: f.bottom})
	inside.Max = c.Max.Sub(vg.Point{X: f.right, Y: drawLegend(c, all)})
	at := func(x, y float64) vg.Point {
		return inside.Min.Add(vg.Point{X: f.x.share(x) * inside.Size().X, Y: f.y.share(y) * inside.Size().Y})
	}
	// Measurements lie on top.
	for _, pass := range []func(pen){pen.stripes, pen.band, pen.lines, pen.dots} {
		for _, s := range all {
			pass(pen{inside, s, func(x, y float64) vg.Point { return at(x, y).Add(vg.Point{X: vg.Length(s.Shift)}) }})
		}
	}
	f.draw(inside, at)
}
