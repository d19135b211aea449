package learn

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/symmetry"
)

// maxDegenerateRatio is the largest ratio of correlations at which operators of different wavevectors are unmixed.
// Beyond it they hardly mix, and the response of one to the other's partner is mostly a derivative.
const maxDegenerateRatio = 2

// translationResponse is how operators change when their block moves and the environment stays. An operator at the
// wavevector q keeps cos(q . offset) of its correlation with its partner, up to corrections in offset/buffer.
type translationResponse struct {
	group *symmetry.Group
	order symmetry.Order
	// covariances holds, for each of group.ListDisplacements, that of operator i on the displaced block with partner j.
	// It is nil if zero is the only harmonic.
	covariances []*mat.Dense
}

// measureTranslations divides about pairCount pairs for each sublattice among the displacements.
func (s *featureExtractor) measureTranslations(pairCount int, pairs canonical) (translationResponse, error) {
	response := translationResponse{group: s.group, order: s.order}
	if len(s.order.Harmonics) == 1 {
		return response, nil
	}
	displacements := s.group.ListDisplacements(s.order)
	operators, partners := centred(pairs.operators.matrix, pairs.operators.mean), centred(
		pairs.partners.matrix,
		pairs.partners.mean,
	)
	sums := make([][]*moments, len(displacements))
	for i := range sums {
		sums[i] = perShift(s.batch, func() *moments { return newMoments(pairs.count, pairs.count) })
	}
	err := s.pass(corpus.Choose, pairCount*len(s.order.Harmonics)/len(displacements), &sums, func(c *chunk, shift, _ int) {
		own := s.shifts[shift]
		partners.apply(&own.predicted, own.outside)
		for index, displacement := range displacements {
			s.batch.gatherBlock(c, c.original, displacement.Offset)
			own.evaluator.Evaluate(own.inside, c.original, s.inOrder)
			operators.apply(&own.operators, own.inside)
			sums[index][shift].add(own.operators, own.predicted)
		}
	})
	for _, parts := range sums {
		matrix, _, _ := covariance(parts)
		response.covariances = append(response.covariances, matrix)
	}
	return response, err
}

// rotate changes the basis of the operators and of their partners.
func (t translationResponse) rotate(rotation *mat.Dense) {
	for _, matrix := range t.covariances {
		matrix.Product(rotation, mat.DenseCopyOf(matrix), rotation.T())
	}
}

// project returns the sum of covariances with weights, divided by the geometric mean of both operators' correlations.
func (t translationResponse) project(weights []float64) *mat.Dense {
	sum := addWeighted(t.covariances, weights)
	sum.Apply(func(i, j int, value float64) float64 {
		first, second := max(t.covariances[0].At(i, i), 1e-9), max(t.covariances[0].At(j, j), 1e-9)
		if max(first, second) > maxDegenerateRatio*min(first, second) {
			return 0
		}
		return value / math.Sqrt(first*second)
	}, sum)
	return sum
}

// projectOnWavevector returns the matrix of the projector on q and -q among the operators.
func (t translationResponse) projectOnWavevector(q symmetry.Wavevector) *mat.Dense {
	var weights []float64
	for _, displacement := range t.group.ListDisplacements(t.order, q) {
		weights = append(weights, displacement.Weight)
	}
	return t.project(weights)
}

// listParities returns, for each wavevector, a matrix among the chosen operators that is positive on those that have
// it and negative on the others. It is scaled up so that no operator is left between the two.
func (t translationResponse) listParities(chosen []int) (parities []mat.Matrix) {
	for _, q := range t.order.ListCanonicalHarmonics()[1:] {
		all, parity := toParity(t.projectOnWavevector(q)), mat.NewDense(len(chosen), len(chosen), nil)
		parity.Apply(func(i, j int, _ float64) float64 { return sharpening * all.At(chosen[i], chosen[j]) }, parity)
		parities = append(parities, parity)
	}
	return parities
}

// sharpening scales a parity whose sign alone is known beyond definiteParity.
const sharpening = 1e3

// findWavevectors returns the canonical wavevector that holds most of each operator.
func (t translationResponse) findWavevectors(indices []int) []symmetry.Wavevector {
	if t.covariances == nil {
		return make([]symmetry.Wavevector, len(indices))
	}
	harmonics := t.order.ListCanonicalHarmonics()
	var projectors []*mat.Dense
	for _, q := range harmonics {
		projectors = append(projectors, t.projectOnWavevector(q))
	}
	return selectWavevectors(harmonics, projectors, indices)
}

// selectWavevectors returns, for each of indices, the harmonic whose projector has the largest diagonal element there.
func selectWavevectors(
	harmonics []symmetry.Wavevector,
	projectors []*mat.Dense,
	indices []int,
) (wavevectors []symmetry.Wavevector) {
	shares := make([]float64, len(harmonics))
	for _, k := range indices {
		for i, projector := range projectors {
			shares[i] = projector.At(k, k)
		}
		wavevectors = append(wavevectors, harmonics[floats.MaxIdx(shares)])
	}
	return wavevectors
}

// computeQuadrature returns a matrix that is 1 or -1 between the cosine and the sine part of one operator at a
// wavevector that differs from its negative.
func (t translationResponse) computeQuadrature(q symmetry.Wavevector) *mat.Dense {
	var weights []float64
	for _, displacement := range t.group.ListDisplacements(t.order, symmetry.Wavevector{}) {
		weights = append(weights, displacement.Weight*math.Sin(q.GetPhase(displacement.Offset)))
	}
	var quadrature mat.Dense
	sum := t.project(weights)
	quadrature.Sub(sum, sum.T())
	return &quadrature
}
