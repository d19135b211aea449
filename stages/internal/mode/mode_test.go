package mode

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"blockspin/artifacts"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/measure"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/symmetry"
)

const side = 6

// checkpoint is a store of one file.
type checkpoint []byte

func (c checkpoint) Read(artifacts.Digest) ([]byte, error) { return c, nil }

// newLinearOperators returns operatorCount random linear functions of a block. The last has the wavevector (1/3, 1/2).
func newLinearOperators(t *testing.T, layout corpus.Layout, block lattice.Shape, operatorCount int) *operator.Learned {
	t.Helper()
	learned := operator.NewLearned(operator.Outline{Layout: layout, Block: block, Buffer: block, Thickness: block})
	learned.Direct, learned.Offset = true, slices.Repeat([]float32{0.25}, operatorCount)
	learned.Mix = simd.NewMatrix(operatorCount, len(learned.Inputs))
	random := rand.New(rand.NewPCG(1, 1))
	for k := range operatorCount {
		learned.Names = append(learned.Names, operator.Name(k))
		learned.Labels = append(learned.Labels, symmetry.Labels{Multiplet: k, Degeneracy: 1})
		for i := range learned.Inputs {
			learned.Mix.Row(k)[i] = random.Float32() - 0.5
		}
	}
	learned.Labels[operatorCount-1].Wavevector = symmetry.Wavevector{symmetry.Resolution / 3, symmetry.Resolution / 2}
	return learned
}

// sumPlanes returns an operator's means over the planes of a direction in one lane, from the definition.
func sumPlanes(learned *operator.Learned, batch *multispin.Batch, lane, k int, direction Direction) []float64 {
	means := make([]float64, side)
	for _, cell := range batch.Shape.Positions() {
		value := float64(learned.Offset[k])
		for i, input := range learned.Inputs {
			value += float64(learned.Mix.Row(k)[i]) * batch.Array().At(batch.Shape.Index(cell.Plus(input.At)), lane)
		}
		plane := (direction.Miller[0]*cell[0] + direction.Miller[1]*cell[1] + side) % side
		means[plane] += value * math.Cos(learned.Labels[k].Wavevector.GetPhase(cell)) / side
	}
	return means
}

// correlateInRealSpace averages the connected correlator of two sets of plane means, by lane, with the weight
// sin^6(pi t/side). It first takes the central difference of the second set.
func correlateInRealSpace(first, second [][]float64) (sum float64) {
	for lane := range first {
		for s := range side {
			for distance := range side {
				weight := math.Pow(math.Sin(math.Pi*float64(distance)/side), 6) * 16 / 5
				difference := (second[lane][(s+distance+1)%side] - second[lane][(s+distance+side-1)%side]) / 2
				sum += weight * first[lane][s] * difference / (side * side * float64(len(first)))
			}
		}
	}
	return sum
}

func TestWindowedCorrelatorEqualsItsRealSpaceDefinition(t *testing.T) {
	const laneCount, operatorCount = 37, 18
	layout := corpus.Layout{Size: lattice.Shape{side, side}}
	if err := json.Unmarshal([]byte(`{"name": "ising", "dim": 2, "beta": 0.4}`), &layout.Model); err != nil {
		t.Fatal(err)
	}
	batch, random := layout.Model.NewBatch(layout.Size), rand.New(rand.NewPCG(2, 2))
	for i := range simd.Words(batch.Spins) {
		simd.Words(batch.Spins)[i] = random.Uint64()
	}
	for name, block := range map[string]lattice.Shape{"table": {2, 2}, "network": {5, 5}} {
		learned := newLinearOperators(t, layout, block, operatorCount)
		spectra := measureFrame(t, learned, layout, batch, laneCount)
		for index, direction := range spectra.Directions {
			for _, pair := range [][2]int{{0, 1}, {2, 0}, {3, operatorCount - 1}} {
				var first, second [][]float64
				for lane := range laneCount {
					first = append(first, sumPlanes(learned, batch, lane, pair[0], direction))
					second = append(second, sumPlanes(learned, batch, lane, pair[1], direction))
				}
				derivative := spectra.NewOperatorField(pair[1])
				derivative.Order = 1
				actual := spectra.Correlate(index, MaxHarmonic, spectra.NewOperatorField(pair[0]), derivative)[0]
				if expected := correlateInRealSpace(first, second); math.Abs(actual-expected) > 1e-6 {
					t.Errorf(
						"%s, planes %v, operators %v: got %g, expected %g", name, direction.Miller, pair, actual,
						expected,
					)
				}
			}
		}
	}
}

func measureFrame(
	t *testing.T,
	learned *operator.Learned,
	layout corpus.Layout,
	batch *multispin.Batch,
	laneCount int,
) *Spectra {
	t.Helper()
	content, err := learned.Encode()
	if err != nil {
		t.Fatal(err)
	}
	accumulator, err := Definition{}.NewAccumulator(checkpoint(content), layout)
	if err != nil {
		t.Fatal(err)
	}
	frame, sums := &measure.Frame{Batch: batch}, accumulator.NewSums()
	for lane := range laneCount {
		frame.Bins = append(frame.Bins, lane/5)
		sums.Bins.Count(lane/5, 1)
	}
	if err := accumulator.Add(t.Context(), frame, sums); err != nil {
		t.Fatal(err)
	}
	return NewSpectra(accumulator.(*Accumulator).Layout, sums)
}

func TestDirectionsAreTheShortestReciprocalVectors(t *testing.T) {
	for name, expected := range map[string]struct{ dimension, count, classCount int }{
		"square": {2, 4, 2}, "triangular": {2, 3, 1}, "cubic": {3, 3, 1}, "bcc": {3, 6, 1}, "fcc": {3, 4, 1},
	} {
		cell := lattice.Presets[name]
		directions := listDirections(cell, slices.Repeat(lattice.Shape{side}, expected.dimension))
		if len(directions) != expected.count || directions[len(directions)-1].Class+1 != expected.classCount {
			t.Errorf("%s has the directions %v, expected %+v", name, directions, expected)
		}
	}
}
