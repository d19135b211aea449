package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"blockspin/artifacts"
	"blockspin/runner"
)

// maxStrikes is how often in a row a task's jobs may end without reporting any progress.
const maxStrikes = 3

// driver is the state of one run's jobs. Only its own goroutine touches it.
type driver struct {
	*Executor
	store *artifacts.Store
	log   zerolog.Logger
	notes string
	// order is what all arrays' orders have in common.
	order     Order
	arraySize func() int

	// arrays are not closed yet.
	arrays []*array
	wants  map[artifacts.Key]*want
	// inherited holds earlier drivers' jobs until their tasks arrive.
	inherited map[artifacts.Key][]*job
	polled    time.Time
	// blind counts the calls of squeue in a row that have failed.
	blind   int
	summary string
	// arrayLength bounds the next array once a limit on submitted jobs has refused one. blockedAt is when the limit
	// last refused a single job, and blockedCount how often in a row it did so while the user had no job.
	arrayLength, blockedCount int
	blockedAt                 time.Time
	// requestsMaximum is set once a QOS has held a job for being too small.
	requestsMaximum bool
}

// want is a result that the run waits for.
type want struct {
	load
	// arrivals are several if instances have the same key.
	arrivals []*arrival
	jobs     []*job
	// ready is set while it waits to be submitted.
	ready   bool
	strikes int
}

// run looks at files often, and at Slurm only once in a poll.
func (d *driver) run(ctx context.Context) {
	tick := min(time.Second, d.Poll/4)
	for quietAt := time.Now(); sleep(ctx, tick); {
		arrivals, quiet := d.take(tick / 2)
		for _, a := range arrivals {
			d.admit(a)
		}
		polled := d.watch(ctx)
		if ctx.Err() != nil {
			return
		}
		waiting := len(d.wants)
		for _, w := range d.wants {
			d.review(w, polled)
		}
		quiet = quiet && len(d.wants) == waiting // a result brings its dependants
		if err := d.closeFinished(polled); err != nil {
			d.log.Warn().Msg(err.Error())
		}
		// A long reduction must not keep the cluster idle.
		if quiet || time.Since(quietAt) > 60*tick {
			quietAt = time.Now()
			d.submitReady(ctx)
		}
	}
}

func (d *driver) admit(a *arrival) {
	w := d.wants[a.Key]
	if w == nil {
		w = &want{Need: a.Need, doubtful: a.Cost == runner.Cost{}}
		w.jobs = slices.DeleteFunc(d.inherited[a.Key], func(j *job) bool { return j.over })
		w.ready, d.wants[a.Key] = len(w.jobs) == 0, w
		delete(d.inherited, a.Key)
	}
	w.arrivals = append(w.arrivals, a)
}

// review settles a want, or readies it again if its jobs have ended without a result.
func (d *driver) review(w *want, polled bool) {
	stirred := polled || slices.ContainsFunc(w.jobs, func(j *job) bool { return j.over || !j.left.IsZero() })
	if stirred && w.arrivals[0].task.Stored() {
		d.settle(w, nil)
		return
	}
	var last *job
	running, advanced := 0, false
	for _, j := range w.jobs {
		if err := j.failure(w.Key); err != nil {
			d.settle(w, err)
			return
		}
		if advanced = advanced || j.ending != nil && j.ending.Advanced; j.over {
			last = j
		} else {
			running++
		}
	}
	// The other shares do the work of a few that are lost.
	if w.running = running; last != nil && 2*running <= len(w.jobs) {
		d.retry(w, last, advanced)
	} else if d.Detach && w.ready && !d.blockedAt.IsZero() && d.blockedCount == 0 {
		d.answer(w, runner.ErrDetached) // the next run submits it
	} else if d.Detach && !w.ready && (d.blind > 0 || slices.ContainsFunc(w.jobs, (*job).expected)) {
		d.answer(w, runner.ErrDetached)
	}
}

