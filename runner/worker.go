package runner

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"blockspin/artifacts"
	"blockspin/schema"
)

// Assignment names an instance for another process to compute.
type Assignment struct {
	Label string        `json:"instance"`
	Key   artifacts.Key `json:"key"`
	// Beside lists the instances that share its simulation or that of its input, or measure one live.
	Beside []string `json:"beside,omitempty"`
}

// WorkerRequest is what one process does for a run elsewhere.
type WorkerRequest struct {
	Assignments []Assignment `json:"assignments"`
	// Shares processes have the same single assignment, and this one is number Share.
	Share  int `json:"share,omitempty"`
	Shares int `json:"shares,omitempty"`
}

// WorkerResult says how a request went. Results are not in it: only the store can vouch for those.
type WorkerResult struct {
	Errors map[artifacts.Key]WorkerError `json:"faults,omitempty"`
	// LacksInput is set if an input of an assignment was not in the store.
	LacksInput bool `json:"-"`
	// Advanced is set if anything new was stored, if only a checkpoint.
	Advanced bool `json:"advanced"`
}

// WorkerError is an instance's failure in another process.
type WorkerError struct {
	Message string `json:"message"`
	// IsRetryable is set if another pass can repair it.
	IsRetryable bool `json:"again,omitempty"`
}

// Err returns the failure as this process would have had it.
func (f WorkerError) Err() error {
	if f.IsRetryable {
		return fmt.Errorf("%s%w", strings.TrimSuffix(f.Message, errRetry.Error()), errRetry)
	}
	return errors.New(f.Message)
}

// workerState is a WorkerRequest under way. Its methods also serve a run that has none.
type workerState struct {
	WorkerRequest
	keys     map[string]artifacts.Key
	loops    atomic.Int64
	advanced atomic.Bool
}

// Serve computes a request's assignments, and never what they need.
func (r Runner) Serve(ctx context.Context, spec *schema.Spec, e WorkerRequest) (WorkerResult, error) {
	leave, err := r.Store.LockShared(ctx)
	if err != nil {
		return WorkerResult{}, err
	}
	defer leave()
	run, instances := r.newRun(ctx, spec), map[string]*schema.Instance{}
	run.worker, run.begin = &workerState{WorkerRequest: e, keys: map[string]artifacts.Key{}}, func() error { return nil }
	for _, stage := range spec.Stages {
		for _, in := range stage.Instances {
			instances[in.Label()] = in
		}
	}
	for _, a := range e.Assignments {
		run.worker.keys[a.Label] = a.Key
		for _, label := range append([]string{a.Label}, a.Beside...) {
			in, err := findInstanceOrParent(instances, label)
			if err != nil {
				return WorkerResult{}, fmt.Errorf("%s %w", spec.File, err)
			}
			run.addInstances(in)
		}
	}
	run.visitAll()
	for _, o := range run.Outcomes {
		instances[o.Label()] = o.Instance
	}
	result := WorkerResult{Errors: map[artifacts.Key]WorkerError{}, Advanced: run.worker.advanced.Load()}
	for _, a := range e.Assignments {
		in, _ := findInstanceOrParent(instances, a.Label) // it was found above
		o := run.outcomes[in]
		switch {
		case o.hasRecordedFailure:
			o.Err = run.worker.checkKey(o) // the driver reads the failure from the store
		case o.Finished() && o.Key != a.Key:
			o.Err = run.worker.checkKey(o)
		case !o.Finished() && o.Err == nil && ctx.Err() == nil:
			result.LacksInput, o.Err = true, errors.Join(run.Err(),
				fmt.Errorf("it %s, which is not in the store as this host sees it%w", o.Reason, errRetry))
		}
		if o.Err != nil {
			result.Errors[a.Key] = WorkerError{o.Err.Error(), errors.Is(o.Err, errRetry)}
		}
	}
	return result, nil
}

func (e *workerState) isAssigned(o *Outcome) bool {
	if e == nil {
		return true
	}
	_, assigned := e.keys[o.Label()]
	return assigned
}

func (e *workerState) checkKey(o *Outcome) error {
	if e == nil || e.keys[o.Label()] == o.Key {
		return nil
	}
	return fmt.Errorf("an input, a file or the program has changed since it was submitted%w", errRetry)
}

func (e *workerState) isShared() bool { return e != nil && e.Shares > 1 }

func (e *workerState) markProgress() {
	if e != nil {
		e.advanced.Store(true)
	}
}

// runShared is parallel for one of several processes that run the same stage. Each starts at a turn
// of its own and leaves for last those that another is on, whose units it then finds in the store.
// So any one process can finish alone, and the claims only keep them from waiting for each other.
func (c *Context) runShared(n int, work func(i int) error) error {
	e, store := c.run.worker, c.run.Store
	loop, first := e.loops.Add(1), e.Share*n/e.Shares
	claim := func(i int) artifacts.Key {
		return artifacts.KeyOf(fmt.Appendf(nil, "%s loop %d turn %d", e.Assignments[0].Key, loop, i))
	}
	taken := make([]bool, n)
	err := c.runParallel(n, func(i int) error {
		i = (first + i) % n
		unlock, err := store.Claim(claim(i))
		if taken[i] = unlock == nil; taken[i] {
			return err
		}
		defer unlock()
		return work(i)
	})
	if err != nil {
		return err
	}
	return c.runParallel(n, func(i int) error {
		if !taken[i] {
			return nil
		}
		unlock, err := store.Lock(c.run.ctx, claim(i), c.releaseJobDuring)
		if unlock(); err != nil {
			return err
		}
		return work(i)
	})
}
