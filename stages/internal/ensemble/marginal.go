package ensemble

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"blockspin/stages/internal/stats"
)

// AnisotropyPoint is the quartic anisotropy of the order parameter at one size.
type AnisotropyPoint struct {
	Size, ComponentCount int
	// Square has no bias from noise, and so may be negative.
	Square stats.Estimate
}

// EstimateMagnitude returns the square root of Square. Its error is the distance to the root of Square plus one error.
func (p AnisotropyPoint) EstimateMagnitude() stats.Estimate {
	square := max(0, p.Square.Value)
	return stats.Estimate{Value: math.Sqrt(square), Error: math.Sqrt(square+p.Square.Error) - math.Sqrt(square)}
}

// Anisotropy holds the points in ascending order of size. It is empty if the order parameter cannot be anisotropic.
type Anisotropy []AnisotropyPoint

// GetMagnitude averages the sizes from half the largest on, by their precision.
func (a Anisotropy) GetMagnitude() float64 {
	var squares, weights []float64
	for _, point := range a {
		if 2*point.Size >= a[len(a)-1].Size {
			squares = append(squares, point.Square.Value)
			weights = append(weights, math.Pow(point.EstimateMagnitude().Error, -2))
		}
	}
	if squares == nil {
		return 0
	}
	return math.Sqrt(max(0, stat.Mean(squares, weights)))
}

// EstimateAnisotropy takes, at each size, the corpus with the most weight at a value of the coupling.
func (f *Family) EstimateAnisotropy(value float64) (anisotropy Anisotropy) {
	if first := f.sizes[0][0]; len(f.probes) == 0 || len(first.Size) != 3 || !needsTensors(first.Model, f.probes[0]) {
		return nil
	}
	for _, ensembles := range f.sizes {
		e := selectNearest(ensembles, value)
		if point := e.estimateAnisotropy(f.probes[0].Name); e.computeWeight(value) > 0 && point.Square.Error > 0 {
			anisotropy = append(anisotropy, point)
		}
	}
	return anisotropy
}

// selectNearest returns the ensemble with the most weight at a value of the coupling.
func selectNearest(ensembles []*Ensemble, value float64) *Ensemble {
	return slices.MaxFunc(ensembles, func(a, b *Ensemble) int {
		return cmp.Compare(a.computeWeight(value), b.computeWeight(value))
	})
}

// estimateAnisotropy returns the zero point unless the probe has tensor moments and two critical components.
func (e *Ensemble) estimateAnisotropy(probeName string) AnisotropyPoint {
	offset, basis := e.findCriticalComponents(probeName)
	if basis == nil {
		return AnisotropyPoint{}
	}
	var squares stats.Replicas
	for _, mean := range e.means {
		squares = append(squares, computeSquaredAnisotropy(mean[offset:], basis))
	}
	point := AnisotropyPoint{Size: e.Size[0], Square: squares.Estimate()}
	_, point.ComponentCount = basis.Dims()
	binCount := float64(len(squares) - 1)
	point.Square.Value -= (binCount - 1) * (stat.Mean(squares[1:], nil) - squares[0])
	return point
}

// findCriticalComponents returns the index in a bin of a probe's tensor moments, and selectPrincipalComponents of them.
// basis is nil if they were not measured.
func (e *Ensemble) findCriticalComponents(probeName string) (offset int, basis mat.Matrix) {
	index, offsets := e.findProbe(probeName), e.definition.listTensorOffsets(e.Model, e.probes)
	if index < 0 || offsets[index] == offsets[index+1] {
		return 0, nil
	}
	return offsets[index], selectPrincipalComponents(e.means[0][offsets[index]:], e.probes[index].CountParts())
}

// minMarginalComponentCount is the number of components from which the known critical points of discrete spins in two
// dimensions have a marginal field that flows: the four-state Potts model, and three or more coupled Ising models.
const minMarginalComponentCount = 3

// hasMarginalField reports whether a ferromagnet is at the upper critical dimension, or whether one in two dimensions
// has disorder or minMarginalComponentCount critical components. Those are counted at the largest size, where the
// action fluctuates most.
func (f *Family) hasMarginalField() bool {
	const upperCriticalDimension = 4
	e := slices.MaxFunc(f.sizes[len(f.sizes)-1], func(a, b *Ensemble) int { return cmp.Compare(a.deviation, b.deviation) })
	if e.Model.IsDisordered() {
		return len(e.Size) == 2 || len(e.Size) == upperCriticalDimension && !f.IsGlassy()
	}
	if len(e.Size) != 2 {
		return len(e.Size) == upperCriticalDimension
	}
	_, basis := e.findCriticalComponents(f.probes[0].Name)
	if basis == nil {
		return false
	}
	_, componentCount := basis.Dims()
	return componentCount >= minMarginalComponentCount
}
