package spectrum

import (
	"encoding/json"
	"maps"
	"math"
	"testing"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/model"
	"blockspin/stages/internal/scaling"
)

func TestTausAreThoseOfTheCorporaNearestToTheTransition(t *testing.T) {
	meter := newWorkMeter(model.Spec{}, "tanh_k")
	meter.corpora = []corpusTau{{6, 0.62, 30}, {6, 0.635, 12}, {12, 0.62, 409}, {12, 0.6388, 30}, {12, 0.65, 12}}
	meter.selectTaus(0.637)
	if expected := map[int]float64{6: 12, 12: 30}; !maps.Equal(meter.taus, expected) {
		t.Errorf("the taus are %v, expected %v", meter.taus, expected)
	}
}

// sumAutocorrelation returns the integrated autocorrelation time, in snapshots, of an exponential decay.
func sumAutocorrelation(tau float64, spacing int) float64 {
	sum := 0.5
	for lag := 1; lag < 10000; lag++ {
		sum += math.Exp(-float64(lag*spacing) / tau)
	}
	return sum
}

func TestSpacingIsNearlyTheBestForASlowMode(t *testing.T) {
	var m model.Spec
	if err := json.Unmarshal([]byte(`{"name": "ising", "dim": 3, "beta": 0.22}`), &m); err != nil {
		t.Fatal(err)
	}
	const side = 12
	meter := newWorkMeter(m, "beta")
	for _, test := range []struct{ tau, measurementSweeps float64 }{{2, 0.1}, {5, 4}, {100, 35}} {
		meter.taus[side] = convertTau(sumAutocorrelation(test.tau, 2), 2)
		if math.Abs(meter.taus[side]/test.tau-1) > 1e-6 {
			t.Errorf("tau is %g, expected %g", meter.taus[side], test.tau)
		}
		meter.estimateModes = func(lattice.Shape) float64 { return test.measurementSweeps * meter.estimateSweep(side) }
		computeCost := func(spacing int) float64 {
			return sumAutocorrelation(test.tau, spacing) * meter.estimateSnapshot(side, float64(spacing))
		}
		chosen := meter.chooseSpacing(side)
		for spacing := 1; spacing < 300; spacing++ {
			if computeCost(chosen) > 1.1*computeCost(spacing) {
				t.Fatalf("%+v: the spacing is %d, but %d gives over 10%% less variance", test, chosen, spacing)
			}
		}
	}
}

func TestOnlyModelsThatMayHaveAPeriodOfThreeAreScannedAtMultiplesOfSix(t *testing.T) {
	for text, expected := range map[string]int{
		`{"name": "ising-higgs", "tanh_k": 0.63}`: 2,
		`{"name": "ising", "dim": 3, "beta": 1}`:  2,
		`{"name": "custom", "dim": 2, "beta": 1}`: 6,
	} {
		var m model.Spec
		if err := json.Unmarshal([]byte(text), &m); err != nil {
			t.Fatal(err)
		}
		if multiple := chooseSideMultiple(m); multiple != expected {
			t.Errorf("%s has the multiple %d, expected %d", text, multiple, expected)
		}
	}
}

func TestSizeOutOfReachRestartsEvenWithLittleBudgetLeft(t *testing.T) {
	var m model.Spec
	if err := json.Unmarshal([]byte(`{"name": "ising", "dim": 2, "beta": 0.4}`), &m); err != nil {
		t.Fatal(err)
	}
	l := &ladder{
		study:   newStudy(&Params{Model: &m, Search: map[string][]float64{"beta": {0.3, 0.6}}, Budget: 0.4}, nil),
		points:  []point{{6, 0.45, 1e5, 1}, {8, 0.45, 1e5, 1}, {12, 0.45, 1e5, 1}},
		reaches: map[int]float64{6: 0.1, 8: 0.25},
	}
	l.meter.seconds[ladderPhase] = firstRoundSeconds
	l.retune(transition{verdict: scaling.Continuous, estimate: 0.44, width: 0.02})
	for i, expected := range []float64{0.45, 0.44, 0.44} {
		if p := l.points[i]; p.coupling != expected {
			t.Errorf("side %d is sampled at %g, expected %g", p.side, p.coupling, expected)
		}
	}
}

func TestCriticalAlsoTakesTheSizesThatTheLadderLacks(t *testing.T) {
	l := &ladder{study: &study{refinedPoints: []point{{side: 6}, {side: 12}}}, points: []point{{side: 12}, {side: 18}}}
	const expected = `[{"stage":"refine","where":{"size":6}},"ladder1"]`
	if inputs, err := json.Marshal(l.listCriticalInputs("ladder1")); err != nil || string(inputs) != expected {
		t.Errorf("the inputs are %s (error %v), expected %s", inputs, err, expected)
	}
}
