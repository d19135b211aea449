package machine

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/combin"

	"blockspin/stages/internal/simd"
)

func TestPlacementIsTheBestOfAllOrders(t *testing.T) {
	random, fields := rand.New(rand.NewPCG(1, 2)), simd.NewMatrix(6, 6)
	strength := func(unit func(site int) int) (sum float64) {
		for site := range 6 {
			sum += math.Abs(float64(fields.Row(unit(site))[site]))
		}
		return sum
	}
	for range 30 {
		for i := range fields.Data {
			fields.Data[i] = float32(random.IntN(19) - 9)
		}
		p, best := Place(fields), 0.0
		for _, order := range combin.Permutations(6, 6) {
			best = max(best, strength(func(site int) int { return order[site] }))
		}
		if got := strength(func(site int) int { return int(p.Units[site]) }); got != best || len(slices.Compact(slices.Sorted(slices.Values(p.Units)))) != 6 {
			t.Fatalf("%v has the strength %v, and the best has %v", p.Units, got, best)
		}
	}
}
