package receptive

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/simd"
)

const (
	// thresholds is the number of steps from zero to the largest weight.
	thresholds = 20
	// mostPaired bounds the spins of a block whose distances are counted.
	mostPaired = 512
)

// survey collects the tables about weights.
type survey struct{ tables map[string]*artifacts.Table }

func newSurvey() survey {
	return survey{map[string]*artifacts.Table{
		runner.MainTable: artifacts.NewTable("layer", "tensor", "local", "error", "two_large", "two_large_error", "block_size", "largest_distance", "unused"),
		"weights":        artifacts.NewTable("layer", "tensor", "magnitude", "positive_per_spin", "negative_per_spin", "spins_per_unit"),
		"histograms":     artifacts.NewTable("layer", "tensor", "quantity", "value", "share"),
	}}
}

// extremes gives each column's row with the largest positive entry and that with the largest
// negative one, or -1.
func extremes(m simd.Matrix) (rows [][2]int) {
	rows, values := slices.Repeat([][2]int{{-1, -1}}, m.Cols), make([][2]float32, m.Cols)
	for i := range m.Rows {
		for j, w := range m.Row(i) {
			if w > values[j][0] {
				rows[j][0], values[j][0] = i, w
			} else if w < values[j][1] {
				rows[j][1], values[j][1] = i, w
			}
		}
	}
	return rows
}

// twoLarge keeps only the extremes of each column.
func twoLarge(m simd.Matrix) simd.Matrix {
	kept := simd.NewMatrix(m.Rows, m.Cols)
	for j, rows := range extremes(m) {
		for _, i := range rows {
			if i >= 0 {
				kept.Row(i)[j] = m.Row(i)[j]
			}
		}
	}
	return kept
}

// add takes a row of weights for each unit, on a lattice that block spins would cut into blocks of a side.
func (s survey) add(level int, tensor string, m simd.Matrix, size lattice.Shape, side int) {
	blocks, squares, twoLarge := make([][]lattice.Vector, m.Rows), make([]float32, m.Cols), make([]float64, m.Cols)
	var local, sizes, widths []float64
	for i := range m.Rows {
		simd.AddProduct(squares, m.Row(i), m.Row(i))
		local = append(local, localShare(m.Row(i), size, side))
	}
	for site, units := range extremes(m) {
		for _, unit := range units {
			if unit >= 0 {
				w := m.Row(unit)[site]
				blocks[unit], twoLarge[site] = append(blocks[unit], size.Position(site)), twoLarge[site]+float64(w*w/squares[site])
			}
		}
	}
	distances := make([]float64, slices.Max(size)/2+1)
	for _, block := range blocks {
		if len(block) > 0 {
			sizes, widths = append(sizes, float64(len(block))), append(widths, float64(countDistances(distances, block, size)))
		}
	}
	s.addHistogram(level, tensor, "block_size", counts(sizes))
	s.addHistogram(level, tensor, "largest_distance", counts(widths))
	s.addHistogram(level, tensor, "distance", distances)
	s.addThresholds(level, tensor, m)
	s.tables[runner.MainTable].Add(level, tensor, stat.Mean(local, nil), standardError(local), stat.Mean(twoLarge, nil), standardError(twoLarge),
		median(sizes), median(widths), 1-float64(len(sizes))/float64(m.Rows))
}

func standardError(x []float64) float64 { return stat.StdErr(stat.StdDev(x, nil), float64(len(x))) }

func median(x []float64) float64 { return slices.Sorted(slices.Values(x))[len(x)/2] }

// localShare is the part of the squared weights within a side of the strongest.
func localShare(weights []float32, size lattice.Shape, side int) float64 {
	strongest := slices.Index(weights, slices.Max(weights))
	if least := slices.Min(weights); -least > weights[strongest] {
		strongest = slices.Index(weights, least)
	}
	near, centre := 0.0, size.Position(strongest)
	for site, at := range size.Positions() {
		if size.Distance(at, centre) <= side {
			near += float64(weights[site] * weights[site])
		}
	}
	return near / float64(simd.Dot(weights, weights))
}

// countDistances adds those between a block's spins, and returns the largest.
func countDistances(counts []float64, block []lattice.Vector, size lattice.Shape) (largest int) {
	for i, step := 0, 1+len(block)/mostPaired; i < len(block); i += step {
		for j := 0; j < i; j += step {
			distance := size.Distance(block[i], block[j])
			counts[distance] += float64(step * step)
			largest = max(largest, distance)
		}
	}
	return largest
}

func counts(values []float64) []float64 {
	counts := make([]float64, int(slices.Max(values))+1)
	for _, value := range values {
		counts[int(value)]++
	}
	return counts
}

func (s survey) addHistogram(level int, tensor, quantity string, counts []float64) {
	var total float64
	for _, count := range counts {
		total += count
	}
	for value, count := range counts {
		if count > 0 {
			s.tables["histograms"].Add(level, tensor, quantity, value, count/total)
		}
	}
}

func (s survey) addThresholds(level int, tensor string, m simd.Matrix) {
	var largest float32
	for i := range m.Rows {
		largest = max(largest, slices.Max(m.Row(i)), -slices.Min(m.Row(i)))
	}
	var above [2][thresholds + 1]float64
	for i := range m.Rows {
		for _, w := range m.Row(i) {
			above[math.Float32bits(w)>>31][int(max(w, -w)/largest*thresholds)]++
		}
	}
	for k := thresholds - 1; k > 0; k-- {
		above[0][k], above[1][k] = above[0][k]+above[0][k+1], above[1][k]+above[1][k+1]
	}
	for k := 1; k < thresholds; k++ {
		positive, negative := above[0][k], above[1][k]
		s.tables["weights"].Add(level, tensor, float64(largest)*float64(k)/thresholds, positive/float64(m.Cols), negative/float64(m.Cols), (positive+negative)/float64(m.Rows))
	}
}
