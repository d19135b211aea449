package importing

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/lattice"
)

const (
	// seamBinCount is the number of consecutive runs of samples from which the errors are estimated.
	seamBinCount = 16
	// seamSignificance is the number of errors from which a difference counts.
	seamSignificance = 8
	// From longSide on, the scatter of the bulk layers shows the noise even if there are few samples.
	longSide = 64
	// maxSeamSamples bounds the samples that are tested.
	maxSeamSamples = 4096
)

// seamStatistics holds, for one axis, mean products of a field with itself on another layer.
type seamStatistics struct {
	// layers[g] is the mean over all samples between layers g and g + 1. The last is the seam.
	layers []float64
	// seam, bulk and far have a value for each sample: across the seam, between other adjacent layers, and between
	// layers half a side apart.
	seam, bulk, far []float64
}

// sumProducts returns the sum over two lists of values of the scalar product of their spins. Discrete states are the
// corners of a simplex.
func (c coding) sumProducts(first, second []float32) (sum float64) {
	switch {
	case c.Turn != 0:
		for i, x := range first {
			sum += math.Cos(2 * math.Pi * float64(x-second[i]) / c.Turn)
		}
		return sum
	case c.Alphabet.Real():
		for i, x := range first {
			sum += float64(x) * float64(second[i])
		}
		return sum / (c.Alphabet.Scale * c.Alphabet.Scale)
	}
	equalCount, stateCount := 0, len(c.Alphabet.States)
	for i, x := range first {
		if x == second[i] {
			equalCount++
		}
	}
	return float64(stateCount*equalCount-len(first)) / float64(stateCount-1)
}

// measureSeam takes samples in which the coordinate along the axis is index / stride % side.
func measureSeam(c coding, samples [][]float32, stride, side int) (s seamStatistics) {
	s.layers = make([]float64, side)
	layerLength := len(samples[0]) / side
	byLayer := make([]float32, len(samples[0]))
	getProduct := func(position, distance int) float64 {
		first, second := byLayer[position*layerLength:][:layerLength], byLayer[(position+distance)%side*layerLength:]
		return c.sumProducts(first, second) / float64(layerLength)
	}
	for _, values := range samples {
		for offset := 0; offset < layerLength; offset += stride {
			for position := range side {
				copy(byLayer[position*layerLength+offset:][:stride], values[offset*side+position*stride:])
			}
		}
		var total, product float64
		for position := range side {
			product = getProduct(position, 1)
			total += product
			s.layers[position] += product / float64(len(samples))
		}
		s.seam = append(s.seam, product)
		s.bulk = append(s.bulk, (total-product)/float64(side-1))
		s.far = append(s.far, getProduct(side/4, side/2))
	}
	return s
}

// compareMeans returns the absolute difference of the means of two paired series, in units of its error. It returns 0
// for fewer than seamBinCount samples.
func compareMeans(first, second []float64) float64 {
	if len(first) < seamBinCount {
		return 0
	}
	differences := make([]float64, seamBinCount)
	for bin := range differences {
		start, end := bin*len(first)/seamBinCount, (bin+1)*len(first)/seamBinCount
		differences[bin] = stat.Mean(first[start:end], nil) - stat.Mean(second[start:end], nil)
	}
	mean, deviation := stat.MeanStdDev(differences, nil)
	return math.Abs(mean) / (deviation/math.Sqrt(seamBinCount) + 1e-6)
}

// isBroken reports whether the seam differs significantly from the bulk, and by more than the bulk layers do among
// themselves.
func (s seamStatistics) isBroken() bool {
	seam, bulk := s.layers[len(s.layers)-1], s.layers[:len(s.layers)-1]
	low, high := slices.Min(bulk), slices.Max(bulk)
	isOutlier := max(low-seam, seam-high) > high-low+1e-6
	return isOutlier && (len(s.layers) >= longSide || compareMeans(s.seam, s.bulk) > seamSignificance)
}

// isJoined reports whether the seam is like the bulk, and significantly more correlated than distant layers are.
func (s seamStatistics) isJoined() bool {
	seam, far := stat.Mean(s.seam, nil), stat.Mean(s.far, nil)
	gain := math.Abs(seam) - math.Abs(far)
	return compareMeans(s.seam, s.far) > seamSignificance && gain > math.Abs(seam-far)/2 &&
		math.Abs(seam-stat.Mean(s.bulk, nil)) < gain/4
}

// checkSeams refuses samples whose correlation across the edges of the array contradicts layout.Boundary.
func (in *inspector) checkSeams(layout corpus.Layout) error {
	const minSide = 4
	for axis, side := range layout.Size {
		if side < minSide || in.inspectedSamples == nil {
			continue
		}
		stride, isOpen := layout.Size.Stride(axis), layout.Boundary.GetOpenAxes()[axis]
		if !in.Plan.IsFieldMajor {
			stride *= in.Plan.FieldCount
		}
		s := measureSeam(in.Plan.Coding, in.inspectedSamples, stride, side)
		if isOpen && s.isJoined() || !isOpen && s.isBroken() {
			verdict, remedy := "is not periodic", lattice.Open
			if isOpen {
				verdict, remedy = "is periodic", lattice.Periodic
			}
			return newFieldError("boundary",
				"axis %d of a sample %s: neighbors have a mean product of %.3g across its edge and of "+
					"%.3g in the bulk; set boundary to %s, for all axes or in a list with one value for each",
				len(layout.Size)-axis, verdict, s.layers[side-1], stat.Mean(s.bulk, nil), remedy)
		}
	}
	return nil
}
