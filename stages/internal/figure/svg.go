package figure

import (
	"fmt"
	"html"
	"image/color"
	"math"
	"strconv"

	"gonum.org/v1/plot/vg"
)

// SVG is one svg element, whose text stays text.
func (f Figure) SVG() []byte {
	width, height := f.size()
	// These fonts have the same widths, and one of them is on every system.
	s := &svg{height, fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%spt" height="%spt" viewBox="0 0 %[1]s %[2]s" `+
		`font-family="Liberation Sans,Arial,Helvetica,sans-serif">`+"\n", decimal(width), decimal(height))}
	f.paint(s)
	return append(s.out, "</svg>\n"...)
}

type svg struct {
	height vg.Length
	out    []byte
}

func decimal(x vg.Length) string {
	return strconv.FormatFloat(math.Round(100*float64(x))/100, 'f', -1, 64)
}

func hex(c color.RGBA) string { return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B) }

func (s *svg) point(p vg.Point) string { return decimal(p.X) + " " + decimal(s.height-p.Y) }

func (s *svg) path(attributes string, path vg.Path) {
	s.out = fmt.Appendf(s.out, `<path %s d="`, attributes)
	for _, part := range path {
		switch part.Type {
		case vg.MoveComp:
			s.out = append(s.out, "M"+s.point(part.Pos)...)
		case vg.LineComp:
			s.out = append(s.out, "L"+s.point(part.Pos)...)
		case vg.CloseComp:
			s.out = append(s.out, 'Z')
		}
	}
	s.out = append(s.out, "\"/>\n"...)
}

func (s *svg) fillPath(with color.RGBA, path vg.Path) { s.path(`fill="`+hex(with)+`"`, path) }

func (s *svg) strokePath(with line, path vg.Path) {
	attributes := fmt.Sprintf(`fill="none" stroke="%s" stroke-width="%s" stroke-linejoin="round"`, hex(with.colour), decimal(with.width))
	if with.dashed {
		attributes += fmt.Sprintf(` stroke-dasharray="%d %d"`, dash, dashGap)
	}
	s.path(attributes, path)
}

func (s *svg) writeRuns(with lettering, at vg.Point, runs []run) {
	turn := ""
	if with.turned {
		turn = " rotate(-90)"
	}
	s.out = fmt.Appendf(s.out, `<text transform="translate(%s)%s" font-size="%s" text-anchor="%s" fill="%s">`,
		s.point(at), turn, decimal(with.size), [...]string{"start", "middle", "end"}[int(2*with.x)], hex(with.colour))
	var level vg.Length
	for _, r := range runs {
		face, rise := r.face(with.size)
		attributes := ""
		if r.mark == italic {
			attributes = ` font-style="italic"`
		} else if face.Font.Size != with.size {
			attributes = ` font-size="` + decimal(face.Font.Size) + `"`
		}
		if rise != level {
			attributes, level = attributes+` dy="`+decimal(level-rise)+`"`, rise
		}
		s.out = fmt.Appendf(s.out, "<tspan%s>%s</tspan>", attributes, html.EscapeString(r.text))
	}
	s.out = append(s.out, "</text>\n"...)
}
