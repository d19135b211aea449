package device

import (
	"context"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/simd"
)

// BlockFunction is a list of operators on a block of discrete spins, as data. Spins are counted from the block's corner.
//
// The first Table.Cols operators are looked up. The others are sums of products of rows, which are numbers that
// Instructions compute in order.
type BlockFunction struct {
	// Table has a row for each state of the block. That row's index is the sum of the IndexWeights of those IndexSpins
	// whose bit is set.
	Table        simd.Matrix
	IndexSpins   []lattice.Spin
	IndexWeights []int32

	RowCount     int
	Instructions []Instruction
	Outputs      [][]RowProduct
}

// CountOperators returns the number of the function's values.
func (f *BlockFunction) CountOperators() int { return f.Table.Cols + len(f.Outputs) }

// Instruction sets consecutive rows from FirstOutput on, either to Signs or to the outputs of Layer.
type Instruction struct {
	FirstOutput int
	Signs       []SignProduct
	Layer       *Layer
}

// SignProduct is a product of signs, or its negative.
type SignProduct struct {
	Factors   []lattice.Spin
	IsNegated bool
}

// Layer is an affine function of consecutive rows from FirstInput on, followed by an activation.
type Layer struct {
	FirstInput int
	// Weights has a row for each input and a column for each output.
	Weights simd.Matrix
	// Biases is nil if they are zero.
	Biases     []float32
	Activation Activation
}

// Activation says what a layer does with its affine function.
type Activation int32

// Accumulate adds the function to the previous values of the output rows.
const (
	Identity Activation = iota
	ReLU
	Square
	Accumulate
)

// RowProduct is Weight times the product of some rows.
type RowProduct struct {
	Weight float32
	Rows   []int32
}

// BlockScan defines sums over blocks of a BlockFunction's values v_k, each minus a center.
type BlockScan struct {
	Function *BlockFunction
	// Corners holds the cell at the corner of each block. Blocks 2p and 2p + 1 are a pair.
	Corners []int32
	// Sums lists weighted sums, each with its blocks in ascending order.
	Sums [][]WeightedBlock
}

// WeightedBlock is a term of a sum. Block is an index in Corners.
type WeightedBlock struct {
	Block  int32
	Weight float32
}

// ScanResult holds the sums of a BlockScan, with a column for each chain.
type ScanResult struct {
	// Sums holds in row k of each element the weighted sum of v_k.
	Sums []simd.Matrix
	// PairProducts holds in row j(j+1)/2 + i, for i <= j, the sum over pairs (a, b) of v_i(a) v_j(b) + v_i(b) v_j(a).
	PairProducts simd.Matrix
}

// Scanner is a multispin.Reducer that can also evaluate operators on the configurations that it holds.
type Scanner interface {
	// ScanBlocks returns a result that is valid until the next call. It caches by the address of scan, which must
	// therefore not be modified.
	ScanBlocks(ctx context.Context, scan *BlockScan, centers []float32) (ScanResult, error)
}
