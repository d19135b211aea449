package figure

import (
	"fmt"
	"image/color"
	"maps"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot/vg"

	"blockspin/artifacts"
)

// Slices shows planes of a lattice side by side, blue for positive values and red for negative ones.
type Slices struct {
	Panels []Panel
	// PerRow is the most panels in a row.
	PerRow int
	// Scale, if it is set, names a bar of the colours from minus to plus the largest magnitude.
	Scale string
}

// Panel is one plane.
type Panel struct {
	Title string
	Spots []Spot
}

// shape is how a spin is drawn. Later ones lie on top.
type shape int

// A plaquette lies up and to the right of its site, a bond leads from it, and the rest lie on it.
const (
	tile shape = iota
	diamond
	plaquette
	bondRight
	bondUp
	// A cellSite has its own center and radius.
	cellSite
	disc
)

// Spot is a field's value at a site of the plane.
type Spot struct {
	Field string
	Shape shape
	X, Y  int
	Value float64
	// center and radius are those of a cellSite, in the units of the lattice's basis.
	center vg.Point
	radius vg.Length
}

func signed(share float64) color.RGBA {
	if share < 0 {
		return blend(red, min(-share, 1))
	}
	return blend(blue, min(share, 1))
}

// mostPanels bounds the planes of one figure.
const mostPanels = 36

// Figure adds the key to a caption, and says if planes are left out.
func (s Slices) Figure(name, caption string) Figure {
	if caption += " " + s.key(); len(s.Panels) > mostPanels {
		s.Panels, caption = s.Panels[:mostPanels], fmt.Sprintf("%s The first %d planes are drawn.", caption, mostPanels)
	}
	s.PerRow = max(min(s.PerRow, len(s.Panels)), 1)
	return Figure{Name: name, Caption: caption, Picture: s}
}

// Data implements Picture.
func (s Slices) Data() *artifacts.Table {
	table := artifacts.NewTable("panel", "field", "right", "up", "value")
	for _, panel := range s.Panels {
		for _, spot := range panel.Spots {
			table.Add(Plain(panel.Title), spot.Field, spot.X, spot.Y, spot.Value)
		}
	}
	return table
}

const titleRow, scaleRow, gap vg.Length = 12, 32, 8

// layOut gives the width of the figure and the side of a panel.
func (s Slices) layOut() (width, side vg.Length) {
	if width = column; s.PerRow > 2 {
		width = page
	}
	return width, min((width-2*margin+gap)/vg.Length(s.PerRow)-gap, 115)
}

func (s Slices) size() (width, height vg.Length) {
	width, side := s.layOut()
	if height = 2*margin - gap + vg.Length((len(s.Panels)+s.PerRow-1)/s.PerRow)*(side+titleRow+gap); s.Scale != "" {
		height += scaleRow
	}
	return width, height
}

func (s Slices) draw(c canvas) {
	_, side := s.layOut()
	largest := math.SmallestNonzeroFloat64
	for _, panel := range s.Panels {
		for _, spot := range panel.Spots {
			largest = max(largest, math.Abs(spot.Value))
		}
	}
	left := c.centre().X - (vg.Length(s.PerRow)*(side+gap)-gap)/2
	for i, panel := range s.Panels {
		x, top := left+vg.Length(i%s.PerRow)*(side+gap), c.Max.Y-vg.Length(i/s.PerRow)*(side+titleRow+gap)
		c.write(small(middle, end), vg.Point{X: x + side/2, Y: top - 2}, shorten(panel.Title, int(side/3.7)))
		panel.draw(c, vg.Point{X: x, Y: top - titleRow - side}, side, largest, s.Scale != "")
	}
	if s.Scale != "" {
		s.drawScale(c, largest)
	}
}

func (s Slices) drawScale(c canvas, largest float64) {
	const steps, step = 41, 3
	left, y := c.centre().X-steps*step/2.0, c.Min.Y+14
	for i := range steps {
		c.fill(signed(2*float64(i)/(steps-1)-1), box(left+vg.Length(i*step), y, step+0.2, 7))
	}
	c.stroke(hairline, box(left, y, steps*step, 7))
	most := strconv.FormatFloat(largest, 'g', 2, 64)
	c.write(small(end, middle), vg.Point{X: left - 3, Y: y + 3.5}, "−"+most)
	c.write(small(start, middle), vg.Point{X: left + steps*step + 3, Y: y + 3.5}, most)
	c.write(large(start), vg.Point{X: c.centre().X, Y: c.Min.Y + 2}, s.Scale)
}

