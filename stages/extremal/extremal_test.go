package extremal

import (
	"math"
	"slices"
	"testing"

	"blockspin/stages/internal/figure"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/stagetest"
	"blockspin/stages/learn"
	"blockspin/stages/sample"
)

func newBench(t *testing.T) *stagetest.Bench { return stagetest.New(t, sample.Kind, learn.Kind, Kind) }

// A linear operator is largest where each spin has the sign of its weight.
func TestLinearOperatorsPeakAtTheSignsOfTheirFilters(t *testing.T) {
	const text = `stages:
  c: {kind: sample, model: {name: ising, beta: 0.44}, size: 12, snapshots: 1e4}
  l: {kind: learn, from: c, block: 3, buffer: 2, method: spectral, operators: 3, encoder: {architecture: linear}, max_pairs: 5e5}
  e: {kind: extremal, from: l}`
	b := newBench(t)
	run := b.Run(text)
	for _, row := range run.Rows("l", "filters") {
		for which, sign := range map[string]float64{"maximum": 1, "minimum": -1} {
			spin := run.Rows("e", "spins", "operator", row["operator"], "extremum", which, "x", row["x"], "y", row["y"])[0]["spin"].(int)
			if sign*float64(spin)*row["weight"].(float64) < -1e-5 {
				t.Errorf("the %s has %d at %v", which, spin, row)
			}
		}
	}
	// The two gradients come out along the axes, so a mirror-symmetric block leaves nothing of them.
	slices := run.Rows("e", "table", "operator", "O2", "extremum", "maximum")[0]["slice"].(string)
	if slices[0] == slices[10] || (slices[0] == slices[2]) == (slices[0] == slices[8]) {
		t.Errorf("a gradient peaks at %s", slices)
	}
	free := run.Rows("e", "table", "operator", "O2")[0]["value"].(float64)
	if held := b.Run(text, "stages.e.symmetry=reflections").Rows("e", "table", "operator", "O2")[0]["value"].(float64); math.Abs(held) > 0.15*free {
		t.Errorf("a gradient reaches %g of %g on symmetric blocks", held, free)
	}
}

// The expected extrema come from all 81 states of the block.
func TestThreeStateExtremaEqualThoseOfEnumeration(t *testing.T) {
	const text = `stages:
  c: {kind: sample, model: {name: blume-capel, beta: 0.6, d: 0.6}, size: 8, snapshots: 4e3}
  l: {kind: learn, from: c, block: 2, buffer: 1, method: spectral, operators: 3, max_pairs: 2e5}
  e: {kind: extremal, from: l}
  symmetric: {kind: extremal, from: l, symmetry: rotations}`
	b := newBench(t)
	run := b.Run(text)
	learned, err := operator.Read(figure.Result{Store: b.Store}, run.Outcome("l").Files[operator.FileName])
	if err != nil {
		t.Fatal(err)
	}
	const stateCount, siteCount, configurationCount = 3, 4, 81
	batch := learned.Model.NewBatch(learned.Block)
	for configuration := range configurationCount {
		for site, digits := 0, configuration; site < siteCount; site, digits = site+1, digits/stateCount {
			batch.Spins[digits%stateCount*siteCount+site].Set(configuration)
		}
	}
	values := simd.NewMatrix(len(learned.Names), simd.Width)
	indices := lattice.NewLocator(learned.Block).Locate(nil, learned.Spins().Spins, lattice.Vector{})
	operator.NewSet(learned.Model, learned.Block, nil, learned).Evaluator().Evaluate(values, batch.Array(), indices)
	for k, name := range learned.Names {
		all := values.Row(k)[:configurationCount]
		uniform := []float32{all[0], all[40], all[80]} // 0000, 1111 and 2222 in base 3
		for stage, candidates := range map[string][]float32{"e": all, "symmetric": uniform} {
			for which, expected := range map[string]float32{"maximum": slices.Max(candidates),
				"minimum": slices.Min(candidates)} {
				actual := run.Rows(stage, "table", "operator", name, "extremum", which)[0]["value"].(float64)
				configuration := 0
				for _, row := range slices.Backward(run.Rows(stage, "spins", "operator", name, "extremum", which)) {
					configuration = stateCount*configuration + slices.Index(learned.Model.Alphabet().States,
						float64(row["spin"].(int)))
				}
				if math.Abs(actual-float64(expected)) > 1e-5 || math.Abs(float64(all[configuration]-expected)) > 1e-5 {
					t.Errorf("%s: the %s of %s is %g at spins that give %g, expected %g", stage, which, name, actual,
						all[configuration], expected)
				}
			}
		}
	}
}

func TestPlaquettesStayTheProductsOfTheirBonds(t *testing.T) {
	run := newBench(t).Run(`stages:
  c: {kind: sample, model: {name: ising-higgs, tanh_k: 0.6367}, size: 6, snapshots: 4e3}
  l: {kind: learn, from: c, block: 3, buffer: 1, max_pairs: 2e5}
  e: {kind: extremal, from: l}`)
	spin := func(which, field string, x, y int) int {
		return run.Rows("e", "spins", "extremum", which, "field", field, "x", x, "y", y, "z", 1)[0]["spin"].(int)
	}
	for _, which := range []string{"maximum", "minimum"} {
		for corner := range 4 {
			x, y := corner%2, corner/2
			if spin(which, "plaquette_xy", x, y) != spin(which, "bond_x", x, y)*spin(which, "bond_x", x, y+1)*spin(which, "bond_y", x, y)*spin(which, "bond_y", x+1, y) {
				t.Errorf("the %s is not physical at %d, %d", which, x, y)
			}
		}
	}
}
