package learn

import (
	"errors"
	"math"
	"slices"

	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/nn"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/stats"
)

const (
	firstRound = 1 << 17 // pairs
	// Past this many pairs in a round the step size falls as their inverse square root, since
	// the noise of a step and not its reach is what limits weak operators.
	fullRateRound = 1 << 19
	// Training stops when a round is sure to have gained less than this part of the objective.
	tolerance    = 0.01
	scoringBatch = 4096
	// adamSlice is the number of weights that one job updates at a time.
	adamSlice = 4096
)

// objective is what training maximizes, as a mean over pairs.
type objective interface {
	initialize(weights []float32)
	// prepare is called on each chunk once it is cut.
	prepare(c *chunk)
	// differentiate sets the derivatives of the loss, which is minus the objective, in each chunk,
	// and adds those by its own weights to a shift's gradient. progress goes from 0 to 1 in a round.
	differentiate(b *batch, weights []float32, gradients [][]float32, progress float64)
	// score sets each chunk's scores.
	score(b *batch, weights []float32)
	// constrain is called after each step.
	constrain(weights []float32)
}

// trainer climbs an objective with Adam.
type trainer struct {
	*pairSampler
	*network
	Training
	objective objective

	weights   []float32
	gradients [][]float32
	adam      nn.Adam
	batch     *batch
	scoring   *batch
	choosing  *dataLoader
	course
}

// course is how far training has come.
type course struct {
	// Steps counts all steps, and RoundStart those before the current round.
	Steps, RoundStart int
	Finished          bool
	Best              []float32
	Curve             []round
	Scoring           tally
	// Trained adds up the objective over some of the round's last training pairs, which Counted counts.
	Trained, Counted float64
}

// tally is how far an evaluation has come.
type tally struct {
	Batches int
	Bins    stats.Bins
}

// round is one point of the training curve.
type round struct {
	Pairs   int            `json:"pairs"`
	HeldOut stats.Estimate `json:"held_out"`
	Kept    bool           `json:"kept"`
	// Training is the objective on the training chains, towards the round's end.
	Training float64 `json:"training,omitempty"`
}

func (w *pairSampler) newTrainer(n *network, o objective, training Training) *trainer {
	t := &trainer{pairSampler: w, network: n, Training: training, objective: o}
	t.weights, t.adam = make([]float32, n.layout.Size), nn.NewAdam(n.layout.Size)
	t.batch, t.scoring = w.newBatch(training.Batch, n.shifts()), w.newBatch(scoringBatch, 8)
	for range t.batch.shifts {
		t.gradients = append(t.gradients, make([]float32, n.layout.Size))
	}
	n.encoder.Initialize(t.weights, w.random)
	n.critic.Initialize(t.weights, w.random)
	o.initialize(t.weights)
	return t
}

func (t *trainer) drawForward(b *batch, f *dataLoader, weights []float32) error {
	return b.draw(f, func(c *chunk, _ int) {
		t.objective.prepare(c)
		t.forward(weights, c)
	})
}

func (t *trainer) step(f *dataLoader, rate, progress float64) error {
	if err := t.drawForward(t.batch, f, t.weights); err != nil {
		return err
	}
	if t.ScoreTraining && progress >= 0.75 && (t.Steps%4 == 0 || t.Counted == 0) {
		t.objective.score(t.batch, t.weights)
		for _, c := range t.batch.chunks {
			t.Trained, t.Counted = t.Trained+float64(simd.Sum(c.score)), t.Counted+float64(c.size)
		}
	}
	t.objective.differentiate(t.batch, t.weights, t.gradients, progress)
	t.batch.each(func(c *chunk, shift int) { t.backward(t.weights, t.gradients[shift], c) })
	t.Steps++
	t.workers.For((len(t.weights)+adamSlice-1)/adamSlice, func(i int) {
		first, end := i*adamSlice, min((i+1)*adamSlice, len(t.weights))
		total := t.gradients[0][first:end]
		for _, gradient := range t.gradients[1:] {
			simd.AddScaled(total, gradient[first:], 1)
			clear(gradient[first:end])
		}
		t.adam.Descend(t.weights, t.gradients[0], first, end, t.Steps, rate)
		clear(total)
	})
	t.objective.constrain(t.weights)
	return nil
}

