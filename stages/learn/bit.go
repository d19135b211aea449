package learn

import (
	"fmt"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/symmetry"
)

// bit trains one bit, with a fresh critic, on top of the frozen ones.
type bit struct {
	Setup      setup       `json:"setup"`
	Training   Training    `json:"training"`
	Estimator  Estimator   `json:"estimator"`
	Bit        Bit         `json:"bit"`
	Background []frozenBit `json:"background"`
}

// Compute implements runner.Unit.
func (u *bit) Compute(c *runner.Context) (runner.Contents, error) {
	t, head, err := u.newTrainer(c)
	if err != nil {
		return nil, err
	}
	if err := t.train(fmt.Sprintf("training bit %d", len(u.Background)+1)); err != nil {
		return nil, err
	}
	report := trained{Outputs: u.Estimator.Embedding, Pairs: t.pairsSeen(), Curve: t.Curve}
	pairs := max(t.pairsSeen()/6, 1<<17)
	reporting, tallies := t.newLoader(corpus.Report, pairs), make([]tally, 2)
	if err := c.Persist(reporting, &tallies); err != nil {
		return nil, err
	}
	for i, f := range []*dataLoader{t.choosing, reporting} {
		scores, err := t.evaluate(&tallies[i], f, pairs, t.weights)
		if err != nil {
			return nil, err
		}
		report.Information[f.role] = scores[0].Estimate()
	}
	logit := t.export(t.network, t.weights)
	mean, deviation := t.scoring.moments(func(c *chunk) []float32 { return c.code.Row(0) })
	gamma, bias := head.gammaAndBias(t.weights)
	logit.Mix.Row(0)[0], logit.Offset[0] = gamma/float32(deviation), gamma*(bias-float32(mean/deviation))
	report.Gamma = float64(gamma)
	return t.contents(logit, report)
}

func (u *bit) newTrainer(c *runner.Context) (*trainer, *bitHead, error) {
	w, err := u.Setup.open(c, uint64(len(u.Background)))
	if err != nil {
		return nil, nil, err
	}
	w.augment = newAugmentation(symmetry.NewAveragingProjector(w.manifest.Model.Group(w.block, u.Bit.Augment)), nil)
	n := w.newNetwork(1, u.Estimator.Embedding)
	head := &bitHead{Bit: u.Bit, pairSampler: w, reader: newReader(&n.layout, u.Estimator, len(u.Background)+1), scalars: n.layout.Reserve(2)}
	if head.background, err = w.freeze(u.Background); err != nil {
		return nil, nil, err
	}
	var o objective = newSummed(head)
	if u.Estimator.Bound == "infonce" {
		o = &infoNCE{summed: newSummed(head), Estimator: u.Estimator}
	}
	t := w.newTrainer(n, o, u.Training)
	head.attach(t.batch, t.scoring)
	return t, head, nil
}

// join puts checkpoints of one unmixed encoder each side by side. It keeps their scales.
func (w *pairSampler) join(digests []artifacts.Digest) (*operator.Learned, error) {
	all := operator.NewLearned(w.outline)
	var scales, offsets []float32
	for _, digest := range digests {
		one, err := operator.Read(w.context, digest)
		if err != nil {
			return nil, err
		}
		all.Quadratic = one.Quadratic
		all.AddEncoder(one.Widths[0])
		copy(all.Weights[len(all.Weights)-len(one.Weights):], one.Weights)
		for k := range one.Names {
			scales, offsets = append(scales, one.Mix.Row(k)[k]), append(offsets, one.Offset[k])
		}
	}
	all.Unmix()
	for k, scale := range scales {
		all.Mix.Row(k)[k] = scale
	}
	copy(all.Offset, offsets)
	return all, nil
}
