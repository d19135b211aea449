// Package device defines the interface between a compiled update plan and the hardware that runs it.
package device

import (
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/update"
)

// ChainCount is the number of chains that one Chains value advances together, one in each lane of a batch.
const ChainCount = 512

// Seed determines all random numbers of one Chains value.
type Seed = [32]byte

// Device creates chains. Its methods are safe for concurrent use.
type Device interface {
	// Name is the value of --device that selects it.
	Name() string
	// CheckPlan returns nil if the device can run the plan, and otherwise an error that gives the reason.
	CheckPlan(plan *update.Plan) error
	// NewChains returns chains before sweep 0. Even chains start ordered, and odd chains start uniformly random.
	// The plan is only read, so several chains may share it.
	NewChains(plan *update.Plan, seed Seed) (Chains, error)
}

// Chains is ChainCount Markov chains of one plan. Its methods are not safe for concurrent use, but different values
// are independent of each other. After an error, only Close may be called.
//
// On one device, the configurations are a function of the plan, the seed and the number of sweeps alone:
// RunSweeps(a, n) followed by RunSweeps(a+n, m) gives the same bits as RunSweeps(a, n+m). That also holds if the
// state is saved in between, and loaded into other chains with the same plan and seed.
type Chains interface {
	// RunSweeps runs the sweeps from firstSweep to firstSweep+count-1. The index of a sweep selects its random
	// numbers, so a chain must not run the same index twice. Several sweeps in one call can be faster.
	RunSweeps(firstSweep, count int) error
	// Batch returns the current configurations with their derived fields. The caller must not change the fields,
	// and the batch is valid until the next call of another method.
	// If one of its reductions fails, every later method returns that error.
	Batch() (*multispin.Batch, error)
	// DownloadBatch is Batch with Spins that can be read directly, where Batch may serve only the reductions.
	DownloadBatch() (*multispin.Batch, error)
	// SwapLanes exchanges the configurations of the lanes in mask with those of other, which must come from the same
	// device and have the same fields and shape. A device without tempering returns errors.ErrUnsupported.
	SwapLanes(other Chains, mask LaneMask) error
	// Save returns a copy of everything, apart from the plan and the seed, that later sweeps depend on.
	Save() (State, error)
	// Load restores what Save returned. It ignores unknown names, and fails if an array is missing or has another length.
	Load(state State) error
	// Close releases the device's resources.
	Close() error
}

// LaneMask selects chain 64*w + b by bit b of word w.
type LaneMask = [ChainCount / 64]uint64

// State holds arrays by name. Each length is a multiple of len(LaneMask{}).
type State map[string][]uint64

// SpinsName names the array of a State that holds the sampled bits: a LaneMask for each cell, field by field.
const SpinsName = "spins"
