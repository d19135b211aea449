package scaling

import (
	"math"
	"math/rand/v2"
	"testing"

	"blockspin/stages/internal/stats"
)

// A weak operator of dimension 3 is resolved only at three small sizes, where a contact term lowers its local exponents
// to about 2.5.
func TestContactTermWidensTheErrorToCoverTheDimension(t *testing.T) {
	const dimension, binCount = 3, 127
	random := rand.New(rand.NewPCG(1, 1))
	var without, with []Point
	for i, size := range []int{6, 8, 12} {
		contact := []float64{0.95, 0.65, 0.28}[i]
		logSize := math.Log(float64(size))
		point := Point{Size: size, Regressor: -2 * logSize}
		noise := 0.015 * math.Pow(float64(size)/6, 2.5)
		bins := stats.NewBins(binCount, 1)
		for bin := range binCount {
			bins.Count(bin, 1)[0] = math.Sqrt(binCount) * noise * random.NormFloat64()
		}
		scatter := bins.Means()[0]
		point.Value = scatter.Map(func(x float64) float64 { return x - scatter[0] - 2*dimension*logSize - contact })
		without = append(without, point)
		point.Contact = 0.8 * math.Pow(6/float64(size), 2)
		with = append(with, point)
	}
	exact := stats.Estimate{Value: dimension}
	if fit := fitGroup(without); !(fit.Deviations(exact) > 2) {
		t.Errorf("without Contact the result is %v, expected a value more than two errors below 3", fit.Estimate)
	}
	if fit := fitGroup(with); !(fit.Deviations(exact) < 1.5 && fit.Error < 0.5) {
		t.Errorf("with Contact the result is %v, expected 3 within 1.5 errors of less than 0.5", fit.Estimate)
	}
}
