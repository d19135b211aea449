package learn

import (
	"maps"
	"slices"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/model"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/symmetry"
)

// environment is the critic's inputs. Each is a sum of spins, counted from the block's corner.
type environment struct {
	spins []lattice.Spin
	// ends[i] is where input i ends in spins.
	ends []int
	// faces gives the number of inputs of each face, if they are kept apart.
	faces []int
}

func outerBox(g operator.Geometry) lattice.Shape {
	outer := slices.Clone(g.Block)
	for axis := range outer {
		outer[axis] += 2 * (g.Buffer[axis] + g.Thickness[axis] - 1)
	}
	return outer
}

func shellSites(g operator.Geometry) int {
	outer, hole := outerBox(g), outerBox(g)
	for axis := range hole {
		hole[axis] -= 2 * g.Thickness[axis]
	}
	return outer.Volume() - hole.Volume()
}

func newEnvironment(m model.Spec, g operator.Geometry, critic Critic, order symmetry.Order) (e environment) {
	if m.Cut() > 0 {
		return readyCut(m)
	}
	// Patches keep the sublattices apart, or their sums would cancel an order parameter that alternates.
	getSublattice := func(cell lattice.Vector) int {
		if !m.Corners().Has(cell) {
			return 1
		}
		return order.GetSublattice(cell)
	}
	if region := m.SelectBlock(g.Block); !region.IsBox {
		return newShellEnvironment(region, g, critic, getSublattice)
	}
	seen, outer := map[lattice.Spin]bool{}, outerBox(g)
	for face := range 2 * len(outer) {
		axis, shape := face/2, slices.Clone(outer)
		shape[axis] = g.Thickness[axis]
		var corner lattice.Vector
		for a := range outer {
			corner[a] = (g.Block[a] - outer[a]) / 2
		}
		corner[axis] += face % 2 * (outer[axis] - shape[axis])
		slab := m.Block(shape)
		inputs := slices.Collect(slices.Chunk(slab.Spins, 1))
		if critic.Architecture == "pooled" {
			inputs = patches(slab, axis, critic.Patches, getSublattice)
		}
		before := len(e.ends)
		for _, input := range inputs {
			first := lattice.Spin{Field: input[0].Field, At: input[0].At.Plus(corner)}
			if critic.Architecture == "dense" && seen[first] {
				continue // faces share their edges
			}
			for _, spin := range input {
				e.spins = append(e.spins, lattice.Spin{Field: spin.Field, At: spin.At.Plus(corner)})
			}
			seen[first], e.ends = true, append(e.ends, len(e.spins))
		}
		if critic.Architecture == "faces" && len(e.ends) > before {
			e.faces = append(e.faces, len(e.ends)-before)
		}
	}
	return e
}

// newShellEnvironment surrounds a block that is not a box with layers of the same shape.
func newShellEnvironment(
	region symmetry.Region,
	g operator.Geometry,
	critic Critic,
	getSublattice func(lattice.Vector) int,
) (e environment) {
	layers, dim := region.ListShell(g.Buffer, g.Thickness), len(g.Block)
	addInput := func(spins ...lattice.Spin) {
		e.spins = append(e.spins, spins...)
		e.ends = append(e.ends, len(e.spins))
	}
	switch critic.Architecture {
	case "dense":
		for _, spin := range slices.Concat(layers...) {
			addInput(spin)
		}
	case "faces":
		for _, face := range region.GroupByDirection(slices.Concat(layers...), 2*dim) {
			for _, spin := range face {
				addInput(spin)
			}
			e.faces = append(e.faces, len(face))
		}
	default:
		patchCount := 2 * dim * slices.Repeat(lattice.Shape{critic.Patches}, dim-1).Volume()
		for _, layer := range layers {
			for _, patch := range region.GroupByDirection(layer, patchCount) {
				groups := map[int][]lattice.Spin{}
				for _, spin := range patch {
					key := spin.Field + len(region.Block.Fields)*getSublattice(spin.At)
					groups[key] = append(groups[key], spin)
				}
				for _, key := range slices.Sorted(maps.Keys(groups)) {
					addInput(groups[key]...)
				}
			}
		}
	}
	return e
}

// readyCut takes each field beyond the block's as an input.
func readyCut(m model.Spec) (e environment) {
	fields, _ := m.Fields()
	for f := m.Cut(); f < len(fields); f++ {
		e.spins, e.ends = append(e.spins, lattice.Spin{Field: f}), append(e.ends, len(e.ends)+1)
	}
	return e
}

// patches groups a face's spins by field, sublattice, layer and patch. A spin on the line between
// two patches goes into both, so that they have the symmetry of the face.
func patches(slab lattice.Block, normal, count int, getSublattice func(lattice.Vector) int) (inputs [][]lattice.Spin) {
	groups := map[lattice.Spin][]lattice.Spin{}
	for _, spin := range slab.Spins {
		var low, high lattice.Vector
		for axis, side := range slab.Shape {
			n := min(count, side)
			scaled := (slab.Offset(spin)[axis] + side) * n
			low[axis], high[axis] = (scaled-1)/(2*side), scaled/(2*side)
		}
		low[normal], high[normal] = spin.At[normal], spin.At[normal]
		counts := high.Minus(low).Plus(lattice.Vector{1, 1, 1, 1})
		for _, step := range lattice.Shape(counts[:]).Positions() {
			patch := lattice.Spin{Field: spin.Field + len(slab.Fields)*getSublattice(spin.At), At: low.Plus(step)}
			groups[patch] = append(groups[patch], spin)
		}
	}
	for _, patch := range slices.SortedFunc(maps.Keys(groups), lattice.CompareSpins) {
		inputs = append(inputs, groups[patch])
	}
	return inputs
}
