package cuda

import (
	"encoding/binary"
	"slices"

	"blockspin/stages/internal/device"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/simd"
)

// countTask and countArguments mirror the structs of kernels/products.cuh.

const (
	maxTaskOrigins = 15 * warpSize
)

type countTask struct {
	product               product
	origins               span
	isConsecutive, result int32
}

type countArguments struct {
	lattice deviceLattice
	counts  devicePointer
	tasks   span
}

// reducer implements multispin.Reducer for lattices on the card.
//
// A round trip for each sum would leave the card idle. Measurements ask for the same sums after every sweep, so the
// reducer remembers each request. On the first request after an update, it computes all that it knows in one launch.
type reducer struct {
	stream  *stream
	lattice deviceLattice
	tables  *tableBuilder
	// results gives a request's row in counts.
	results map[requestKey]int
	tasks   []countTask
	// counts holds the rows that are current.
	counts [][device.ChainCount]int32

	// uploadedTasks is where tasks lie in tableBuffer, which holds the first uploadedWordCount words of tables.
	uploadedTasks            span
	uploadedWordCount        int
	tableBuffer, countBuffer buffer
	encodedFactors           []byte

	scanners map[*device.BlockScan]*blockScanner
}

type requestKey struct {
	factors     string
	isIndicator bool
	origins     siteListKey
}

func newReducer(s *stream, spins deviceLattice, shape lattice.Shape) *reducer {
	return &reducer{
		stream: s, lattice: spins, tables: newTableBuilder(shape),
		results: map[requestKey]int{}, scanners: map[*device.BlockScan]*blockScanner{},
	}
}

// invalidate is called when the lattices have changed.
func (r *reducer) invalidate() { r.counts = r.counts[:0] }

// SumProduct implements multispin.Reducer. An error is kept in the stream.
func (r *reducer) SumProduct(sum *simd.Floats, request multispin.Product, origins []int32) {
	originCount := int32(len(origins))
	if origins == nil {
		originCount = r.lattice.geometry.siteCount
	}
	row := r.findRow(request, origins, originCount)
	if row >= len(r.counts) {
		r.computeMissingRows()
	}
	offset, scale := originCount, int32(-2)
	if request.IsIndicator {
		offset, scale = 0, 1
	}
	for chain, count := range &r.counts[row] {
		sum[chain] = float32(offset + scale*count)
	}
}

// findRow returns the row of a request, and adds its tasks if it is new.
func (r *reducer) findRow(request multispin.Product, origins []int32, originCount int32) int {
	r.encodedFactors = r.encodedFactors[:0]
	for _, spin := range request.Factors {
		r.encodedFactors = binary.AppendVarint(r.encodedFactors, int64(spin.Field))
		for _, offset := range spin.At {
			r.encodedFactors = binary.AppendVarint(r.encodedFactors, int64(offset))
		}
	}
	key := requestKey{string(r.encodedFactors), request.IsIndicator, getSiteListKey(origins)}
	if row, exists := r.results[key]; exists {
		return row
	}
	task := countTask{
		product:       product{factors: r.tables.addFactors(request.Factors), isConjunction: toFlag(request.IsIndicator)},
		isConsecutive: toFlag(origins == nil),
		result:        int32(len(r.results)),
	}
	var start int32
	if origins != nil {
		start = r.tables.addSites(origins).offset
	}
	for first := int32(0); first < originCount; first += maxTaskOrigins {
		task.origins = span{start + first, min(maxTaskOrigins, originCount-first)}
		r.tasks = append(r.tasks, task)
	}
	r.results[key] = int(task.result)
	return int(task.result)
}

func (r *reducer) computeMissingRows() {
	firstRow, rowCount := len(r.counts), len(r.results)
	firstTask, _ := slices.BinarySearchFunc(r.tasks, firstRow, func(task countTask, row int) int {
		return int(task.result) - row
	})
	arguments := countArguments{lattice: r.lattice, tasks: r.uploadedTasks}
	if firstTask > 0 || int(r.uploadedTasks.count) != len(r.tasks) {
		arguments.tasks = r.tables.add(r.tasks[firstTask:]...)
		r.uploadTables()
	}
	if firstTask == 0 {
		r.uploadedTasks = arguments.tasks
	}
	arguments.lattice.tables = r.tableBuffer.address
	r.countBuffer.reserve(r.stream, rowCount*device.ChainCount)
	arguments.counts = r.countBuffer.address
	missing := arguments.counts.addWords(firstRow * device.ChainCount)
	r.stream.clearWords(missing, (rowCount-firstRow)*device.ChainCount)
	config := newGridConfig(warpSize * int(arguments.tasks.count))
	r.stream.launch("count_products", config, &arguments)
	r.counts = slices.Grow(r.counts, rowCount-firstRow)[:rowCount]
	r.stream.download(r.counts[firstRow:], missing)
}

func (r *reducer) uploadTables() {
	if r.tableBuffer.reserve(r.stream, len(r.tables.words)) {
		r.uploadedWordCount = 0
	}
	r.stream.upload(r.tableBuffer.address.addWords(r.uploadedWordCount), r.tables.words[r.uploadedWordCount:])
	r.uploadedWordCount = len(r.tables.words)
}
