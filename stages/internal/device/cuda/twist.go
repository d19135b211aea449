package cuda

import (
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/update"
)

// twistArguments mirrors TwistArguments in kernels/twist.cuh.
type twistArguments struct {
	lattice                           deviceLattice
	workspaces                        devicePointer
	sweep                             int64
	randomness                        randomness
	graph                             graph
	axis                              int32
	freezeThreshold, isNegativeFrozen uint32
}

// twister runs a TwistMove.
type twister struct {
	update.Step
	arguments twistArguments
	config    launchConfig
}

func compileTwister(planned update.Step, tables *tableBuilder) *twister {
	var bonds [][2]lattice.Spin
	for axis := range 3 {
		bonds = append(bonds, [2]lattice.Spin{{}, {At: lattice.Unit(axis)}})
	}
	t := &twister{Step: planned, config: newBlockConfig(tables.shape.Volume()/minSitesPerThread, maxThreadCount)}
	t.arguments.graph = tables.addGraph(1, bonds)
	t.arguments.graph.bondCount++ // holds the cut
	t.arguments.freezeThreshold = toThreshold(planned.Twist.FreezeProbability)
	t.arguments.isNegativeFrozen = toMask(planned.Twist.Antiferromagnetic)
	return t
}

func (t *twister) bind(s *stream, spins deviceLattice, random randomness) {
	t.arguments.lattice = spins
	t.arguments.randomness = random
	workspaceWords := t.arguments.graph.countWorkspaceWords(int(spins.geometry.siteCount))
	t.arguments.workspaces, t.config.sharedBytes = s.allocateWorkspaces(workspaceWords)
}

// launch queues the twist that ends a sweep.
func (t *twister) launch(s *stream, sweep int) {
	t.arguments.sweep = int64(sweep)
	t.arguments.axis = int32(sweep / t.Period % 3)
	s.launch("twist_boundary", t.config, &t.arguments)
}
