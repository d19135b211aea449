package learn

import (
	"maps"
	"slices"

	"gonum.org/v1/gonum/floats"

	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/stats"
)

const groupingPairs = 1 << 20

// stateSums holds, for each state of the bits and each half of a sample, the number of pairs and
// then each operator's sum.
type stateSums map[uint32][2][]float64

func (s stateSums) at(state uint32, operators int) [2][]float64 {
	if s[state][0] == nil {
		s[state] = [2][]float64{make([]float64, 1+operators), make([]float64, 1+operators)}
	}
	return s[state]
}

// explained is the part of each operator's variance that the first bits account for. Taking the
// product of the two halves' means leaves out their noise.
func explained(shifts []stateSums, bits, operators int) []float64 {
	merged, variances, total := stateSums{}, make([]float64, operators), 0.0
	for _, sums := range shifts {
		for _, state := range slices.Sorted(maps.Keys(sums)) {
			for half, into := range merged.at(state&(1<<bits-1), operators) {
				floats.Add(into, sums[state][half])
			}
		}
	}
	for _, state := range slices.Sorted(maps.Keys(merged)) {
		a, b := merged[state][0], merged[state][1]
		total += a[0] + b[0]
		for k := 0; k < operators && a[0]*b[0] > 0; k++ {
			variances[k] += (a[0] + b[0]) * a[1+k] * b[1+k] / (a[0] * b[0])
		}
	}
	floats.Scale(1/total, variances)
	return variances
}

// bitShares says which part of each bit's information is about each operator, as shares[operator][bit].
// To leading order a bit adds half an operator's strength times the variance of it that it newly explains.
func (s *featureExtractor) bitShares(bits []frozenBit, pairs canonical, correlations []stats.Estimate) ([][]float64, error) {
	count := len(correlations)
	if len(bits) == 1 {
		return [][]float64{{1}}, nil
	}
	frozen, err := s.freeze(bits)
	if err != nil {
		return nil, err
	}
	operators := centred(pairs.operators.matrix, pairs.operators.mean)
	sums := perShift(s.batch, func() stateSums { return stateSums{} })
	drawers := perShift(s.batch, func() func(*chunk, []uint32) { return frozen.drawer(s.pairSampler) })
	err = s.pass(corpus.Train, groupingPairs, &sums, func(c *chunk, shift, _ int) {
		own, states := s.shifts[shift], make([]uint32, simd.Width)
		operators.apply(&own.operators, own.inside)
		drawers[shift](c, states)
		for lane, state := range states {
			half := sums[shift].at(state, count)[lane%2]
			half[0]++
			for k := range count {
				half[1+k] += float64(own.operators.Row(k)[lane])
			}
		}
	})
	shares, before := make([][]float64, count), explained(sums, 0, count)
	for n := range bits {
		after, gains := explained(sums, n+1, count), make([]float64, count)
		for k, rho := range correlations {
			gains[k] = max(after[k]-before[k], 0)*rho.Value*rho.Value + 1e-30
		}
		for k, gain := range gains {
			if !s.informative[n] {
				gain = 0
			}
			shares[k] = append(shares[k], gain/floats.Sum(gains))
		}
		before = after
	}
	return shares, err
}
