package cuda

import (
	"fmt"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/update"
)

// maxThreadCount is the most threads that a block can have.
const maxThreadCount = 1024

// gaugeArguments mirrors GaugeArguments in kernels/gauge.cuh.
type gaugeArguments struct {
	lattice               deviceLattice
	firstSweep            int64
	randomness            randomness
	sweepCount, rowStride int32
	linkThresholds        [32 * 5]uint32
	matterThresholds      [32 * 3]uint32
}

// gaugeSweeper runs a GaugeMove in each sweep.
type gaugeSweeper struct {
	arguments gaugeArguments
	kernel    string
	config    launchConfig
	shape     lattice.Shape
}

func compileGaugeSweeper(move *update.GaugeMove, shape lattice.Shape) (*gaugeSweeper, error) {
	pairCount := divideRoundingUp(shape[0], 2)
	if pairCount > maxThreadCount {
		return nil, fmt.Errorf("the gauge kernel takes at most %d sites along x", 2*maxThreadCount)
	}
	g := &gaugeSweeper{shape: shape}
	links := move.Link
	linkProbabilities := []float64{links[0][0], links[0][1], links[1][0], links[1][1], links[2][0]}
	fillThresholdDigits(g.arguments.linkThresholds[:], linkProbabilities)
	fillThresholdDigits(g.arguments.matterThresholds[:], move.Matter[:3])

	// A thread's rows select its random numbers, so they may depend on the shape alone.
	rowsPerThread := divideRoundingUp(shape[1], maxThreadCount/pairCount)
	rowStride := divideRoundingUp(shape[1], rowsPerThread)
	g.arguments.rowStride = int32(rowStride)
	g.config = newBlockConfig(rowStride*pairCount, maxThreadCount)
	return g, nil
}

func (g *gaugeSweeper) bind(s *stream, spins deviceLattice, random randomness) {
	g.arguments.lattice = spins
	g.arguments.randomness = random
	g.kernel = "sweep_gauge_in_place"
	ringBytes := 4 * 9 * g.shape[0] * g.shape[1]
	if g.shape[0]%2 == 0 && g.shape[1]%2 == 0 && g.shape[2] >= 4 && ringBytes <= s.card.sharedBytes {
		g.kernel = "sweep_gauge_in_ring"
		g.config.sharedBytes = ringBytes
	}
}

func (g *gaugeSweeper) launch(s *stream, firstSweep, sweepCount int) {
	g.arguments.firstSweep = int64(firstSweep)
	g.arguments.sweepCount = int32(sweepCount)
	s.launch(g.kernel, g.config, &g.arguments)
}
