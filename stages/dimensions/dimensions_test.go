package dimensions

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"blockspin/artifacts"
	"blockspin/stages/correlate"
	"blockspin/stages/critical"
	"blockspin/stages/internal/correlator"
	"blockspin/stages/internal/ensemble"
	"blockspin/stages/internal/scaling"
	"blockspin/stages/internal/stagetest"
	"blockspin/stages/internal/stats"
	"blockspin/stages/learn"
	"blockspin/stages/sample"
)

var seeds = flag.Int("seeds", 0, "seeds over which to compare the scatter of dimensions with their errors")

func newBench(t *testing.T) *stagetest.Bench {
	return stagetest.New(t, sample.Kind, learn.Kind, correlate.Kind, critical.Kind, Kind)
}

// analyzeSynthetic has two learned operators on a chain. The second is a field of dimension 1.5, plus 0.3
// of the first, whose dimension is 0.5.
func analyzeSynthetic(noise float64) []row {
	layout := correlator.Layout{Operators: make([]correlator.Operator, 2), Channels: make([]correlator.Channel, 1)}
	random, l := rand.New(rand.NewPCG(1, 2)), &ladder{}
	for _, size := range []int{8, 16, 32, 64} {
		layout.Size = []int{size}
		bins := stats.NewBins(100, layout.Quantities())
		for bin := range 100 {
			leading, own := (1+noise*random.NormFloat64())/float64(size), (1+noise*random.NormFloat64())/float64(
				size*size*size,
			)
			copy(bins.Count(bin, 1)[2:], []float64{leading, 0.3 * leading, 0.09*leading + own})
		}
		c := correlator.New(layout, bins, stats.NewBins(1, 0))
		l.rungs = append(l.rungs, rung{Correlators: c, shifted: c, increment: 1, moments: &ensemble.Ensemble{}})
	}
	return l.fitRows(l.buildRows(), scaling.Reference{})
}

func TestLeadingOperatorIsProjectedOut(t *testing.T) {
	stagetest.Agrees(t, "Delta", analyzeSynthetic(0.05)[1].fit.Estimate, 1.5, 0.03)
}

func TestPureNoiseHasNoDimension(t *testing.T) {
	if r := analyzeSynthetic(100)[0]; !math.IsNaN(r.fit.Value) || r.fit.Note == "" || r.match != unknown {
		t.Errorf("got %+v", r)
	}
}

func TestImpossibleCorrelationIsNoMatch(t *testing.T) {
	// The correlators of the learned operator with itself, with the known one, and of the known one with itself.
	for correlators, expected := range map[[3]float64]string{
		{1, 0.99, 1}: "known", {1, 2.7, 1}: unknown, {1, 1, -1}: unknown, {1, 0, 1}: unknown,
	} {
		layout := correlator.Layout{
			Operators: []correlator.Operator{{}, {Known: "known"}}, Channels: make([]correlator.Channel, 1),
		}
		layout.Size = []int{8}
		random, bins := rand.New(rand.NewPCG(1, 2)), stats.NewBins(100, layout.Quantities())
		for bin := range 100 {
			sums := bins.Count(bin, 1)[2:]
			for q, value := range correlators {
				sums[q] = value + 0.05*random.NormFloat64()
			}
		}
		l := &ladder{rungs: []rung{{Correlators: correlator.New(layout, bins, stats.NewBins(1, 0))}}}
		if found := l.identify(row{axis: correlator.AllAxes}, nil); found.match != expected ||
			found.correlation.Estimate().Value > 1.05 {
			t.Errorf(
				"%v: got %s with a correlation of %v, expected %s", correlators, found.match,
				found.correlation.Estimate(), expected,
			)
		}
	}
}

// runLadder returns the row of the leading operator for a ladder at one coupling.
func runLadder(t *testing.T, model, snapshots, sizes string) stagetest.Row {
	run := newBench(t).Run(fmt.Sprintf(`stages:
  c: {kind: sample, model: %s, snapshots: %s, chains: 512, keep: false, each: {size: [%s]}}
  g: {kind: correlate, from: c}
  d: {kind: dimensions, from: g}`, model, snapshots, sizes))
	return run.Rows("d", "table")[0]
}

func TestLadderThatIsNotCriticalHasNoDimensions(t *testing.T) {
	for model, expected := range map[string]string{
		"{name: ising, beta: 0.425}":          `disordered phase; the critical beta is above 0.425, near 0.4`,
		"{name: ising, beta: 0.455}":          `an ordered phase; the critical beta is below 0.455, near 0.4`,
		"{name: ising-higgs, tanh_k: 0.65}":   `not critical`,
		"{name: ising, beta: 0.3}":            `disordered phase; any critical beta is above 0.3`,
		"{name: heisenberg, dim: 2, beta: 2}": `disordered phase`,
	} {
		sigma := runLadder(t, model, "1e4", "4, 6, 8, 12")
		if note := fmt.Sprint(sigma["note"]); sigma["delta"] != nil || !strings.Contains(note, expected) {
			t.Errorf("%s: got %v", model, sigma)
		}
	}
}

