package runner

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"blockspin/artifacts"
	"blockspin/schema"
)

// errRetry ends the message of a failure that another pass can repair.
var errRetry = errors.New("; run again")

// Observer follows a run. Its methods are called from many goroutines.
type Observer interface {
	// Progress reports work done in a phase of an instance that is computing.
	Progress(label, phase string, done, total int64)
	Finished(o *Outcome)
}

// Runner holds what all runs share.
type Runner struct {
	Kinds []Kind
	Store *artifacts.Store
	Machine
	// Out is the directory that gets the results directory. If it is empty there is none.
	Out             string
	CheckpointEvery time.Duration
	// Memory is the budget for all jobs together, in bytes, or 0 for none.
	Memory float64
	Log    zerolog.Logger
	// Observer may be nil.
	Observer Observer
	// Executor is Local if nil.
	Executor Executor
	// OpenDevice prepares the accelerator that a Cost names, and describes it. It may be nil.
	OpenDevice func(name string) (description string, err error)

	// readsStored is set by FindStored.
	readsStored bool
}

// Run is one pass over the graph of a spec.
type Run struct {
	Runner
	Spec *schema.Spec
	// Outcomes are in the order of the spec.
	Outcomes []*Outcome
	// Directory is the results directory.
	Directory string
	written   manifest

	*runState
	outcomes map[*schema.Instance]*Outcome
	// undispatchedCounts counts each stage's instances that have not arrived.
	undispatchedCounts map[*schema.Stage]*atomic.Int64
}

// runState is what a run shares with the runs of its expansions.
type runState struct {
	ctx      context.Context
	planning bool
	started  time.Time
	begin    func() error
	// open bounds the stages that have begun, each of which holds a file open.
	slots, memory, open *semaphore.Weighted
	deviceSlots         *semaphore.Weighted
	devices             sync.Map // a function that opens each device once, by name
	scratch             chan string
	hashes, hashed      sync.Map   // of the user's files, by path and by digest
	units               sync.Map   // the keys of all units that this run rests on
	waiting             sync.Mutex // guards each Outcome's awaits
	// getLastKeys returns the keys of the spec's last run, by label.
	getLastKeys     func() map[string]artifacts.Key
	hasDamageReport func() bool
	loggedLosses    sync.Map // the messages about lost files
	// worker is nil unless the run does part of another's work.
	worker *workerState
}

// Execute computes what is missing of the target stages, or of all if there are none. A failed
// stage stops only those that need it, and is reported in its Outcome.
func (r Runner) Execute(ctx context.Context, spec *schema.Spec, targets ...*schema.Stage) (_ *Run, err error) {
	leave, err := r.Store.LockShared(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	repair := r.newRun(ctx, spec)
	if err := r.Store.RemoveReportedDamage(func(err error) { repair.logIfLost(err) }); err != nil {
		return nil, err
	}
	end, err := r.executor().Begin(ctx, r, spec)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, end()) }()
	ran := map[string]time.Duration{} // by label, since each pass expands stages anew
	for pass := 0; ; pass++ {
		run := r.traverse(ctx, spec, targets, false)
		for _, o := range run.Outcomes {
			if elapsed, hasRun := ran[o.Label()]; hasRun && o.Status == Cached {
				o.Status, o.Elapsed = Ran, elapsed
			}
		}
		if err = errors.Join(run.saveExperiment(), run.dropTemporaryShards()); r.Out != "" {
			err = errors.Join(err, run.writeResults())
		}
		// A pass that stumbles on lost or changed files clears the way for the next.
		if !errors.Is(errors.Join(err, run.Err()), errRetry) || ctx.Err() != nil || pass > len(run.Spec.Stages) {
			return run, err
		}
		for _, o := range run.Outcomes {
			if o.Status == Ran {
				ran[o.Label()] = o.Elapsed
			}
		}
	}
}

// Plan finds what is in the store and explains the rest. It computes and writes nothing.
func (r Runner) Plan(ctx context.Context, spec *schema.Spec, targets ...*schema.Stage) *Run {
	r.Observer = nil
	run := r.traverse(ctx, spec, targets, true)
	run.explainChanges()
	return run
}

