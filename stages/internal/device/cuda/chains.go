package cuda

import (
	"encoding/binary"
	"errors"
	"fmt"

	"blockspin/stages/internal/device"
	"blockspin/stages/internal/device/cpu"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/update"
)

const (
	// maxReuseCount is the most updates that share a set of random masks.
	maxReuseCount = 12
	// maxQueuedWork bounds the sweeps times spins that are queued at once to a fraction of a second, so that a run
	// stops promptly on a signal and a display's watchdog does not end a kernel.
	maxQueuedWork = 1 << 23
)

// deriveArguments mirrors DeriveArguments in kernels/products.cuh.
type deriveArguments struct {
	lattice  deviceLattice
	products int32
}

// transferArguments mirrors TransferArguments in kernels/transfer.cuh.
type transferArguments struct {
	lattice             deviceLattice
	hostLayout          devicePointer
	spinCount, isUpload int32
}

// chains implements device.Chains. Each value has a stream of its own, so many run on the card at once.
type chains struct {
	plan    *update.Plan
	seed    device.Seed
	stream  *stream
	program *program
	lattice deviceLattice
	reducer *reducer
	batch   *multispin.Batch
	// hostBatch is allocated by the first download.
	hostBatch       *multispin.Batch
	derivedProducts span
	// isStarted is set once the lattices hold a configuration. isDerived and isDownloaded are set while the derived
	// fields and hostBatch are current.
	isStarted, isDerived, isDownloaded bool
	// queuedWork counts the sweeps times spins since the stream was last known to be idle.
	queuedWork int
	// transferBuffer holds spins in the host's layout.
	transferBuffer buffer
}

func newChains(c *card, plan *update.Plan, seed device.Seed) (*chains, error) {
	tables := newTableBuilder(plan.Shape)
	compiled, err := compileProgram(plan, tables)
	if err != nil {
		return nil, err
	}
	var products []product
	for _, factors := range plan.Derived {
		products = append(products, product{factors: tables.addFactors(factors)})
	}
	ch := &chains{plan: plan, seed: seed, stream: c.acquireStream(), program: compiled, derivedProducts: tables.add(products...)}
	fieldCount := plan.FieldCount() + len(plan.Derived)
	ch.lattice = deviceLattice{
		spins:             ch.stream.allocateWords(wordCount * fieldCount * plan.Shape.Volume()),
		tables:            ch.stream.uploadTable(tables.words),
		geometry:          newGeometry(plan.Shape, fieldCount),
		groupSize:         int32(plan.GroupSize),
		sampledFieldCount: int32(plan.FieldCount()),
	}
	random := randomness{rotationUnit: int32(32 / plan.GroupSize), reuseCount: int32(min(plan.GroupSize, maxReuseCount))}
	for k := range random.seed {
		random.seed[k] = binary.LittleEndian.Uint32(seed[4*k:]) ^ binary.LittleEndian.Uint32(seed[16+4*k:])
	}
	compiled.bind(ch.stream, ch.lattice, random)
	ch.reducer = newReducer(ch.stream, ch.lattice, plan.Shape)
	ch.batch = multispin.NewRemoteBatch(plan.Shape, ch.reducer)
	ch.batch.OpenAxes = plan.OpenAxes
	if err := ch.stream.err; err != nil {
		return nil, errors.Join(err, ch.Close())
	}
	return ch, nil
}

func (c *chains) countSampledSpins() int { return c.plan.FieldCount() * c.plan.Shape.Volume() }

// RunSweeps implements device.Chains. It may return before the sweeps have run.
func (c *chains) RunSweeps(firstSweep, count int) error {
	c.ensureStarted()
	c.invalidate()
	sweepsPerLaunch := max(1, maxQueuedWork/c.countSampledSpins())
	for done := 0; done < count && c.stream.err == nil; done += sweepsPerLaunch {
		if c.queuedWork >= maxQueuedWork {
			c.stream.err = c.stream.synchronize()
			c.queuedWork = 0
		}
		sweepCount := min(sweepsPerLaunch, count-done)
		c.program.launch(c.stream, firstSweep+done, sweepCount)
		c.queuedWork += sweepCount * c.countSampledSpins()
	}
	return c.stream.err
}

// ensureStarted loads the CPU's starting configurations, unless a state has been loaded.
func (c *chains) ensureStarted() {
	if !c.isStarted {
		c.stream.err = c.Load(cpu.NewStartState(c.plan, c.seed))
	}
}

func (c *chains) invalidate() {
	c.isDownloaded = false
	c.isDerived = false
	c.reducer.invalidate()
}

// Batch implements device.Chains. The spins stay on the card, so only the batch's reductions can be used.
func (c *chains) Batch() (*multispin.Batch, error) {
	c.ensureStarted()
	if !c.isDerived && len(c.plan.Derived) > 0 {
		arguments := deriveArguments{c.lattice, c.derivedProducts.offset}
		c.stream.launch("derive_fields", newGridConfig(c.plan.Shape.Volume()), &arguments)
	}
	c.isDerived = true
	return c.batch, c.stream.err
}

// DownloadBatch implements device.Chains.
func (c *chains) DownloadBatch() (*multispin.Batch, error) {
	if _, err := c.Batch(); err != nil || c.isDownloaded {
		return c.hostBatch, err
	}
	if c.hostBatch == nil {
		c.hostBatch = multispin.NewBatch(c.plan.Shape, int(c.lattice.geometry.fieldCount))
		c.hostBatch.OpenAxes = c.plan.OpenAxes
	}
	c.isDownloaded = true
	return c.hostBatch, c.downloadSpins(simd.Words(c.hostBatch.Spins))
}

// downloadSpins fills words with the first fields, in the host's layout.
func (c *chains) downloadSpins(words []uint64) error {
	c.transferBuffer.reserve(c.stream, 2*len(words))
	c.convertLayout(words, false)
	c.stream.download(words, c.transferBuffer.address)
	return c.stream.err
}

// convertLayout converts as many spins as words holds, from or to transferBuffer.
func (c *chains) convertLayout(words []uint64, isUpload bool) {
	spinCount := len(words) / len(device.LaneMask{})
	arguments := transferArguments{c.lattice, c.transferBuffer.address, int32(spinCount), toFlag(isUpload)}
	c.stream.launch("convert_layout", newGridConfig(spinCount), &arguments)
}

// SwapLanes implements device.Chains.
func (*chains) SwapLanes(device.Chains, device.LaneMask) error { return errors.ErrUnsupported }

// Save implements device.Chains.
func (c *chains) Save() (device.State, error) {
	c.ensureStarted()
	words := make([]uint64, c.countSampledSpins()*len(device.LaneMask{}))
	return device.State{device.SpinsName: words}, c.downloadSpins(words)
}

// Load implements device.Chains.
func (c *chains) Load(state device.State) error {
	words := state[device.SpinsName]
	if expected := c.countSampledSpins() * len(device.LaneMask{}); len(words) != expected {
		return fmt.Errorf("the chain state's array %q has %d words, expected %d", device.SpinsName, len(words), expected)
	}
	c.invalidate()
	c.isStarted = true
	c.transferBuffer.reserve(c.stream, 2*len(words))
	c.stream.upload(c.transferBuffer.address, words)
	c.convertLayout(words, true)
	return c.stream.err
}

// Close implements device.Chains. After an error, which usually recurs in every call, it returns nil.
func (c *chains) Close() error {
	earlier := c.stream.err
	err := c.stream.release()
	if earlier != nil {
		return nil //nolint:nilerr // another method has returned the error
	}
	return err
}
