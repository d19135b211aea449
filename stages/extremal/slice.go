package extremal

import (
	"bytes"
	"slices"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/model"
)

// inSlice reports whether a spin lies in the block's first face along an axis, and in four dimensions at w = 0.
func inSlice(block lattice.Block, s lattice.Spin, normal int) bool {
	return s.At[normal] == 0 && s.At[3] == 0 && block.Fields[s.Field].Span[normal] == 0
}

// sliceNormal picks the face that shows a derivative: the last one, unless the difference between
// maximum and minimum grows most along its normal. Where the third axis is time, it is a spatial one.
func sliceNormal(m model.Spec, block lattice.Block, maximum, minimum []int) int {
	const last = 2
	if len(block.Shape) != 3 || m.Corners() != lattice.Whole {
		return last
	}
	var trends lattice.Vector
	for _, kind := range lattice.Kinds(block.Fields) {
		var moment lattice.Vector
		for k, s := range block.Spins {
			if block.Fields[s.Field].Kind == kind {
				moment = moment.Plus(block.Offset(s).Times(maximum[k] - minimum[k]))
			}
		}
		for axis, along := range moment {
			trends[axis] += along * along
		}
	}
	if trends[last] > max(trends[0], trends[1]) {
		return last - 1
	}
	return last
}

// drawSlice writes the symbols of a slice row by row, with a slash between the rows.
// Where spins sit on bonds and plaquettes, the sites between them are dots.
func drawSlice(block lattice.Block, spins []spinState, normal int) string {
	axes := slices.Delete([]int{0, 1, 2}, normal, normal+1)
	scale, size := 1, block.Shape.Extent()
	if slices.ContainsFunc(block.Fields, func(f lattice.Field) bool { return f.Span != lattice.Vector{} }) {
		scale = 2
	}
	rows := make([][]byte, scale*(size[axes[1]]-1)+1)
	for i := range rows {
		rows[i] = bytes.Repeat([]byte("."), scale*(size[axes[0]]-1)+1)
	}
	for _, s := range spins {
		if at := s.At.Times(scale).Plus(block.Fields[s.Field].Span); inSlice(block, s.Spin, normal) {
			rows[at[axes[1]]][at[axes[0]]] = s.symbol
		}
	}
	return string(bytes.Join(rows, []byte("/")))
}
