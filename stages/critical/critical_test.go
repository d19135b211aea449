package critical

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"blockspin/stages/internal/stagetest"
	"blockspin/stages/sample"
)

func newBench(t *testing.T) *stagetest.Bench { return stagetest.New(t, sample.Kind, Kind) }

func TestIsingHasOnsagersCriticalPoint(t *testing.T) {
	run := newBench(t).Run(`stages:
  scan: {kind: sample, model: {name: ising}, snapshots: 2e4, each: {size: [6, 8, 12], model.beta: [0.38, 0.42, 0.46, 0.5]}}
  rough: {kind: critical, from: scan}
  ladder: {kind: sample, model: {name: ising, beta: {from: rough}}, snapshots: 2e5, keep: false, each: {size: [8, 12, 16, 24, 32]}}
  fine: {kind: critical, from: ladder, coupling: beta}`)
	exact := math.Log(1+math.Sqrt2) / 2
	stagetest.Agrees(t, "rough beta", run.Rows("rough", "table")[0].Estimate("value"), exact, 0.01)
	stagetest.Agrees(t, "beta", run.Rows("fine", "table")[0].Estimate("value"), exact, 0.0007)
	stagetest.Agrees(t, "nu", run.Rows("fine", "table")[0].Estimate("nu"), 1, 0.04)
	stagetest.Agrees(
		t, "Binder ratio", run.Rows("fine", "crossings", "ratio", "binder_ratio", "size", 16)[0].Estimate("value"),
		1.1679229, 0.006,
	)
}

func TestCorporaFarFromTheCriticalPointFindIt(t *testing.T) {
	for _, beta := range []string{"0.435", "0.4445", "0.446"} {
		run := newBench(t).Run(`stages:
  ladder: {kind: sample, model: {name: ising, beta: ` + beta + `}, snapshots: 1e5, keep: false, each: {size: [8, 12, 16, 24, 32]}}
  point: {kind: critical, from: ladder, coupling: beta}`)
		stagetest.Agrees(
			t, "beta from "+beta, run.Rows("point", "table")[0].Estimate("value"), math.Log(1+math.Sqrt2)/2, 0.001,
		)
	}
}

func TestRangeWithoutATransitionHasCurvesAndNoValue(t *testing.T) {
	for betas, expected := range map[string]string{"0.2, 0.24": "disordered phase; any transition is at larger", "0.6, 0.7": "an ordered phase; any transition is at smaller"} {
		run := newBench(t).Run(`stages:
  scan: {kind: sample, model: {name: ising}, snapshots: 1e4, each: {size: [6, 12], model.beta: [` + betas + `]}}
  point: {kind: critical, from: scan}`)
		point := run.Rows("point", "table", "verdict", "none", "value", nil, "nu", nil)[0]
		if !strings.Contains(point["note"].(string), expected) || len(run.Rows("point", "collapse", "size", 12)) < 4 {
			t.Errorf("%s: got %v", betas, point)
		}
	}
}

// runScan returns the main row of critical for a scan in beta.
func runScan(t *testing.T, model, snapshots, sizes, betas string) (stagetest.Run, stagetest.Row) {
	run := newBench(t).Run(fmt.Sprintf(`stages:
  scan: {kind: sample, model: %s, snapshots: %s, chains: 512, keep: false, each: {size: [%s], model.beta: [%s]}}
  point: {kind: critical, from: scan, coupling: beta}`, model, snapshots, sizes, betas))
	return run, run.Rows("point", "table")[0]
}

func TestTenStatePottsIsFirstOrderWithTwoPeaks(t *testing.T) {
	run, point := runScan(t, "{name: potts, q: 10}", "1e4", "4, 6, 8", "1.31, 1.37, 1.41")
	if point["verdict"] != "first-order" || point["nu"] != nil {
		t.Fatalf("got %v", point)
	}
	stagetest.Agrees(t, "beta", point.Estimate("value"), math.Log(1+math.Sqrt(10)), 0.012)
	nodes, peakCount := run.Rows("point", "histogram", "size", 8), 0
	getDensity := func(i int) float64 { return nodes[i]["density"].(float64) }
	for i := 1; i < len(nodes)-1; i++ {
		if getDensity(i) > max(getDensity(i-1), getDensity(i+1), 0.3) {
			peakCount++
		}
	}
	if peakCount != 2 {
		t.Errorf("the histogram has %d peaks, expected 2", peakCount)
	}
}

