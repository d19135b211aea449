package slurm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"blockspin/runner"
)

// maxWaves bounds the arrays that a sweep takes when its inputs come one by one.
const maxWaves = 4

// errSubmitLimit is a refusal by a limit on the number of submitted jobs, in which each array task counts.
var errSubmitLimit = errors.New("a limit on submitted jobs refuses even a single job")

// submitReady makes arrays of the ready tasks of each kind and device.
func (d *driver) submitReady(ctx context.Context) {
	if time.Since(d.blockedAt) < d.Poll {
		return
	}
	readyCounts, groups := map[string]int{}, map[string][]*load{}
	for _, w := range d.wants {
		if w.ready {
			readyCounts[w.Stage]++
		}
	}
	mayHold := !d.Detach && d.busy()
	for _, w := range d.wants {
		if w.ready && (!mayHold || w.Coming() == 0 || maxWaves*readyCounts[w.Stage] >= w.Siblings) {
			group := w.Kind + " " + w.Cost.Device
			groups[group] = append(groups[group], &w.load)
		}
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		loads := groups[group]
		// The longest start first.
		slices.SortFunc(loads, func(a, b *load) int {
			return cmp.Or(cmp.Compare(b.Cost.Seconds, a.Cost.Seconds), cmp.Compare(a.Label, b.Label))
		})
		err := d.submitLoads(ctx, loads)
		if errors.Is(err, errSubmitLimit) && d.awaitSubmitLimit(ctx) {
			return
		}
		for _, l := range loads {
			if w := d.wants[l.Key]; err == nil {
				w.ready = false
			} else if ctx.Err() == nil && (w.ready || !errors.Is(err, errSubmitLimit)) {
				d.settle(w, err)
			}
		}
	}
}

// awaitSubmitLimit postpones submissions by a poll, and reports whether the limit may still lift.
func (d *driver) awaitSubmitLimit(ctx context.Context) bool {
	if d.blockedAt.IsZero() {
		d.log.Info().Msg("the limit on submitted jobs is reached; the rest follow as jobs end")
	}
	d.blockedAt, d.blockedCount = time.Now(), d.blockedCount+1
	if d.busy() || d.cluster.hasUserJobs(ctx, "pending,running,completing,suspended,configuring") {
		d.blockedCount = 0
	}
	return d.blockedCount < maxStrikes
}

// submitLoads halves the array length after each refusal by a limit on submitted jobs, and doubles it after each
// accepted array. Tasks that get no job stay ready.
func (d *driver) submitLoads(ctx context.Context, loads []*load) error {
	if d.arraySize() == 0 {
		return errors.New("the cluster allows no job arrays: its MaxArraySize is 0")
	}
	for bundles := d.pack(loads); len(bundles) > 0; {
		length := min(len(bundles), cmp.Or(d.arrayLength, d.arraySize()))
		switch err := d.submitArray(ctx, bundles[:length]); {
		case errors.Is(err, errSubmitLimit) && length > 1:
			d.arrayLength = length / 2
		case err != nil:
			return err
		default:
			bundles, d.arrayLength, d.blockedCount = bundles[length:], min(2*d.arrayLength, d.arraySize()), 0
		}
	}
	return nil
}

func (d *driver) submitArray(ctx context.Context, bundles []bundle) error {
	order, request, stages := d.order, d.request(bundles), map[string]bool{}
	if d.requestsMaximum {
		request.cores, request.memory = d.Cores, uint64(d.Memory)
	}
	order.Cores, order.Memory = request.cores, request.budget
	for _, b := range bundles {
		request := runner.WorkerRequest{Share: b.share, Shares: b.shares}
		for _, l := range b.loads {
			request.Assignments, stages[l.Stage] = append(request.Assignments, l.Assignment), true
		}
		order.Requests = append(order.Requests, request)
	}
	a, err := createArray(d.store, d.notes, order)
	if err != nil {
		return err
	}
	a.isMaximal = request.cores == d.Cores && request.memory == uint64(d.Memory)
	a.id, a.refusal = d.cluster.submit(ctx, d.Profile, a, request, append(slices.Clip(d.Command), a.directory))
	if a.refusal != nil && submitLimitRefusal.MatchString(a.refusal.Error()) {
		_ = os.RemoveAll(a.directory) // or gc does
		return fmt.Errorf("%w: %w", errSubmitLimit, a.refusal)
	}
	// Any other refusal may hide a job, so the array is watched too.
	if len(d.arrays) == 0 {
		d.polled = time.Now()
	}
	d.arrays = append(d.arrays, a)
	for _, j := range a.jobs {
		for _, assignment := range j.Assignments {
			w := d.wants[assignment.Key]
			w.jobs, w.ready = append(w.jobs, j), false
		}
	}
	if a.refusal == nil {
		resources := counted(request.cores, "core")
		if request.needsGPU {
			resources = "a GPU, " + resources
		}
		d.log.Info().Msgf("submitted %s as array %s: %s, each with %s and %s for up to %s",
			strings.Join(slices.Sorted(maps.Keys(stages)), ", "), a.id, counted(len(a.jobs), "job"),
			resources, humanize.IBytes(request.memory), counted(int(request.time.Minutes()), "minute"))
	} else if transientRefusal.MatchString(a.refusal.Error()) {
		d.log.Warn().Msgf("will try again: %v", a.refusal)
	}
	return nil
}