func TestCouplingInsideACriticalPhaseHasDimensions(t *testing.T) {
	// Spin waves give Delta = 1/(4 pi K), where the stiffness is K = beta - 1/4 - 1/(24 beta) + ... at large beta.
	const beta = 3.0
	sigma := runLadder(t, fmt.Sprintf("{name: xy, dim: 2, beta: %v}", beta), "2.5e4", "6, 12, 24, 48")
	stagetest.Agrees(t, "sigma", sigma.Estimate("delta"), 1/(4*math.Pi*(beta-0.25-1/(24*beta))), 0.005)
}

func TestVerdictOtherThanContinuousGivesNoDimensions(t *testing.T) {
	run := newBench(t).Run(`stages:
  c: {kind: sample, model: {name: potts, q: 10, beta: 1.39}, snapshots: 1e4, chains: 512, each: {size: [4, 6, 8]}}
  point: {kind: critical, from: c, coupling: beta}
  g: {kind: correlate, from: c}
  d: {kind: dimensions, from: g, critical: point}
  alone: {kind: dimensions, from: g}`)
	for _, r := range append(run.Rows("d", "table"), run.Rows("alone", "table")...) {
		if r["delta"] != nil || !strings.Contains(r["note"].(string), "first-order") {
			t.Errorf("got %v", r)
		}
	}
}

func TestLadderFarFromTheCriticalPointIsSampledAgainThere(t *testing.T) {
	run := newBench(t).Run(`stages:
  c: {kind: sample, model: {name: ising, beta: 0.432}, snapshots: 5e4, keep: false, each: {size: [4, 6, 8, 12, 16]}}
  point: {kind: critical, from: c, coupling: beta}
  g: {kind: correlate, from: c}
  d: {kind: dimensions, from: g, critical: point}`)
	stagetest.Agrees(t, "sigma", run.Rows("d", "table", "operator", "sigma")[0].Estimate("delta"), 0.125, 0.012)
	stagetest.Agrees(t, "beta", run.Rows("d", "coupling")[0].Estimate("value"), math.Log(1+math.Sqrt2)/2, 0.0015)
	largest := run.Rows("d", "sizes", "size", 16)[0]
	if math.Abs(largest["sampled_at"].(float64)-0.4407) > 0.004 ||
		largest["reweighted_by"].(float64) > scaling.MaxLinearReach {
		t.Errorf("got %v", largest)
	}
}

func TestLearnedIsingOperatorsHaveOnsagersDimensions(t *testing.T) {
	const text = `stages:
  c: &c {kind: sample, model: {name: ising, beta: 0.44068679350977}, size: 16, snapshots: 2e4, stream: training}
  odd: &l {kind: learn, from: c, block: 2, buffer: 3, method: spectral, operators: 3, max_pairs: 1e6, sector: {flip: odd}}
  even: {<<: *l, operators: 1, sector: {flip: even}}
  ladder: {<<: *c, stream: ladder, snapshots: 1e5, each: {size: [8, 12, 16, 24, 32]}}
  g: {kind: correlate, from: ladder, operators: [odd, even]}
  d: {kind: dimensions, from: g, expect: {sigma: {value: 0.125}}}`
	run := newBench(t).Run(text)
	sigma := run.Rows("d", "table", "operator", "O1", "match", "sigma", "expected", 0.125)[0]
	stagetest.Agrees(t, "sigma", sigma.Estimate("delta"), 0.125, 0.005)
	stagetest.Agrees(t, "its sum rule", sigma.Estimate("sum_rule"), 1, 0.01)
	stagetest.Agrees(
		t, "epsilon", run.Rows("d", "table", "operator", "O4", "match", "epsilon")[0].Estimate("delta"), 1, 0.03,
	)
	gradient := run.Rows("d", "gradients", "match", "dsigma", "parent", "O1")[0]
	stagetest.Agrees(t, "dsigma less sigma", gradient.Estimate("difference"), 1, 0.04)
	for _, axis := range []string{"x", "y"} {
		stagetest.Agrees(
			t, "dsigma", run.Rows("d", "table", "match", "dsigma", "axis", axis)[0].Estimate("delta"), 1.125, 0.04,
		)
	}
}

