package nn

import (
	"math"

	"blockspin/stages/internal/simd"
)

const (
	meanDecay   = 0.9
	squareDecay = 0.999
	epsilon     = 1e-8
)

// Adam is the optimizer of Kingma and Ba, with their constants.
type Adam struct {
	Mean, Square []float32
}

// NewAdam serves n weights.
func NewAdam(n int) Adam { return Adam{make([]float32, n), make([]float32, n)} }

// Descend makes step number step, counted from 1, on the weights from first to end.
func (a Adam) Descend(weights, gradient []float32, first, end, step int, rate float64) {
	unbias := math.Sqrt(1 - math.Pow(squareDecay, float64(step)))
	rate *= unbias / (1 - math.Pow(meanDecay, float64(step)))
	simd.Adam(weights[first:end], gradient[first:], a.Mean[first:], a.Square[first:],
		float32(rate), meanDecay, squareDecay, float32(epsilon*unbias))
}