// expected reports whether the job is in Slurm's hands, as far as is known.
func (j *job) expected() bool { return !j.over && j.refusal == nil && j.left.IsZero() }

// failure is what another try would not change.
func (j *job) failure(key artifacts.Key) error {
	switch {
	case j.ending != nil && j.ending.Errors[key].Message != "":
		return fmt.Errorf("%w%s", j.ending.Errors[key].Err(), j.logEnd())
	case j.refusal != nil && !transientRefusal.MatchString(j.refusal.Error()):
		return j.refusal
	case j.blocker != "":
		return fmt.Errorf("Slurm would never start %s, for the reason %s; change the profile", j, j.blocker) //nolint:staticcheck // a name
	}
	return nil
}

func (d *driver) retry(w *want, last *job, advanced bool) {
	switch {
	case advanced:
		w.strikes = 0
	case last.refusal == nil || !d.busy(): // an overloaded controller may recover while our jobs run
		w.strikes++
	}
	if w.strikes >= maxStrikes && w.running == 0 {
		cause := last.refusal
		if cause == nil {
			cause = fmt.Errorf("%s %s%s", last, last.trouble, last.logEnd())
		}
		d.settle(w, fmt.Errorf("%d tries in a row reported no progress; at the last, %w", w.strikes, cause))
		return
	}
	w.jobs = slices.DeleteFunc(w.jobs, func(j *job) bool { return j.over })
	w.ready, w.doubtful = true, w.doubtful || last.refusal == nil
}

// busy reports whether Slurm has any job of ours.
func (d *driver) busy() bool {
	return slices.ContainsFunc(d.arrays, func(a *array) bool {
		return a.refusal == nil && slices.ContainsFunc(a.jobs, func(j *job) bool { return !j.over })
	})
}

func (d *driver) settle(w *want, err error) {
	for _, a := range d.arrays {
		delete(a.unsettled, w.Key)
	}
	d.answer(w, err)
}

func (d *driver) answer(w *want, err error) {
	delete(d.wants, w.Key)
	for _, a := range w.arrivals {
		a.answer <- err
	}
}

// closeFinished closes the arrays that have nothing left to give. It is thorough if asked to look
// in the store for what no task waits for.
func (d *driver) closeFinished(thorough bool) (err error) {
	d.arrays = slices.DeleteFunc(d.arrays, func(a *array) bool {
		for key := range a.unsettled {
			if !thorough || d.wants[key] != nil {
				continue
			}
			if record, _ := d.store.Record(key); record != nil {
				delete(a.unsettled, key)
			}
		}
		if len(a.unsettled) == 0 || !slices.ContainsFunc(a.jobs, func(j *job) bool { return !j.over }) {
			err = errors.Join(err, d.close(a))
		}
		return a.closed
	})
	return err
}

// close cancels an array's remaining jobs. Should scancel fail, those that start will end at once.
func (d *driver) close(a *array) error {
	var err error
	if a.closed = true; slices.ContainsFunc(a.jobs, func(j *job) bool { return j.ending == nil }) {
		if err = d.cluster.cancel(a.name); err != nil {
			err = fmt.Errorf("jobs may be left, which scancel --name=%s ends: %w", a.name, err)
		}
	}
	for _, j := range a.jobs {
		if !j.over {
			j.over, j.trouble = true, "was not needed"
		}
	}
	return errors.Join(err, os.WriteFile(a.path(closedFile), nil, 0o666))
}

func (d *driver) end(interrupted bool) error {
	if err := d.closeFinished(true); err != nil {
		d.log.Warn().Msg(err.Error())
	}
	var errs []error
	for _, a := range d.arrays {
		if interrupted {
			d.log.Info().Msgf("cancelling the jobs of %s", a.name)
			errs = append(errs, d.close(a))
		} else {
			d.log.Info().Msgf("the jobs of %s go on; run again to pick them up, or end them with scancel --name=%[1]s", a.name)
		}
	}
	return errors.Join(errs...)
}
