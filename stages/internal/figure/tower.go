package figure

import (
	"image/color"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot/vg"

	"blockspin/artifacts"
)

// Tower shows scaling dimensions against spin, in a column for each sector.
type Tower struct{ Levels []TowerLevel }

// TowerLevel is one multiplet.
type TowerLevel struct {
	Name, Label, Sector string
	Spin                int
	Delta, Error        float64
	// Parent is the Name of the level that a descendant is joined to. IsOpen draws the marker hollow.
	Parent string
	IsOpen bool
	// Sites is a configuration of the operator's block.
	Sites []TowerSite
}

// TowerSite is a spin in the plane of the page. Its State selects its color.
type TowerSite struct {
	X, Y  float64
	State int
}

const (
	towerHeight, towerLeft, towerBottom, towerTop vg.Length = 300, 34, 26, 14
	thumbnailSide                                 vg.Length = 15
)

// Data implements Picture.
func (t Tower) Data() *artifacts.Table {
	table := artifacts.NewTable("operator", "sector", "spin", "delta", "error", "parent")
	for _, level := range t.Levels {
		table.Add(level.Name, level.Sector, level.Spin, level.Delta, level.Error, level.Parent)
	}
	return table
}

func (Tower) size() (width, height vg.Length) { return page, towerHeight }

// towerColumn is one sector, which takes slots firstSlot to firstSlot + maxSpin.
type towerColumn struct {
	sector             string
	firstSlot, maxSpin int
}

func (t Tower) listColumns() (columns []towerColumn, slotCount int) {
	for _, level := range t.Levels {
		index := slices.IndexFunc(columns, func(c towerColumn) bool { return c.sector == level.Sector })
		if index < 0 {
			index, columns = len(columns), append(columns, towerColumn{sector: level.Sector})
		}
		columns[index].maxSpin = max(columns[index].maxSpin, level.Spin)
	}
	for i := range columns {
		columns[i].firstSlot = slotCount
		slotCount += columns[i].maxSpin + 1
	}
	return columns, slotCount
}

func (t Tower) draw(c canvas) {
	inside := c
	inside.Min = c.Min.Add(vg.Point{X: towerLeft, Y: towerBottom})
	inside.Max.Y -= towerTop
	var heights []float64
	for _, level := range t.Levels {
		heights = append(heights, level.Delta+level.Error+0.1)
	}
	axis := Axis{FromZero: true}.fit(heights)
	columns, slotCount := t.listColumns()
	slotWidth := inside.Size().X / vg.Length(slotCount)
	locate := func(slot int, delta float64) vg.Point {
		return inside.Min.Add(vg.Point{X: (vg.Length(slot) + 0.25) * slotWidth, Y: axis.share(delta) * inside.Size().Y})
	}
	drawTowerFrame(inside, axis, columns, slotWidth)
	centers, slots := map[string]vg.Point{}, make([]int, len(t.Levels))
	for i, level := range t.Levels {
		column := columns[slices.IndexFunc(columns, func(c towerColumn) bool { return c.sector == level.Sector })]
		slots[i] = column.firstSlot + level.Spin
		centers[level.Name] = locate(slots[i], level.Delta)
	}
	for _, level := range t.Levels {
		if parent, ok := centers[level.Parent]; ok {
			c.stroke(line{colour: grey, width: 0.6, dashed: true}, through(parent, centers[level.Name]))
		}
	}
	// Levels come in ascending order, and a label moves up to clear the one below it.
	freeHeights := make([]vg.Length, slotCount)
	for i, level := range t.Levels {
		series := Series{Points: []Point{{Y: level.Delta, Error: level.Error}}}
		if level.IsOpen {
			series.Form = Hollow
		}
		pen{inside, series, func(_, delta float64) vg.Point { return locate(slots[i], delta) }}.dots()
		at := centers[level.Name].Add(vg.Point{X: 6 + thumbnailSide/2})
		at.Y = max(at.Y, freeHeights[slots[i]])
		freeHeights[slots[i]] = at.Y + thumbnailSide + 2
		drawThumbnail(c, at, level.Sites)
		maxLength := int((0.75*slotWidth - thumbnailSide - 8) / 3.7)
		c.write(small(start, middle), at.Add(vg.Point{X: thumbnailSide/2 + 3}), shorten(level.Label, max(maxLength, 3)))
	}
}

func drawTowerFrame(c canvas, axis ruler, columns []towerColumn, slotWidth vg.Length) {
	marks := c.Path()
	for _, tick := range axis.ticks {
		at := c.Min.Add(vg.Point{Y: axis.share(tick.value) * c.Size().Y})
		marks = append(marks, through(at, at.Add(vg.Point{X: 3}))...)
		c.write(small(end, middle), at.Sub(vg.Point{X: tickGap}), tick.label)
	}
	for _, column := range columns {
		left, width := c.Min.X+vg.Length(column.firstSlot)*slotWidth, vg.Length(column.maxSpin+1)*slotWidth
		marks = append(marks, through(vg.Point{X: left, Y: c.Min.Y}, vg.Point{X: left, Y: c.Max.Y})...)
		c.write(
			small(middle, start),
			vg.Point{X: left + width/2, Y: c.Max.Y + tickGap},
			shorten(column.sector, int(width/3.7)),
		)
		for spin := range column.maxSpin + 1 {
			at := vg.Point{X: left + (vg.Length(spin)+0.25)*slotWidth, Y: c.Min.Y}
			marks = append(marks, through(at, at.Add(vg.Point{Y: 3}))...)
			c.write(small(middle, end), at.Sub(vg.Point{Y: tickGap + 1}), strconv.Itoa(spin))
		}
	}
	c.stroke(hairline, marks)
	c.write(large(start), vg.Point{X: c.centre().X, Y: c.Min.Y - towerBottom + 2}, "spin")
	c.write(large(end).turn(), vg.Point{X: c.Min.X - towerLeft + 1, Y: c.centre().Y}, "scaling dimension Δ")
}

// drawThumbnail draws sites in their order, scaled to fit a square of thumbnailSide about center.
func drawThumbnail(c canvas, center vg.Point, sites []TowerSite) {
	if len(sites) == 0 {
		return
	}
	var xs, ys []float64
	for _, site := range sites {
		xs, ys = append(xs, site.X), append(ys, site.Y)
	}
	radius := thumbnailSide / vg.Length(2.6*math.Sqrt(float64(len(sites))))
	extent := max(slices.Max(xs)-slices.Min(xs), slices.Max(ys)-slices.Min(ys), 1)
	scale := (thumbnailSide - 2*radius) / vg.Length(extent)
	for _, site := range sites {
		offset := vg.Point{
			X: vg.Length(site.X - (slices.Max(xs)+slices.Min(xs))/2),
			Y: vg.Length(site.Y - (slices.Max(ys)+slices.Min(ys))/2),
		}
		c.fill(getStateColor(site.State), marker{corners: 12}.at(center.Add(offset.Scale(scale)), radius))
	}
}

func getStateColor(state int) color.RGBA { return palette[state%len(palette)] }
