package nn

import (
	"math/rand/v2"
	"slices"

	"blockspin/stages/internal/simd"
)

// Branched passes consecutive groups of its inputs through a network each, and all that they
// give through the trunk. Each branch has as many outputs as inputs.
type Branched struct {
	Branches []MLP
	Trunk    MLP
}

func (b Branched) parts() []MLP { return append(slices.Clip(b.Branches), b.Trunk) }

// Outputs implements Network.
func (b Branched) Outputs() int { return b.Trunk.Outputs() }

// Size implements Network.
func (b Branched) Size() (multiplications, activations int) {
	return slices.Concat(b.parts()...).Size()
}

// Initialize implements Network.
func (b Branched) Initialize(weights []float32, random *rand.Rand) {
	slices.Concat(b.parts()...).Initialize(weights, random)
}

// Forward implements Network.
func (b Branched) Forward(weights []float32, x simd.Matrix, t *Tape) simd.Matrix {
	if t.parts == nil {
		t.parts, t.values = make([]Tape, len(b.Branches)+1), make([]simd.Matrix, 1)
	}
	joined, first := &t.values[0], 0
	joined.Resize(x.Rows, x.Cols)
	for i, branch := range b.Branches {
		joined.RowRange(first, branch.Outputs()).CopyFrom(branch.Forward(weights, x.RowRange(first, branch.Outputs()), &t.parts[i]))
		first += branch.Outputs()
	}
	return b.Trunk.Forward(weights, *joined, &t.parts[len(b.Branches)])
}

// Backward implements Network.
func (b Branched) Backward(weights, gradient []float32, dy simd.Matrix, t *Tape, input bool) simd.Matrix {
	dx, first := b.Trunk.Backward(weights, gradient, dy, &t.parts[len(b.Branches)], true), 0
	for i, branch := range b.Branches {
		own := dx.RowRange(first, branch.Outputs())
		own.CopyFrom(branch.Backward(weights, gradient, own, &t.parts[i], input))
		first += branch.Outputs()
	}
	return dx
}
