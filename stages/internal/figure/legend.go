package figure

import (
	"gonum.org/v1/plot/vg"
)

// The legend stands above the axes, where it can hide no data.
const legendRow, legendKey, legendIndent vg.Length = 10, 13, 24

type legendEntry struct {
	Series
	x   vg.Length
	row int
}

func layOutLegend(all []Series) (entries []legendEntry, rows int) {
	x := column
	for _, s := range all {
		if s.Label == "" {
			continue
		}
		s.Label = shorten(s.Label, 54)
		width := legendKey + widest(s.Label)
		if x+width > column-2*margin {
			x, rows = legendIndent, rows+1
		}
		entries, x = append(entries, legendEntry{s, x, rows - 1}), x+width+6
	}
	return entries, rows
}

// drawLegend returns the height that it takes.
func drawLegend(c canvas, all []Series) vg.Length {
	entries, rows := layOutLegend(all)
	for _, e := range entries {
		at := vg.Point{X: c.Min.X + e.x, Y: c.Max.Y - legendRow*(vg.Length(e.row)+0.4)}
		if e.Form >= Joined {
			c.stroke(e.line(), through(at.Add(vg.Point{X: 1}), at.Add(vg.Point{X: legendKey - 2})))
		}
		if e.Form <= Path {
			e.mark(c, at.Add(vg.Point{X: legendKey/2 - 0.5}))
		}
		c.write(small(start, middle), at.Add(vg.Point{X: legendKey}), e.Label)
	}
	return legendRow*vg.Length(rows) + 1
}
