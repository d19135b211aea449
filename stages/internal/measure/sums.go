package measure

import (
	"errors"
	"slices"

	"blockspin/artifacts"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/stats"
)

const (
	sumsFile   = "sums.safetensors"
	sumsFormat = "sums 1"
)

// Sums is the state and the result of an accumulator.
type Sums struct {
	// Bins has corpus.BinCount bins of whole groups of chains. All accumulators of a corpus have the same bins.
	Bins stats.Bins
	// Pooled is one bin for quantities that need no error, or the zero value. The accumulator counts its samples.
	Pooled stats.Bins
	// Centers holds offsets that the accumulator subtracts to avoid rounding errors. It chooses them when it finds
	// them nil, and must then be a Recenterer.
	Centers []float64
}

// NewSums returns zero sums with quantityCount quantities in each bin.
func NewSums(quantityCount int) *Sums {
	return &Sums{Bins: stats.NewBins(corpus.BinCount, quantityCount)}
}

// merge adds other to s. It first moves other to the centers of s, if s has any.
func (s *Sums) merge(other *Sums, accumulator Accumulator) {
	if s.Centers == nil {
		s.Centers = slices.Clone(other.Centers)
	} else if other.Centers != nil && !slices.Equal(other.Centers, s.Centers) {
		accumulator.(Recenterer).Recenter(other, s.Centers)
		other.Centers = slices.Clone(s.Centers)
	}
	s.Bins.Merge(other.Bins)
	if other.Pooled.Data != nil {
		s.Pooled.Merge(other.Pooled)
	}
}

func (s *Sums) reset() {
	clear(s.Bins.Data)
	clear(s.Pooled.Data)
	s.Centers = nil
}

// encode omits the bins without samples, since 512 chains fill only some.
func (s *Sums) encode() (map[string][]byte, error) {
	var indexes []uint64
	filled := s.Bins.Where(func(bin int) bool {
		if s.Bins.GetSampleCount(bin) == 0 {
			return false
		}
		indexes = append(indexes, uint64(bin))
		return true
	})
	tensors := artifacts.Tensors{
		"bins":    artifacts.NewTensor(filled.Data, len(indexes), 1+filled.Quantities),
		"indexes": artifacts.NewTensor(indexes),
		"pooled":  artifacts.NewTensor(s.Pooled.Data),
		"centers": artifacts.NewTensor(s.Centers),
	}
	content, err := tensors.Safetensors(sumsFormat, nil)
	return map[string][]byte{sumsFile: content}, err
}

// readSums reads the file of a unit that ran the same accumulator.
func readSums(r artifacts.Reader, files artifacts.Files, accumulator Accumulator) (*Sums, error) {
	content, err := r.Read(files[sumsFile])
	if err != nil {
		return nil, err
	}
	tensors, err := artifacts.ReadSafetensors(content, sumsFormat, new(any))
	if err != nil {
		return nil, err
	}
	sums := accumulator.NewSums()
	if centerCount := tensors["centers"].Shape[0]; centerCount > 0 {
		sums.Centers = make([]float64, centerCount)
	}
	indexes := make([]uint64, tensors["indexes"].Shape[0])
	filled := stats.NewBins(len(indexes), sums.Bins.Quantities)
	err = errors.Join(
		artifacts.Fill(filled.Data, tensors, "bins"), artifacts.Fill(indexes, tensors, "indexes"),
		artifacts.Fill(sums.Pooled.Data, tensors, "pooled"), artifacts.Fill(sums.Centers, tensors, "centers"),
	)
	for i, bin := range indexes {
		copy(sums.Bins.Count(int(bin), filled.GetSampleCount(i)), filled.Count(i, 0))
	}
	return sums, err
}
