package learn

import (
	"math"

	"blockspin/stages/internal/nn"
	"blockspin/stages/internal/simd"
)

// noiselessGamma is as sharp as a noiseless bit gets while it is trained: beyond it too few pairs
// would pass a gradient on.
const noiselessGamma = 16

// bitHead turns the encoder's output into a bit, and holds what both estimators need of it. The
// logit is gamma (z + bias), where z is the output normalized over the batch (Eq. S.6).
type bitHead struct {
	Bit
	*pairSampler
	// scalars is the offset of two weights, ln gamma and the bias.
	scalars int
	// reader maps the background bits and the new one to the critic's space.
	reader nn.MLP

	background frozenBits
	scratch    map[*chunk]*bitChunk
	deviation  float64
}

// bitChunk is a chunk's working memory.
type bitChunk struct {
	draw func(*chunk, []uint32)
	// states has bit k set where background bit k is +1.
	states            []uint32
	z, logit, dLogit  []float32
	up, odds, logOdds []float32
	slots             simd.Floats
	gathered          simd.Matrix
	tape              nn.Tape
	bits, dEmbedded   simd.Matrix
}

func newReader(l *nn.Layout, e Estimator, bits int) nn.MLP {
	return nn.NewMLP(l, layerWidths(bits, e.BitsWidth, e.Embedding, 3)...)
}

// attach gives each chunk of some batches its working memory.
func (h *bitHead) attach(batches ...*batch) {
	h.scratch = map[*chunk]*bitChunk{}
	for _, b := range batches {
		for _, c := range b.chunks {
			rows := simd.NewMatrix(6, c.size)
			h.scratch[c] = &bitChunk{
				draw: h.background.drawer(h.pairSampler), states: make([]uint32, c.size),
				z: rows.Row(0), logit: rows.Row(1), dLogit: rows.Row(2), up: rows.Row(3), odds: rows.Row(4), logOdds: rows.Row(5),
			}
		}
	}
}

func (h *bitHead) initialize(weights []float32) {
	h.reader.Initialize(weights, h.random)
	// The critic starts blind to the background. Otherwise the encoder is free to learn an operator
	// with another sign or axis for each state of it.
	for k := range h.frozen() {
		clear(h.reader[0].Matrix(weights).Row(k))
	}
	weights[h.scalars] = float32(math.Log(min(h.gammaCap(), 2)))
}

func (h *bitHead) gammaCap() float64 {
	if h.Noiseless {
		return noiselessGamma
	}
	return h.GammaMax
}

func (h *bitHead) constrain(weights []float32) {
	weights[h.scalars] = min(weights[h.scalars], float32(math.Log(h.gammaCap())))
}

func (h *bitHead) gammaAndBias(weights []float32) (gamma, bias float32) {
	return float32(math.Exp(float64(weights[h.scalars]))), weights[h.scalars+1]
}

// prepare draws the frozen bits.
func (h *bitHead) prepare(c *chunk) { h.scratch[c].draw(c, h.scratch[c].states) }

// frozen is the number of background bits.
func (h *bitHead) frozen() int { return len(h.background.bits) }

// setBits writes a state's background bits into a column.
func (h *bitHead) setBits(m simd.Matrix, column int, state uint32) {
	for k := range h.frozen() {
		m.Row(k)[column] = float32(state>>k&1)*2 - 1
	}
}

func (h *bitHead) normalize(b *batch, weights []float32) {
	mean, deviation := b.moments(func(c *chunk) []float32 { return c.code.Row(0) })
	gamma, bias := h.gammaAndBias(weights)
	for _, c := range b.chunks {
		s := h.scratch[c]
		simd.Affine(s.z, c.code.Row(0), float32(1/deviation), float32(-mean/deviation))
		simd.Affine(s.logit, s.z, gamma, gamma*bias)
	}
	h.deviation = deviation
}

// backpropagate carries dLogit back through the normalization.
func (h *bitHead) backpropagate(b *batch, weights, gradient []float32) {
	var sum, along float32
	for _, c := range b.chunks {
		s := h.scratch[c]
		sum, along = sum+simd.Sum(s.dLogit), along+simd.Dot(s.dLogit, s.z)
	}
	gamma, bias := h.gammaAndBias(weights)
	gradient[h.scalars] += gamma * (along + bias*sum)
	gradient[h.scalars+1] += gamma * sum
	scale, n := gamma/float32(h.deviation), float32(b.size)
	for _, c := range b.chunks {
		s := h.scratch[c]
		simd.Affine(c.dCode.Row(0), s.dLogit, scale, -scale*sum/n)
		simd.AddScaled(c.dCode.Row(0), s.z, -scale*along/n)
	}
}
