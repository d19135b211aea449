package lengths

import (
	"context"

	"blockspin/artifacts"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/measure"
)

// definition defines the measurement of the mean spin, followed by its products at each distance up to reach.
type definition struct{}

// NewAccumulator implements measure.Definition.
func (definition) NewAccumulator(_ artifacts.Reader, layout corpus.Layout) (measure.Accumulator, error) {
	return accumulator{maxDistance: reach(layout.Size)}, nil
}

type accumulator struct{ maxDistance int }

// NewSums implements measure.Accumulator.
func (a accumulator) NewSums() *measure.Sums { return measure.NewSums(1 + a.maxDistance) }

// Add implements measure.Accumulator.
func (a accumulator) Add(_ context.Context, frame *measure.Frame, sums *measure.Sums) error {
	rows := frame.GetLaneSums(sums)
	values := frame.Batch.FieldMean(0)
	for distance := range 1 + a.maxDistance {
		if distance > 0 {
			values = frame.Batch.MeanCorrelation(0, distance)
		}
		for lane, row := range rows {
			row[distance] += values[lane]
		}
	}
	return nil
}