// bounds is the rectangle that a spot takes, in lattice spacings.
func (s Spot) bounds() vg.Rectangle {
	if s.Shape == cellSite {
		diagonal := vg.Point{X: s.radius, Y: s.radius}
		return vg.Rectangle{Min: s.center.Sub(diagonal), Max: s.center.Add(diagonal)}
	}
	const half = 0.07 // of a bond's width
	corners := [...][4]vg.Length{
		diamond: {-1, -1, 1, 1}, tile: {-0.5, -0.5, 0.5, 0.5}, plaquette: {half, half, 1 - half, 1 - half}, disc: {-0.36, -0.36, 0.36, 0.36},
		bondRight: {half, -half, 1 - half, half}, bondUp: {-half, half, half, 1 - half},
	}[s.Shape]
	x, y := vg.Length(s.X), vg.Length(s.Y)
	return vg.Rectangle{Min: vg.Point{X: x + corners[0], Y: y + corners[1]}, Max: vg.Point{X: x + corners[2], Y: y + corners[3]}}
}

func (s shape) outline(in vg.Rectangle) vg.Path {
	centre, half := in.Min.Add(in.Max).Scale(0.5), in.Size().X/2
	switch s {
	case cellSite, disc:
		return marker{corners: min(max(int(5*half), 8), 32)}.at(centre, half)
	case diamond:
		return marker{corners: 4}.at(centre, half*vg.Length(math.Sqrt(2/math.Pi)))
	}
	return in.Path()
}

func (p Panel) draw(c canvas, corner vg.Point, side vg.Length, largest float64, toScale bool) {
	low, high, layered := vg.Length(0), vg.Length(0), false
	for _, spot := range p.Spots {
		b := spot.bounds()
		low, high, layered = min(low, b.Min.X, b.Min.Y), max(high, b.Max.X, b.Max.Y), layered || spot.Shape > plaquette
	}
	if high-low < 3 { // or a few large spots would run into the next panel's
		low, high = low-0.15, high+0.15
	}
	spacing := side / (high - low)
	place := func(at vg.Point) vg.Point { return corner.Add(at.Sub(vg.Point{X: low, Y: low}).Scale(spacing)) }
	// One path for each shape and shade keeps the files small, and leaves no seams between tiles.
	const shades = 32
	var paths [disc + 1]map[int]vg.Path
	shadeOf := func(spot Spot) int { return int(math.Round(shades * spot.Value / largest)) }
	fine := spacing < 5 && !layered
	if fine {
		shadeOf = func(spot Spot) int { return 4 * int(math.Round(shades/4*spot.Value/largest)) }
		defer c.stroke(line{colour: grey, width: 0.4}, box(corner.X, corner.Y, side, side))
	}
	for i := 0; i < len(p.Spots); i++ {
		spot := p.Spots[i]
		b, shade := spot.bounds(), shadeOf(spot)
		for ; fine && i+1 < len(p.Spots) && p.Spots[i+1].Y == spot.Y && p.Spots[i+1].X == p.Spots[i].X+1 && shadeOf(p.Spots[i+1]) == shade; i++ {
			b.Max.X++
		}
		if fine && shade == 0 {
			continue
		}
		outline := spot.Shape.outline(vg.Rectangle{Min: place(b.Min), Max: place(b.Max)})
		if paths[spot.Shape] == nil {
			paths[spot.Shape] = map[int]vg.Path{}
		}
		paths[spot.Shape][shade] = append(paths[spot.Shape][shade], outline...)
	}
	for kind, byShade := range paths {
		for _, shade := range slices.Sorted(maps.Keys(byShade)) {
			share := float64(shade) / shades
			if layered && !toScale && shape(kind) <= plaquette {
				share *= 0.45 // so that what lies on top shows in the same colour
			}
			if c.fill(signed(share), byShade[shade]); toScale && !fine { // where zero is as white as the page
				c.stroke(line{colour: grey, width: 0.2}, byShade[shade])
			} else if spacing > 10 {
				c.stroke(line{colour: paper, width: 0.5}, byShade[shade])
			}
		}
	}
}
