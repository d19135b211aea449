package sample_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/stagetest"
	"blockspin/stages/internal/stats"
	"blockspin/stages/observe"
	"blockspin/stages/sample"
)

func newBench(t *testing.T) *stagetest.Bench { return stagetest.New(t, sample.Kind, observe.Kind) }

func spec(fields string) string {
	return "stages: {c: {kind: sample, " + fields + "}, o: {kind: observe, from: c}}"
}

const (
	critical      = "model: {name: ising, beta: 0.44068679350977}, "
	multicritical = "model: {name: ising-higgs, tanh_k: 0.6367}, "
)

func observed(run stagetest.Run, name string) stagetest.Row {
	return run.Rows("o", "table", "observable", name)[0]
}

func TestIsingHasKaufmansEnergy(t *testing.T) {
	for size, energy := range map[int]float64{4: -1.565623788, 16: -1.453064853, 64: -1.423938390} {
		run := newBench(t).Run(spec(critical + fmt.Sprintf("size: %d, snapshots: 1.5e5", size)))
		stagetest.Agrees(t, "energy", observed(run, "energy").Estimate("value"), energy, 0.01/float64(size)+1e-4)
		if size == 64 { // Salas and Sokal's limits, which this size is within 0.002 of
			stagetest.Agrees(t, "Binder ratio", observed(run, "binder_ratio").Estimate("value"), 1.1679229, 0.002)
			stagetest.Agrees(t, "xi/L", observed(run, "xi_over_l").Estimate("value"), 0.9050488, 0.004)
		}
	}
}

func TestChainHasItsExactCorrelations(t *testing.T) {
	const size, beta = 21, 0.7
	run := newBench(t).Run(spec("model: {name: ising, dim: 1, beta: 0.7}, size: 21, snapshots: 1e5"))
	for _, row := range run.Rows("o", "correlation")[1:] {
		x, r := math.Tanh(beta), float64(row["distance"].(int))
		stagetest.Agrees(t, "G", row.Estimate("value"), (math.Pow(x, r)+math.Pow(x, size-r))/(1+math.Pow(x, size)), 0.003)
	}
}

// On the self-dual line <B> + c <P> = (1 + x^2)/(1 - x^2), with c = 2x/(1 - x^2), at every size.
func TestGaugeModelObeysItsDualityIdentity(t *testing.T) {
	for _, fields := range []string{"size: 4", "size: [6, 5, 8]"} {
		for _, x := range []float64{0.6367, 0.75} {
			run := newBench(t).Run(spec(fmt.Sprintf("model: {name: ising-higgs, tanh_k: %v}, snapshots: 1e5, %s", x, fields)))
			bond, plaquette, c := observed(run, "bond").Estimate("value"), observed(run, "plaquette").Estimate("value"), 2*x/(1-x*x)
			// The two are positively correlated, so the sum of their errors bounds the error.
			bond.Value, bond.Error = bond.Value+c*plaquette.Value, bond.Error+c*plaquette.Error
			stagetest.Agrees(t, "B + cP", bond, (1+x*x)/(1-x*x), 0.002)
		}
	}
}

// snapshots reads a corpus by chain and sweep.
func snapshots(t *testing.T, b *stagetest.Bench, fields string) map[[2]int]string {
	all := map[[2]int]string{}
	b.Inside(spec(fields), "c", func(c *runner.Context, from *schema.Instance) {
		manifest, err := corpus.Open(c, c.InputDigest(from, corpus.FileName))
		for _, entry := range manifest.Shards {
			var shard *artifacts.Shard
			if shard, err = corpus.ReadShard(c, entry.Digest, nil); err != nil {
				break
			}
			for row, spins := range shard.Spins {
				all[[2]int{int(shard.Chain[row]), int(shard.Sweep[row])}] = string(spins)
			}
		}
		if err != nil {
			t.Error(err)
		}
	})
	return all
}

func TestWarmupAndSpacingAreObeyedExactly(t *testing.T) {
	b := newBench(t)
	dense := snapshots(t, b, multicritical+"size: 4, chains: 600, snapshots: 12001, warmup: 300, sweeps_between: 1")
	sparse := snapshots(t, b, multicritical+"size: 4, chains: 600, snapshots: 1800, warmup: 305, sweeps_between: 5")
	if len(dense) != 12001 || len(sparse) != 1800 || dense[[2]int{0, 321}] == "" || dense[[2]int{599, 301}] == "" {
		t.Fatalf("got %d and %d snapshots, or at other sweeps", len(dense), len(sparse))
	}
	for place, spins := range sparse {
		if place[1]%5 != 0 || dense[place] != spins {
			t.Fatalf("chain %d differs at sweep %d", place[0], place[1])
		}
	}
	other := snapshots(t, b, multicritical+"size: 4, chains: 600, snapshots: 600, warmup: 300, sweeps_between: 1, stream: b")
	if place := [2]int{0, 301}; other[place] == dense[place] {
		t.Error("another stream has the same chains")
	}
}

