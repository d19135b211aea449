package ensemble

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"blockspin/stages/internal/model"
	"blockspin/stages/internal/multispin"
)

// The parts of a probe are the components of a vector m. Its tensor moments are the products m_i m_j for j <= i, and then
// the products of each two of those, in the same triangular order. They are not reweighted.
const (
	maxComponentCount = 6
	// minCriticalVariance is the variance, relative to the largest, from which a principal component of m is critical.
	minCriticalVariance = 0.5
)

// needsTensors reports whether the tensor moments of a probe can show a marginal or nearly marginal scaling field.
func needsTensors(spec model.Spec, probe model.Probe) bool {
	partCount := probe.CountParts()
	if spec.Alphabet().Real() || spec.IsDisordered() || !probe.Magnetic || partCount > maxComponentCount {
		return false
	}
	return spec.Dimension() == 2 && partCount >= minMarginalComponentCount || spec.Dimension() == 3 && partCount >= 2
}

// countPairs returns the number of pairs j <= i of itemCount items.
func countPairs(itemCount int) int { return itemCount * (itemCount + 1) / 2 }

// getPairIndex returns the index of an unordered pair in triangular order.
func getPairIndex(i, j int) int { return countPairs(max(i, j)) + min(i, j) }

// listTensorOffsets returns the index in a bin of each probe's tensor moments, followed by the length of the bin.
func (d Definition) listTensorOffsets(spec model.Spec, probes []model.Probe) []int {
	offsets := []int{firstProbeIndex + probeLength*len(probes)}
	for index, probe := range probes {
		length := 0
		if d.HasTensors && needsTensors(spec, probe) {
			pairCount := countPairs(probe.CountParts())
			length = pairCount + countPairs(pairCount)
		}
		offsets = append(offsets, offsets[index]+length)
	}
	return offsets
}

// addTensorMoments adds those of one lane of components to sums.
func addTensorMoments(sums []float64, components []multispin.Values, lane int) {
	products := make([]float64, 0, maxComponentCount*(maxComponentCount+1)/2)
	for i := range components {
		for j := range i + 1 {
			products = append(products, components[i][lane]*components[j][lane])
		}
	}
	fourth := sums[len(products):]
	for i, product := range products {
		sums[i] += product
		for j, other := range products[:i+1] {
			fourth[j] += float64(product * other)
		}
		fourth = fourth[i+1:]
	}
}

// selectPrincipalComponents returns the critical principal components of m as columns, or nil if there are fewer than two.
func selectPrincipalComponents(moments []float64, componentCount int) mat.Matrix {
	covariance := mat.NewSymDense(componentCount, nil)
	for i := range componentCount {
		for j := range i + 1 {
			covariance.SetSym(j, i, moments[getPairIndex(i, j)])
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(covariance, true) {
		return nil
	}
	variances := eigen.RawValues()
	first, _ := slices.BinarySearch(variances, minCriticalVariance*variances[componentCount-1])
	if componentCount-first < 2 {
		return nil
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	return vectors.Slice(0, componentCount, first, componentCount)
}

// computeSquaredAnisotropy returns the squared norm of the traceless part of <m m m m>/<|m|^4>, for the projection of m
// on the columns of basis. It is 1 if m has only one axis. With two components it is |<m^4 exp(4 i theta)>/<m^4>|^2.
func computeSquaredAnisotropy(moments []float64, basis mat.Matrix) float64 {
	componentCount, rank := basis.Dims()
	fourth := moments[countPairs(componentCount):]
	getPair := func(index int) int { return getPairIndex(index/componentCount, index%componentCount) }
	tensor := mat.NewDense(componentCount*componentCount, componentCount*componentCount, nil)
	tensor.Apply(func(row, column int, _ float64) float64 {
		return fourth[getPairIndex(getPair(row), getPair(column))]
	}, tensor)
	var pairBasis, projected mat.Dense
	pairBasis.Kronecker(basis, basis)
	projected.Product(pairBasis.T(), tensor, &pairBasis)
	identity := mat.NewVecDense(rank*rank, nil)
	for i := range rank {
		identity.SetVec(i*rank+i, 1)
	}
	var trace mat.VecDense
	trace.MulVec(&projected, identity)
	doubleTrace := mat.Dot(&trace, identity)
	n := float64(rank)
	removeTraces := func(squaredNorm, squaredTraceNorm float64) float64 {
		return squaredNorm - 6*squaredTraceNorm/(n+4) + 3/((n+2)*(n+4))
	}
	norm := projected.Norm(2) / doubleTrace
	traceNorm := trace.Norm(2) / doubleTrace
	return removeTraces(norm*norm, traceNorm*traceNorm) / removeTraces(1, 1)
}
