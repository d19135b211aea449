// Package figure draws stored results as SVG and PDF at the width of a journal's column. Stages say
// what to show, and all style is decided here.
package figure

import (
	"gonum.org/v1/plot/vg"

	"blockspin/artifacts"
)

// Figure is a picture with its name and its caption.
type Figure struct {
	// Name is the stem of its files.
	Name, Caption string
	// Lead puts it beside the answer and not among the evidence.
	Lead bool
	Picture
}

// Picture is a Chart, a Matrix or Slices.
type Picture interface {
	// Data has the numbers that are drawn. A picture without any is not shown.
	Data() *artifacts.Table
	size() (width, height vg.Length)
	draw(c canvas)
}

// Wide reports whether the figure takes both columns of a page.
func (f Figure) Wide() bool {
	width, _ := f.size()
	return width > 1.5*column
}
