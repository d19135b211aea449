package runner

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// reservation is what one goroutine of a stage holds while it works.
type reservation struct {
	// memory is in bytes of the budget.
	memory int64
	// device, unless it is "", takes one of an accelerator's streams in place of one of the --jobs.
	device string
}

// getReservation returns what each job of an instance with the given cost holds.
func (r *Run) getReservation(cost Cost) reservation {
	if r.Memory == 0 {
		return reservation{device: cost.Device}
	}
	return reservation{int64(cost.Memory), cost.Device}
}

// getSlots returns the semaphore that limits the jobs with a reservation, and its size.
func (r *Run) getSlots(held reservation) (*semaphore.Weighted, int) {
	if held.device != "" {
		return r.deviceSlots, deviceStreamCount
	}
	return r.slots, r.Jobs
}

// withJob runs work once a job and the reservation's memory are free.
func (r *Run) withJob(held reservation, work func() error) error {
	if err := r.acquire(r.ctx, held); err != nil {
		return err
	}
	defer r.release(held)
	return work()
}

func (r *Run) acquire(ctx context.Context, held reservation) error {
	if held.memory > 0 {
		if err := r.memory.Acquire(ctx, held.memory); err != nil {
			return err
		}
	}
	slots, _ := r.getSlots(held)
	err := slots.Acquire(ctx, 1)
	if err != nil {
		r.memory.Release(held.memory)
	}
	return err
}

func (r *Run) release(held reservation) {
	slots, _ := r.getSlots(held)
	slots.Release(1)
	r.memory.Release(held.memory)
}

// withJob runs work as a job of the stage, and counts it toward the stage's running time.
func (c *Context) withJob(work func() error) error {
	return c.run.withJob(c.task.reservation, func() error {
		c.task.stopwatch.addHolders(1)
		defer c.task.stopwatch.addHolders(-1)
		return work()
	})
}

// releaseJobDuring gives the job up while it waits. No job is ever held by a waiter, so nothing can deadlock.
func (c *Context) releaseJobDuring(wait func() error) error {
	c.task.stopwatch.addHolders(-1)
	defer c.task.stopwatch.addHolders(1)
	c.run.release(c.task.reservation)
	defer func() { _ = c.run.acquire(context.Background(), c.task.reservation) }() // fails only if cancelled
	return wait()
}
