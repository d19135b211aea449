package level

import (
	"testing"

	"blockspin/stages/internal/mode"
	"blockspin/stages/internal/stats"
)

func TestOnlyAnInconclusiveFluxTestFallsBackToASmallerSize(t *testing.T) {
	ladder := make(Ladder, 2)
	for i, side := range []int{16, 32} {
		ladder[i].Spectra = &mode.Spectra{Layout: &mode.Layout{}}
		ladder[i].Size = []int{side}
	}
	for largest, expected := range map[stats.Estimate]bool{
		{Value: 0.01, Error: 0.045}: true, {Value: 0.07, Error: 0.045}: true, {Value: 0.2, Error: 0.045}: false,
	} {
		bySide := map[int]stats.Estimate{16: {Value: 0.02, Error: 0.02}, 32: largest}
		variation := ladder.selectVariation(func(s Size) stats.Estimate { return bySide[s.GetSide()] })
		if actual := showsConservation(variation); actual != expected {
			t.Errorf("with %v at the largest size, conservation is %t, expected %t", largest, actual, expected)
		}
	}
}
