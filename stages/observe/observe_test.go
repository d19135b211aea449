package observe

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"blockspin/stages/internal/stagetest"
	"blockspin/stages/sample"
)

func runObserve(t *testing.T, fields string) stagetest.Run {
	return stagetest.New(t, sample.Kind, Kind).
		Run("stages: {c: {kind: sample, " + fields + "}, o: {kind: observe, from: c}}")
}

func TestFluctuationsMatchEnumeration(t *testing.T) {
	const beta, siteCount = 0.44, 16
	var total, energy, energySquare, norm, normSquare float64
	for state := range 1 << siteCount {
		getSpin := func(x, y int) float64 { return float64(1 - state>>(y%4*4+x%4)&1*2) }
		var e, m float64
		for site := range siteCount {
			x, y := site%4, site/4
			e -= getSpin(x, y) * (getSpin(x+1, y) + getSpin(x, y+1)) / siteCount
			m += getSpin(x, y) / siteCount
		}
		weight := math.Exp(-beta * siteCount * e)
		total += weight
		energy += weight * e
		energySquare += weight * e * e
		norm += weight * math.Abs(m)
		normSquare += weight * m * m
	}
	run := runObserve(t, "model: {name: ising, beta: 0.44}, size: 4, snapshots: 2e5")
	for name, exact := range map[string]float64{
		"specific_heat":            beta * beta * siteCount * (energySquare/total - energy*energy/(total*total)),
		"connected_susceptibility": siteCount * (normSquare/total - norm*norm/(total*total)),
	} {
		stagetest.Agrees(t, name, run.Rows("o", "table", "observable", name)[0].Estimate("value"), exact, 0.008)
	}
}

func TestPottsMagnetizationIsExactlyZero(t *testing.T) {
	run := runObserve(t, "model: {name: potts, beta: 0.9}, size: 6, snapshots: 1024")
	run.Rows("o", "table", "observable", "magnetization", "value", 0.0, "error", 0.0)
}

func TestFrozenLatticeHasNoCorrelationLength(t *testing.T) {
	for _, size := range []string{"4", "6"} {
		run := runObserve(t, "model: {name: ising, beta: 10}, snapshots: 2048, size: "+size)
		run.Rows(
			"o", "table", "observable", "xi_over_l", "value", nil, "error", nil, "note", "not defined for these data",
		)
	}
}

func TestAntiferromagnetIsMeasuredByItsStaggeredMagnetization(t *testing.T) {
	getRow := func(run stagetest.Run) stagetest.Row {
		return run.Rows("o", "table", "observable", "susceptibility")[0]
	}
	uniform := getRow(runObserve(t, "model: {name: ising, beta: 0.4}, size: 4, snapshots: 5e4")).Estimate("value")
	staggered := getRow(runObserve(t, "model: {name: ising, beta: -0.4}, size: 4, snapshots: 5e4"))
	if staggered.Estimate("value").Deviations(uniform) > 4 ||
		!strings.Contains(fmt.Sprint(staggered["note"]), "magnetization at") {
		t.Errorf("got %v, and %v for the ferromagnet", staggered, uniform)
	}
	odd := getRow(runObserve(t, "model: {name: ising, beta: -0.4}, size: 9, snapshots: 2e3"))
	if odd["value"] != nil || !strings.Contains(fmt.Sprint(odd["note"]), "does not fit") {
		t.Errorf("got %v at size 9", odd)
	}
}

func TestWavevectorWithMostModesIsNotMistakenForOrder(t *testing.T) {
	const competing = "custom, terms: [{neighbors: 1, coupling: %g}, {neighbors: 2, coupling: %g}]"
	const occupied = "custom, dim: 1, states: [0, 1], terms: [{sites: [[0]], coupling: 4}, " +
		"{neighbors: 1, coupling: -9}, {neighbors: 2, coupling: -9}, {neighbors: 3, coupling: -9}]"
	for _, c := range []struct{ model, expectedNote string }{
		// At high temperature the structure factor is about 1 plus the Fourier transform of the couplings.
		{fmt.Sprintf(competing, 0.1, -0.01), ""},
		{fmt.Sprintf(competing, -0.12, 0.01), "of the magnetization at (1/2, 1/2)"},
		{fmt.Sprintf(competing, 0.02, -0.15), "of the magnetization at (1/2, 0)"},
		// Every fourth site is occupied, so each mode at 1/4 is only as strong as the one at 1/2.
		{occupied, "of the magnetization at (1/4)"},
	} {
		run := runObserve(t, "model: {name: "+c.model+"}, size: 12, chains: 512, snapshots: 4096")
		if note, _ := run.Rows("o", "table", "observable", "susceptibility")[0]["note"].(string); note != c.expectedNote {
			t.Errorf("%s: got the note %q, expected %q", c.model, note, c.expectedNote)
		}
	}
}
