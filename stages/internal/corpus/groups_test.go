package corpus

import (
	"math"
	"math/rand/v2"
	"testing"

	"blockspin/stages/internal/stats"
)

func TestEveryChainCountHasEnoughGroupsAndWholeOnesInEachRole(t *testing.T) {
	for _, chainCount := range []int{32, 127, 255, 256, 600, 1024, 2047, 4096, 65536} {
		grouping := ChooseGrouping(chainCount)
		bins, roleOfGroup := map[int]bool{}, map[int]Role{}
		for chain := range int32(chainCount) {
			bins[grouping.GetBin(chain)] = true
			roleCount := 0
			for _, role := range []Role{Train, Choose, Report} {
				if !grouping.SelectRole(role)(chain) {
					continue
				}
				roleCount++
				group := int(chain) / grouping.GroupSize
				if earlier, isSeen := roleOfGroup[group]; isSeen && earlier != role {
					t.Fatalf("%d chains: group %d has two roles", chainCount, group)
				}
				roleOfGroup[group] = role
			}
			if roleCount != 1 {
				t.Fatalf("%d chains: chain %d has %d roles", chainCount, chain, roleCount)
			}
		}
		if len(bins) != min(chainCount, BinCount) || grouping.GroupSize > 32 {
			t.Errorf("%d chains in groups of %d fill %d bins", chainCount, grouping.GroupSize, len(bins))
		}
	}
}

// Each chain's value is a normal number of its own plus one of its group, so the mean has the variance
// (1 + groupSize)/chainCount.
func TestErrorsCoverWhenTheChainsOfAGroupAreCorrelated(t *testing.T) {
	const chainCount, trialCount = 1024, 400
	grouping, random := ChooseGrouping(chainCount), rand.New(rand.NewPCG(1, 2))
	var meanSquaredError float64
	for range trialCount {
		bins, shared := stats.NewBins(BinCount, 1), 0.0
		for chain := range int32(chainCount) {
			if int(chain)%grouping.GroupSize == 0 {
				shared = random.NormFloat64()
			}
			bins.Count(grouping.GetBin(chain), 1)[0] += shared + random.NormFloat64()
		}
		standardError := bins.Mean(0).Error
		meanSquaredError += standardError * standardError / trialCount
	}
	if expected := float64(1+grouping.GroupSize) / chainCount; math.Abs(meanSquaredError/expected-1) > 0.03 {
		t.Errorf("the squared error is %g, expected %g", meanSquaredError, expected)
	}
}
