package mode

import (
	"encoding/json"
	"math"
	"testing"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/measure"
	"blockspin/stages/internal/stats"
)

// The mean a of an operator has a Poisson distribution, and is the derivative of the action. Every cumulant of a is then
// rate exp(step). The power of each other mode is a.
func TestReweightingIsLinearInTheCumulants(t *testing.T) {
	const rate, step = 25.0, 0.05
	metadata := Metadata{Size: lattice.Shape{side, side}}
	if err := json.Unmarshal([]byte(`{"name": "ising", "dim": 2, "beta": 0.4}`), &metadata.Model); err != nil {
		t.Fatal(err)
	}
	layout := NewLayout(metadata, Basis{Operators: []int{0}, Multiplets: []Multiplet{{Members: []int{0}}}})
	exponents := map[int]float64{0: 1, layout.getRealIndex(0, 0, 0): 2, layout.getResponseIndex(0, 0, 0): 3}
	exponents[layout.getRealIndex(0, 1, 0)], exponents[layout.getResponseIndex(0, 1, 0)] = 1, 2
	count := layout.CountQuantities()
	sums := &measure.Sums{Bins: stats.NewBins(1, count), Pooled: stats.NewBins(1, count+1)}
	means, covariances := sums.Bins.Count(0, 1), sums.Pooled.Count(0, 1)
	covariances[count] = rate
	for a, probability := 0.0, math.Exp(-rate); a < 10*rate; a, probability = a+1, probability*rate/(a+1) {
		for quantity, exponent := range exponents {
			means[quantity] += probability * math.Pow(a, exponent)
			covariances[quantity] += probability * math.Pow(a, exponent) * (a - rate)
		}
	}
	moved, field := NewSpectra(layout, sums).Reweight(step), layout.NewOperatorField(0)
	for name, actual := range map[string]stats.Replicas{
		"variance":              moved.ComputePower(0, 0),
		"power":                 moved.ComputePower(0, 1),
		"third cumulant":        moved.ComputeResponse(0, 0, field),
		"response of the power": moved.ComputeResponse(0, 1, field),
	} {
		if expected := rate * (1 + step); math.Abs(actual[0]-expected) > 1e-4 {
			t.Errorf("the %s is %g, expected %g", name, actual[0], expected)
		}
	}
}
