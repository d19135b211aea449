package cuda

import (
	"context"

	"blockspin/stages/internal/device"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/simd"
)

// The structs of this file mirror those of kernels/sums.cuh.

const (
	// Blocks are evaluated in chunks of at most maxChunkBlocks, whose buffers take at most maxChunkWords.
	maxChunkBlocks = 4096
	maxChunkWords  = 16 << 20
)

type blockSum struct {
	blocks span
	result int32
}

type blockSumArguments struct {
	values          operatorValues
	tables, results devicePointer
	sums            span
}

type pairSumArguments struct {
	values    operatorValues
	results   devicePointer
	pairCount int32
}

type scanChunk struct{ corners, sums span }

// blockScanner is a device.BlockScan, compiled for one set of chains.
type blockScanner struct {
	function *blockFunction
	lattice  deviceLattice
	chunks   []scanChunk
	centers  devicePointer
	// results holds the pair products, and from firstSumRow on the sums. hostResults is its copy, which result views.
	results     devicePointer
	firstSumRow int
	hostResults []float32
	result      device.ScanResult
}

var _ device.Scanner = (*reducer)(nil)

// ScanBlocks implements device.Scanner.
func (r *reducer) ScanBlocks(ctx context.Context, scan *device.BlockScan, centers []float32) (device.ScanResult, error) {
	s := r.stream
	if r.scanners[scan] == nil {
		r.scanners[scan] = newBlockScanner(s, r.lattice, r.tables.shape, scan)
	}
	scanner := r.scanners[scan]
	paddedCenters := make([]float32, scanner.function.paddedCount)
	copy(paddedCenters, centers)
	s.upload(scanner.centers, paddedCenters)
	s.clearWords(scanner.results, len(scanner.hostResults))
	for _, chunk := range scanner.chunks {
		if err := ctx.Err(); err != nil {
			return device.ScanResult{}, err
		}
		scanner.addChunk(s, chunk)
	}
	s.download(scanner.hostResults, scanner.results)
	return scanner.result, s.err
}

func newBlockScanner(s *stream, spins deviceLattice, shape lattice.Shape, scan *device.BlockScan) *blockScanner {
	tables := newTableBuilder(shape)
	b := &blockScanner{function: compileBlockFunction(scan.Function, tables), lattice: spins}
	fittingPairs := maxChunkWords / (2 * device.ChainCount * b.function.countWordsPerSample())
	chunkBlocks := min(2*max(fittingPairs, 1), maxChunkBlocks, len(scan.Corners))
	b.chunks = splitScan(scan, chunkBlocks, tables)
	b.function.allocateBuffers(s, chunkBlocks)
	b.lattice.tables = s.uploadTable(tables.words)

	operatorCount, paddedCount := scan.Function.CountOperators(), b.function.paddedCount
	b.firstSumRow = paddedCount * (paddedCount + 1) / 2
	b.hostResults = make([]float32, (b.firstSumRow+len(scan.Sums)*paddedCount)*device.ChainCount)
	b.centers = s.allocateWords(paddedCount)
	b.results = s.allocateWords(len(b.hostResults))
	viewRows := func(first, count int) simd.Matrix {
		data := b.hostResults[first*device.ChainCount:][:count*device.ChainCount]
		return simd.Matrix{Rows: count, Cols: device.ChainCount, Stride: device.ChainCount, Data: data}
	}
	b.result.PairProducts = viewRows(0, operatorCount*(operatorCount+1)/2)
	for index := range scan.Sums {
		b.result.Sums = append(b.result.Sums, viewRows(b.firstSumRow+index*paddedCount, operatorCount))
	}
	return b
}

// splitScan lists the corners of each chunk and its terms of each sum, with blocks counted from the chunk's first.
func splitScan(scan *device.BlockScan, chunkBlocks int, tables *tableBuilder) (chunks []scanChunk) {
	nextTerms := make([]int, len(scan.Sums))
	var terms []device.WeightedBlock
	for first := 0; first < len(scan.Corners); first += chunkBlocks {
		end := min(first+chunkBlocks, len(scan.Corners))
		var sums []blockSum
		for index, all := range scan.Sums {
			terms = terms[:0]
			for next := &nextTerms[index]; *next < len(all) && int(all[*next].Block) < end; *next++ {
				terms = append(terms, device.WeightedBlock{Block: all[*next].Block - int32(first), Weight: all[*next].Weight})
			}
			if len(terms) > 0 {
				sums = append(sums, blockSum{tables.add(terms...), int32(index)})
			}
		}
		chunks = append(chunks, scanChunk{tables.add(scan.Corners[first:end]...), tables.add(sums...)})
	}
	return chunks
}

// addChunk queues the kernels that add a chunk's blocks to the results.
func (b *blockScanner) addChunk(s *stream, chunk scanChunk) {
	values := b.function.evaluate(s, b.lattice, chunk.corners)
	values.centers = b.centers
	quadCount := int(values.quadCount)
	sumResults := b.results.addWords(b.firstSumRow * device.ChainCount)
	s.launch("sum_blocks", newGridConfig(warpSize*quadCount*int(chunk.sums.count)),
		&blockSumArguments{values, b.lattice.tables, sumResults, chunk.sums})
	s.launch("sum_pair_products", newGridConfig(warpSize*quadCount*(quadCount+1)/2),
		&pairSumArguments{values, b.results, chunk.corners.count / 2})
}
