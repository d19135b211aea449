package figure

import (
	"image/color"
	"sync"

	"codeberg.org/go-fonts/liberation/liberationsansitalic"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font/sfnt"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
)

// Where a label's point lies, as a share of its width or of the height of its capitals.
const (
	start, middle, end vg.Length = 0, 0.5, 1

	capHeight = 0.7
)

// lettering is how a label is set. A turned one reads upwards.
type lettering struct {
	size, x, y vg.Length
	colour     color.RGBA
	turned     bool
}

func small(x, y vg.Length) lettering { return lettering{size: smallSize, x: x, y: y, colour: ink} }

func large(y vg.Length) lettering { return lettering{size: labelSize, x: middle, y: y, colour: ink} }

func (l lettering) turn() lettering {
	l.turned = true
	return l
}

// offset goes along the text, and up from its baseline.
func (l lettering) offset(along, up vg.Length) vg.Point {
	if l.turned {
		return vg.Point{X: -up, Y: along}
	}
	return vg.Point{X: along, Y: up}
}

var fonts = sync.OnceValues(func() (regular, slanted *sfnt.Font) {
	regular, _ = sfnt.Parse(liberationsansregular.TTF) // they are part of the program
	slanted, _ = sfnt.Parse(liberationsansitalic.TTF)
	return regular, slanted
})

func (r run) face(size vg.Length) (face font.Face, rise vg.Length) {
	shapes, slanted := fonts()
	switch r.mark {
	case italic:
		shapes = slanted
	case raised:
		size, rise = 0.75*size, 0.38*size
	case lowered:
		size, rise = 0.75*size, -0.2*size
	}
	return font.Face{Font: font.Font{Size: size}, Face: shapes}, rise
}

func widthOf(runs []run, size vg.Length) (width vg.Length) {
	for _, r := range runs {
		face, _ := r.face(size)
		width += face.Width(r.text)
	}
	return width
}

// widest is the width of the widest of some small labels.
func widest(labels ...string) (width vg.Length) {
	for _, label := range labels {
		width = max(width, widthOf(runs(TypesetOperators(label)), smallSize))
	}
	return width
}
