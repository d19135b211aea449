package correlate

import (
	"math"
	"testing"

	"blockspin/stages/internal/stagetest"
)

// The three-spin term makes the means at the two ends differ, so no single mean gives the connected correlator.
func TestOpenChainCorrelatorSubtractsTheMeanOfEachWindow(t *testing.T) {
	const siteCount = 8
	// The window of single spins about L/4 covers the first four.
	weights := []float64{math.Exp(-4.5), math.Exp(-0.5), math.Exp(-0.5), math.Exp(-4.5)}
	var total, left, right, product float64
	for state := range 1 << siteCount {
		s := func(x int) float64 { return float64(1 - state>>x&1*2) }
		var action, first, second float64
		for x := range siteCount {
			action += 0.2 * s(x)
			if x+1 < siteCount {
				action += 0.5 * s(x) * s(x+1)
			}
			if x+3 < siteCount {
				action -= 0.6 * s(x) * s(x+1) * s(x+3)
			}
		}
		for x, weight := range weights {
			first += weight * s(x) / (2 * (weights[0] + weights[1]))
			second += weight * s(siteCount-1-x) / (2 * (weights[0] + weights[1]))
		}
		weight := math.Exp(action)
		total += weight
		left += weight * first
		right += weight * second
		product += weight * first * second
	}
	run := newBench(t).Run(`stages:
  c:
    kind: sample
    model: {name: custom, dim: 1, terms: [{sites: 0, coupling: 0.2}, {neighbors: 1, coupling: 0.5}, {sites: [0, 1, 3], coupling: -0.6}]}
    size: 8
    boundary: open
    snapshots: 5e5
    keep: false
  g: {kind: correlate, from: c, block: 1}`)
	if difference := (left - right) / total / 2; difference*difference < 0.008 {
		t.Fatalf("the means %g and %g are too close for this test", left/total, right/total)
	}
	row := run.Rows("g", "table", "operator", "sigma", "other", "sigma")[0]
	stagetest.Agrees(t, "sigma", row.Estimate("value"), product/total-left*right/(total*total), 0.0015)
}