func (r Runner) traverse(ctx context.Context, spec *schema.Spec, targets []*schema.Stage, planning bool) *Run {
	run := r.newRun(ctx, spec.WithoutExpansions())
	run.getLastKeys = sync.OnceValue(func() map[string]artifacts.Key { return run.loadExperiment(spec.Overrides).Keys })
	run.hasDamageReport = sync.OnceValue(r.Store.HasDamageReport)
	run.planning, run.begin = planning, sync.OnceValue(run.markUnfinished)
	for _, stage := range run.Spec.Stages {
		if len(targets) == 0 || slices.Contains(targets, stage) {
			run.addInstances(stage.Instances...)
		}
	}
	run.visitAll()
	run.markTolerated()
	return run
}

func (r Runner) newRun(ctx context.Context, spec *schema.Spec) *Run {
	state := &runState{
		ctx: ctx, started: time.Now(), memory: semaphore.NewWeighted(int64(r.Memory)),
		open: semaphore.NewWeighted(8 * int64(r.Jobs)), slots: semaphore.NewWeighted(int64(r.Jobs)),
		deviceSlots: semaphore.NewWeighted(deviceStreamCount),
	}
	return &Run{
		Runner: r, Spec: spec, runState: state,
		outcomes: map[*schema.Instance]*Outcome{}, undispatchedCounts: map[*schema.Stage]*atomic.Int64{},
	}
}

// addInstances adds instances to the run, with all that they need.
func (r *Run) addInstances(instances ...*schema.Instance) {
	for _, in := range instances {
		if r.outcomes[in] != nil {
			continue
		}
		r.outcomes[in] = &Outcome{Instance: in, kind: r.KindOf(in.Stage), done: make(chan struct{}),
			settle: sync.OnceValue(func() error { return r.resolveReferences(in) })}
		if r.undispatchedCounts[in.Stage] == nil {
			r.undispatchedCounts[in.Stage] = new(atomic.Int64)
		}
		r.undispatchedCounts[in.Stage].Add(1)
		r.addInstances(in.Needs()...)
	}
}

func (r *Run) visitAll() {
	r.scratch = make(chan string, 8*r.Jobs) // one for each open stage
	r.visitStages(r.Spec.Stages)
	for len(r.scratch) > 0 {
		_ = os.RemoveAll(<-r.scratch) // or gc does
	}
	r.mergeExpansions()
}

// visitStages resolves the requested instances of some stages.
func (r *Run) visitStages(stages []*schema.Stage) {
	var all sync.WaitGroup
	for _, stage := range stages {
		for _, in := range stage.Instances {
			if o := r.outcomes[in]; o != nil {
				r.Outcomes = append(r.Outcomes, o)
				all.Go(func() { r.visit(o) })
			}
		}
	}
	all.Wait()
}

func (r *Run) visit(o *Outcome) {
	defer close(o.done)
	if r.awaitInputs(o) {
		o.Err = r.resolve(o)
	}
	switch r.markDispatched(o); {
	case errors.Is(o.Err, context.Canceled):
		o.Status, o.Reason, o.Err = Skipped, "the run was interrupted", nil
	case errors.Is(o.Err, ErrDetached):
		o.Status, o.Reason, o.Err = Pending, o.Err.Error(), nil
	case o.Err != nil:
		o.Status = Failed
	}
	if r.Observer != nil && !errors.Is(o.Err, errRetry) {
		r.Observer.Finished(o)
	}
}

// awaitInputs reports whether everything that o needs has a result.
func (r *Run) awaitInputs(o *Outcome) bool {
	for _, in := range o.Needs() {
		need := r.outcomes[in]
		if <-need.done; need.Finished() || o.canRunWithout(need) {
			continue
		}
		o.skipFor(need)
		return false
	}
	return true
}

// Err returns the run's failures, each under its instance's name.
func (r *Run) Err() error {
	var failures []error
	for _, o := range r.Outcomes {
		if o.Err != nil && !o.Tolerated {
			failures = append(failures, &Failure{o})
		}
	}
	return errors.Join(failures...)
}
