package cuda

import (
	"fmt"

	"blockspin/stages/internal/update"
)

// The structs of this file mirror those of kernels/steps.cuh.

const (
	// maxStepThreadCount is the launch bound of run_steps.
	maxStepThreadCount = 512
	// minSitesPerThread lets a thread use its random masks several times.
	minSitesPerThread = 4
)

type step struct{ period, phase, isCluster, move int32 }

type stepArguments struct {
	lattice    deviceLattice
	workspaces devicePointer
	firstSweep int64
	randomness randomness
	steps      span
	sweepCount int32
}

// stepSweeper runs local and cluster moves.
type stepSweeper struct {
	arguments      stepArguments
	config         launchConfig
	workspaceWords int
}

func compileStepSweeper(plan *update.Plan, plannedSteps []update.Step, tables *tableBuilder) (*stepSweeper, error) {
	p := &stepSweeper{config: newBlockConfig(plan.Shape.Volume()/minSitesPerThread, maxStepThreadCount)}
	var steps []step
	// compiled holds the steps without their schedule, since several may have the same move.
	compiled := map[update.Step]step{}
	for _, planned := range plannedSteps {
		move := planned
		move.Period = 0
		move.Phase = 0
		added, exists := compiled[move]
		if !exists {
			var err error
			if added, err = p.compileMove(move, plan, tables); err != nil {
				return nil, err
			}
			compiled[move] = added
		}
		added.period = int32(planned.Period)
		added.phase = int32(planned.Phase)
		steps = append(steps, added)
	}
	p.arguments.steps = tables.add(steps...)
	return p, nil
}

func (p *stepSweeper) compileMove(planned update.Step, plan *update.Plan, tables *tableBuilder) (step, error) {
	switch {
	case planned.Local != nil:
		move, err := compileLocalMove(planned.Local, plan.StateCount > 2, tables)
		return step{move: tables.add(move).offset}, err
	case planned.Cluster != nil:
		move := compileClusterMove(planned.Cluster, plan, tables)
		p.workspaceWords = max(p.workspaceWords, move.graph.countWorkspaceWords(plan.Shape.Volume()))
		return step{isCluster: 1, move: tables.add(move).offset}, nil
	}
	return step{}, fmt.Errorf("%s updates have no GPU kernel", planned.GetKind())
}

func (p *stepSweeper) bind(s *stream, spins deviceLattice, random randomness) {
	p.arguments.lattice = spins
	p.arguments.randomness = random
	p.arguments.workspaces, p.config.sharedBytes = s.allocateWorkspaces(p.workspaceWords)
}

func (p *stepSweeper) launch(s *stream, firstSweep, sweepCount int) {
	p.arguments.firstSweep = int64(firstSweep)
	p.arguments.sweepCount = int32(sweepCount)
	s.launch("run_steps", p.config, &p.arguments)
}
