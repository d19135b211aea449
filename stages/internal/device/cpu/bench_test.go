package cpu

import (
	"fmt"
	"testing"

	"blockspin/stages/internal/device"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/update"
)

func BenchmarkGaugeSweep(b *testing.B) {
	h := decodeModel(b, "name: ising-higgs, tanh_k: 0.6367").Hamiltonian()
	for _, side := range []int{8, 18, 32} {
		b.Run(fmt.Sprint(side), func(b *testing.B) {
			plan := update.CompilePlan(h, lattice.Shape{side, side, side}, update.Options{MaxGroupSize: 16})
			plan.Steps = plan.Steps[:1]
			c, sweep := newChains(plan, 1), 0
			// Critical snapshots are at least side sweeps apart.
			for ; b.Loop(); sweep += side {
				_ = c.RunSweeps(sweep, side)
			}
			b.ReportMetric(float64(4*device.ChainCount*plan.Shape.Volume()*sweep)/float64(b.Elapsed()), "updates/ns")
		})
	}
}