// trainRound lets the step size fall to zero, which averages out the noise of the last steps.
func (t *trainer) trainRound(f *dataLoader, steps int, rate float64) error {
	for t.Steps < t.RoundStart+steps {
		progress := float64(t.Steps-t.RoundStart) / float64(steps)
		if err := t.context.Checkpoint(); err != nil {
			return err
		}
		if err := t.step(f, rate*(1-progress), progress); err != nil {
			return err
		}
		t.context.Advance(t.Batch)
	}
	return nil
}

// train leaves the weights that did best on the chains set aside for choosing.
func (t *trainer) train(phase string) error {
	training := t.newLoader(corpus.Train, t.MaxPairs)
	defer training.close()
	t.choosing = t.newLoader(corpus.Choose, t.MaxPairs/4)
	if err := t.context.Persist(&t.course, &t.weights, &t.adam, training, t.choosing); err != nil {
		return err
	}
	t.context.Phase(phase, t.MaxPairs-t.pairsSeen())
	for !t.Finished {
		steps, left := max(firstRound/t.Batch, 16)<<len(t.Curve), t.MaxPairs/t.Batch-t.RoundStart
		rate := t.LearningRate * min(1, math.Sqrt(fullRateRound/float64(steps*t.Batch)))
		if left < 2*steps || !t.EarlyStopping {
			steps = left
		}
		if err := t.trainRound(training, steps, rate); err != nil {
			return err
		}
		scores, err := t.evaluate(&t.Scoring, t.choosing, steps*t.Batch/8, t.weights, t.Best)
		if err != nil {
			return err
		}
		now, gain := scores[0].Estimate(), stats.Estimate{Value: math.Inf(1)}
		if math.IsNaN(now.Value + now.Error) {
			return errors.New("training diverged; lower learning_rate")
		}
		if t.Best != nil {
			gain = scores[0].Minus(scores[1]).Estimate()
		}
		if t.Curve = append(t.Curve, round{t.pairsSeen(), now, gain.Value > 0, t.Trained / max(t.Counted, 1)}); gain.Value > 0 {
			t.Best = slices.Clone(t.weights)
		}
		t.RoundStart, t.Scoring, t.Trained, t.Counted = t.Steps, tally{}, 0, 0
		t.Finished = steps == left || now.Value > 5*now.Error && gain.Value+2*gain.Error < tolerance*now.Value
	}
	t.weights = t.Best
	return nil
}

// evaluate scores each set of weights that is not nil on the same held-out pairs.
func (t *trainer) evaluate(done *tally, f *dataLoader, pairs int, candidates ...[]float32) ([]stats.Replicas, error) {
	if done.Batches == 0 {
		done.Bins = stats.NewBins(corpus.BinCount, len(candidates))
	}
	for bins := done.Bins; done.Batches < max(t.within(f.role, pairs)/scoringBatch, 4); done.Batches++ {
		if err := t.context.Checkpoint(); err != nil {
			return nil, err
		}
		if err := t.drawForward(t.scoring, f, candidates[0]); err != nil {
			return nil, err
		}
		for k, weights := range candidates {
			if weights == nil {
				continue
			}
			if k > 0 {
				t.scoring.each(func(c *chunk, _ int) { t.forward(weights, c) })
			}
			t.objective.score(t.scoring, weights)
			for _, c := range t.scoring.chunks {
				for i, chain := range c.chains() {
					bins.Count(f.manifest.GetBin(chain), float64(1-min(k, 1)))[k] += float64(c.score[i])
				}
			}
		}
	}
	return done.Bins.Means(), nil
}

func (t *trainer) pairsSeen() int { return t.Steps * t.Batch }
