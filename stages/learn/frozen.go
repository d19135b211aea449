package learn

import (
	"math"

	"blockspin/artifacts"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/simd"
)

// frozenBit names a checkpoint whose one operator is the bit's logit.
type frozenBit struct {
	Logit     artifacts.Digest `json:"logit"`
	Noiseless bool             `json:"noiseless"`
}

// frozenBits draws the values of bits that have been trained.
type frozenBits struct {
	bits   []frozenBit
	logits *operator.Set
}

func (w *pairSampler) freeze(bits []frozenBit) (frozenBits, error) {
	var digests []artifacts.Digest
	for _, b := range bits {
		digests = append(digests, b.Logit)
	}
	logits, err := w.join(digests)
	if err != nil {
		return frozenBits{}, err
	}
	return frozenBits{bits, operator.NewSet(w.manifest.Model, w.Block, nil, logits)}, nil
}

// drawer returns one goroutine's function that sets bit k of each pair's state where bit k is +1.
func (f frozenBits) drawer(w *pairSampler) func(c *chunk, states []uint32) {
	evaluator, logits := f.logits.Evaluator(), simd.NewMatrix(len(f.bits), simd.Width)
	return func(c *chunk, states []uint32) {
		evaluator.Evaluate(logits, c.spins, w.inOrder)
		clear(states)
		for k, b := range f.bits {
			margins := c.own(logits).Row(k)
			if !b.Noiseless {
				simd.Exp(margins, margins, 0)
				for i, odds := range margins {
					margins[i] = odds - (1+odds)*float32(c.source.Uint64()>>40)/(1<<24)
				}
			}
			for i, margin := range margins {
				states[i] |= ^math.Float32bits(margin) >> 31 << k
			}
		}
	}
}
