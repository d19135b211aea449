package main

import (
	"io"
	"math"
	"slices"
	"testing"
)

func TestEverySpecOfThePanelLoads(t *testing.T) {
	for _, e := range panel {
		if _, err := e.loadSpec(1); err != nil {
			t.Errorf("%s: %v", e.name, err)
		}
	}
}

func TestSummaryFailsOnEachMissedTarget(t *testing.T) {
	newOutcome := func(pulls ...float64) (o outcome) {
		for _, pull := range pulls {
			o.expected, o.results = append(o.expected, quantity{"sigma", 1}), append(
				o.results,
				result{value: 1 + pull/10, standardError: 0.1},
			)
		}
		return o
	}
	calibrated := newOutcome(slices.Repeat([]float64{1, -1}, 20)...)
	if !printSummary(io.Discard, []outcome{calibrated, {}}) {
		t.Error("pulls of 1 and a refused first-order model miss the targets")
	}
	for name, outcomes := range map[string][]outcome{
		"padded errors":    {newOutcome(0.6, -0.7)},
		"small errors":     {newOutcome(1.3, -1.4)},
		"an outlier":       {calibrated, newOutcome(4.1)},
		"a false refusal":  {calibrated, newOutcome(math.NaN())},
		"a false spectrum": {calibrated, {dimensionCount: 1}},
		"a false verdict":  {calibrated, {scan: "1, 2", verdicts: []string{"none"}, verdict: "continuous"}},
	} {
		if printSummary(io.Discard, outcomes) {
			t.Errorf("%s meets the targets", name)
		}
	}
}
