package learn

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/symmetry"
)

// overlapMeter measures how the checkpoint's operators correlate with their own images, on one batch.
type overlapMeter struct {
	*featureExtractor
	operators *operator.Set
	// values holds the operators on each chunk of the batch, and scales their inverse standard deviations.
	values   []simd.Matrix
	scales   []float64
	byAction map[string]*mat.Dense
}

// newOverlapMeter draws a batch, and is valid until the next is drawn.
func (s *featureExtractor) newOverlapMeter() (*overlapMeter, error) {
	f := s.newLoader(corpus.Choose, distilBatch)
	defer f.close()
	if err := s.batch.draw(f, func(*chunk, int) {}); err != nil {
		return nil, err
	}
	m := &overlapMeter{
		featureExtractor: s,
		operators:        operator.NewSet(s.manifest.Model, s.Block, nil, s.learned),
		byAction:         map[string]*mat.Dense{},
	}
	count, evaluator := m.operators.Len(), m.operators.Evaluator()
	sums := newMoments(count, count)
	for _, c := range s.batch.chunks {
		values := simd.NewMatrix(count, simd.Width)
		evaluator.Evaluate(values, c.spins, s.inOrder)
		sums.add(values, values)
		m.values = append(m.values, values)
	}
	variances, _, _ := covariance([]*moments{sums})
	for k := range count {
		m.scales = append(m.scales, 1/math.Sqrt(max(variances.At(k, k), 1e-12)))
	}
	return m, nil
}

// measure returns, for each action, the correlation of operator i with operator j on the transformed block. The
// matrices must not be modified.
func (m *overlapMeter) measure(actions []symmetry.Action) []*mat.Dense {
	overlaps := make([]*mat.Dense, len(actions))
	m.workers.For(len(actions), func(g int) {
		if overlaps[g] = m.byAction[actions[g].EncodeKey()]; overlaps[g] == nil {
			overlaps[g] = m.measureAction(actions[g])
		}
	})
	for g, action := range actions {
		m.byAction[action.EncodeKey()] = overlaps[g]
	}
	return overlaps
}

func (m *overlapMeter) measureAction(action symmetry.Action) *mat.Dense {
	count, evaluator, image := m.operators.Len(), m.operators.Evaluator(), m.newBlock()
	values, sums := simd.NewMatrix(count, simd.Width), newMoments(count, count)
	for i, c := range m.batch.chunks {
		image.Clear()
		action.Apply(image, c.spins, []simd.Lanes{simd.Repeat(^uint64(0))})
		evaluator.Evaluate(values, image, m.inOrder)
		sums.add(m.values[i], values)
	}
	overlap, _, _ := covariance([]*moments{sums})
	overlap.Apply(func(i, j int, value float64) float64 { return value * m.scales[i] * m.scales[j] }, overlap)
	return overlap
}

// project returns the weighted sum of the overlaps under actions: the matrix of a projector among the operators.
func (m *overlapMeter) project(actions []symmetry.Action, weights []float64) *mat.Dense {
	return addWeighted(m.measure(actions), weights)
}

func addWeighted(matrices []*mat.Dense, weights []float64) *mat.Dense {
	rows, columns := matrices[0].Dims()
	sum, term := mat.NewDense(rows, columns, nil), mat.NewDense(rows, columns, nil)
	for i, matrix := range matrices {
		term.Scale(weights[i], matrix)
		sum.Add(sum, term)
	}
	return sum
}
