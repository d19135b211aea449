package figure

import (
	"bytes"
	"image/color"
	"time"

	"codeberg.org/go-pdf/fpdf"
	xfont "golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/vg"
)

// PDF is a page of the figure's size. Its text is drawn as shapes, so that it needs no font.
func (f Figure) PDF() ([]byte, error) {
	width, height := f.size()
	p := pdf{fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: float64(width), Ht: float64(height)}}), height}
	// The same figure gives the same bytes.
	p.SetCreationDate(time.Unix(0, 0).UTC())
	p.SetModificationDate(time.Unix(0, 0).UTC())
	p.SetCatalogSort(true)
	p.AddPage()
	p.SetLineJoinStyle("round")
	f.paint(p)
	var out bytes.Buffer
	err := p.Output(&out)
	return out.Bytes(), err
}

type pdf struct {
	*fpdf.Fpdf
	height vg.Length
}

func (p pdf) trace(path vg.Path, style string) {
	for _, part := range path {
		x, y := float64(part.Pos.X), float64(p.height-part.Pos.Y)
		switch part.Type {
		case vg.MoveComp:
			p.MoveTo(x, y)
		case vg.LineComp:
			p.LineTo(x, y)
		case vg.CurveComp:
			a, b := part.Control[0], part.Control[1]
			p.CurveBezierCubicTo(float64(a.X), float64(p.height-a.Y), float64(b.X), float64(p.height-b.Y), x, y)
		case vg.CloseComp:
			p.ClosePath()
		}
	}
	p.DrawPath(style)
}

func (p pdf) fillPath(with color.RGBA, path vg.Path) {
	p.SetFillColor(int(with.R), int(with.G), int(with.B))
	p.trace(path, "F")
}

func (p pdf) strokePath(with line, path vg.Path) {
	p.SetDrawColor(int(with.colour.R), int(with.colour.G), int(with.colour.B))
	p.SetLineWidth(float64(with.width))
	var pattern []float64
	if with.dashed {
		pattern = []float64{dash, dashGap}
	}
	p.SetDashPattern(pattern, 0)
	p.trace(path, "D")
}

func (p pdf) writeRuns(with lettering, at vg.Point, runs []run) {
	var (
		buffer sfnt.Buffer
		path   vg.Path
	)
	x := -with.x * widthOf(runs, with.size)
	for _, r := range runs {
		face, rise := r.face(with.size)
		em := fixed.I(int(face.Face.UnitsPerEm()))
		scale := face.Font.Size / vg.Length(em)
		for _, character := range r.text {
			// A character that the font lacks gets its empty box.
			glyph, _ := face.Face.GlyphIndex(&buffer, character)
			advance, _ := face.Face.GlyphAdvance(&buffer, glyph, em, xfont.HintingNone)
			segments, _ := face.Face.LoadGlyph(&buffer, glyph, em, nil)
			path = appendGlyph(path, segments, func(p fixed.Point26_6) vg.Point {
				return at.Add(with.offset(x+scale*vg.Length(p.X), rise-scale*vg.Length(p.Y)))
			})
			x += vg.Length(advance) * scale
		}
	}
	if len(path) > 0 {
		p.fillPath(with.colour, path)
	}
}

func appendGlyph(path vg.Path, segments sfnt.Segments, place func(fixed.Point26_6) vg.Point) vg.Path {
	for _, s := range segments {
		switch first := place(s.Args[0]); s.Op {
		case sfnt.SegmentOpMoveTo:
			path.Move(first)
		case sfnt.SegmentOpLineTo:
			path.Line(first)
		default: // TrueType's curves are quadratic, and PDF's cubic
			from, pull, to := path[len(path)-1].Pos, first.Scale(2), place(s.Args[1])
			path.CubeTo(from.Add(pull).Scale(1.0/3), to.Add(pull).Scale(1.0/3), to)
		}
	}
	return path
}
