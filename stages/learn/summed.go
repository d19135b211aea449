package learn

import (
	"math"
	"slices"

	"blockspin/stages/internal/nn"
	"blockspin/stages/internal/simd"
)

// summed bounds the information that a bit adds to the background, I(bit; environment | background),
// by summing over its two values. With p the probability of +1, m its mean over the pairs that have
// the same background, and s the critic's log odds for +1, a pair scores
//
//	p s - ln(1 - m + m exp(s)).
//
// This is InfoNCE with the whole batch as negatives, in time linear in the batch.
type summed struct {
	*bitHead
	// slotOf numbers, from 1, the background states that occur in the batch.
	slotOf []int32
	states []uint32
	// For each slot: its pairs, m, and the derivative of its scores by m.
	count, marginal, pull []float32

	bits, contrast, dEmbedded simd.Matrix
	tape                      nn.Tape
}

func newSummed(h *bitHead) *summed {
	return &summed{bitHead: h, slotOf: make([]int32, 1<<h.frozen())}
}

// assignSlots also finds, for each state, how the bits' embedding changes with the new bit.
func (o *summed) assignSlots(b *batch, weights []float32) {
	for _, state := range o.states {
		o.slotOf[state] = 0
	}
	o.states = o.states[:0]
	for _, c := range b.chunks {
		s := o.scratch[c]
		for i, state := range s.states {
			if o.slotOf[state] == 0 {
				o.states = append(o.states, state)
				o.slotOf[state] = int32(len(o.states))
			}
			s.slots[i] = float32(o.slotOf[state] - 1)
		}
	}
	n := len(o.states)
	o.bits.Resize(o.frozen()+1, 2*n)
	for column := range 2 * n {
		o.setBits(o.bits, column, o.states[column%n])
		o.bits.Row(o.frozen())[column] = float32(1 - 2*(column/n))
	}
	embedded := o.reader.Forward(weights, o.bits, &o.tape)
	o.contrast.Resize(embedded.Rows, n)
	for d := range embedded.Rows {
		copy(o.contrast.Row(d), embedded.Row(d))
		simd.AddScaled(o.contrast.Row(d), embedded.Row(d)[n:], -1)
	}
}

func zeroed(x []float32, n int) []float32 {
	x = slices.Grow(x[:0], n)[:n]
	clear(x)
	return x
}

// evaluate finds p, s and m. With sharp set, p is the step function that a noiseless bit ends as.
func (o *summed) evaluate(b *batch, weights []float32, sharp bool) {
	o.normalize(b, weights)
	o.assignSlots(b, weights)
	b.each(func(c *chunk, _ int) {
		s := o.scratch[c]
		s.gathered.Resize(c.answer.Rows, simd.Width)
		clear(s.logOdds)
		for d := range c.answer.Rows {
			simd.Lookup(s.gathered.Lanes(d), &s.slots, o.contrast.Row(d))
			simd.AddProduct(s.logOdds, s.gathered.Row(d), c.answer.Row(d))
		}
		for i, x := range s.logOdds {
			s.logOdds[i] = min(max(x, -30), 30)
		}
		simd.Exp(s.odds, s.logOdds, 0)
		simd.Exp(s.up, s.logit, 0)
		for i, odds := range s.up {
			if s.up[i] = odds / (1 + odds); sharp {
				s.up[i] = float32(^math.Float32bits(s.logit[i]) >> 31)
			}
		}
	})
	o.count, o.marginal = zeroed(o.count, len(o.states)), zeroed(o.marginal, len(o.states))
	for _, c := range b.chunks {
		s := o.scratch[c]
		for i, p := range s.up {
			o.count[int(s.slots[i])]++
			o.marginal[int(s.slots[i])] += p
		}
	}
	for slot, n := range o.count {
		o.marginal[slot] /= n
	}
}

func (o *summed) score(b *batch, weights []float32) {
	o.evaluate(b, weights, o.Noiseless)
	b.each(func(c *chunk, _ int) {
		s := o.scratch[c]
		for i, p := range s.up {
			m := float64(o.marginal[int(s.slots[i])])
			c.score[i] = p*s.logOdds[i] - float32(math.Log(1-m+m*float64(s.odds[i])))
		}
	})
}

func (o *summed) differentiate(b *batch, weights []float32, gradients [][]float32, _ float64) {
	o.evaluate(b, weights, false)
	n, slots := float32(b.size), len(o.states)
	b.each(func(c *chunk, _ int) {
		s := o.scratch[c]
		// c.score holds the loss's derivative by s, and the last row of dEmbedded the pull on m.
		s.dEmbedded.Resize(c.answer.Rows+1, slots)
		clear(s.dEmbedded.Data)
		pull := s.dEmbedded.Row(c.answer.Rows)
		for i, p := range s.up {
			slot := int(s.slots[i])
			m, odds := o.marginal[slot], s.odds[i]
			inverse := 1 / (1 - m + m*odds)
			c.score[i], pull[slot] = (m*odds*inverse-p)/n, pull[slot]+(odds-1)*inverse
		}
		clear(c.dAnswer.Data)
		for d := range c.answer.Rows {
			simd.AddProduct(c.dAnswer.Row(d), s.gathered.Row(d), c.score)
			scatter(s.dEmbedded.Row(d), s.slots[:], c.answer.Row(d), c.score)
		}
	})
	o.dEmbedded.Resize(o.contrast.Rows, 2*slots)
	clear(o.dEmbedded.Data)
	o.pull = zeroed(o.pull, slots)
	for _, c := range b.chunks {
		partial := o.scratch[c].dEmbedded
		for d := range o.contrast.Rows {
			simd.AddScaled(o.dEmbedded.Row(d)[:slots], partial.Row(d), 1)
			simd.AddScaled(o.dEmbedded.Row(d)[slots:], partial.Row(d), -1)
		}
		simd.AddScaled(o.pull, partial.Row(o.contrast.Rows), 1)
	}
	o.reader.Backward(weights, gradients[0], o.dEmbedded, &o.tape, false)
	for slot, count := range o.count {
		o.pull[slot] /= count
	}
	b.each(func(c *chunk, _ int) {
		s := o.scratch[c]
		for i, p := range s.up {
			s.dLogit[i] = (o.pull[int(s.slots[i])] - s.logOdds[i]) * max(p*(1-p), 1e-12) / n
		}
	})
	o.backpropagate(b, weights, gradients[0])
}

// scatter adds x[i] y[i] to the sum that slots[i] names.
func scatter(sums, slots, x, y []float32) {
	if len(sums) == 1 {
		sums[0] += simd.Dot(x, y)
		return
	}
	for i := range x {
		sums[int(slots[i])] += x[i] * y[i]
	}
}
