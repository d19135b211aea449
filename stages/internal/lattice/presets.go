package lattice

import (
	"math"
	"slices"
)

var (
	hexagonalBasis    = []Point{{1, 0}, {0.5, math.Sqrt(3) / 2}}
	bodyCenteredBasis = scaleBasis(1/math.Sqrt(3), Point{-1, 1, 1}, Point{1, -1, 1}, Point{1, 1, -1})
	faceCenteredBasis = scaleBasis(1/math.Sqrt2, Point{0, 1, 1}, Point{1, 0, 1}, Point{1, 1, 0})
)

// Presets holds the primitive cells that a spec can name. Every basis vector has length 1.
var Presets = map[string]Cell{
	"chain":      NewHypercubic(1),
	"square":     NewHypercubic(2),
	"triangular": {hexagonalBasis, []Point{{}}},
	"honeycomb":  {hexagonalBasis, []Point{{}, {1.0 / 3, 1.0 / 3}}},
	"kagome":     {hexagonalBasis, []Point{{}, {0.5, 0}, {0, 0.5}}},
	"cubic":      NewHypercubic(3),
	"bcc":        {bodyCenteredBasis, []Point{{}}},
	"fcc":        {faceCenteredBasis, []Point{{}}},
	"diamond":    {faceCenteredBasis, []Point{{}, {0.25, 0.25, 0.25}}},
}

// NewHypercubic returns the cell with an orthonormal basis and one site.
func NewHypercubic(dim int) Cell {
	cell := Cell{Sites: []Point{{}}}
	for axis := range dim {
		cell.Basis = append(cell.Basis, Unit(axis).ToPoint())
	}
	return cell
}

func scaleBasis(factor float64, basis ...Point) []Point {
	for axis, vector := range basis {
		basis[axis] = vector.Times(factor)
	}
	return basis
}

// IsHypercubic reports whether the basis is the unit vectors, and there is one site.
func (c Cell) IsHypercubic() bool {
	return len(c.Sites) == 1 && slices.Equal(c.Basis, NewHypercubic(c.Dim()).Basis)
}
