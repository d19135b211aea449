package mode

import (
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/simd"
)

// Nanoseconds for one snapshot, on an AVX2 core that shares its cache with a busy one.
const (
	// For each cell: of the index for each input, and of one table row for each direction.
	inputNanoseconds, rowNanoseconds = 0.07, 0.85
	// For each cell, without a table: of a weight of the networks, and of an operator for each direction.
	weightNanoseconds, sumNanoseconds = 0.045, 0.2
	// For each plane and table, and for each quantity.
	planeNanoseconds, quantityNanoseconds = 30, 1.2
)

// NewCostEstimator returns a function that forecasts the seconds that an Accumulator takes for one snapshot.
func NewCostEstimator(learned *operator.Learned, isDiagonal bool) func(size lattice.Shape) float64 {
	basis, isTabulated := NewBasis(learned, isDiagonal), operator.Tabulated(learned.Model, learned.Spins())
	tableCount := float64((len(basis.Operators) + simd.WideRow - 1) / simd.WideRow)
	return func(size lattice.Shape) float64 {
		outline := corpus.Outline{Model: learned.Model, Size: size}
		layout := NewLayout(Metadata{Outline: outline, IsDiagonal: isDiagonal}, basis)
		directionCount := float64(len(layout.Directions))
		perCell := inputNanoseconds*float64(len(learned.Inputs)) + rowNanoseconds*tableCount*directionCount
		if !isTabulated {
			weightCount := len(learned.Weights)*len(learned.Projector.Actions) + learned.Mix.Rows*learned.Mix.Cols
			sumCount := float64(len(basis.Operators))
			perCell = weightNanoseconds*float64(weightCount) + sumNanoseconds*sumCount*directionCount
		}
		perSnapshot := planeNanoseconds*tableCount*directionCount*float64(size[0]) +
			quantityNanoseconds*float64(layout.CountQuantities())
		return 1e-9 * (perCell*float64(size.Volume()) + perSnapshot)
	}
}
