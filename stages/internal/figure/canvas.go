package figure

import (
	"image/color"

	"gonum.org/v1/plot/vg"
)

// surface is a file being written, with y upwards. The plotting library's own canvases are not used:
// they parse their fonts as the program starts, which would slow every command.
type surface interface {
	fillPath(with color.RGBA, path vg.Path)
	strokePath(with line, path vg.Path)
	// writeRuns takes a point on the baseline.
	writeRuns(with lettering, at vg.Point, runs []run)
}

// canvas is a part of a surface.
type canvas struct {
	surface
	vg.Rectangle
}

type line struct {
	colour color.RGBA
	width  vg.Length
	dashed bool
}

func (f Figure) paint(on surface) {
	width, height := f.size()
	on.fillPath(paper, box(0, 0, width, height))
	f.draw(canvas{on, vg.Rectangle{Min: vg.Point{X: margin, Y: margin}, Max: vg.Point{X: width - margin, Y: height - margin}}})
}

func (c canvas) centre() vg.Point { return c.Min.Add(c.Max).Scale(0.5) }

func (c canvas) fill(with color.RGBA, path vg.Path) {
	if len(path) > 0 {
		c.fillPath(with, path)
	}
}

func (c canvas) stroke(with line, path vg.Path) {
	if len(path) > 1 {
		c.strokePath(with, path)
	}
}

func (c canvas) write(with lettering, at vg.Point, label string) {
	if label != "" {
		c.writeRuns(with, at.Add(with.offset(0, -with.y*capHeight*with.size)), runs(TypesetOperators(label)))
	}
}

func through(points ...vg.Point) (path vg.Path) {
	for i, p := range points {
		if path.Line(p); i == 0 {
			path[0].Type = vg.MoveComp
		}
	}
	return path
}

func box(x, y, width, height vg.Length) vg.Path {
	return vg.Rectangle{Min: vg.Point{X: x, Y: y}, Max: vg.Point{X: x + width, Y: y + height}}.Path()
}
