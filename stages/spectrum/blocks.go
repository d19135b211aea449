package spectrum

import (
	"math"
	"slices"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/hamiltonian"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/mode"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/simd"
)

const (
	blocksTable = "blocks"
	// maxSearchedCells bounds the positions of the block that are tried in each snapshot.
	maxSearchedCells = 64
)

// buildBlocksTable gives, for the first operator of each multiplet, the block on which it is largest among those of the
// first snapshots of a corpus.
func buildBlocksTable(
	x *runner.Expansion,
	training *schema.Instance,
	learned *operator.Learned,
) (*artifacts.Table, error) {
	manifest, err := corpus.Open(x, x.InputDigest(training, corpus.FileName))
	if err != nil {
		return nil, err
	}
	shard, err := corpus.ReadRows(x, manifest.Digests(), 0, simd.Width)
	if err != nil {
		return nil, err
	}
	batch := manifest.Model.NewBatch(manifest.Size)
	manifest.Load(batch, shard.Spins)
	group := manifest.Model.FindGroup()
	batch = group.DeriveInputs(batch, new(*multispin.Batch))
	set := operator.NewSet(manifest.Model, learned.Block, nil, learned)
	evaluator, locator := set.Evaluator(), lattice.NewLocator(manifest.Size)
	values := simd.NewMatrix(set.Len(), simd.Width)
	maxima, blocks := slices.Repeat([]float32{float32(math.Inf(-1))}, set.Len()), make([][]float64, set.Len())
	for index, cell := range manifest.Size.Positions() {
		if index >= maxSearchedCells || !manifest.Model.Corners().Has(cell) {
			continue
		}
		at := locator.Locate(nil, set.Spins, cell)
		evaluator.Evaluate(values, batch.Array(), at)
		for k := range maxima {
			row := values.Row(k)[:len(shard.Spins)]
			if lane := slices.Index(row, slices.Max(row)); row[lane] > maxima[k] {
				maxima[k], blocks[k] = row[lane], nil
				for _, spin := range at {
					blocks[k] = append(blocks[k], batch.Array().At(int(spin), lane))
				}
			}
		}
	}
	table := artifacts.NewTable("operator", "x", "y", "z", "state")
	for _, multiplet := range mode.NewBasis(learned, false).Multiplets {
		block := blocks[slices.Index(learned.Names, multiplet.Name)]
		for _, site := range listSites(manifest.Model.Hamiltonian(), group.Fields, set.Spins, block) {
			table.Add(multiplet.Name, site.position[0], site.position[1], site.position[2], site.state)
		}
	}
	return table, nil
}

// site is a sampled spin of a block. The state of a real one is twice the index of its largest component, plus 1 if
// that is negative.
type site struct {
	position  lattice.Point
	state     int
	magnitude float64
}

// listSites takes the value of each of a block's fields.
func listSites(
	h *hamiltonian.Hamiltonian,
	fields []lattice.Field,
	spins []lattice.Spin,
	values []float64,
) (sites []site) {
	type identity struct {
		cell lattice.Vector
		spin int
	}
	indexes, width := map[identity]int{}, h.Space.Width()
	if h.Space.Real() {
		width = h.Space.Spins
	}
	hasSampled := slices.ContainsFunc(
		spins,
		func(spin lattice.Spin) bool { return spin.Field < h.CountSampledFields() },
	)
	for i, spin := range spins {
		if hasSampled && spin.Field >= h.CountSampledFields() {
			continue
		}
		key := identity{spin.At, spin.Field / width}
		if _, found := indexes[key]; !found {
			indexes[key] = len(sites)
			sites = append(
				sites,
				site{position: h.Cell.ToCartesian(fields[spin.Field].Position.Plus(spin.At.ToPoint()))},
			)
		}
		own, isNegative := &sites[indexes[key]], 0
		if values[i] < 0 {
			isNegative = 1
		}
		switch {
		case h.Space.Real() && math.Abs(values[i]) > own.magnitude:
			own.state, own.magnitude = 2*(spin.Field%width)+isNegative, math.Abs(values[i])
		case h.Space.Signs():
			own.state = isNegative
		case !h.Space.Real() && isNegative == 1:
			own.state = spin.Field % width
		}
	}
	return sites
}
