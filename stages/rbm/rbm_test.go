package rbm

import (
	"bytes"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"blockspin/artifacts"
	"blockspin/stages/internal/machine"
	"blockspin/stages/internal/simd"
)

const visibles, hiddens = 5, 3

// tiny has weights that the kernels need not round.
func tiny(training Training) *trainer {
	t, random := newTrainer(&layer{Visible: visibles, Hidden: hiddens, Training: training}, machine.InTurn), rand.New(rand.NewPCG(3, 4))
	for _, p := range parameters(t.Layer) {
		*p = float32(random.IntN(129)-64) / 64
	}
	return t
}

func parameters(l *machine.Layer) (all []*float32) {
	for k := range visibles * hiddens {
		if all = append(all, l.Up.At(k/hiddens, k%hiddens)); l.Down.Tiles != nil {
			all = append(all, l.Down.At(k%hiddens, k/hiddens))
		}
	}
	for v := range visibles {
		all = append(all, &l.VisibleBias[0][v])
	}
	for h := range hiddens {
		all = append(all, &l.HiddenBias[0][h])
	}
	return all
}

// weight is exp(-E) of states that are given as bits.
func weight(l *machine.Layer, v, h int) float64 {
	var sum float64
	for i := range visibles {
		sum += float64(v>>i&1) * float64(l.VisibleBias[0][i])
		for j := range hiddens {
			sum += float64(v>>i&(h>>j)&1) * float64(*l.Up.At(i, j))
		}
	}
	for j := range hiddens {
		sum += float64(h>>j&1) * float64(l.HiddenBias[0][j])
	}
	return math.Exp(sum)
}

func total(l *machine.Layer, counts func(v, h int) bool) (sum float64) {
	for k := range 1 << (visibles + hiddens) {
		if v, h := k>>hiddens, k%(1<<hiddens); counts(v, h) {
			sum += weight(l, v, h)
		}
	}
	return sum
}

func TestConditionalsMatchEnumeration(t *testing.T) {
	l := tiny(Training{Batch: 1}).Layer
	p := newPass(l, 1<<visibles)
	for n := range p.visible.Samples {
		p.visible.Panel(0)[n], p.hidden.Panel(0)[n] = uint32(n), uint32(n%(1<<hiddens))
	}
	l.Raise(p.up, p.visible, machine.InTurn)
	l.Lower(p.down, p.hidden, machine.InTurn)
	for n := range p.visible.Samples {
		for k := range simd.StripWidth {
			up := total(l, func(v, h int) bool { return v == n && h>>k&1 == 1 }) / total(l, func(v, _ int) bool { return v == n })
			down := total(l, func(v, h int) bool { return h == n%8 && v>>k&1 == 1 }) / total(l, func(_, h int) bool { return h == n%8 })
			if math.Abs(float64(p.up.Panel(0)[n][k])-up) > 1e-6 || math.Abs(float64(p.down.Panel(0)[n][k])-down) > 1e-6 {
				t.Fatalf("state %d, unit %d: got %v and %v, want %v and %v", n, k, p.up.Panel(0)[n][k], p.down.Panel(0)[n][k], up, down)
			}
		}
	}
}

var data = []int{0b10110, 0b00011, 0b11111, 0b01000}

// checkGradient compares the mean step with an objective's finite differences.
func checkGradient(t *testing.T, training Training, tolerance float64, objective func(l *machine.Layer, v int) float64) {
	const steps, rate, shift = 400, 1e-6, 1.0 / 256
	training.Batch, training.LearningRate, training.Biases = 100, rate, true
	trainer, reference := tiny(training), tiny(training).Layer
	var batch []artifacts.Spins
	for _, v := range slices.Repeat(data, training.Batch/len(data)) {
		batch = append(batch, []byte{^byte(v)})
	}
	got := make([]float64, len(parameters(reference)))
	for range steps {
		trainer.step(batch)
		for k, v := range parameters(trainer.velocity) {
			got[k] += float64(*v) / rate / steps
		}
	}
	gradient := make([]float64, len(got))
	for k, p := range parameters(reference) {
		for _, sign := range []float32{1, -1} {
			*p += sign * shift
			for _, v := range data {
				gradient[k] += float64(sign) * objective(reference, v) / (2 * shift * float64(len(data)))
			}
			*p -= sign * shift
		}
	}
	weights := len(got) - visibles - hiddens
	for k, p := range parameters(reference) {
		want := gradient[k]
		if k < weights {
			want -= training.L1 * math.Copysign(1, float64(*p))
		}
		if k < weights && training.Variant == autoencoder { // whose inputs count from 1/2
			want -= gradient[weights+[]int{visibles + k/2%hiddens, k / 2 / hiddens}[k%2]] / 2
		}
		if *p != 0 && math.Abs(got[k]-want) > tolerance {
			t.Errorf("parameter %d: the mean step is %.4f, and the gradient %.4f", k, got[k], want)
		}
	}
}

