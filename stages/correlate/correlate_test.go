package correlate

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/stagetest"
	"blockspin/stages/learn"
	"blockspin/stages/sample"
)

func newBench(t *testing.T) *stagetest.Bench { return stagetest.New(t, sample.Kind, learn.Kind, Kind) }

func TestCorrelatorsMatchEnumeration(t *testing.T) {
	const beta = 0.35
	shape := lattice.Shape{4, 4}
	var total, energy, sigmaAntipodal, energyAntipodal, sigmaPlanes, ringAntipodal float64
	for state := range 1 << 16 {
		s := func(x, y int) float64 { return float64(1 - state>>shape.Index(lattice.Vector{x, y})&1*2) }
		sigma := func(x, y int) float64 { return (s(x, y) + s(x+1, y) + s(x, y+1) + s(x+1, y+1)) / 4 }
		epsilon := func(x, y int) float64 { return (s(x, y) + s(x+1, y+1)) * (s(x+1, y) + s(x, y+1)) / 4 }
		var bonds float64
		for _, at := range shape.Positions() {
			bonds += 2 * epsilon(at[0], at[1])
		}
		w := math.Exp(beta * bonds)
		total, energy = total+w, energy+w*epsilon(0, 0)
		sigmaAntipodal, energyAntipodal = sigmaAntipodal+w*sigma(0, 0)*sigma(2, 2), energyAntipodal+w*epsilon(0, 0)*epsilon(2, 2)
		ringAntipodal += w * s(0, 0) * s(1, 0) * s(1, 1) * s(2, 2) * s(3, 2) * s(3, 3) / 4
		sigmaPlanes += w * sigma(0, 0) * (sigma(2, 0) + sigma(2, 1) + sigma(2, 2) + sigma(2, 3)) / 4
	}
	run := newBench(t).Run(`stages:
  c: {kind: sample, model: {name: ising, beta: 0.35}, size: 4, snapshots: 2e5}
  g:
    kind: correlate
    from: c
    known:
      mean: [{product: {field: spin}}]
      ring: [{weight: 0.5, product: [{field: spin, at: [0, 0]}, {field: spin, at: [1, 0]}, {field: spin, at: [1, 1]}]}]`)
	for which, exact := range map[[3]string]float64{
		{"antipodal", "sigma", "sigma"}:     sigmaAntipodal / total,
		{"antipodal", "sigma", "mean"}:      sigmaAntipodal / total,
		{"antipodal", "ring", "ring"}:       ringAntipodal / total,
		{"planes", "sigma", "sigma"}:        sigmaPlanes / total,
		{"antipodal", "epsilon", "epsilon"}: energyAntipodal/total - energy*energy/(total*total),
		{"antipodal", "sigma", "epsilon"}:   0,
	} {
		row := run.Rows("g", "table", "estimator", which[0], "operator", which[1], "other", which[2])[0]
		stagetest.Agrees(t, which[0]+" "+which[1], row.Estimate("value"), exact, 0.003)
	}
}

// The reference is from a separate C program, and good to 0.3%.
func TestGaugeCorrelatorsMatchTheReference(t *testing.T) {
	run := newBench(t).Run("stages: {c: {kind: sample, model: {name: ising-higgs, tanh_k: 0.6367}, size: 4, snapshots: 2e5}, g: {kind: correlate, from: c}}")
	for name, value := range map[string]float64{"A": 1.502e-2, "S": 9.708e-3} {
		stagetest.Agrees(t, name, run.Rows("g", "table", "operator", name, "other", name)[0].Estimate("value"), value, 3e-4)
	}
}

func TestOperatorsAreNotMeasuredOnTheirTrainingChains(t *testing.T) {
	const text = `stages:
  c: &c {kind: sample, model: {name: ising, beta: 0.44}, size: 8, snapshots: 4096}
  d: {<<: *c, snapshots: 8192}
  l: {kind: learn, from: c, block: 2, buffer: 1, max_pairs: 1e5}
  g: {kind: correlate, from: d, operators: l}`
	for stream, want := range map[string]int{`""`: 1024, "other": 8192} {
		if got := newBench(t).Run(text, "stages.d.stream="+stream).Rows("g", "table")[0]["snapshots_measured"]; got != want {
			t.Errorf("stream %s: measured %v snapshots, want %d", stream, got, want)
		}
	}
}

// Rows of a strip that is two sites wide are a chain of four states, so its transfer matrix is exact.
func TestNearPlanesMatchTheTransferMatrix(t *testing.T) {
	const beta, length = 0.3, 16
	spins := [4][2]float64{{1, 1}, {1, -1}, {-1, 1}, {-1, -1}}
	transfer, mean := mat.NewDense(4, 4, nil), mat.NewDense(4, 4, nil)
	for i, a := range spins {
		mean.Set(i, i, (a[0]+a[1])/2)
		for j, b := range spins {
			transfer.Set(i, j, math.Exp(beta*(2*a[0]*a[1]+a[0]*b[0]+a[1]*b[1])))
		}
	}
	power := func(n int) mat.Matrix {
		var m mat.Dense
		m.Pow(transfer, n)
		return &m
	}
	for _, stride := range []string{"1", "2"} {
		run := newBench(t).Run("stages: {c: {kind: sample, model: {name: ising, beta: 0.3}, size: [2, 16], snapshots: 2e5}, g: {kind: correlate, from: c, block: 1, stride: [1, " + stride + "]}}")
		for estimator, distance := range map[string]int{"planes": 8, "near_planes": 4} {
			var both mat.Dense
			both.Product(mean, power(distance), mean, power(length-distance))
			stagetest.Agrees(t, estimator, run.Rows("g", "table", "estimator", estimator, "axis", "y")[0].Estimate("value"), mat.Trace(&both)/mat.Trace(power(length)), 0.002)
		}
	}
}

func TestWrongKnownOperatorsAreRefused(t *testing.T) {
	for known, want := range map[string]string{
		"A: {product: {field: bond}}":                  "name is taken",
		"x: {product: {field: spin}}":                  "not one of the fields",
		"x: {product: {field: bond_x, at: [1, 0, 0]}}": "wholly inside",
		"x: {product: {field: bond_x, at: [0, 0]}}":    "needs 3 numbers",
		"x: {product: []}":                             "no factor",
	} {
		_, err := newBench(t).Load("stages: {c: {kind: sample, model: {name: ising-higgs, tanh_k: 0.6}, size: 4, snapshots: 9}, g: {kind: correlate, from: c, known: {" + known + "}}}")
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", known, err)
		}
	}
}