func TestWeakFirstOrderTransitionIsUndecided(t *testing.T) {
	_, point := runScan(t, "{name: potts, q: 5}", "2e4", "4, 6, 8, 12", "1.15, 1.17")
	if point["verdict"] != "undecided" || point["nu"] != nil ||
		!strings.Contains(point["note"].(string), "would settle it") {
		t.Errorf("got %v", point)
	}
}

func TestThreeStatePottsIsContinuous(t *testing.T) {
	_, point := runScan(t, "{name: potts, q: 3}", "2e4", "4, 6, 8, 12", "0.97, 1.01")
	if point["verdict"] != "continuous" {
		t.Fatalf("got %v", point)
	}
	stagetest.Agrees(t, "beta", point.Estimate("value"), math.Log(1+math.Sqrt(3)), 0.005)
}

func TestPlanarSpinsHaveACriticalPhaseAndHeisenbergSpinsHaveNone(t *testing.T) {
	_, point := runScan(t, "{name: xy, dim: 2}", "6e4", "8, 16", "1, 1.07, 1.15, 1.25")
	if point["verdict"] != "critical-phase" {
		t.Fatalf("got %v", point)
	}
	stagetest.Agrees(t, "the end of the phase", point.Estimate("value"), 1.1199, 0.11)
	if _, point = runScan(t, "{name: heisenberg, dim: 2}", "5e3", "4, 6, 12", "1.6, 2"); point["verdict"] != "none" {
		t.Errorf("got %v", point)
	}
}

func TestCorpusWithoutEquilibriumIsLeftOut(t *testing.T) {
	run := newBench(t).Run(`stages:
  scan: {kind: sample, model: {name: ising}, snapshots: 2e4, each: {size: [6, 8, 12], model.beta: [0.42, 0.45]}}
  hurried: {kind: sample, model: {name: ising, beta: 0.44}, size: 16, snapshots: 2e3, warmup: 0, sweeps_between: 1}
  point: {kind: critical, from: [scan, hurried]}`)
	point := run.Rows("point", "table", "verdict", "continuous", "sizes", "6 to 12")[0]
	omitted := run.Rows("point", "omitted", "size", 16, "coupling", 0.44)[0]
	if !strings.Contains(point["note"].(string), "left out") ||
		!strings.Contains(omitted["reason"].(string), "equilibrium") {
		t.Errorf("got %v and %v", point, omitted)
	}
}

func TestGaugeTheoryIsLocatedWithoutAnOrderParameter(t *testing.T) {
	// The kurtosis alone also crosses near 0.62.
	run := newBench(t).Run(`stages:
  scan:
    kind: sample
    model: {name: ising-higgs, tanh_j: 0}
    snapshots: 3e4
    chains: 512
    keep: false
    each: {size: [6, 8], model.tanh_k: [0.62, 0.635, 0.65]}
  point: {kind: critical, from: scan}`)
	point := run.Rows("point", "table", "verdict", "continuous", "probe", "energy")[0]
	stagetest.Agrees(t, "tanh K", point.Estimate("value"), math.Tanh(0.7614133), 0.004)
}

// Dimer correlations fall as r^-2 at the wavevector of the columns, so the susceptibility grows only as ln L.
func TestFreeHoneycombDimersAreInACriticalPhase(t *testing.T) {
	row := newBench(t).Run(`stages:
  c: {kind: sample, model: {name: dimers, lattice: honeycomb}, snapshots: 8192, chains: 512, keep: false,
    each: {size: [6, 12, 24]}}
  v: {kind: critical, from: c, coupling: beta}`).Rows("v", "table")[0]
	if row["verdict"] != "critical-phase" || row["probe"] != "magnetization at (2/3, 1/3)" {
		t.Errorf("got %v", row)
	}
}