func TestCorrelatorsAreReweightedToTheCriticalPoint(t *testing.T) {
	const text = `stages:
  near: &c {kind: sample, model: {name: ising, beta: 0.4425}, snapshots: 2e5, each: {size: [4, 6, 8, 12, 16]}}
  point: {kind: critical, from: near, coupling: beta}
  g: {kind: correlate, from: near}
  d: {kind: dimensions, from: g, critical: point}
  raw: {kind: dimensions, from: g}
  there: {<<: *c, model: {name: ising, beta: {from: point}}, snapshots: 1e5}
  h: {kind: correlate, from: there}
  e: {kind: dimensions, from: h}`
	run := newBench(t).Run(text)
	for _, stage := range []string{"d", "e", "raw"} {
		sigma := run.Rows(stage, "table", "operator", "sigma")[0]
		stagetest.Agrees(t, "sigma", sigma.Estimate("delta"), 0.125, 0.01)
		parts := []float64{
			sigma["statistical"].(float64),
			sigma["extrapolation"].(float64),
			sigma["coupling"].(float64),
		}
		if total := math.Hypot(parts[0], math.Hypot(parts[1], parts[2])); parts[2] < 1e-4 ||
			math.Abs(total/sigma["error"].(float64)-1) > 1e-9 {
			t.Errorf("%s: the error's parts are %v", stage, parts)
		}
	}
	pair := func(stage string) stats.Estimate {
		return run.Rows(stage, "pairs", "operator", "sigma", "estimator", "planes", "size", 8)[0].Estimate("delta")
	}
	if pair("d").Deviations(pair("e")) > 3 || pair("d").Deviations(pair("raw")) < 3 {
		t.Errorf("reweighted %v, resampled %v, as sampled %v", pair("d"), pair("e"), pair("raw"))
	}
}

func TestPrecisionSamplesOnUntilItIsReachedOrCapped(t *testing.T) {
	const text = `stages:
  c: {kind: sample, model: {name: ising, beta: 0.44068679350977}, snapshots: 8192, keep: false, each: {size: [4, 6, 8, 12]}}
  g: {kind: correlate, from: c}
  d: {kind: dimensions, from: g, precision: {epsilon: 0.05}, max_snapshots: 1e6}`
	b := newBench(t)
	run := b.Run(text)
	epsilon := run.Rows("d", "table", "operator", "epsilon")[0]
	stagetest.Agrees(t, "epsilon", epsilon.Estimate("delta"), 1, 0.05)
	if shards := storedShards(t, b.Store); shards > 0 {
		t.Errorf("%d shards were kept", shards)
	}

	var rows []string
	for _, row := range run.Rows("d", "sizes") {
		rows = append(rows, fmt.Sprintf("{size: %v, snapshots: %v}", row["size"], row["snapshots"]))
	}
	direct := newBench(
		t,
	).Run(strings.Replace(text, "{size: [4, 6, 8, 12]}", "["+strings.Join(rows, ", ")+"]", 1), "stages.c.keep=true", "stages.d.precision.epsilon=1")
	if got := direct.Rows("d", "table", "operator", "epsilon")[0]; got["delta"] != epsilon["delta"] {
		t.Errorf("%v gives %v directly, and %v by extension", rows, got["delta"], epsilon["delta"])
	}

	capped := b.Run(text, "stages.d.max_snapshots=2e4", "stages.d.precision.epsilon=0.001")
	note := fmt.Sprint(capped.Rows("d", "table", "operator", "epsilon")[0]["note"])
	if !strings.Contains(note, "max_snapshots") || len(capped.Rows("d", "sizes", "snapshots", 20000)) != 4 {
		t.Errorf("got %s with %v", note, capped.Rows("d", "sizes"))
	}
}

func storedShards(t *testing.T, store *artifacts.Store) (n int) {
	names, _ := filepath.Glob(store.Root() + "/objects/*/*")
	for _, name := range names {
		content, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(string(content), "blockspin.layout") {
			n++
		}
	}
	return n
}

func TestScatterOverSeedsIsTheStatisticalError(t *testing.T) {
	if *seeds == 0 {
		t.Skip("make test-long runs it")
	}
	const text = `stages:
  c: &c {kind: sample, model: {name: ising-higgs, tanh_k: 0.6367}, size: 8, snapshots: 1e4, stream: training}
  l: {kind: learn, from: c, block: 2, buffer: 2, method: spectral, operators: 2, sector: {space: scalar}, max_pairs: 2e6}
  ladder: {<<: *c, stream: ladder, snapshots: 5e4, each: {size: [4, 6, 8, 10]}}
  g: {kind: correlate, from: ladder, operators: l}
  d: {kind: dimensions, from: g}`
	var values, errors [2][]float64
	for seed := range *seeds {
		for k, row := range newBench(t).Run(text, fmt.Sprint("seed=", seed+1)).Rows("d", "table") {
			values[k], errors[k] = append(values[k], row["delta"].(float64)), append(
				errors[k],
				row["statistical"].(float64),
			)
		}
	}
	for k := range values {
		scatter, quoted := stat.StdDev(values[k], nil), stat.Mean(errors[k], nil)
		t.Logf("O%d is %.3f, scatters by %.4f and quotes %.4f", k+1, stat.Mean(values[k], nil), scatter, quoted)
		if !(scatter < 1.5*quoted && quoted < 1.5*scatter) {
			t.Fail()
		}
	}
}
