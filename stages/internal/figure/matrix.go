package figure

import (
	"math"
	"strings"

	"gonum.org/v1/plot/vg"

	"blockspin/artifacts"
)

// Matrix shows numbers from -1 to 1, each in a cell of its colour.
type Matrix struct {
	RowLabel, ColumnLabel string
	Rows, Columns         []string
	Cells                 []Cell
}

// Cell is an entry of a Matrix. One that is too uncertain is written in brackets, without a colour.
type Cell struct {
	Row, Column  int
	Value, Error float64
}

const vague = 0.2

// Data implements Picture.
func (m Matrix) Data() *artifacts.Table {
	table := artifacts.NewTable("row", "column", "value", "error")
	for _, cell := range m.Cells {
		table.Add(m.Rows[cell.Row], m.Columns[cell.Column], cell.Value, cell.Error)
	}
	return table
}

// layOut gives the margins left of and above the cells, their size, and whether columns' names are turned.
func (m Matrix) layOut() (left, top vg.Length, cell vg.Point, turned bool) {
	left, top = 18+widest(shortened(m.Rows, 16)...), 23
	cell = vg.Point{X: min(max((column-2*margin-left)/vg.Length(len(m.Columns)), 22), 44), Y: 15}
	longest := widest(shortened(m.Columns, 16)...)
	if turned = longest > cell.X-2; turned {
		top = 18 + longest
	}
	return left, top, cell, turned
}

func (m Matrix) size() (width, height vg.Length) {
	left, top, cell, _ := m.layOut()
	return max(column, 2*margin+left+cell.X*vg.Length(len(m.Columns))), 2*margin + top + cell.Y*vg.Length(max(len(m.Rows), 5))
}

func (m Matrix) draw(c canvas) {
	left, top, size, turned := m.layOut()
	at := func(column, row float64) vg.Point {
		return vg.Point{X: c.Min.X + left + vg.Length(column)*size.X, Y: c.Max.Y - top - vg.Length(row)*size.Y}
	}
	for _, cell := range m.Cells {
		if math.IsNaN(cell.Value) {
			continue
		}
		x, y, style, label := float64(cell.Column), float64(cell.Row), small(middle, middle), spell(cell.Value, 2)
		if !(cell.Error < vague) {
			style.colour, label = grey, "("+spell(cell.Value, 1)+")"
		} else if c.fill(signed(cell.Value), vg.Rectangle{Min: at(x, y+1), Max: at(x+1, y)}.Path()); math.Abs(cell.Value) > 0.75 {
			style.colour = paper
		}
		c.write(style, at(x+0.5, y+0.5), strings.Replace(label, "−0.00", "0.00", 1))
	}
	columns, rows := float64(len(m.Columns)), float64(len(m.Rows))
	c.stroke(hairline, vg.Rectangle{Min: at(0, rows), Max: at(columns, 0)}.Path())
	for i, name := range m.Rows {
		c.write(small(end, middle), at(0, float64(i)+0.5).Sub(vg.Point{X: 3}), shorten(name, 16))
	}
	style := small(middle, start)
	if turned {
		style = small(start, middle).turn()
	}
	for i, name := range m.Columns {
		c.write(style, at(float64(i)+0.5, 0).Add(vg.Point{Y: 3}), shorten(name, 16))
	}
	style = large(end)
	c.write(style, vg.Point{X: at(columns/2, 0).X, Y: c.Max.Y}, m.ColumnLabel)
	c.write(style.turn(), vg.Point{X: c.Min.X, Y: at(0, max(rows, 4.6)/2).Y}, m.RowLabel)
}
