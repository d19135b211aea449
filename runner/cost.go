package runner

import (
	"context"
	"errors"
	"slices"

	"github.com/dustin/go-humanize"
	"github.com/rs/zerolog"

	"blockspin/schema"
)

// Cost is a rough forecast of what an instance needs if nothing of it is cached.
type Cost struct {
	// Seconds is processor time, summed over jobs.
	Seconds float64
	// Memory is what one unit holds at its peak, and Disk what the store gains, in bytes.
	Memory, Disk float64
	// Device names the accelerator that the instance computes on, or is "" for the CPU. DeviceNote says why an instance
	// stays on the CPU although its spec asks for another device.
	Device, DeviceNote string
}

// Cost returns the instance's forecast, if it has one yet.
func (o *Outcome) Cost() (Cost, bool) { return o.kind.getCost(o.Instance) }

func (k *Kind) getCost(in *schema.Instance) (Cost, bool) {
	if k.estimateCost == nil || in.Params == nil {
		return Cost{}, false
	}
	return k.estimateCost(in.Params), true
}

func (r Runner) checkMemoryBudget(in *schema.Instance) error {
	if cost, _ := r.KindOf(in.Stage).getCost(in); r.Memory > 0 && cost.Memory > r.Memory {
		return in.Errorf("needs about %s of memory, and the budget is %s; use a smaller network, batch or lattice, or more --memory",
			humanize.IBytes(uint64(cost.Memory)), humanize.IBytes(uint64(r.Memory)))
	}
	return nil
}

// CheckMemory refuses, before any work, the instances that would have to run and would not fit.
func (r Runner) CheckMemory(ctx context.Context, spec *schema.Spec, targets ...*schema.Stage) error {
	if !slices.ContainsFunc(spec.Stages, func(s *schema.Stage) bool {
		return slices.ContainsFunc(s.Instances, func(in *schema.Instance) bool { return r.checkMemoryBudget(in) != nil })
	}) {
		return nil
	}
	var errs []error
	r.Log = zerolog.Nop()
	for _, o := range r.Plan(ctx, spec, targets...).Outcomes {
		if !o.Finished() {
			errs = append(errs, r.checkMemoryBudget(o.Instance))
		}
	}
	return errors.Join(errs...)
}
