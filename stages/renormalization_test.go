package stages

import (
	"math"
	"os"
	"regexp"
	"testing"

	"blockspin/stages/internal/stagetest"
)

// Decimation takes a chain to one with tanh beta' = tanh^2 beta, whose xi is -1/ln tanh beta'.
func TestDecimatedChainHasTheExactCouplingsAndLength(t *testing.T) {
	run := newBench(t).Run(`stages:
  chains: {kind: sample, model: {name: ising, dim: 1}, size: 64, snapshots: 4e4, each: {model.beta: [0.7, 0.85, 1]}}
  halved: {kind: coarsen, from: chains, rule: decimation}
  near: {kind: couplings, from: &last {stage: halved, where: {model.beta: 1}}}
  all: {kind: couplings, from: *last, pairs: all}
  decay: {kind: lengths, from: halved, critical_beta: 100, power: 0}
  large: {kind: observe, from: {stage: chains, where: {model.beta: 1}}}
  grid: {kind: sample, model: {name: ising, dim: 1}, size: 32, snapshots: 1e5, each: {model.beta: [0.5, 0.6, 0.7, 0.8]}}
  small: {kind: observe, from: grid}
  flow: {kind: flow, from: large, onto: small}`)
	exact := math.Log(math.Cosh(2)) / 2
	stagetest.Agrees(t, "the nearest coupling", run.Rows("near", "table")[0].Estimate("value"), exact, 0.005)
	stagetest.Agrees(t, "the next one", run.Rows("near", "table")[1].Estimate("value"), 0, 0.005)
	pairs := run.Rows("all", "table")
	if stagetest.Agrees(t, "the mean of the pairs", pairs[0].Estimate("value"), exact, 0.005); len(pairs) != 1 || pairs[0]["coupled_pairs"] != 32 {
		t.Errorf("the pairs are %v", pairs)
	}
	stagetest.Agrees(t, "xi", run.Rows("decay", "lengths", "beta", 1.0)[0].Estimate("xi"), -1/math.Log(math.Tanh(exact)), 0.02)
	// A chain's second-moment length is sqrt(t)/(1 - t), with t = tanh beta.
	moment := func(beta float64) float64 { return math.Sqrt(math.Tanh(beta)) / (1 - math.Tanh(beta)) }
	learned := run.Rows("flow", "table")[0].Estimate("beta_prime")
	if got, want := moment(learned.Value), moment(1)/2; math.Abs(got-want) > 4*(moment(learned.Value+learned.Error)-got) || learned.Error > 0.03 {
		t.Errorf("beta' is %v, whose length is %v, want %v", learned, got, want)
	}
}

func TestMajorityRuleHasOnsagersExponentsAndKeepsMoreThanDecimation(t *testing.T) {
	run := newBench(t).Run(`stages:
  corpus: {kind: sample, model: {name: ising, beta: 0.44068679}, size: 32, snapshots: 3e4}
  majority: {kind: mcrg, from: corpus}
  rule: {kind: coarsen, from: corpus, rule: decimation}
  decimation: {kind: mcrg, from: corpus, by: rule}`)
	second := run.Rows("majority", "table", "step", 2)
	stagetest.Agrees(t, "y_t", second[0].Estimate("value"), 1, 0.01)
	stagetest.Agrees(t, "y_h", second[1].Estimate("value"), 1.875, 0.001)
	stagetest.Agrees(t, "the corpus's own coupling", run.Rows("majority", "score")[0].Estimate("nearest"), 0.44068679, 0.001)
	more, less := run.Rows("majority", "score")[1].Estimate("information"), run.Rows("decimation", "score")[1].Estimate("information")
	if !(less.Value > 0 && less.Value < more.Value-10*more.Error && more.Value < math.Ln2) {
		t.Errorf("majority keeps %v nats, and decimation %v", more, less)
	}
}

// Units in a random order, or with random signs, would have no correlation with their neighbours.
func TestPenalizedFieldsAreLocalAndTheirUnitsFormALattice(t *testing.T) {
	run := newBench(t).Run(`stages:
  corpus: {kind: sample, model: {name: ising, beta: 0.38}, size: 16, snapshots: 1e4}
  stack: {kind: rbm, from: corpus, layers: 1, epochs: 15, learning_rate: 0.1}
  fields: {kind: receptive, from: stack, corpus: corpus}
  hidden: {kind: coarsen, from: corpus, machine: stack}
  generated: {kind: generate, from: hidden, machine: stack}
  jumbled: {kind: generate, from: hidden, machine: stack, placed: false}
  measured: {kind: observe, from: [hidden, generated, jumbled]}`)
	if local := run.Rows("fields", "table")[0].Estimate("local"); local.Value < 0.85 {
		t.Errorf("%v of the squared weights are local, where 0.1 is chance", local)
	}
	energy := func(from string) float64 {
		return run.Rows("measured", "table", "from", from, "observable", "energy")[0].Estimate("value").Value
	}
	if !(energy("hidden") < -0.2 && energy("generated") < energy("jumbled")-0.03) {
		t.Errorf("the energies are %v hidden, %v generated and %v jumbled", energy("hidden"), energy("generated"), energy("jumbled"))
	}
}

func TestTheTutorialFindsTheTriangularLatticesExactValues(t *testing.T) {
	run := newBench(t).Run(string(regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(must(os.ReadFile("../docs/own-model.md")))[1]))
	stagetest.Agrees(t, "the critical coupling", run.Rows("point", "table")[0].Estimate("value"), math.Log(3)/4, 0.002)
	stagetest.Agrees(t, "sigma", run.Rows("spectrum", "table", "match", "sigma")[0].Estimate("delta"), 0.125, 0.012)
	stagetest.Agrees(t, "epsilon", run.Rows("spectrum", "table", "match", "epsilon")[0].Estimate("delta"), 1, 0.03)
}

func TestCustomIsingHasKaufmansEnergy(t *testing.T) {
	run := newBench(t).Run(`stages:
  corpus: {kind: sample, size: 16, snapshots: 2e4, model: {name: custom, terms: [{sites: [[0, 0], [1, 0]], coupling: &k 0.44068679}, {sites: [[0, 0], [0, 1]], coupling: *k}]}}
  measured: {kind: observe, from: corpus}`)
	stagetest.Agrees(t, "the energy", run.Rows("measured", "table", "observable", "energy")[0].Estimate("value"), -1.453064853, 0.002)
}

// The step size makes this lattice as hard to learn as one of 128 x 128 is at the default.
func TestTheDefaultBatchKeepsAWideLayersUnitsAlive(t *testing.T) {
	run := newBench(t).Run(`stages:
  corpus: {kind: sample, model: {name: ising, beta: 0.41}, size: 32, snapshots: 1e4}
  stack: {kind: rbm, from: corpus, layers: 1, epochs: 6, learning_rate: 0.48, each: [{seed: 1}, {batch: 60}]}
  fields: {kind: receptive, from: stack, corpus: corpus}`)
	rows := run.Rows("fields", "table")
	if own, small := rows[0]["unused"].(float64), rows[1]["unused"].(float64); own > 0.5 || small < 0.5 {
		t.Errorf("%v of the units are unused, and %v with a small batch", own, small)
	}
}
