package runner

import (
	"time"

	"blockspin/artifacts"
	"blockspin/schema"
)

// Status says what became of a stage instance.
type Status string

// Pending and Undecided occur only in a plan, and in a run that leaves work to its executor.
const (
	Ran       Status = "ran"
	Cached    Status = "cached"
	Failed    Status = "failed"
	Skipped   Status = "skipped"
	Pending   Status = "will run"
	Undecided Status = "decided later"
)

// Outcome is the state of one stage instance.
type Outcome struct {
	*schema.Instance
	Status Status
	Key    artifacts.Key
	Files  artifacts.Files
	Err    error
	// Kernels is the family that computed the result.
	Kernels string
	// Device describes the accelerator that computed the result, if any.
	Device string
	// Reason says why an instance was skipped or, in a plan, why it may run.
	Reason string
	// Elapsed is the time during which the instance held a job. On another executor it includes the time in its queue.
	Elapsed           time.Duration
	IncludesQueueTime bool
	// Outdated is set if another version of the program computed the result.
	Outdated bool
	// Tolerated is set on a failure that does not fail the run.
	Tolerated bool
	// Evidence holds the measurements that led to a recorded failure, if it has any.
	Evidence *artifacts.Table

	kind    *Kind
	recipe  []byte
	sources artifacts.Files
	digest  artifacts.Digest
	units   []artifacts.Key
	done    chan struct{}
	// settle looks up its references, once.
	settle func() error
	// awaits lists what a live producer waits for beside its needs.
	awaits []*schema.Instance
	// hasRecordedFailure is set if Err is tolerable, and so is in the store.
	hasRecordedFailure bool
	// expansion has the stages that the instance has added, if its kind expands.
	expansion *Run
	// isDispatched is set once the instance has reached the executor, or is known not to need it.
	isDispatched bool
}

// Finished reports whether the instance has a result.
func (o *Outcome) Finished() bool { return o.Status == Ran || o.Status == Cached }

// Expands reports whether the instance adds stages as results arrive.
func (o *Outcome) Expands() bool { return o.kind.expand != nil }

// skipFor records that the instance cannot go on because need has no result.
func (o *Outcome) skipFor(need *Outcome) {
	o.Status, o.Reason = Skipped, "needs "+need.Label()
	if need.Status == Pending || need.Status == Undecided {
		o.Status, o.Reason = Undecided, "waits for "+need.Label()
	}
}

// Failure is the error of a stage instance.
type Failure struct{ *Outcome }

func (f *Failure) Error() string { return f.Label() + " failed: " + f.Err.Error() }

func (f *Failure) Unwrap() error { return f.Err }
