package figure

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
)

// pen draws one series. at keeps a point within the axes.
type pen struct {
	canvas
	Series
	at func(x, y float64) vg.Point
}

func (s Series) colour() color.RGBA {
	if s.Colour == Neutral {
		return grey
	}
	return palette[s.Colour%len(palette)]
}

func (s Series) line() line { return line{s.colour(), 0.8, s.Form >= Levels} }

func (p pen) stripes() {
	for _, point := range p.Points {
		if x, e, far := point.X, point.Error, math.Inf(1); e > 0 && p.Form == Upright {
			p.fill(blend(p.colour(), 0.2), vg.Rectangle{Min: p.at(x-e, -far), Max: p.at(x+e, far)}.Path())
		}
	}
}

func (p pen) band() {
	var upper, lower []vg.Point
	for _, point := range p.Points {
		if x, y, e := point.X, point.Y, point.Error; e > 0 && p.Form == Curve {
			upper, lower = append(upper, p.at(x, y+e)), append(lower, p.at(x, y-e))
		}
	}
	slices.Reverse(lower)
	p.fill(blend(p.colour(), 0.2), through(append(upper, lower...)...))
}

func (p pen) lines() {
	var joined []vg.Point
	far := math.Inf(1)
	for _, point := range p.Points {
		switch p.Form {
		case Joined, Path, Curve:
			joined = append(joined, p.at(point.X, point.Y))
		case Levels:
			p.stroke(p.line(), through(p.at(point.X-0.42, point.Y), p.at(point.X+0.42, point.Y)))
		case Across:
			p.stroke(p.line(), through(p.at(-far, point.Y), p.at(far, point.Y)))
		case Upright:
			p.stroke(p.line(), through(p.at(point.X, -far), p.at(point.X, far)))
		}
	}
	p.stroke(p.line(), through(joined...))
}

func (p pen) dots() {
	if p.Form > Path {
		return
	}
	var bars vg.Path
	var centres []vg.Point
	segment := func(a, b vg.Point) { bars = append(bars, through(a, b)...) }
	for _, point := range p.Points {
		if centres = append(centres, p.at(point.X, point.Y)); point.Error > 0 {
			low, high, half := p.at(point.X, point.Y-point.Error), p.at(point.X, point.Y+point.Error), vg.Point{X: 1.8}
			segment(low, high)
			if segment(high.Sub(half), high.Add(half)); low.Y > p.Min.Y+0.01 { // a bar that runs off has no cap
				segment(low.Sub(half), low.Add(half))
			}
		}
	}
	p.stroke(p.line(), bars)
	p.mark(p.canvas, centres...)
}

func (s Series) mark(c canvas, centres ...vg.Point) {
	var path vg.Path
	for _, centre := range centres {
		path = append(path, markers[max(s.Colour, 0)%len(markers)].at(centre, 1.9)...)
	}
	if s.Form == Hollow {
		c.fill(paper, path)
		c.stroke(s.line(), path)
	} else {
		c.fill(s.colour(), path)
	}
}