func TestBiasedCorporaAreRefused(t *testing.T) {
	for fields, want := range map[string]string{
		multicritical + "size: 12, snapshots: 5e3, warmup: 40, sweeps_between: 2":             "not in equilibrium after a warmup of 40",
		critical + "size: 32, snapshots: 1e3, warmup: 0, sweeps_between: 1":                   "raise warmup",
		"model: {name: ising-higgs, tanh_k: 0.62}, size: 16, snapshots: 1e3, max_warmup: 256": "no equilibrium after 256 sweeps",
	} {
		run := newBench(t).Try(spec(fields))
		if !strings.Contains(fmt.Sprint(run.Err()), want) || run.Outcome("o").Status != runner.Skipped {
			t.Errorf("%s: got %v", fields, run.Err())
		}
	}
}

func TestFrozenAndTinyCorporaStillRun(t *testing.T) {
	frozen := newBench(t).Run(spec("model: {name: ising, beta: 10}, size: 4, snapshots: 2e3"))
	if row := observed(frozen, "energy"); row["value"] != -2.0 || row["error"] != 0.0 {
		t.Errorf("got %v", row)
	}
	if row := observed(newBench(t).Run(spec(critical+"size: 2, snapshots: 1")), "energy"); row["error"] != nil || row["note"] == nil {
		t.Errorf("got %v", row)
	}
}

func TestTemperingMatchesEnumeration(t *testing.T) {
	shape, betas := lattice.Shape{4, 3}, []float64{0.1, 0.35, 0.6}
	// The probability of each sum of bonds, at each beta.
	probabilities := make([][25]float64, len(betas))
	for state := range 1 << 12 {
		for k, beta := range betas {
			broken := brokenBonds(shape, state)
			probabilities[k][broken] += math.Exp(-2 * beta * float64(broken))
		}
	}
	b := newBench(t)
	for k, beta := range betas {
		floats.Scale(1/floats.Sum(probabilities[k][:]), probabilities[k][:])
		fields := fmt.Sprintf("model: {name: ising, beta: %v}, size: [4, 3], snapshots: 1e5, sweeps_between: 12, tempering: {coupling: beta, values: [0.1, 0.35, 0.6]}", beta)
		var observed [25]float64
		for _, spins := range snapshots(t, b, fields) {
			observed[brokenBonds(shape, int(spins[0])|int(spins[1])<<8)]++
		}
		var chi2, freedom float64
		for broken, probability := range probabilities[k] {
			if expected := 1e5 * probability; expected > 10 {
				excess := observed[broken] - expected
				chi2, freedom = chi2+excess*excess/expected, freedom+1
			}
		}
		if p := (distuv.ChiSquared{K: freedom}).Survival(chi2); !(p > 1e-3) {
			t.Errorf("at beta %v the fit has probability %g", beta, p)
		}
		if k > 0 {
			var rate float64
			for low, p := range probabilities[k-1] {
				for high, q := range probabilities[k] {
					rate += p * q * min(1, math.Exp(-2*(beta-betas[k-1])*float64(low-high)))
				}
			}
			row := b.Run(spec(fields)).Rows("c", "tempering")[k-1]
			if stagetest.Agrees(t, "swap rate", row.Estimate("swap_rate"), rate, 0.002); row["round_trips"].(float64) < 10 {
				t.Errorf("got %v", row)
			}
		}
	}
}

func brokenBonds(shape lattice.Shape, state int) (broken int) {
	for i, at := range shape.Positions() {
		for axis := range shape {
			broken += (state>>i ^ state>>shape.Index(at.Plus(lattice.Unit(axis)))) & 1
		}
	}
	return broken
}

// The reference is from a separate C program.
func TestAshkinTellerMatchesTheReference(t *testing.T) {
	run := newBench(t).Run(spec("model: {name: ashkin-teller, h: 2.6458}, size: 8, snapshots: 2e4"))
	for name, want := range map[string]stats.Estimate{"binder_ratio": {Value: 1.2037, Error: 0.0036}, "spatial_bond": {Value: 0.2786, Error: 3e-4}, "time_bond": {Value: 0.6968, Error: 3e-4}} {
		if got := observed(run, name).Estimate("value"); !(got.Deviations(want) < 3) {
			t.Errorf("%s is %v, want %v", name, got, want)
		}
	}
}
