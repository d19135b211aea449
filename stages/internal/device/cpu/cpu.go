// Package cpu runs update plans with the vector kernels of package simd. Discrete samples are the same bits on every
// kernel family.
package cpu

import (
	"encoding/binary"
	"fmt"
	"slices"

	"blockspin/stages/internal/device"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/update"
)

// Device is the processor. It runs every plan.
type Device struct{}

var _ device.Device = Device{}

// Name implements device.Device.
func (Device) Name() string { return "cpu" }

// CheckPlan implements device.Device.
func (Device) CheckPlan(*update.Plan) error { return nil }

// NewChains implements device.Device.
func (Device) NewChains(plan *update.Plan, seed device.Seed) (device.Chains, error) {
	c := allocateChains(plan, seed)
	if err := c.setRealizations(); err != nil {
		return nil, err
	}
	c.deriveFields = c.lowerDerivedFields()
	localMoves := map[*update.LocalMove]func(int){}
	for _, s := range plan.Steps {
		lowered := step{Step: s}
		switch {
		case s.Local != nil:
			if localMoves[s.Local] == nil {
				localMoves[s.Local] = c.lowerLocalMove(s.Local)
			}
			lowered.run = localMoves[s.Local]
		case s.Cluster != nil:
			lowered.run = c.lowerClusterMove(s.Cluster)
		case s.Twist != nil:
			lowered.run = c.lowerTwistMove(s.Twist)
		case s.Vector != nil:
			lowered.run = c.lowerVectorMove(s.Vector)
		case s.Loop != nil:
			lowered.run = c.lowerLoopMove(s.Loop)
		case s.Gauge != nil:
			c.wavefront = c.newWavefront(s.Gauge)
			continue
		}
		c.steps = append(c.steps, lowered)
	}
	return c, nil
}

// NewStartState returns the state of new chains, without lowering the plan's moves.
func NewStartState(plan *update.Plan, seed device.Seed) device.State {
	c := allocateChains(plan, seed)
	c.prepareBits(false)
	return device.State{device.SpinsName: simd.Words(c.getSampledBits())}
}

func allocateChains(plan *update.Plan, seed device.Seed) *chains {
	c := &chains{plan: plan, seed: seed, shiftedCells: map[shiftKey][]int32{}}
	switch {
	case plan.StateCount == 0:
		c.batch = multispin.NewRealBatch(plan.Shape, plan.SpinCount)
	case plan.IsDisordered:
		c.batch = multispin.NewBatch(plan.Shape, 2*plan.FieldCount()+plan.DisorderFieldCount)
	default:
		c.batch = multispin.NewBatch(plan.Shape, plan.FieldCount()+len(plan.Derived))
	}
	c.batch.OpenAxes = plan.OpenAxes
	return c
}

type chains struct {
	plan      *update.Plan
	seed      device.Seed
	batch     *multispin.Batch
	generator simd.Generator
	// wavefront runs the plan's gauge move, if it has one, which precedes the other steps in every sweep.
	wavefront    *wavefront
	steps        []step
	deriveFields func()
	// isStarted is set once the sampled fields hold configurations, and isDerived while the derived ones match them.
	isStarted, isDerived bool
	// isScattered is set while the sampled bits are in the layout of simd.ScatterGroups.
	isScattered bool
	// scatteredDisorder holds the disorder fields in that layout, in which the moves read them.
	scatteredDisorder []simd.Lanes
	// hasStaleBits is set while the batch's real fields are newer than their stored bits.
	hasStaleBits bool

	// These are shared by the steps.
	registers    []simd.Register
	maskScratch  []simd.Register
	shiftedCells map[shiftKey][]int32
	graphs       []*clusterGraph
}

// step is a lowered move. run takes a number that grows by one with each application.
type step struct {
	update.Step
	run func(count int)
}

// seedGenerator starts the random streams of one sweep. Word k of the state is an output of SplitMix64 whose counter
// starts at one word of the seed, so no two sweeps of one seed share a state word's counter.
func seedGenerator(generator *simd.Generator, seed device.Seed, sweep int) {
	const increment = 0x9e3779b97f4a7c15
	for k := range generator {
		key := binary.LittleEndian.Uint64(seed[8*k:])
		for w := range generator[k] {
			z := key + uint64((sweep*len(generator)+k)*len(generator[k])+w)*increment
			z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
			z = (z ^ z>>27) * 0x94d049bb133111eb
			generator[k][w] = z ^ z>>31
		}
	}
}

// RunSweeps implements device.Chains.
func (c *chains) RunSweeps(firstSweep, count int) error {
	if !c.hasStaleBits {
		c.prepareBits(c.plan.GroupSize > 1)
	}
	for sweep, end := firstSweep, firstSweep+count; sweep < end; sweep++ {
		if c.wavefront == nil {
			seedGenerator(&c.generator, c.seed, sweep)
		} else {
			first := sweep
			isDue := func(s step) bool { return s.IsDue(sweep) }
			for sweep+1 < end && !slices.ContainsFunc(c.steps, isDue) {
				sweep++
			}
			c.generator = *c.wavefront.runSweeps(c.seed, first, sweep+1-first)
		}
		for i := range c.steps {
			if s := &c.steps[i]; s.IsDue(sweep) {
				// Adding i lets the cluster moves of one sweep use different seed densities.
				s.run(sweep/s.Period + i)
			}
		}
	}
	// Real fields are updated directly, so they stay current.
	c.isDerived = c.hasStaleBits
	return nil
}

// Batch implements device.Chains. The reductions of real fields do not read their stored bits, which may stay behind.
func (c *chains) Batch() (*multispin.Batch, error) {
	if !c.hasStaleBits {
		c.prepareBits(false)
	}
	if !c.isDerived {
		c.deriveFields()
		c.isDerived = true
	}
	return c.batch, nil
}

// DownloadBatch implements device.Chains.
func (c *chains) DownloadBatch() (*multispin.Batch, error) {
	c.prepareBits(false)
	return c.Batch()
}

// SwapLanes implements device.Chains.
func (c *chains) SwapLanes(other device.Chains, mask device.LaneMask) error {
	partner, ok := other.(*chains)
	if !ok || len(partner.getSampledBits()) != len(c.getSampledBits()) {
		return fmt.Errorf("cannot swap lanes with chains of another device or shape (%T)", other)
	}
	c.prepareBits(false)
	partner.prepareBits(false)
	first, second := c.getSampledBits(), partner.getSampledBits()
	for i := range first {
		for w, selected := range mask {
			difference := (first[i][w] ^ second[i][w]) & selected
			first[i][w] ^= difference
			second[i][w] ^= difference
		}
	}
	c.isDerived, partner.isDerived = false, false
	return nil
}

// Save implements device.Chains.
func (c *chains) Save() (device.State, error) {
	c.prepareBits(false)
	return device.State{device.SpinsName: slices.Clone(simd.Words(c.getSampledBits()))}, nil
}

// Load implements device.Chains.
func (c *chains) Load(state device.State) error {
	words, saved := simd.Words(c.getSampledBits()), state[device.SpinsName]
	if len(saved) != len(words) {
		return fmt.Errorf("the chain state's array %q has %d words, expected %d", device.SpinsName, len(saved), len(words))
	}
	copy(words, saved)
	c.isStarted, c.isDerived, c.isScattered, c.hasStaleBits = true, false, false, false
	return nil
}

// Close implements device.Chains.
func (*chains) Close() error { return nil }
