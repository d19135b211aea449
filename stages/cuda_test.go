//go:build cuda && linux

package stages

import (
	"fmt"
	"math"
	"testing"

	"blockspin/runner"
	"blockspin/stages/internal/stagetest"
)

// With keep: true the CPU measures stored snapshots of the GPU's chains, and with keep: false the GPU measures them.
const cudaSpec = `
x-model: &model {%s}
x-sample: &sample {kind: sample, model: *model, size: %s, warmup: 60, sweeps_between: 2}
stages:
  training: {<<: *sample, snapshots: 4096, stream: training}
  learned: {kind: learn, from: training, method: spectral, buffer: 1, batch: 1024, max_pairs: 5e4, %s}
  stored: {<<: *sample, chains: 512, snapshots: 1024, device: cuda}
  live: {<<: *sample, chains: 512, snapshots: 1024, device: cuda, keep: false}
  stored-observe: {kind: observe, from: stored}
  live-observe: {kind: observe, from: live}
  stored-learned: {kind: correlate, from: stored, operators: learned}
  live-learned: {kind: correlate, from: live, operators: learned}
  stored-known: {kind: correlate, from: stored}
  live-known: {kind: correlate, from: live}
`

func TestCUDAAccumulatorsMatchThoseOfTheCPU(t *testing.T) {
	for name, c := range map[string]struct{ model, size, learning string }{
		"table":       {"name: ising-higgs, tanh_k: 0.4", "6", "block: 2, operators: 2"},
		"mixed radix": {"name: potts, beta: -1.5", "8", "block: 3, operators: 3"},
		"wavevector": {
			"name: custom, lattice: triangular, beta: 0.5, terms: [{neighbors: 1, coupling: -1}]", "12",
			"block: 3, operators: 2",
		},
		"network":     {"name: ising, beta: 0.4", "12", "block: 5, operators: 2, sector: {space: scalar}"},
		"symmetrized": {"name: ising, beta: 0.4", "12", "block: 5, operators: 2, symmetrize: true"},
		"products":    {"name: ashkin-teller, h: 2.6458, dtau: 0.3", "[8, 8, 8]", "block: [2, 2, 3], operators: 2"},
		"chain":       {"name: ising, dim: 1, beta: 0.6", "16", "block: 2, operators: 1"},
		"chunks":      {"name: ising, beta: 0.2", "68", "block: 2, operators: 1"},
	} {
		t.Run(name, func(t *testing.T) {
			bench := stagetest.New(t, Kinds()...)
			bench.OpenDevice = OpenDevice
			run := bench.Run(fmt.Sprintf(cudaSpec, c.model, c.size, c.learning))
			if run.Outcome("live").Device == "" {
				t.Fatal("the chains did not run on the GPU")
			}
			if run.Outcome("stored-observe").Files.Digest() != run.Outcome("live-observe").Files.Digest() {
				t.Error("observe gives other bytes on the GPU")
			}
			for _, operators := range []string{"learned", "known"} {
				compareCorrelators(t, run.Rows("live-"+operators, runner.MainTable), run.Rows("stored-"+operators, runner.MainTable))
			}
		})
	}
}

// compareCorrelators allows for rounding, which is far below the statistical error.
func compareCorrelators(t *testing.T, actual, expected []stagetest.Row) {
	if len(actual) != len(expected) || len(actual) == 0 {
		t.Fatalf("got %d rows, expected %d", len(actual), len(expected))
	}
	for i, row := range expected {
		difference := actual[i]["value"].(float64) - row["value"].(float64)
		if math.Abs(difference) > 1e-3*row["error"].(float64)+1e-7 {
			t.Fatalf("got %v, expected %v", actual[i], row)
		}
	}
}
