package learn

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/symmetry"
)

const (
	// maxSymmetrizedOrder bounds the group, since each multiplet takes an eigendecomposition of that size.
	maxSymmetrizedOrder = 400
	// An operator starts a multiplet if this much of its variance is in one that is orthogonal to the earlier ones.
	newMultipletShare = 0.4
)

// imageSum is a linear combination of the images of the operators under a group. Element g*operatorCount + k of
// coefficients belongs to operator k after action g, and that of overlaps is the sum's covariance with that image.
type imageSum struct{ coefficients, overlaps []float64 }

func (sum imageSum) dot(other imageSum) float64 { return floats.Dot(sum.overlaps, other.coefficients) }

func (sum imageSum) addScaled(weight float64, other imageSum) {
	floats.AddScaled(sum.coefficients, weight, other.coefficients)
	floats.AddScaled(sum.overlaps, weight, other.overlaps)
}

// imageSpace is the span of the images of the operators. Its scalar product is built from each operator's measured
// overlaps with the images of all, so it is exactly invariant under the group however noisy those are.
type imageSpace struct {
	actions       []symmetry.Action
	products      symmetry.MultiplicationTable
	inverses      []int
	overlaps      []*mat.Dense
	operatorCount int
}

func (space imageSpace) newSum() imageSum {
	size := len(space.actions) * space.operatorCount
	return imageSum{make([]float64, size), make([]float64, size)}
}

// getOperator returns operator k itself.
func (space imageSpace) getOperator(k int) imageSum {
	sum := space.newSum()
	sum.coefficients[k] = 1
	for g, inverse := range space.inverses {
		for j := range space.operatorCount {
			sum.overlaps[g*space.operatorCount+j] = (space.overlaps[g].At(k, j) + space.overlaps[inverse].At(j, k)) / 2
		}
	}
	return sum
}

// transform returns sum, evaluated on the block after action g.
func (space imageSpace) transform(sum imageSum, g int) imageSum {
	image, n := space.newSum(), space.operatorCount
	for h, product := range space.products[g] {
		copy(image.coefficients[product*n:][:n], sum.coefficients[h*n:])
		copy(image.overlaps[product*n:][:n], sum.overlaps[h*n:])
	}
	return image
}

func (space imageSpace) combine(sums []imageSum, weights []float64) imageSum {
	combined := space.newSum()
	for i, sum := range sums {
		combined.addScaled(weights[i], sum)
	}
	return combined
}

func (space imageSpace) findAction(action symmetry.Action) int {
	key := action.EncodeKey()
	return slices.IndexFunc(space.actions, func(other symmetry.Action) bool { return other.EncodeKey() == key })
}

