package cpu

import (
	"blockspin/stages/internal/device"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/update"
)

// maxWavefrontDepth is the number of sweeps that pass through the lattice together, so that each plane is loaded from
// memory once for all of them.
const maxWavefrontDepth = 4

// wavefront runs the sweeps of an update.GaugeMove. Sweep t visits the planes of the last axis cyclically from plane
// t on, with its own generator. It can therefore start when sweep t-1 has finished three planes, and the result does
// not depend on how many sweeps run together.
type wavefront struct {
	sweeper               *simd.GaugeSweeper
	planeCount, planeSize int
	generators            [maxWavefrontDepth]simd.Generator
}

func (c *chains) newWavefront(move *update.GaugeMove) *wavefront {
	link := [5]float64{move.Link[0][0], move.Link[1][0], move.Link[2][0], move.Link[1][1], move.Link[0][1]}
	size := [3]int(c.plan.Shape)
	return &wavefront{
		sweeper:    simd.NewGaugeSweeper(c.batch.Spins, size, link, [3]float64(move.Matter[:3]), c.plan.GroupSize),
		planeCount: size[2],
		planeSize:  size[0] * size[1],
	}
}

// runSweeps returns the generator of the last of sweepCount sweeps.
func (w *wavefront) runSweeps(seed device.Seed, firstSweep, sweepCount int) (last *simd.Generator) {
	w.sweeper.LoadBonds()
	for done := 0; done < sweepCount; done += maxWavefrontDepth {
		last = w.runTogether(seed, firstSweep+done, min(maxWavefrontDepth, sweepCount-done))
	}
	w.sweeper.StoreBonds()
	return last
}

// runTogether passes depth sweeps through the lattice, and returns the generator of the last.
func (w *wavefront) runTogether(seed device.Seed, firstSweep, depth int) *simd.Generator {
	const lag = 2
	for k := range depth {
		seedGenerator(&w.generators[k], seed, firstSweep+k)
	}
	for time := range w.planeCount + lag*(depth-1) {
		for k := range depth {
			if progress := time - lag*k; progress >= 0 && progress < w.planeCount {
				plane := (firstSweep + k + progress) % w.planeCount
				w.sweeper.Update(plane*w.planeSize, w.planeSize, &w.generators[k])
			}
		}
	}
	return &w.generators[depth-1]
}

// newHypercubicMove returns a cluster move of one spin with a bond along each axis, but without cases. While all axes
// have the same probabilities, its graph numbers the nodes as the lattice numbers the cells.
func newHypercubicMove(shape lattice.Shape) *update.ClusterMove {
	cells := listAllCells(shape)
	move := &update.ClusterMove{Members: []update.ClusterMember{{Cells: cells}}}
	for axis := range shape {
		move.Bonds = append(move.Bonds, update.Bond{Ends: [2]lattice.Spin{{}, {At: lattice.Unit(axis)}}, Cells: cells})
	}
	return move
}

// lowerTwistMove follows update.TwistMove. Given the frozen bonds the move is its own inverse, so it is exact.
func (c *chains) lowerTwistMove(twist *update.TwistMove) func(int) {
	shape, move := c.plan.Shape, newHypercubicMove(c.plan.Shape)
	for axis := range move.Bonds {
		isSatisfied := update.Condition{Factors: []lattice.Spin{{Field: axis}}, Odd: twist.Antiferromagnetic}
		move.Bonds[axis].Cases = []update.FreezeCase{
			{Probability: twist.FreezeProbability, Conditions: []update.Condition{isSatisfied}},
		}
	}
	graph := c.getGraph(move)
	freezeBonds := c.lowerFreezing(move, graph)
	return func(count int) {
		runAll(freezeBonds)
		axis := count % 3
		position := count / 3 * (shape[axis]/2 | 1) % shape[axis]
		before, after := shape.Layer(axis, position), shape.Layer(axis, (position+1)%shape[axis])
		cut := c.batch.Scratch()
		clear(graph.Inside)
		for k, cell := range before {
			crossing := &graph.Frozen[graph.bonds[axis][cell]]
			cut[k], graph.Inside[after[k]] = *crossing, *crossing
			*crossing = simd.Lanes{}
		}
		graph.Flood()

		// Leaving out one lane in eight keeps a move that always succeeds from undoing the previous one.
		allowed, second, third := c.generator.NextBits(), c.generator.NextBits(), c.generator.NextBits()
		for w := range allowed {
			allowed[w] |= second[w] | third[w]
		}
		for k, cell := range before {
			for w := range allowed {
				allowed[w] &^= cut[k][w] & graph.Inside[cell][w]
			}
		}
		simd.Keep(graph.Inside, allowed)
		for d := range 3 {
			bonds := c.batch.Field(d)
			simd.Xor(bonds, bonds, graph.Inside)
			c.batch.Multiply(bonds, bonds, graph.Inside, d, 1)
		}
		for _, cell := range before {
			simd.Flip(c.batch.Field(axis)[cell:cell+1], allowed)
		}
	}
}