func TestLongContrastiveDivergenceIsTheLikelihoodsGradient(t *testing.T) {
	checkGradient(t, Training{CD: 12, L1: 0.05}, 0.01, func(l *machine.Layer, seen int) float64 {
		return math.Log(total(l, func(v, _ int) bool { return v == seen }) / total(l, func(int, int) bool { return true }))
	})
}

// The straight-through estimator is biased by the decoder's curvature, which the tolerance allows for.
func TestAutoencoderStepsFollowTheEvidenceLowerBound(t *testing.T) {
	computeLogProbability := func(state, units int, input func(k int) float32) (sum float64) {
		for k := range units {
			sum -= math.Log1p(math.Exp(float64(input(k)) * float64(1-2*(state>>k&1))))
		}
		return sum
	}
	sum := func(state int, bias float32, weight func(i int) *float32) float32 {
		for rest := uint(state); rest > 0; rest &= rest - 1 {
			bias += *weight(bits.TrailingZeros(rest))
		}
		return bias
	}
	checkGradient(t, Training{Variant: autoencoder}, 0.025, func(l *machine.Layer, v int) (bound float64) {
		for h := range 1 << hiddens {
			posterior := computeLogProbability(h, hiddens, func(j int) float32 { return sum(v, l.HiddenBias[0][j], func(i int) *float32 { return l.Up.At(i, j) }) })
			decoded := computeLogProbability(v, visibles, func(i int) float32 {
				return sum(h, l.VisibleBias[0][i], func(j int) *float32 { return l.Down.At(j, i) })
			})
			bound += math.Exp(posterior) * (decoded - posterior)
		}
		return bound
	})
}

// BenchmarkTraining is the job rbm of torch_train.py.
func TestDampingShrinksOnlyTheMeanStepOfAUnitsWeights(t *testing.T) {
	for _, c := range []struct {
		visible, hidden int
		shrunk          float64
	}{{256, 8, dampedByVisible / 256.0}, {8, 256, mostByHidden / 256.0}} {
		// steps gives each of the eight units' steps for a learning rate of 1.
		steps := func(rate float64) (all [8][]float64) {
			u := &layer{Visible: c.visible, Hidden: c.hidden, Training: Training{CD: 1, Batch: 16, LearningRate: rate}}
			trainer := newTrainer(u, machine.InTurn)
			trainer.step(slices.Repeat([]artifacts.Spins{bytes.Repeat([]byte{0xf7}, c.visible/8)}, u.Training.Batch))
			for i := range c.visible * c.hidden {
				v, h := i/c.hidden, i%c.hidden
				unit := map[bool]int{true: v, false: h}[c.visible == 8]
				all[unit] = append(all[unit], float64(*trainer.velocity.Up.At(v, h))/rate)
			}
			return all
		}
		plain, damped := steps(0.1), steps(1)
		for unit := range plain {
			floats.AddConst((c.shrunk-1)*stat.Mean(plain[unit], nil), plain[unit])
			if off := floats.Distance(plain[unit], damped[unit], math.Inf(1)); off > 0.02 {
				t.Errorf("%d x %d: the steps of unit %d are off by %.3g", c.visible, c.hidden, unit, off)
			}
		}
	}
}

func BenchmarkTraining(b *testing.B) {
	t := newTrainer(&layer{Visible: 4096, Hidden: 1024, Training: Training{CD: 1, Batch: 100, LearningRate: 0.01, Momentum: 0.5, L1: 2e-4}}, machine.InTurn)
	batch := make([]artifacts.Spins, t.Batch)
	for n := range batch {
		batch[n] = make([]byte, 4096/8)
		_, _ = rand.NewChaCha8([32]byte{byte(n)}).Read(batch[n])
	}
	for b.Loop() {
		t.step(batch)
	}
	b.ReportMetric(float64(b.N*t.Batch)/b.Elapsed().Seconds(), "samples/s")
}
