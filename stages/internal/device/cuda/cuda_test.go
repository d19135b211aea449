//go:build cuda && linux

package cuda

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"blockspin/stages/internal/device"
	"blockspin/stages/internal/exact"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/selftest"
	"blockspin/stages/internal/update"
)

// These tests use the libcuda.so.1 that the loader finds: the emulator under make test-cuda, and otherwise the driver.

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func compilePlan(t *testing.T, model string, shape ...int) *update.Plan {
	m, err := exact.Case{Model: "name: " + model}.DecodeModel()
	check(t, err)
	return update.CompilePlan(m.Hamiltonian(), shape, update.Options{MaxGroupSize: 16})
}

func createChains(t *testing.T, d *Device, plan *update.Plan) device.Chains {
	created, err := d.NewChains(plan, device.Seed{7})
	check(t, err)
	t.Cleanup(func() { check(t, created.Close()) })
	return created
}

func saveSpins(t *testing.T, c device.Chains) []uint64 {
	state, err := c.Save()
	check(t, err)
	return state[device.SpinsName]
}

func TestCUDAChecksumsMatch(t *testing.T) {
	_, err := Default.Open()
	check(t, err)
}

func TestCUDAUpdatesMatchExactEnumeration(t *testing.T) {
	results, err := selftest.CheckExactness(t.Context(), Default)
	check(t, err)
	for _, result := range results {
		if result.Err != nil {
			t.Errorf("%s: %v", result.Name, result.Err)
		}
	}
}

// The lattices that can be enumerated are too small for the ring in shared memory. The expected values are those of an
// independent program, and obey the exact duality identity.
func TestCUDAGaugeRingGivesTheReferenceBondAndPlaquette(t *testing.T) {
	const warmup, roundCount, spacing = 400, 240, 8
	plan := compilePlan(t, "ising-higgs, tanh_k: 0.6367", 4, 4, 4)
	c := createChains(t, Default, plan)
	check(t, c.RunSweeps(0, warmup))
	var means [2]multispin.Values
	for round := range roundCount {
		check(t, c.RunSweeps(warmup+round*spacing, spacing))
		batch, err := c.Batch()
		check(t, err)
		for field := range 6 {
			multispin.AddScaled(&means[field/3], batch.FieldMean(field), 1.0/(3*roundCount))
		}
	}
	for i, expected := range []float64{0.32580, 0.951577} {
		var groupMeans []float64
		for group := range slices.Chunk(means[i][:], plan.GroupSize) {
			groupMeans = append(groupMeans, stat.Mean(group, nil))
		}
		mean, deviation := stat.MeanStdDev(groupMeans, nil)
		standardError := deviation / math.Sqrt(float64(len(groupMeans)))
		if standardError > 0.001 || math.Abs(mean-expected) > 4*standardError {
			t.Errorf("got %.5f +- %.5f, expected %.5f", mean, standardError, expected)
		}
	}
}

// The emulator's small card has no room for the ring or for floods, and runs its threads in the opposite order.
func TestCUDASamplesDependNeitherOnTheCardNorOnInterruptions(t *testing.T) {
	plans := []*update.Plan{
		compilePlan(t, "ising-higgs, tanh_k: 0.6367", 8, 6, 5),
		compilePlan(t, "ising-higgs, tanh_k: 0.6367", 66, 36, 4),
		compilePlan(t, "potts, beta: 1", 20, 18),
		compilePlan(t, "custom, lattice: kagome, terms: [{neighbors: 1, coupling: 0.47}]", 15, 12),
	}
	// A twist of the large lattice follows sweep 543.
	const firstSweep, sweepCount = 539, 7
	var uninterrupted [][]uint64
	for _, plan := range plans {
		c := createChains(t, Default, plan)
		check(t, c.RunSweeps(firstSweep, sweepCount))
		uninterrupted = append(uninterrupted, saveSpins(t, c))
	}
	t.Setenv("CUDA_EMULATOR_CARD", "small")
	small := newDevice(libraryName)
	smallCard, err := small.openCard()
	check(t, err)
	smallCard.sharedBytes = 0
	for i, plan := range plans {
		first, second := createChains(t, small, plan), createChains(t, small, plan)
		check(t, first.RunSweeps(firstSweep, 3))
		check(t, second.Load(device.State{device.SpinsName: saveSpins(t, first)}))
		check(t, second.RunSweeps(firstSweep+3, sweepCount-3))
		if !slices.Equal(saveSpins(t, second), uninterrupted[i]) {
			t.Errorf("plan %d (%s) gives other bits", i, plan.Describe())
		}
	}
}

// Sharing masks must correlate no chains of different groups. At this coupling a flip is decided by its mask alone, so
// the chains of a group make the same number of flips from an ordered start, and other groups do not.
func TestCUDAChainsShareRandomNumbersOnlyWithinAGroup(t *testing.T) {
	for _, groupSize := range []int{2, 4, 8} {
		t.Run(fmt.Sprint(groupSize), func(t *testing.T) {
			plan := compilePlan(t, "ising, beta: 0", 128, 128)
			plan.GroupSize = groupSize
			c := createChains(t, Default, plan)
			check(t, c.Load(device.State{device.SpinsName: make([]uint64, 8*plan.Shape.Volume())}), c.RunSweeps(0, 1))
			batch, err := c.Batch()
			check(t, err)
			sums := batch.Product([]lattice.Spin{{}})
			for first := 0; first < device.ChainCount; first += groupSize {
				if group := sums[first : first+groupSize]; slices.Min(group) != slices.Max(group) {
					t.Fatalf("chains %d to %d have the magnetizations %v", first, first+groupSize-1, group)
				}
			}
			if distinctCount := len(slices.Compact(sums[:])); distinctCount < device.ChainCount/groupSize*9/10 {
				t.Errorf("only %d neighboring groups differ", distinctCount)
			}
		})
	}
}