// findMultiplet returns an orthonormal basis of the irreducible subspace that holds most of seed, or nil if that is
// under newMultipletShare. The subspace is the leading eigenspace of the Gram matrix of seed's images.
func (space imageSpace) findMultiplet(seed imageSum) (members []imageSum) {
	order := len(space.actions)
	images, overlaps := make([]imageSum, order), make([]float64, order)
	for g := range images {
		images[g] = space.transform(seed, g)
		overlaps[g] = seed.dot(images[g])
	}
	gram := mat.NewSymDense(order, nil)
	for g := range order {
		for h := range g + 1 {
			gram.SetSym(g, h, overlaps[space.products[space.inverses[g]][h]])
		}
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	if overlaps[0] < newMultipletShare || !eigen.Factorize(gram, true) {
		return nil
	}
	eigen.VectorsTo(&vectors)
	values := eigen.Values(nil)
	largest := values[order-1]
	for i := order - 1; i >= 0 && values[i] > largest*(1-1e-8); i-- {
		weights := mat.Col(nil, i, &vectors)
		floats.Scale(math.Copysign(1/math.Sqrt(largest), weights[0]), weights)
		members = append(members, space.combine(images, weights))
	}
	if largest*float64(len(members)) < newMultipletShare*float64(order) {
		return nil
	}
	return members
}

// symmetrize replaces the checkpoint's operators by complete multiplets that transform exactly. Each member has the
// strength of the operator that its multiplet was built from.
func (s *featureExtractor) symmetrize(findings []finding) ([]finding, error) {
	overlaps, err := s.newOverlapMeter()
	if err != nil {
		return nil, err
	}
	space := imageSpace{actions: s.stabilizer.GenerateFullGroup(maxSymmetrizedOrder), operatorCount: len(s.learned.Names)}
	space.products, space.overlaps = symmetry.NewMultiplicationTable(space.actions), overlaps.measure(space.actions)
	space.inverses = space.products.ListInverses()
	var operators []imageSum
	var wavevectors []symmetry.Wavevector
	var seeds []int
	var symmetrized []finding
	for k, seedFinding := range slices.DeleteFunc(slices.Clone(findings), func(f finding) bool { return !f.found() }) {
		seed := space.getOperator(k)
		for _, earlier := range operators {
			seed.addScaled(-earlier.dot(seed), earlier)
		}
		if members := space.findMultiplet(seed); members != nil {
			members, memberWavevectors := s.alignMultiplet(space, members)
			operators, wavevectors = append(operators, members...), append(wavevectors, memberWavevectors...)
			seeds = append(seeds, slices.Repeat([]int{k}, len(members))...)
			symmetrized = append(symmetrized, slices.Repeat([]finding{seedFinding}, len(members))...)
		}
	}
	if operators == nil {
		return nil, errors.New(
			"no operator lies mostly in one representation, so the samples lack the symmetries; leave out symmetrize",
		)
	}
	seedLabels := s.learned.Labels
	s.storeImageSums(space, operators, overlaps.scales)
	if overlaps, err = s.newOverlapMeter(); err != nil {
		return nil, err
	}
	labels, _ := overlaps.measureLabels(wavevectors)
	// Translations and continuous rotations are not among the actions, and join what those leave apart.
	groupMultiplets(labels, func(i, j int) bool {
		isJoined := !wavevectors[i].IsReal() || s.group.Components > 1
		return seeds[i] == seeds[j] || isJoined && seedLabels[seeds[i]].Multiplet == seedLabels[seeds[j]].Multiplet
	})
	s.setLabels(labels, symmetrized)
	return append(symmetrized, slices.DeleteFunc(findings, finding.found)...), nil
}

// alignMultiplet rotates members so that each has one wavevector, which it returns, and a parity under each mirror.
func (s *featureExtractor) alignMultiplet(
	space imageSpace,
	members []imageSum,
) (aligned []imageSum, _ []symmetry.Wavevector) {
	count, harmonics := len(members), s.order.ListCanonicalHarmonics()
	// The image of an operator under the point group has a known wavevector. weights[q] sums the projectors on those at q.
	weights := make([]*mat.Dense, len(harmonics))
	for i := range weights {
		weights[i] = mat.NewDense(count, count, nil)
	}
	matrices, overlap := s.stabilizer.ListMatrices(), mat.NewVecDense(count, nil)
	for element, action := range s.stabilizer.ListPointActions() {
		g := space.inverses[space.findAction(action)]
		for k, label := range s.learned.Labels {
			for i, member := range members {
				overlap.SetVec(i, member.overlaps[g*space.operatorCount+k])
			}
			if i := slices.Index(harmonics, label.Wavevector.Transform(matrices[element]).Canonicalize()); i >= 0 {
				weights[i].RankOne(weights[i], 1, overlap, overlap)
			}
		}
	}
	var parities []mat.Matrix
	for i := range weights {
		signs := slices.Repeat([]float64{-sharpening}, len(weights))
		signs[i] = sharpening
		parities = append(parities, addWeighted(weights, signs))
	}
	for _, mirror := range s.stabilizer.ListMirrors() {
		if g := space.findAction(mirror); g >= 0 {
			parity := mat.NewDense(count, count, nil)
			parity.Apply(func(i, j int, _ float64) float64 { return members[i].dot(space.transform(members[j], g)) }, parity)
			parities = append(parities, parity)
		}
	}
	rotation := mat.NewDense(count, count, splitByParity(newIdentityMatrix(count), parities, newIdentityMatrix(count)))
	indices := make([]int, count)
	for i := range indices {
		indices[i] = i
		aligned = append(aligned, space.combine(members, rotation.RawRowView(i)))
	}
	for _, weight := range weights {
		weight.Product(rotation, mat.DenseCopyOf(weight), rotation.T())
	}
	return aligned, selectWavevectors(harmonics, weights, indices)
}

// storeImageSums makes sums the checkpoint's operators. scales normalizes the present ones, which the sums are of.
func (s *featureExtractor) storeImageSums(space imageSpace, sums []imageSum, scales []float64) {
	l, featureCount := s.learned, s.learned.Features()
	var actions []symmetry.Action
	indices, columns := map[string]int{}, make([][]int, len(space.actions))
	for g, outer := range space.actions {
		for _, inner := range l.Projector.Actions {
			both := outer.Then(inner)
			key := both.EncodeKey()
			if _, found := indices[key]; !found {
				indices[key], actions = len(actions), append(actions, both)
			}
			columns[g] = append(columns[g], indices[key]*featureCount)
		}
	}
	mix, offsets := simd.NewMatrix(len(sums), len(actions)*featureCount), make([]float32, len(sums))
	l.Names = nil
	for i, sum := range sums {
		for index, coefficient := range sum.coefficients {
			g, k := index/space.operatorCount, index%space.operatorCount
			coefficient *= scales[k]
			offsets[i] += float32(coefficient) * l.Offset[k]
			for h, column := range columns[g] {
				simd.AddScaled(mix.Row(i)[column:][:featureCount], l.Mix.Row(k), float32(coefficient*l.Projector.Weights[h]))
			}
		}
		l.Names = append(l.Names, operator.Name(i))
	}
	l.Mix, l.Offset, l.Projector, l.Symmetrized = mix, offsets, symmetry.Projector{Actions: actions}, true
}
