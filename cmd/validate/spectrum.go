package main

import (
	"cmp"
	"fmt"
	"math"

	"blockspin/artifacts"
)

// nameLevel names the index-th level, from 1, that has the given labels.
func nameLevel(role string, spin, degeneracy, index int) string {
	return fmt.Sprintf("%s %d of spin %d x%d", role, index, spin, degeneracy)
}

// spectrumPanel runs one spectrum stage for each model. A level with other labels than the expected ones is a refusal.
var spectrumPanel = []experiment{
	{
		name: "spectrum-triangular", half: tuning, model: bonds + "triangular", scan: "0.2, 0.4", budget: 0.5,
		expected: []quantity{
			{"coupling", math.Log(3) / 4},
			{nameLevel("primary", 0, 1, 1), 1.0 / 8},
			{nameLevel("primary", 0, 1, 2), 1},
			{nameLevel("descendant", 1, 2, 1), 9.0 / 8},
			{nameLevel("descendant", 1, 2, 2), 2},
			{nameLevel("stress-tensor", 2, 2, 1), 2},
		},
	},
	{
		name: "spectrum-potts-3", half: tuning, model: "name: potts, q: 3, beta: 1.00505254", budget: 0.5,
		expected: []quantity{
			{nameLevel("primary", 0, 2, 1), 2.0 / 15},
			{nameLevel("primary", 0, 1, 1), 4.0 / 5},
			{nameLevel("descendant", 1, 4, 1), 17.0 / 15},
			{nameLevel("primary", 0, 2, 2), 4.0 / 3},
			{nameLevel("primary", 1, 2, 1), 9.0 / 5},
		},
	},
	{
		name: "spectrum-tricritical", half: tuning, model: "name: blume-capel, beta: 1.6431758, d: 1.9658149",
		budget: 0.5,
		expected: []quantity{
			{nameLevel("primary", 0, 1, 1), 3.0 / 40},
			{nameLevel("primary", 0, 1, 2), 1.0 / 5},
			{nameLevel("primary", 0, 1, 3), 7.0 / 8},
			{nameLevel("primary", 0, 1, 4), 6.0 / 5},
		},
	},
	{
		name: "spectrum-xy", half: heldOut, model: "name: xy, beta: 0.45416474", budget: 1,
		expected: []quantity{
			{nameLevel("primary", 0, 2, 1), 0.519088},
			{nameLevel("primary", 0, 2, 2), 1.23629},
			{nameLevel("primary", 0, 1, 1), 1.51136},
			{nameLevel("current", 1, 3, 1), 2},
		},
	},
	{
		name: "spectrum-cubic", half: tuning, model: "name: ising, dim: 3", scan: "0.15, 0.3", budget: 0.7,
		expected: []quantity{
			{"coupling", 0.221654626},
			{nameLevel("primary", 0, 1, 1), 0.5181488},
			{nameLevel("primary", 0, 1, 2), 1.4126253},
			{nameLevel("descendant", 1, 3, 1), 1.5181488},
			{nameLevel("descendant", 1, 3, 2), 2.4126253},
		},
	},
	{
		// The values are those of larger runs with known operators, and are good to 2e-5 and 0.02.
		name: "spectrum-gauge", half: tuning, model: "name: ising-higgs", budget: 1,
		coupling: "tanh_k", scan: "0.62, 0.65",
		expected: []quantity{
			{"coupling", 0.63671},
			{nameLevel("primary", 0, 1, 1), 1.22},
			{nameLevel("primary", 0, 1, 2), 1.53},
			{nameLevel("descendant", 1, 3, 1), 2.22},
			{nameLevel("descendant", 1, 3, 2), 2.53},
		},
	},
	{
		// Two Ising layers with this four-spin coupling flow slowly to the XY point, whose tensor they split.
		name: "spectrum-coupled-layers", half: heldOut, scan: "0.22, 0.27", budget: 0.5,
		model: "name: custom, lattice: cubic, cell: 2, terms: [{neighbors: 1, coupling: 1}, {coupling: -0.3, " +
			"sites: [[0, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [1, 0, 0, 1]], rotations: true}]",
		expected: []quantity{
			{nameLevel("primary", 0, 2, 1), 0.519088},
			{nameLevel("primary", 0, 1, 1), 1.23629},
			{nameLevel("primary", 0, 1, 2), 1.23629},
			{nameLevel("primary", 0, 1, 3), 1.51136},
		},
	},
	{
		// At zero temperature this is a free height field, whose vertex operators have the dimensions n^2/6.
		name: "spectrum-potts-antiferromagnet", half: heldOut, model: "name: potts, q: 3, beta: -20", budget: 0.3,
		expected: []quantity{
			{nameLevel("primary", 0, 2, 1), 1.0 / 6},
			{nameLevel("primary", 0, 2, 2), 2.0 / 3},
			{nameLevel("current", 1, 2, 1), 1},
			{nameLevel("descendant", 1, 4, 1), 7.0 / 6},
			{nameLevel("primary", 0, 1, 1), 3.0 / 2},
		},
	},
}

// formatSpectrumSpec takes scan as the range to search.
func (e experiment) formatSpectrumSpec(seed int) string {
	search := ""
	if e.scan != "" {
		search = fmt.Sprintf(", search: {%s: [%s]}", cmp.Or(e.coupling, "beta"), e.scan)
	}
	const format = "seed: %d\nstages:\n  spectrum: {kind: spectrum, model: {%s}, budget: %g%s}\n"
	return fmt.Sprintf(format, seed, e.model, e.budget, search)
}

// renameLevels replaces the column match of a spectrum stage's table by names that follow from the labels alone.
func renameLevels(levels *artifacts.Table) *artifacts.Table {
	renamed, counts := artifacts.NewTable("match", "delta", "error", "note"), map[string]int{}
	for row := range levels.Rows {
		role := artifacts.Text(levels.Cell(row, "role"))
		spin, hasSpin := levels.Cell(row, "spin").(int)
		if !hasSpin {
			continue
		}
		degeneracy := int(levels.Float(row, "degeneracy"))
		labels := nameLevel(role, spin, degeneracy, 0)
		counts[labels]++
		name := nameLevel(role, spin, degeneracy, counts[labels])
		renamed.Add(name, levels.Cell(row, "delta"), levels.Cell(row, "error"), levels.Cell(row, "note"))
	}
	return renamed
}
