package receptive

import (
	"fmt"

	"blockspin/artifacts"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/machine"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/stats"
)

// dense is a layer's weights, each way with a row for each hidden unit.
type dense struct{ up, down simd.Matrix }

func denseOf(l *machine.Layer) dense {
	d := dense{up: l.Up.Dense()}
	if d.down = d.up; l.Down.Tiles != nil {
		d.down = simd.NewMatrix(d.up.Rows, d.up.Cols)
		simd.Transpose(d.down, l.Down.Dense())
	}
	return d
}

// respond takes and gives probabilities, with a column for each snapshot.
func respond(weights, inputs simd.Matrix, form simd.Form, biases []simd.Strip) simd.Matrix {
	p := simd.NewMatrix(weights.Rows+weights.Cols-inputs.Rows, inputs.Cols)
	simd.Multiply(p, weights, inputs, form)
	for i := range p.Rows {
		simd.Affine(p.Row(i), p.Row(i), 1, simd.Flat(biases)[i])
		simd.Logistic(p.Row(i), p.Row(i))
	}
	return p
}

// reconstruct passes probabilities up to each layer and down again, and counts the spins that come back.
func reconstruct(
	o machine.Outline, stack []*machine.Layer, held artifacts.Shard, grouping corpus.Grouping, pictures *gallery,
) *artifacts.Table {
	b, spins := o.Model.NewBatch(o.Size), simd.NewMatrix(o.Size.Volume(), simd.Width)
	o.Load(b, held.Spins)
	for site := range spins.Rows {
		simd.Expand(spins.Lanes(site), b.Spins, []int32{int32(site)}, []float32{-1}, 1)
	}
	table := artifacts.NewTable("layer", "weights", "agreement", "error")
	add := func(level int, name string, p simd.Matrix) {
		e := agreement(p, spins, held.Chain, grouping)
		table.Add(level, name, e.Value, e.Error)
		pictures.addSnapshot(fmt.Sprintf("%s, layer %d", name, level), p)
	}
	for level := 1; level <= len(stack); level++ {
		pictures.addSnapshot("snapshot", spins)
	}
	var full, pruned []dense
	for _, l := range stack {
		d := denseOf(l)
		full, pruned = append(full, d), append(pruned, dense{twoLarge(d.up), twoLarge(d.down)})
	}
	for _, way := range []struct {
		name     string
		up, down []dense
	}{{"all", full, full}, {"two down", full, pruned}, {"two both ways", pruned, pruned}} {
		top := spins
		for k, l := range stack {
			top = respond(way.up[k].up, top, 0, l.HiddenBias)
			p := top
			for below := k; below >= 0; below-- {
				p = respond(way.down[below].down, p, simd.TransposeA, stack[below].VisibleBias)
			}
			add(k+1, way.name, p)
		}
	}
	blocks := spins
	for level := 1; level <= len(stack); level++ {
		blocks = majority(o, level, blocks)
		add(level, "block spins", blocks)
	}
	pictures.addCounterpart(o, spins, blocks, len(held.Chain))
	return table
}

// majority gives each site the majority of its block, or of the block's first site at a tie.
func majority(o machine.Outline, level int, below simd.Matrix) simd.Matrix {
	coarse := o.Shape(level)
	votes, blocks, seen := simd.NewMatrix(coarse.Volume(), simd.Width), simd.NewMatrix(below.Rows, simd.Width), make([]bool, coarse.Volume())
	var spin simd.Floats
	for site := range below.Rows {
		block, weight := o.Size.BlockOf(site, coarse), float32(1)
		if !seen[block] {
			seen[block], weight = true, 1.5
		}
		simd.Affine(spin[:], below.Row(site), 2, -1)
		simd.AddScaled(votes.Row(block), spin[:], weight)
	}
	for site := range blocks.Rows {
		simd.Affine(blocks.Row(site), votes.Row(o.Size.BlockOf(site, coarse)), 100, 0)
		simd.Logistic(blocks.Row(site), blocks.Row(site))
	}
	return blocks
}

// agreement is the share of spins whose more probable value is the right one.
func agreement(p, spins simd.Matrix, chains []int32, grouping corpus.Grouping) stats.Estimate {
	bins, right := stats.NewBins(corpus.BinCount, 1), make([]float64, len(chains))
	for site := range p.Rows {
		for lane, spin := range spins.Row(site)[:len(chains)] {
			if (p.Row(site)[lane] > 0.5) == (spin > 0.5) {
				right[lane]++
			}
		}
	}
	for lane, chain := range chains {
		bins.Count(grouping.GetBin(chain), 1)[0] += right[lane] / float64(p.Rows)
	}
	return bins.Mean(0)
}
