package nn

import (
	"math"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
)

// Fit moves a few numbers by Adam until the sum of squares of some residuals is least. Adam's steps
// do not shrink near a minimum, so it starts afresh in rounds of falling step size. It only proposes
// the steps, which keeps the precision of float64. The residuals are named so that the loss's
// gradient, 2 r dr, stays accurate as they vanish.
func Fit(x []float64, firstRate float64, residuals func(x []float64) []float64) {
	const rounds, steps, decay = 48, 300, 0.6
	gradient, scaled, step := make([]float64, len(x)), make([]float32, len(x)), make([]float32, len(x))
	for round := range rounds {
		adam, scales := NewAdam(len(x)), make([]float64, len(x))
		for n := 1; n <= steps; n++ {
			now := residuals(x)
			fd.Gradient(gradient, func(x []float64) float64 { return 2 * floats.Dot(now, residuals(x)) }, x, &fd.Settings{Formula: fd.Central})
			for i, g := range gradient {
				if scales[i] == 0 {
					scales[i] = math.Abs(g)
				}
				if scaled[i] = 0; g != 0 {
					scaled[i] = float32(min(max(g/scales[i], -1e12), 1e12))
				}
			}
			clear(step)
			adam.Descend(step, scaled, 0, len(x), n, 1)
			for i, s := range step {
				x[i] += float64(s) * firstRate * math.Pow(decay, float64(round)) * float64(steps+1-n) / steps
			}
		}
	}
}
