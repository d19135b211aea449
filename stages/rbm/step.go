package rbm

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"blockspin/artifacts"
	"blockspin/stages/internal/machine"
	"blockspin/stages/internal/simd"
)

// initialWeight bounds the first weights, which then have a standard deviation of 0.01.
const initialWeight = 0.0173

// trainer climbs a layer's likelihood with momentum.
type trainer struct {
	Training
	*machine.Layer
	velocity  *machine.Layer
	level     int
	generator *simd.Generator
	each      machine.For
	// both holds a batch, and then what a Boltzmann machine makes of it.
	both                    pass
	byVisible, byHiddenUnit machine.States
	signal                  machine.Activity
}

// pass is some samples on their way up and down.
type pass struct {
	visible, hidden machine.States
	up, down        machine.Activity
}

func newPass(l *machine.Layer, samples int) pass {
	v, h := l.Up.Inputs, l.Up.Outputs
	return pass{
		machine.NewPanels[uint32](v, samples), machine.NewPanels[uint32](h, samples),
		machine.NewPanels[simd.Strip](h, samples), machine.NewPanels[simd.Strip](v, samples),
	}
}

func (p pass) part(first, n int) pass {
	return pass{p.visible.Range(first, n), p.hidden.Range(first, n), p.up.Range(first, n), p.down.Range(first, n)}
}

func newTrainer(u *layer, each machine.For) *trainer {
	random, decoder := rand.New(rand.NewPCG(uint64(u.Training.Seed), 1<<32+uint64(u.Level))), u.Training.Variant == autoencoder
	t := &trainer{
		Training: u.Training, Layer: machine.NewLayer(u.Visible, u.Hidden, decoder), velocity: machine.NewLayer(u.Visible, u.Hidden, decoder),
		level: u.Level, generator: simd.NewGenerator(random), each: each,
	}
	terms := 2 * t.Batch
	if decoder {
		terms, t.signal, t.byHiddenUnit = t.Batch, machine.NewPanels[simd.Strip](u.Hidden, t.Batch), machine.NewPanels[uint32](t.Batch, u.Hidden)
	}
	t.both, t.byVisible = newPass(t.Layer, terms), machine.NewPanels[uint32](terms, u.Visible)
	for _, w := range []machine.Weights{t.Up, t.Down} {
		for i := range w.Tiles {
			for k, weights := 0, simd.Flat(w.Tiles[i][:]); k < len(weights); k++ {
				weights[k] = initialWeight * (2*random.Float32() - 1)
			}
		}
	}
	for i := 0; decoder && i < len(t.HiddenBias); i++ {
		addRows(&t.HiddenBias[i], t.Up.Panel(i), -0.5)
	}
	for i := 0; decoder && i < len(t.VisibleBias); i++ {
		addRows(&t.VisibleBias[i], t.Down.Panel(i), -0.5)
	}
	return t
}

func (t *trainer) upAndDown(p pass) {
	t.Raise(p.up, p.visible, t.each)
	machine.Draw(p.hidden, p.up, t.generator)
	t.Lower(p.down, p.hidden, t.each)
}

// nibbles spells four units as numbers.
var nibbles = func() (all [16][4]float32) {
	for k := range 64 {
		all[k/4][k%4] = float32(k / 4 >> (k % 4) & 1)
	}
	return all
}()

// subtractFrom replaces the visible probabilities by the states less those, and returns each
// sample's mean magnitude of that.
func (p pass) subtractFrom(states machine.States) []float64 {
	mismatches := make([]float64, states.Samples)
	for i := range states.Len() {
		strips := p.down.Panel(i)
		for n, word := range states.Panel(i) {
			var sum float32
			for k := 0; k < simd.StripWidth; k, word = k+4, word>>4 {
				s, v := (*[4]float32)(strips[n][k:]), &nibbles[word&15]
				a, b, c, d := v[0]-s[0], v[1]-s[1], v[2]-s[2], v[3]-s[3]
				s[0], s[1], s[2], s[3] = a, b, c, d
				sum += (magnitude(a) + magnitude(b)) + (magnitude(c) + magnitude(d))
			}
			mismatches[n] += float64(sum) / float64(states.Units)
		}
	}
	return mismatches
}

func magnitude(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }

// step returns the batch's mismatch.
func (t *trainer) step(batch []artifacts.Spins) float64 {
	data := t.both.part(0, t.Batch)
	machine.SetSpins(data.visible, batch)
	t.upAndDown(data)
	if t.Variant == autoencoder {
		return t.variational(data)
	}
	return t.contrastive(data, t.both.part(t.Batch, t.Batch))
}

