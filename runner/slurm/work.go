package slurm

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"blockspin/runner"
	"blockspin/schema"
)

// Work is what one job of the array in a directory does. The runner must be on the order's store.
func (o *Order) Work(ctx context.Context, r runner.Runner, directory string, index int) error {
	if index < 0 || index >= len(o.Requests) {
		return fmt.Errorf("%s has no job %d", directory, index)
	}
	if _, err := os.Stat(filepath.Join(directory, closedFile)); err == nil {
		r.Log.Info().Msg("this job is no longer needed")
		return nil
	}
	unlock, err := r.Store.Lock(ctx, lifeKey(directory, index), func(wait func() error) error { return wait() })
	if err != nil {
		return err
	}
	defer unlock()
	spec, err := schema.Load(o.File, o.Spec, o.Overrides, runner.SchemaKinds(r.Kinds))
	if err != nil {
		return err
	}
	r.Jobs, r.Memory = o.Cores, o.Memory
	back, err := o.serveRequest(ctx, r, spec, o.Requests[index])
	if err != nil {
		return err
	}
	// Slurm signals a script and this process at about the same time, and that is not the script's fault.
	if len(back.Errors) > 0 && !sleep(ctx, 500*time.Millisecond) {
		back.Errors = nil
	}
	end := ending{format, back, ctx.Err() != nil}
	if err := r.Store.PutNote(filepath.Join(directory, strconv.Itoa(index)+endSuffix), end); err != nil {
		return err
	}
	if end.Interrupted {
		r.Log.Info().Msg("interrupted; the next job goes on from here")
	} else if len(end.Errors) > 0 {
		return fmt.Errorf("%s failed", counted(len(end.Errors), "instance"))
	}
	return nil
}

// MemoryLimit is how far the job's heap may grow, in bytes.
func (o *Order) MemoryLimit() int64 { return int64(programBytes/2 + memoryMargin*o.Memory) }

// serveRequest waits for inputs that other hosts have written and this one does not see yet.
func (o *Order) serveRequest(ctx context.Context, r runner.Runner, spec *schema.Spec, request runner.WorkerRequest) (runner.WorkerResult, error) {
	advanced := false
	for start := time.Now(); ; {
		back, err := r.Serve(ctx, spec, request)
		advanced = advanced || back.Advanced
		if back.Advanced = advanced; err != nil || !back.LacksInput || time.Since(start) > o.FileDelay || !sleep(ctx, o.FileDelay/16) {
			return back, err
		}
	}
}

// sleep reports whether it was not interrupted.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
	return ctx.Err() == nil
}
