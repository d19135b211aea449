// Package slurm is the executor that computes stages in the jobs of a Slurm cluster. The driver and
// its jobs share only the store: docs/slurm.md says how.
package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
)

// Executor implements runner.Executor.
type Executor struct {
	Profile
	// Command is run by each job with a directory as its last argument, and must call Work.
	Command []string
	// Detach leaves the jobs to themselves once they are submitted.
	Detach bool

	// cluster is the real one if nil.
	cluster cluster
	mutex   sync.Mutex
	// trying counts the tasks that may be about to arrive.
	trying      int
	arrivals    []*arrival
	lastArrival time.Time
}

// arrival is a task that waits for a job.
type arrival struct {
	runner.Need
	task   *runner.Task
	answer chan error
}

// Available returns an error unless this machine has Slurm's commands.
func Available() error {
	for _, command := range []string{"sbatch", "squeue", "scancel"} {
		if _, err := exec.LookPath(command); err != nil {
			return fmt.Errorf("%s is not in $PATH; run this on a login node of a Slurm cluster", command)
		}
	}
	return nil
}

// InProcess implements runner.Executor.
func (*Executor) InProcess() bool { return false }

// Begin implements runner.Executor. It takes over the jobs that earlier drivers have left.
func (e *Executor) Begin(ctx context.Context, r runner.Runner, spec *schema.Spec) (func() error, error) {
	notes, notesErr := filepath.Abs(r.Store.Notes(r.Identity(spec.File, spec.Overrides)))
	store, storeErr := filepath.Abs(r.Store.Root())
	file, fileErr := filepath.Abs(spec.File)
	if err := errors.Join(notesErr, storeErr, fileErr); err != nil {
		return nil, err
	}
	unlock, err := r.Store.Lock(ctx, driverKey(notes), func(wait func() error) error {
		r.Log.Info().Msg("waiting for another driver of this spec to end")
		return wait()
	})
	if err != nil {
		return nil, err
	}
	if e.cluster == nil {
		e.cluster = callSlurm
	}
	d := &driver{
		Executor: e, store: r.Store, log: r.Log, notes: notes, wants: map[artifacts.Key]*want{}, inherited: map[artifacts.Key][]*job{},
		order:     Order{Format: format, Store: store, File: file, Spec: spec.Source, Overrides: spec.Overrides, Kernels: r.Kernels, FileDelay: e.FileDelay},
		arraySize: sync.OnceValue(func() int { return e.cluster.maxArraySize(ctx) }),
	}
	if err := d.inherit(); err != nil {
		unlock()
		return nil, err
	}
	running, stop := context.WithCancel(ctx)
	var loop sync.WaitGroup
	loop.Go(func() { d.run(running) })
	return func() error {
		defer unlock()
		stop()
		loop.Wait()
		return d.end(ctx.Err() != nil)
	}, nil
}

func (d *driver) inherit() error {
	arrays, err := loadArrays(d.notes)
	for _, a := range arrays {
		live := 0
		for _, j := range a.jobs {
			// What has failed before is tried again, as in a local run.
			if j.over = a.closed || j.ending != nil; j.over {
				continue
			}
			live++
			for _, assignment := range j.Assignments {
				d.inherited[assignment.Key] = append(d.inherited[assignment.Key], j)
			}
		}
		if live == 0 {
			_ = os.RemoveAll(a.directory) // or gc does
			continue
		}
		d.arrays = append(d.arrays, a)
		d.log.Info().Msgf("picking up %s of %s", counted(live, "job"), a.name)
	}
	return err
}

// Finish implements runner.Executor.
func (e *Executor) Finish(ctx context.Context, t *runner.Task) error {
	e.mutex.Lock()
	e.trying++
	e.mutex.Unlock()
	need, err := t.Try()
	answer := make(chan error, 1)
	e.mutex.Lock()
	if e.trying--; need != nil {
		e.arrivals, e.lastArrival = append(e.arrivals, &arrival{*need, t, answer}), time.Now()
	}
	e.mutex.Unlock()
	if need == nil {
		return err
	}
	select {
	case err = <-answer:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// take returns the new arrivals, and whether they have stopped coming for now.
func (e *Executor) take(pause time.Duration) (arrivals []*arrival, quiet bool) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	arrivals, e.arrivals = e.arrivals, nil
	return arrivals, e.trying == 0 && time.Since(e.lastArrival) >= pause
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
