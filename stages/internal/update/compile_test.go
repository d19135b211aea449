package update_test

import (
	"reflect"
	"slices"
	"testing"

	"blockspin/stages/internal/exact"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/update"
)

func compilePlan(t *testing.T, model string, shape ...int) *update.Plan {
	t.Helper()
	m, err := exact.Case{Model: "name: " + model}.DecodeModel()
	if err != nil {
		t.Fatal(err)
	}
	return update.CompilePlan(m.Hamiltonian(), shape, update.Options{MaxGroupSize: 32})
}

const pureGauge = "custom, dim: 3, cell: 3, beta: 0.75, terms: [" +
	"{sites: [[0, 0, 0, 0], [1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 0, 1]], coupling: 1}, " +
	"{sites: [[0, 0, 0, 1], [0, 1, 0, 2], [0, 0, 1, 1], [0, 0, 0, 2]], coupling: 1}, " +
	"{sites: [[0, 0, 0, 2], [0, 0, 1, 0], [1, 0, 0, 2], [0, 0, 0, 0]], coupling: 1}]"

func TestCustomModelsCompileToThePlansOfThePresets(t *testing.T) {
	for preset, custom := range map[string]string{
		"ising, beta: 0.44":       "custom, terms: [{sites: [[0, 0], [1, 0]], rotations: true, coupling: 0.44}]",
		"potts, q: 5, beta: -1.2": "custom, states: 5, terms: [{neighbors: 1, interaction: delta, coupling: -1.2}]",
	} {
		if !reflect.DeepEqual(compilePlan(t, preset, 12, 10), compilePlan(t, custom, 12, 10)) {
			t.Errorf("%s has another plan than %s", custom, preset)
		}
	}
	if updates := compilePlan(t, pureGauge, 4, 4, 4).Describe(); updates != "local + twist" {
		t.Errorf("the pure gauge model has the updates %q", updates)
	}
}

func TestClusterMovesRunAsOftenAsTheyHelp(t *testing.T) {
	const baxterWu = "custom, terms: [{sites: [[0, 0], [1, 0], [1, 1]], coupling: 1}, " +
		"{sites: [[0, 0], [0, 1], [1, 1]], coupling: 1}]"
	for _, c := range []struct {
		model             string
		side              int
		moveCount, period int
	}{
		{"ising, beta: -0.4", 7, 1, 1},
		{"custom, lattice: honeycomb, terms: [{neighbors: 1, coupling: -1}]", 6, 1, 1},
		{"custom, lattice: triangular, terms: [{neighbors: 1, coupling: -1}]", 6, 1, 16},
		{"custom, terms: [{sites: [[0, 0], [1, 0]], coupling: 1}]", 6, 1, 16},
		{"potts, q: 3, beta: -15", 8, 3, 1},
		{"custom, states: 6, terms: [{neighbors: 1, interaction: cosine, coupling: 1}]", 6, 6, 2},
		{"blume-capel, beta: 1.6, d: 1.9", 6, 1, 4},
		{baxterWu, 9, 3, 1},
		{baxterWu, 8, 0, 0},
	} {
		steps := compilePlan(t, c.model, c.side, c.side).Steps
		steps = slices.DeleteFunc(steps, func(s update.Step) bool { return s.Cluster == nil })
		if len(steps) != c.moveCount || slices.ContainsFunc(steps, func(s update.Step) bool { return s.Period != c.period }) {
			t.Errorf("%s has the cluster steps %v, expected %d of period %d", c.model, steps, c.moveCount, c.period)
		}
	}
}

func TestNoCellOfAColorReadsWhatAnotherFlips(t *testing.T) {
	for _, plan := range []*update.Plan{
		compilePlan(t, "custom, lattice: triangular, terms: [{neighbors: 1, coupling: 1}, "+
			"{neighbors: 3, coupling: 1}]", 7, 5),
		compilePlan(t, "ising-higgs, tanh_k: 0.5, tanh_j: -0.2", 3, 4, 5),
	} {
		for _, step := range plan.Steps {
			if step.Local != nil {
				checkColors(t, plan.Shape, step.Local)
			}
		}
	}
}

func checkColors(t *testing.T, shape lattice.Shape, move *update.LocalMove) {
	getIndex := func(cell int32, field lattice.Spin) int {
		return field.Field*shape.Volume() + shape.Index(shape.Position(int(cell)).Plus(field.At))
	}
	used := slices.Clone(move.Flips)
	for _, term := range move.Change {
		used = append(used, term.Factors...)
	}
	for _, cells := range move.Colors {
		writers := map[int]int32{}
		for _, cell := range cells {
			for _, field := range move.Flips {
				writers[getIndex(cell, field)] = cell
			}
		}
		for _, cell := range cells {
			for _, field := range used {
				if writer, ok := writers[getIndex(cell, field)]; ok && writer != cell {
					t.Fatalf("cells %d and %d have one color", cell, writer)
				}
			}
		}
	}
	if cellCount := len(slices.Concat(move.Colors...)); cellCount != shape.Volume() {
		t.Errorf("the colors hold %d cells, expected %d", cellCount, shape.Volume())
	}
}
