package figure

import (
	"cmp"
	"fmt"

	"gonum.org/v1/plot/vg"

	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/multispin"
)

// largestBatch is the memory above which no snapshot is drawn.
const largestBatch = 128 << 20

// Snapshots draws the first ones of stages that give corpora. table is one that has a row for every instance.
func Snapshots(results Sweep, table, caption string) Figure {
	picture, chosen := Slices{PerRow: 2}, Spread(results, 2)
	for _, result := range chosen {
		manifest, err := corpus.Open(result, result.Files[corpus.FileName])
		if err != nil || len(manifest.Shards) == 0 || manifest.BatchBytes() > largestBatch || manifest.Model.Cut() > 0 {
			continue
		}
		// The shards may have been dropped, or left out of an archive.
		shard, err := corpus.ReadShard(result, manifest.Shards[0].Digest, nil)
		if err != nil {
			continue
		}
		shard.Truncate(min(len(shard.Spins), mostSites))
		batch := manifest.Model.NewBatch(manifest.Size)
		manifest.Load(batch, shard.Spins)
		for lane, chain := range shard.Chain[:min(len(shard.Chain), 2/len(chosen))] {
			title := cmp.Or(result.Rows(table).By(results.Telling()...)[0].Label, fmt.Sprintf("chain %d, sweep %d", chain, shard.Sweep[lane]))
			panel := floor(title, manifest.Layout, batch, lane)
			for row := 1; len(manifest.Size) == 1 && row < min(manifest.Size[0], len(shard.Spins)-lane); row++ {
				for _, spot := range floor("", manifest.Layout, batch, lane+row).Spots {
					spot.Y, spot.center.Y = row, 2.3*spot.radius*vg.Length(row)
					panel.Spots = append(panel.Spots, spot)
				}
			}
			picture.Panels = append(picture.Panels, panel)
		}
	}
	where := map[bool]string{true: "one chain a row", false: "in the xy plane"}[len(results[0].Outline.(corpus.Outline).Size) == 1]
	if !isTiled(results[0].Outline.(corpus.Outline).Model) {
		return picture.Figure("snapshots", fmt.Sprintf("%s, %s, up to %d unit cells a side.", caption, where, maxDiscSide))
	}
	return picture.Figure("snapshots", fmt.Sprintf("%s, %s, up to %d sites a side.", caption, where, mostSites))
}

// maxDiscSide is the number of cells along a side of a panel whose sites are drawn one by one.
const maxDiscSide = 20

// floor is the plane z = 0 of one lane. Of several spins on a site it has the first.
func floor(title string, layout corpus.Layout, batch *multispin.Batch, lane int) Panel {
	panel, size, h := Panel{Title: title}, layout.Size, layout.Model.Hamiltonian()
	getSign := func(field, cell int) float64 { return batch.Array().At(field*size.Volume()+cell, lane) }
	width, shown := h.Space.Width(), Corner(size)
	getShade := func(field, cell int) (shade float64) {
		if width == 1 {
			return getSign(field, cell)
		}
		for state, value := range h.Space.States {
			if h.Space.Potts || h.Space.Clock {
				value = float64(state) - float64(width-1)/2
			}
			shade += value * (1 - getSign(field+state, cell)) / 2
		}
		return shade
	}
	if !isTiled(layout.Model) {
		shown = lattice.Shape{min(shown[0], maxDiscSide), min(shown[1], maxDiscSide)}
	}
	for field := 0; field < len(h.Fields); field += width {
		if field > 0 && h.Fields[field].Position == h.Fields[field-1].Position {
			continue
		}
		for _, at := range shown.Positions() {
			Floor(layout.Model).Add(&panel, h.Fields[field], at, getShade(field, size.Index(at)))
		}
	}
	return panel
}
