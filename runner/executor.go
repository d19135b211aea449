package runner

import (
	"context"
	"errors"
	"time"

	"blockspin/artifacts"
	"blockspin/schema"
)

// Executor decides where the instances that the store lacks are computed. It serves one call of
// Execute at a time.
type Executor interface {
	// Begin comes before the first task, and end after the last.
	Begin(ctx context.Context, r Runner, spec *schema.Spec) (end func() error, err error)
	// InProcess reports whether this process may compute units and run scripts.
	InProcess() bool
	// Finish returns once the task's result is in the store. It is called from many goroutines.
	Finish(ctx context.Context, t *Task) error
}

// ErrDetached is what Finish returns for a task that will go on without this process.
var ErrDetached = errors.New("submitted, and not waited for")

// Local is the executor that computes everything in this process.
type Local struct{}

// Begin implements Executor.
func (Local) Begin(context.Context, Runner, *schema.Spec) (func() error, error) {
	return func() error { return nil }, nil
}

// InProcess implements Executor.
func (Local) InProcess() bool { return true }

// Finish implements Executor.
func (Local) Finish(_ context.Context, t *Task) error {
	_, err := t.Try()
	return err
}

func (r *Runner) executor() Executor {
	if r.Executor == nil {
		return Local{}
	}
	return r.Executor
}

// Task is an instance whose inputs are in the store and whose result is not.
type Task struct {
	run     *Run
	outcome *Outcome
	record  *artifacts.Record
}

// Need describes a task that takes another process.
type Need struct {
	Assignment
	Kind, Stage string
	// Cost includes the stages that measure it live. It is zero if there is no forecast.
	Cost Cost
	// Width is the number of turns that processes can share, or 0 if they cannot.
	Width int
	// Siblings is the number of instances of its stage, and Coming counts those that may yet become tasks.
	Siblings int
	Coming   func() int64
}

// Try computes the task as far as this process may. It returns nil if that finished it.
func (t *Task) Try() (_ *Need, err error) {
	r, o, remote := t.run, t.outcome, new(remoteWorkError)
	// Such a stage does its work outside units, where nothing could stop it.
	if _, forecast := o.Cost(); !forecast || len(o.kind.Units) > 0 || r.executor().InProcess() {
		if t.record, err = r.computeOnce(o); !errors.As(err, &remote) {
			return nil, err
		}
	}
	need := &Need{
		Label: o.Label(), Key: o.Key, Beside: r.listSubscriberLabels(o),
		Kind: o.Stage.Kind.Name, Stage: o.Stage.Name, Width: remote.width,
		Siblings: len(o.Stage.Instances), Coming: r.undispatchedCounts[o.Stage].Load,
	}
	cost, _ := o.Cost()
	need.Cost = r.addLiveCost(o, cost)
	return need, nil
}

// Stored reports whether another process has put the task's result into the store.
func (t *Task) Stored() bool {
	t.record, _ = t.run.findIntactRecord(t.outcome.Key, isLost) // what cannot be read yet is not there yet
	return t.record != nil
}

// execute hands an instance to the executor.
func (r *Run) execute(o *Outcome) (*artifacts.Record, error) {
	if err := errors.Join(r.worker.checkKey(o), r.checkMemoryBudget(o.Instance), r.begin()); err != nil {
		return nil, err
	}
	r.awaitPrerequisites(o)
	t := &Task{run: r, outcome: o}
	r.markDispatched(o)
	start := time.Now()
	err := r.executor().Finish(r.ctx, t)
	if err == nil && t.record == nil && !t.Stored() {
		err = errors.New("its result is gone from the store")
	}
	if !r.executor().InProcess() {
		o.Status, o.Elapsed, o.IncludesQueueTime = Ran, time.Since(start), true
	}
	return t.record, err
}

func (r *Run) markDispatched(o *Outcome) {
	if !o.isDispatched {
		o.isDispatched = true
		r.undispatchedCounts[o.Stage].Add(-1)
	}
}

// remoteWorkError stops a stage at the first work that this process may not do.
type remoteWorkError struct{ width int }

func (*remoteWorkError) Error() string { return "this work is for another process" }

func (c *Context) checkInProcess() error {
	if c.run.executor().InProcess() {
		return nil
	}
	return &remoteWorkError{}
}
