package figure

import "gonum.org/v1/plot/vg"

const frameHeight, labelMargin, tickGap vg.Length = 148, 14, 3

// frame is a chart's axes, and the margin that their labels take on each side.
type frame struct {
	x, y                ruler
	left, right, bottom vg.Length
	// turned names read upwards, since they do not fit side by side.
	turned bool
}

func (ch Chart) frame(all []Series) frame {
	xs, ys := ch.extent(all)
	f := frame{x: ch.X.fit(xs), y: ch.Y.fit(ys), right: 6, bottom: labelMargin + tickGap + smallSize}
	f.left = labelMargin + tickGap + f.y.widestLabel()
	label := f.x.widestLabel()
	if ch.X.Names == nil {
		f.left, f.right = max(f.left, label/2), max(f.right, label/2-margin+1)
		f.x.thin(column - 2*margin - f.left - f.right)
	} else if f.turned = (label+3)*vg.Length(len(ch.X.Names)) > column-2*margin-f.left-f.right; f.turned {
		f.bottom += label - smallSize
	}
	return f
}

func (f frame) draw(c canvas, at func(x, y float64) vg.Point) {
	marks := c.Path()
	mark := func(t tick, near, far, inwards vg.Point) {
		if inwards = inwards.Scale(3); t.label == "" {
			inwards = inwards.Scale(0.5)
		}
		marks = append(append(marks, through(near, near.Add(inwards))...), through(far, far.Sub(inwards))...)
	}
	below := small(middle, end)
	if f.turned {
		below = small(end, middle).turn()
	}
	for _, t := range f.x.ticks {
		mark(t, at(t.value, f.y.low), at(t.value, f.y.high), vg.Point{Y: 1})
		c.write(below, at(t.value, f.y.low).Sub(vg.Point{Y: tickGap + 1}), t.label)
	}
	for _, t := range f.y.ticks {
		mark(t, at(f.x.low, t.value), at(f.x.high, t.value), vg.Point{X: 1})
		c.write(small(end, middle), at(f.x.low, t.value).Sub(vg.Point{X: tickGap}), t.label)
	}
	c.stroke(hairline, marks)
	c.write(large(start), vg.Point{X: c.centre().X, Y: c.Min.Y - f.bottom + 2}, shorten(f.x.Label, 50))
	c.write(large(end).turn(), vg.Point{X: c.Min.X - f.left + 1, Y: c.centre().Y}, shorten(f.y.Label, 40))
}
