package cuda

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"

	"blockspin/stages/internal/device"
	"blockspin/stages/internal/exact"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/update"
)

// checksumSweepCount includes a twist of each gauge case.
const checksumSweepCount = 13

// checksumCase is a short run whose result is known from the emulator.
type checksumCase struct {
	model    string
	shape    lattice.Shape
	expected uint32
}

// checksumCases use every kernel. A change to the kernels or to the plans changes their values, and the error of
// verifyChecksums under the emulator then gives the new ones.
var checksumCases = []checksumCase{
	{"ising-higgs, tanh_k: 0.6367", lattice.Shape{6, 4, 4}, 0x802f41c1},
	{"ising-higgs, tanh_k: 0.6367", lattice.Shape{3, 5, 2}, 0xfd570fb4},
	{"potts, beta: 1", lattice.Shape{6, 8}, 0x4bc62f1b},
	{"custom, terms: [{sites: [[0, 0]], coupling: 0.1234}, {neighbors: 1, coupling: 0.4}]", lattice.Shape{16, 16}, 0x816e7836},
}

// verifyChecksums guards against a faulty card or a miscompiled kernel, before any result depends on them.
func verifyChecksums(c *card) error {
	var mismatches []error
	for _, known := range checksumCases {
		actual, err := known.computeChecksum(c)
		if err != nil {
			return err
		}
		if actual != known.expected {
			mismatches = append(mismatches, fmt.Errorf("{%s} gave 0x%08x, expected 0x%08x", known.model, actual, known.expected))
		}
	}
	if mismatches != nil {
		return fmt.Errorf("cuda: %s computes wrong checksums, so it is not used: %w", c.name, errors.Join(mismatches...))
	}
	return nil
}

func (k checksumCase) computeChecksum(c *card) (_ uint32, err error) {
	m, err := exact.Case{Model: "name: " + k.model}.DecodeModel()
	if err != nil {
		return 0, err
	}
	plan := update.CompilePlan(m.Hamiltonian(), k.shape, update.Options{MaxGroupSize: 8})
	tested, err := newChains(c, plan, device.Seed{})
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, tested.Close()) }()
	if err := tested.RunSweeps(0, checksumSweepCount); err != nil {
		return 0, err
	}
	downloaded, err := tested.DownloadBatch()
	if err != nil {
		return 0, err
	}
	checksum := crc32.ChecksumIEEE(viewBytes(downloaded.Spins))
	checksum = crc32.Update(checksum, crc32.IEEETable, viewBytes(tested.batch.FieldSum(0, nil)[:]))
	for _, function := range listChecksumFunctions() {
		scan := &device.BlockScan{Function: function, Corners: []int32{0, 5, 7, 2}}
		scan.Sums = [][]device.WeightedBlock{{{Block: 0, Weight: 1}, {Block: 3, Weight: -0.3}}}
		if _, err := tested.reducer.ScanBlocks(context.Background(), scan, []float32{0.1}); err != nil {
			return 0, err
		}
		checksum = crc32.Update(checksum, crc32.IEEETable, viewBytes(tested.reducer.scanners[scan].hostResults))
	}
	return checksum, nil
}

// listChecksumFunctions returns an operator from a table and one from a network, with arbitrary numbers.
func listChecksumFunctions() []*device.BlockFunction {
	spins := []lattice.Spin{{}, {At: lattice.Unit(1)}}
	numbers := []float32{0.3, -1.7, 0.9, 2.1}
	layer := &device.Layer{
		Weights: simd.Matrix{Rows: 2, Cols: 2, Stride: 2, Data: numbers}, Biases: numbers[:2], Activation: device.Square,
	}
	signs := []device.SignProduct{{Factors: spins}, {Factors: spins[1:], IsNegated: true}}
	return []*device.BlockFunction{
		{Table: simd.Matrix{Rows: 4, Cols: 1, Stride: 1, Data: numbers}, IndexSpins: spins, IndexWeights: []int32{1, 2}},
		{
			RowCount:     4,
			Instructions: []device.Instruction{{Signs: signs}, {FirstOutput: 2, Layer: layer}},
			Outputs:      [][]device.RowProduct{{{Weight: 0.7, Rows: []int32{2, 3}}}},
		},
	}
}
