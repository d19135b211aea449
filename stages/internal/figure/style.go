package figure

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
)

// Lengths are in points. A column is that of the Physical Review.
const (
	column, page         vg.Length = 246, 510
	labelSize, smallSize vg.Length = 9, 7.5
	margin               vg.Length = 4
	dash, dashGap                  = 3, 2
)

var (
	ink, grey, paper = rgb(0x000000), rgb(0x777777), rgb(0xffffff)
	blue, red        = rgb(0x0072b2), rgb(0xd55e00)
	// palette is Okabe and Ito's, which all common kinds of colour blindness tell apart, without its yellow.
	// Paul Tol's indigo, olive and wine extend it to MostSeries colors.
	palette = []color.RGBA{
		blue, red, rgb(0x009e73), rgb(0xcc79a7), rgb(0xe69f00), rgb(0x56b4e9), ink,
		rgb(0x332288), rgb(0x999933), rgb(0x882255),
	}
	// Series differ in their markers too, for print in grey.
	markers = []marker{{24, 0}, {4, math.Pi / 4}, {3, math.Pi / 2}, {4, 0}, {3, -math.Pi / 2}, {5, math.Pi / 2}}

	hairline = line{colour: ink, width: 0.6}
)

// MostSeries is the number of series that a chart can keep apart.
const MostSeries = 10

func rgb(hex uint32) color.RGBA {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 255}
}

// blend goes from white at 0 to the colour at 1.
func blend(c color.RGBA, share float64) color.RGBA {
	mix := func(channel uint8) uint8 { return uint8(math.Round(255 + share*(float64(channel)-255))) }
	return color.RGBA{mix(c.R), mix(c.G), mix(c.B), 255}
}

// marker is a regular polygon.
type marker struct {
	corners int
	turn    float64
}

func (m marker) at(centre vg.Point, radius vg.Length) (path vg.Path) {
	// All markers have the area of the circle.
	n := float64(m.corners)
	radius *= vg.Length(math.Sqrt(2 * math.Pi / (n * math.Sin(2*math.Pi/n))))
	for k := range m.corners {
		sin, cos := math.Sincos(m.turn + 2*math.Pi*float64(k)/n)
		path = append(path, vg.PathComp{Type: vg.LineComp, Pos: centre.Add(vg.Point{X: vg.Length(cos) * radius, Y: vg.Length(sin) * radius})})
	}
	path[0].Type = vg.MoveComp
	path.Close()
	return path
}