// contrastive follows v p(h|v) on the data, less the same after CD steps of Gibbs sampling (Hinton 2002).
func (t *trainer) contrastive(data, model pass) float64 {
	machine.Draw(model.visible, data.down, t.generator)
	changed, last := 0, data
	for i := range data.visible.Len() {
		for n, word := range data.visible.Panel(i) {
			changed += bits.OnesCount32(word ^ model.visible.Panel(i)[n])
		}
	}
	for range t.CD - 1 {
		t.upAndDown(model)
		machine.Draw(model.visible, model.down, t.generator)
		last = model
	}
	t.Raise(model.up, model.visible, t.each)
	for i := range model.up.Len() {
		simd.Affine(simd.Flat(model.up.Panel(i)), simd.Flat(model.up.Panel(i)), -1, 0)
	}
	machine.Transpose(t.byVisible, t.both.visible)
	bound := t.dampVisibleBias(t.both.up)
	t.climb(t.Up, t.velocity.Up, t.byVisible, t.both.up, bound, t.hiddenBiasExcess(t.both), nil)
	if t.Biases {
		last.subtractFrom(data.visible)
		t.climbBiases(last.down, t.both.up)
	}
	return float64(changed) / float64(t.Batch*t.Up.Inputs)
}

// variational follows the evidence lower bound, with fair coins as the prior. The derivative by a
// latent unit's state stands in for that by its probability (the straight-through estimator).
func (t *trainer) variational(data pass) float64 {
	mismatch, bounds := stat.Mean(data.subtractFrom(data.visible), nil), make([]float32, t.signal.Len())
	t.each(t.signal.Len(), func(i int) {
		signal := simd.Flat(t.signal.Panel(i))
		clear(signal)
		for k := range data.down.Len() {
			simd.Multiply(machine.AsMatrix(t.signal.Panel(i)), machine.AsMatrix(data.down.Panel(k)), machine.AsMatrix(t.Down.Tile(i, k)[:]), simd.TransposeB|simd.Accumulate)
		}
		var sums simd.Strip
		for k, p := range simd.Flat(data.up.Panel(i)) {
			signal[k] = p * (1 - p) * (signal[k] - float32(math.Log(float64((p+1e-7)/(1-p+1e-7)))))
			sums[k%len(sums)] += magnitude(signal[k])
		}
		bounds[i] = slices.Max(sums[:]) + 1e-9
	})
	machine.Transpose(t.byVisible, data.visible)
	machine.Transpose(t.byHiddenUnit, data.hidden)
	t.climb(t.Up, t.velocity.Up, t.byVisible, t.signal, slices.Max(bounds), t.total(t.signal, 0.5), t.HiddenBias)
	t.climb(t.Down, t.velocity.Down, t.byHiddenUnit, data.down, float32(t.Batch), t.total(data.down, 0.5), t.VisibleBias)
	if t.Biases {
		t.climbBiases(data.down, t.signal)
	}
	return mismatch
}

func (t *trainer) rate() float32 { return float32(t.LearningRate) / float32(t.Batch) }

// total is a share of the step that each unit's signal gives its bias.
func (t *trainer) total(signal machine.Activity, share float32) []simd.Strip {
	sums := make([]simd.Strip, signal.Len())
	for i := range sums {
		addRows(&sums[i], signal.Panel(i), share*t.rate())
	}
	return sums
}

func addRows(sum *simd.Strip, rows []simd.Strip, scale float32) {
	for i := range rows {
		simd.AddScaled(sum[:], rows[i][:], scale)
	}
}

// climb takes common, if there is any, from the steps of all of a unit's weights. An autoencoder counts its
// inputs from 1/2 that way, or their common mean would make its steps overshoot, and gives the biases that make up for it.
func (t *trainer) climb(weights, velocity machine.Weights, inputs machine.States, signal machine.Activity, bound float32, common, centring []simd.Strip) {
	machine.Outer(inputs, signal, bound, t.rate(), t.each, func(panel, first int, steps []simd.Strip) {
		for i := 0; i < len(steps) && common != nil; i++ {
			simd.AddScaled(steps[i][:], common[panel][:], -1)
		}
		moves := velocity.Panel(panel)[first:][:len(steps)]
		simd.Climb(simd.Flat(weights.Panel(panel)[first:][:len(steps)]), simd.Flat(moves), simd.Flat(steps), float32(t.Momentum), float32(t.LearningRate*t.L1))
		if centring != nil {
			addRows(&centring[panel], moves, -0.5)
		}
	})
}

func (t *trainer) climbBiases(visible, hidden machine.Activity) {
	simd.Climb(simd.Flat(t.VisibleBias), simd.Flat(t.velocity.VisibleBias), simd.Flat(t.total(visible, 1)), float32(t.Momentum), 0)
	simd.Climb(simd.Flat(t.HiddenBias), simd.Flat(t.velocity.HiddenBias), simd.Flat(t.total(hidden, 1)), float32(t.Momentum), 0)
}
