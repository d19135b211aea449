package current

import (
	"math"
	"testing"

	"blockspin/stages/correlate"
	"blockspin/stages/dimensions"
	"blockspin/stages/internal/stagetest"
	"blockspin/stages/internal/stats"
	"blockspin/stages/learn"
	"blockspin/stages/sample"
)

func TestAshkinTellerHasACurrentAndTheGaugeModelNone(t *testing.T) {
	const rest = `
  g: {kind: correlate, from: c}
  d: {kind: dimensions, from: g}
  v: {kind: current, from: d}`
	b := stagetest.New(t, sample.Kind, correlate.Kind, dimensions.Kind, Kind)
	run := b.Run("stages:\n  c: {kind: sample, model: {name: ashkin-teller, h: 2.6458}, snapshots: 2e4, chains: 512, each: {size: [8, 12]}}"+rest, "stages.g.block=[2, 2, 4]")
	stagetest.Agrees(t, "flux ratio", run.Rows("v", "table", "operator", "current_z", "current", yes)[0].Estimate("ratio"), 1, 0.1)
	run.Rows("v", "table", "operator", "any", "current", yes)

	run = b.Run("stages:\n  c: {kind: sample, model: {name: ising-higgs, tanh_k: 0.6367}, snapshots: 1e5, sweeps_between: 8, each: {size: [4, 6, 8]}}" + rest)
	run.Rows("v", "table", "operator", "any", "current", no)
	if ratio := run.Rows("v", "table", "operator", "dA_x")[0].Estimate("ratio"); ratio.Value < 2 {
		t.Errorf("a gradient has the ratio %v", ratio)
	}
}

func TestVerdicts(t *testing.T) {
	if got, _ := combineVerdicts(nil, false); got != undecided {
		t.Errorf("without a look at any vector the verdict is %s", got)
	}
	type e = stats.Estimate
	exact := e{Value: 0, Error: 0.03}
	if got, _ := judgeCandidate(candidate{excess: exact, ratio: e{Value: 1, Error: 0.01}, isTensor: true}); got != no {
		t.Errorf("a tensor's component has the verdict %s", got)
	}
	if got, _ := judgeCandidate(candidate{excess: exact, ratio: e{Value: 1.6, Error: 0.01}, mayBeOblique: true}); got != undecided {
		t.Errorf("an oblique component has the verdict %s", got)
	}
	missing := e{Value: math.NaN(), Error: math.NaN()}
	for _, c := range []struct {
		excess, ratio e
		want          string
	}{
		{e{Value: 0.02, Error: 0.03}, e{Value: 1.01, Error: 0.01}, yes},
		{e{Value: 0.02, Error: 0.03}, e{Value: 1.6, Error: 0.05}, no},
		{e{Value: 0.2, Error: 0.03}, e{Value: 1.01, Error: 0.01}, no},
		{e{Value: 0.2, Error: 0.5}, e{Value: 1.01, Error: 0.01}, undecided},
		{e{Value: 0.02, Error: 0.03}, missing, undecided},
		{missing, missing, undecided},
	} {
		if got, reason := judgeCandidate(candidate{excess: c.excess, ratio: c.ratio}); got != c.want {
			t.Errorf("%v: got %s: %s", c, got, reason)
		}
	}
}

// The gradient of the spin is a doublet, so one output leaves out a vector that is as strong as the one it finds.
func TestStrengthLimitNeedsASpareOutput(t *testing.T) {
	const spec = `stages:
  c: {kind: sample, model: {name: ising, beta: 0.44068679}, snapshots: 3e4, each: {size: [8, 12, 16]}}
  t: {kind: sample, model: {name: ising, beta: 0.44068679}, snapshots: 1e4, size: 16, stream: training}
  o: {kind: learn, from: t, block: 2, buffer: 5, method: spectral, sector: {space: vector}, operators: 1, max_pairs: 2e5}
  g: {kind: correlate, from: c, operators: o}
  d: {kind: dimensions, from: g}
  v: {kind: current, from: d}`
	b := stagetest.New(t, sample.Kind, learn.Kind, correlate.Kind, dimensions.Kind, Kind)
	if limit := b.Run(spec).Rows("v", "table", "operator", "any")[0]["strength_limit"]; limit != nil {
		t.Errorf("with one output for a doublet the limit is %v, expected none", limit)
	}
	run := b.Run(spec, "stages.o.operators=6")
	strength := run.Rows("o", "table", "operator", "O2")[0].Estimate("strength").Value
	limit, _ := run.Rows("v", "table", "operator", "any")[0]["strength_limit"].(float64)
	if !(limit > 0 && limit < strength) {
		t.Errorf("with spare outputs the limit is %v, expected one below the doublet's strength %v", limit, strength)
	}
}
