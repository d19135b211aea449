package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPaddingLeavesGaugeSweepsUnchanged(t *testing.T) {
	size := [3]int{32, 16, 3}
	siteCount := size[0] * size[1] * size[2]
	runSweep := func(isPadded bool) []Lanes {
		random, bonds := rand.New(rand.NewPCG(1, 2)), make([]Lanes, 3*siteCount)
		var generator Generator
		for _, lanes := range [][]Lanes{bonds, generator[:]} {
			for i := range Words(lanes) {
				Words(lanes)[i] = random.Uint64()
			}
		}
		sweeper := NewGaugeSweeper(bonds, size, [5]float64{0.1, 0.3, 0.6, 0.4, 0.2}, [3]float64{0.1, 0.3, 0.6}, MaxGroupSize)
		if len(sweeper.padded) == len(bonds) {
			t.Fatalf("the size %v is not padded", size)
		}
		sweeper.setLayout(size, isPadded)
		sweeper.LoadBonds()
		sweeper.Update(0, siteCount, &generator)
		sweeper.StoreBonds()
		return bonds
	}
	if !slices.Equal(runSweep(true), runSweep(false)) {
		t.Error("the bonds differ with and without padding")
	}
}
