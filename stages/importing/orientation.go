package importing

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// maxOrientationValues bounds the memory of checkOrientation.
const maxOrientationValues = 1 << 25

// checkOrientation refuses a matrix that was read as a row for each sample, if its rows behave as the sites of a
// lattice. The shape cannot tell that when the numbers of rows and of columns could both be a lattice's volume.
//
// Samples of a Markov chain are the less correlated the further apart they are. Sites are more correlated a whole side
// apart, where they are neighbors again, than half a side apart.
func (in *inspector) checkOrientation() error {
	const minSide, comparedRowCount = 4, 3 * seamBinCount
	layout := in.Plan.layout
	dimension := len(layout.Size)
	side := int(math.Round(math.Pow(float64(layout.sampleCount), 1/float64(dimension))))
	isVolume := int(math.Pow(float64(side), float64(dimension))) == layout.sampleCount
	if in.constraints.size != nil || layout.IsTransposed || dimension < 2 || side < minSide || !isVolume ||
		(side+comparedRowCount)*layout.sampleLength() > maxOrientationValues {
		return nil
	}
	rows, err := in.readFirstSamples(side + comparedRowCount)
	if err != nil {
		return err
	}
	var whole, half []float64
	for i := 0; i+side < len(rows); i++ {
		whole = append(whole, in.Plan.Coding.sumProducts(rows[i], rows[i+side]))
		half = append(half, in.Plan.Coding.sumProducts(rows[i], rows[i+side/2]))
	}
	if compareMeans(whole, half) <= seamSignificance || math.Abs(stat.Mean(whole, nil)) <= math.Abs(stat.Mean(half, nil)) {
		return nil
	}
	return newFieldError("size",
		"the %d rows are correlated like the sites of a lattice of side %d, so the samples may be the columns; "+
			"set size to %[2]d if they are, or to %d if each row is a sample", layout.sampleCount, side, layout.Size[0])
}

// readFirstSamples returns the values of up to count consecutive samples.
func (in *inspector) readFirstSamples(count int) (samples [][]float32, _ error) {
	errEnough := errors.New("enough samples")
	err := in.Plan.scanSamples(in.opener, in.files, 1, func(s *sample) error {
		samples = append(samples, slices.Clone(s.values))
		if len(samples) == count {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return samples, nil
	}
	return samples, err
}
