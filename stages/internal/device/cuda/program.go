package cuda

import "blockspin/stages/internal/update"

// sweeper runs the steps of a plan, other than a twist, in one kernel.
type sweeper interface {
	// bind allocates working memory and sets the arguments that belong to one set of chains.
	bind(s *stream, spins deviceLattice, random randomness)
	// launch queues some sweeps.
	launch(s *stream, firstSweep, sweepCount int)
}

// program is a compiled plan. It is a sweeper too.
type program struct {
	sweeper sweeper
	// twister is nil unless the last step is a twist.
	twister *twister
}

func compileProgram(plan *update.Plan, tables *tableBuilder) (p *program, err error) {
	p = &program{}
	steps := plan.Steps
	if last := len(steps) - 1; last >= 0 && steps[last].Twist != nil {
		p.twister = compileTwister(steps[last], tables)
		steps = steps[:last]
	}
	if len(steps) == 1 && steps[0].Gauge != nil && steps[0].Period == 1 {
		p.sweeper, err = compileGaugeSweeper(steps[0].Gauge, plan.Shape)
	} else {
		p.sweeper, err = compileStepSweeper(plan, steps, tables)
	}
	return p, err
}

func (p *program) bind(s *stream, spins deviceLattice, random randomness) {
	p.sweeper.bind(s, spins, random)
	if p.twister != nil {
		p.twister.bind(s, spins, random)
	}
}

func (p *program) launch(s *stream, firstSweep, sweepCount int) {
	end := firstSweep + sweepCount
	for sweep := firstSweep; sweep < end && p.twister != nil; sweep++ {
		if p.twister.IsDue(sweep) {
			p.sweeper.launch(s, firstSweep, sweep+1-firstSweep)
			p.twister.launch(s, sweep)
			firstSweep = sweep + 1
		}
	}
	if firstSweep < end {
		p.sweeper.launch(s, firstSweep, end-firstSweep)
	}
}
