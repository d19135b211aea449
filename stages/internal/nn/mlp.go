// Package nn is a small neural-network library. A batch is a matrix with a row for each feature
// and a column for each sample. The weights of all networks of a model are one flat slice, and so
// is each gradient, so networks themselves never change and can be shared by goroutines.
package nn

import (
	"math"
	"math/rand/v2"

	"blockspin/stages/internal/simd"
)

// Network is a differentiable function of a batch.
type Network interface {
	Outputs() int
	Initialize(weights []float32, random *rand.Rand)
	// Forward notes on the tape what Backward needs. The result lives on the tape.
	Forward(weights []float32, x simd.Matrix, t *Tape) simd.Matrix
	// Backward adds to gradient, given the loss's derivative by the outputs of the tape's last
	// Forward. If input is set, it returns the derivative by the inputs.
	Backward(weights, gradient []float32, dy simd.Matrix, t *Tape, input bool) simd.Matrix
	// Size counts the multiplications and the activations for one sample.
	Size() (multiplications, activations int)
}

// Tape is a network's working memory for one batch. Its zero value is ready to use.
type Tape struct {
	// roots holds the values of Squared layers before they are squared.
	values, roots, derivatives []simd.Matrix
	parts                      []Tape
}

// Layout hands out places in a slice of weights.
type Layout struct{ Size int }

// Reserve returns the offset of n new weights.
func (l *Layout) Reserve(n int) int {
	offset := l.Size
	l.Size += (n + 15) &^ 15
	return offset
}

// Dense is an affine layer.
type Dense struct {
	In, Out int
	// Squared puts a square in place of the ReLU that follows.
	Squared      bool
	matrix, bias int
}

// Matrix views the layer's weights, with a row for each input.
func (d Dense) Matrix(weights []float32) simd.Matrix {
	stride := simd.Stride(d.Out)
	return simd.Matrix{Rows: d.In, Cols: d.Out, Stride: stride, Data: weights[d.matrix:][:d.In*stride]}
}

// Bias views the layer's biases.
func (d Dense) Bias(weights []float32) []float32 { return weights[d.bias:][:d.Out] }

// MLP is affine layers with a ReLU between each two.
type MLP []Dense

// NewMLP takes the widths from the input to the output.
func NewMLP(l *Layout, widths ...int) (m MLP) {
	for i, out := range widths[1:] {
		m = append(m, Dense{widths[i], out, false, l.Reserve(widths[i] * simd.Stride(out)), l.Reserve(out)})
	}
	return m
}

// Outputs implements Network.
func (m MLP) Outputs() int { return m[len(m)-1].Out }

// Size implements Network.
func (m MLP) Size() (multiplications, activations int) {
	for _, d := range m {
		multiplications, activations = multiplications+d.In*d.Out, activations+d.Out
	}
	return multiplications, activations
}

// Initialize draws weights and biases uniformly within 1/sqrt(inputs).
func (m MLP) Initialize(weights []float32, random *rand.Rand) {
	for _, d := range m {
		fill := func(row []float32) {
			for j := range row {
				row[j] = float32((2*random.Float64() - 1) / math.Sqrt(float64(d.In)))
			}
		}
		for i := range d.In {
			fill(d.Matrix(weights).Row(i))
		}
		fill(d.Bias(weights))
	}
}

// Forward implements Network.
func (m MLP) Forward(weights []float32, x simd.Matrix, t *Tape) simd.Matrix {
	if t.values == nil {
		t.values, t.roots, t.derivatives = make([]simd.Matrix, len(m)+1), make([]simd.Matrix, len(m)), make([]simd.Matrix, len(m))
	}
	t.values[0] = x
	for l, d := range m {
		y, floor := &t.values[l+1], float32(0)
		if l == len(m)-1 || d.Squared {
			floor = -math.MaxFloat32
		}
		y.Resize(d.Out, x.Cols)
		simd.Multiply(*y, d.Matrix(weights), t.values[l], simd.TransposeA)
		for i, bias := range d.Bias(weights) {
			simd.ShiftAbove(y.Row(i), bias, floor)
		}
		if d.Squared {
			t.roots[l], *y = *y, t.roots[l]
			y.Resize(d.Out, x.Cols)
			for i := range d.Out {
				clear(y.Row(i))
				simd.AddProduct(y.Row(i), t.roots[l].Row(i), t.roots[l].Row(i))
			}
		}
	}
	return t.values[len(m)]
}

// Backward implements Network.
func (m MLP) Backward(weights, gradient []float32, dy simd.Matrix, t *Tape, input bool) simd.Matrix {
	for l := len(m) - 1; l >= 0; l-- {
		d := m[l]
		if d.Squared {
			dy = throughSquare(dy, t.roots[l], t.values[l+1])
		}
		for i, bias := 0, d.Bias(gradient); i < d.Out; i++ {
			if l == len(m)-1 || d.Squared {
				bias[i] += simd.Sum(dy.Row(i))
			} else {
				bias[i] += simd.Gate(dy.Row(i), t.values[l+1].Row(i))
			}
		}
		simd.Multiply(d.Matrix(gradient), t.values[l], dy, simd.TransposeB|simd.Accumulate)
		if l == 0 && !input {
			return simd.Matrix{}
		}
		t.derivatives[l].Resize(d.In, dy.Cols)
		simd.Multiply(t.derivatives[l], d.Matrix(weights), dy, 0)
		dy = t.derivatives[l]
	}
	return dy
}

// throughSquare writes 2 roots dy over the squares, which the layer above has finished with.
func throughSquare(dy, roots, squares simd.Matrix) simd.Matrix {
	for i := range dy.Rows {
		clear(squares.Row(i))
		simd.AddProduct(squares.Row(i), dy.Row(i), roots.Row(i))
		simd.Affine(squares.Row(i), squares.Row(i), 2, 0)
	}
	return squares
}
