package learn

import (
	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/nn"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/stats"
)

// featureExtractor evaluates the features of block and environment.
type featureExtractor struct {
	*pairSampler
	batch       *batch
	learned     *operator.Learned
	set         *operator.Set
	critics     []nn.Network
	weights     [][]float32
	informative []bool
	// pooled is the number of the critics' inputs that are features too.
	pooled, answers int
	shifts          []*extractorBuffers
}

type extractorBuffers struct {
	evaluator            *operator.Evaluator
	tapes                []nn.Tape
	inside, outside      simd.Matrix
	operators, predicted simd.Matrix
}

func (u *distil) newFeatureExtractor(c *runner.Context) (*featureExtractor, error) {
	w, err := u.Setup.open(c, 1<<32)
	if err != nil {
		return nil, err
	}
	s := &featureExtractor{pairSampler: w, batch: w.newBatch(distilBatch, 8)}
	var encoders []artifacts.Digest
	for _, files := range u.Trained {
		about, tensors, err := readTrained(c, files)
		if err != nil {
			return nil, err
		}
		n := w.newNetwork(1, about.Outputs)
		weights := make([]float32, n.criticSize)
		if err := artifacts.Fill(weights, tensors, "weights"); err != nil {
			return nil, err
		}
		s.critics, s.weights, s.answers = append(s.critics, n.critic), append(s.weights, weights), s.answers+about.Outputs
		s.informative = append(s.informative, about.informative())
		encoders = append(encoders, files[operator.FileName])
	}
	if w.Critic.Architecture == "pooled" {
		s.pooled = len(w.environment.ends)
	}
	if s.learned, err = w.join(encoders); err != nil {
		return nil, err
	}
	s.learned.Direct, s.learned.Sector, s.learned.Order = u.Direct, u.Sector, w.order
	s.learned.Projector = w.stabilizer.NewProjector(u.Sector, w.order)
	s.learned.Unmix()
	s.set = operator.NewSet(w.manifest.Model, w.Block, nil, s.learned)
	s.shifts = perShift(s.batch, func() *extractorBuffers {
		return &extractorBuffers{
			evaluator: s.set.Evaluator(), tapes: make([]nn.Tape, len(s.critics)),
			inside: simd.NewMatrix(s.set.Len(), simd.Width), outside: simd.NewMatrix(s.answers+s.pooled, simd.Width),
		}
	})
	return s, nil
}

// pass visits the features of up to the given number of pairs, and says how many came before.
// sums points to what visit adds to.
func (s *featureExtractor) pass(role corpus.Role, pairs int, sums any, visit func(c *chunk, shift, before int)) error {
	pairs = max(s.within(role, pairs), distilBatch)
	f, before := s.newLoader(role, pairs), 0
	defer f.close()
	if err := s.context.Persist(&before, f, sums); err != nil {
		return err
	}
	for ; before+distilBatch <= pairs; before += distilBatch {
		if err := s.context.Checkpoint(); err != nil {
			return err
		}
		err := s.batch.draw(f, func(c *chunk, shift int) {
			own, row := s.shifts[shift], 0
			own.evaluator.Evaluate(own.inside, c.spins, s.inOrder)
			for k, critic := range s.critics {
				own.outside.RowRange(row, critic.Outputs()).CopyFrom(critic.Forward(s.weights[k], c.outside, &own.tapes[k]))
				row += critic.Outputs()
			}
			own.outside.RowRange(row, s.pooled).CopyFrom(c.outside.RowRange(0, s.pooled))
			visit(c, shift, before)
		})
		if err != nil {
			return err
		}
		s.context.Advance(distilBatch)
	}
	return nil
}

func (s *featureExtractor) canonicalPairs(pairs, count int) (canonical, error) {
	inside, outside := s.set.Len(), s.answers+s.pooled
	sums := func(left, right int) []*moments {
		return perShift(s.batch, func() *moments { return newMoments(left, right) })
	}
	cross, ownInside, ownOutside := sums(inside, outside), sums(inside, inside), sums(outside, outside)
	// The sector's wavevector is selected by displacing the block, with a sign that goes to the environment's features.
	undisplaced := s.augment
	s.augment = newAugmentation(undisplaced.Projector, s.listDisplacements())
	defer func() { s.augment = undisplaced }()
	err := s.pass(corpus.Train, pairs, &[][]*moments{cross, ownInside, ownOutside}, func(c *chunk, shift, before int) {
		own := s.shifts[shift]
		c.applySigns(own.outside)
		cross[shift].add(own.inside, own.outside)
		if before < variancePairs {
			ownInside[shift].add(own.inside, own.inside)
			ownOutside[shift].add(own.outside, own.outside)
		}
	})
	if err != nil {
		return canonical{}, err
	}
	return canonicalCorrelation(ownInside, ownOutside, cross, count)
}

// correlations measures each operator's correlation with its partner on held-out chains.
func (s *featureExtractor) correlations(role corpus.Role, pairs int, c canonical) ([]stats.Estimate, error) {
	count := c.count
	operators, partners := centred(c.operators.matrix, c.operators.mean), centred(c.partners.matrix, c.partners.mean)
	bins := perShift(s.batch, func() stats.Bins { return stats.NewBins(corpus.BinCount, 5*count) })
	err := s.pass(role, pairs, &bins, func(c *chunk, shift, _ int) {
		own := s.shifts[shift]
		operators.apply(&own.operators, own.inside)
		partners.apply(&own.predicted, own.outside)
		fs, gs, stride := own.operators.Data, own.predicted.Data, own.operators.Stride
		for lane, chain := range c.chains() {
			sums := bins[shift].Count(s.manifest.GetBin(chain), 1)
			for k := range count {
				f, g := float64(fs[k*stride+lane]), float64(gs[k*stride+lane])
				m := (*[5]float64)(sums[5*k:])
				m[0], m[1], m[2], m[3], m[4] = m[0]+f, m[1]+g, m[2]+f*f, m[3]+g*g, m[4]+f*g
			}
		}
	})
	var total stats.Bins
	for _, b := range bins {
		total.Merge(b)
	}
	estimates := make([]stats.Estimate, count)
	for k := range estimates {
		estimates[k] = total.Estimate(func(mean []float64) float64 { return pearson(mean[5*k:]) })
	}
	return estimates, err
}
