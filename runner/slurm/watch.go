package slurm

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// maxBlind is the number of failures of squeue in a row after which the driver stops waiting for
// jobs that show no sign of life.
const maxBlind = 30

// watch brings what is known of each job up to date, and reports whether it asked Slurm.
func (d *driver) watch(ctx context.Context) (polled bool) {
	if polled = len(d.arrays) > 0 && time.Since(d.polled) >= d.Poll; polled {
		d.poll(ctx)
	}
	now := time.Now()
	for _, a := range d.arrays {
		a.look(now)
		for _, j := range a.jobs {
			switch {
			case j.over || j.left.IsZero():
			case j.ending != nil && j.ending.Interrupted:
				d.lose(j, "was stopped by its time limit, by preemption or by scancel")
			case now.Sub(j.left) <= d.FileDelay:
			case j.ending != nil:
				j.over, j.trouble = true, "ended, but its result has not appeared on this host"
			case d.polled.After(j.left): // squeue has missed it twice
				d.lose(j, "left the queue without a word")
			}
		}
	}
	return polled
}

func (d *driver) lose(j *job, trouble string) {
	if j.over, j.trouble = true, trouble; j.refusal == nil {
		d.log.Warn().Msgf("%s %s", j, trouble)
	}
}

func (d *driver) poll(ctx context.Context) {
	queue, err := d.cluster.queue(ctx, names(d.arrays))
	if d.polled = time.Now(); err != nil {
		if ctx.Err() == nil {
			d.goBlind(err)
		}
		return
	}
	d.blind = 0
	for _, a := range d.arrays {
		diagnoses := maps.Clone(a.diagnoses)
		for _, j := range a.jobs {
			before := j.listing
			switch j.list(queue); {
			case j.over || j.ending != nil:
			case j.state == "PENDING" && j.listing == before:
				j.left = time.Time{}
				d.checkPending(ctx, j, diagnoses)
			case j.state != "" || d.alive(j): // squeue can forget a job that runs
				j.left = time.Time{}
			case j.left.IsZero():
				j.left = d.polled
			}
		}
	}
	if summary := summarize(d.arrays); summary != d.summary && summary != "" {
		d.summary = summary
		d.log.Info().Msg("jobs: " + summary)
	}
}

// checkPending ends a job that Slurm would never start. diagnoses holds this poll's answers for the job's array.
func (d *driver) checkPending(ctx context.Context, j *job, diagnoses map[string]string) {
	cause, isDiagnosed := diagnoses[j.reason]
	if !isDiagnosed {
		var isFinal bool
		cause, isFinal = d.cluster.diagnosePending(ctx, j.name, j.reason)
		if diagnoses[j.reason] = cause; isFinal {
			j.diagnoses[j.reason] = cause
		}
	}
	switch {
	case cause == "":
	case (j.reason == "QOSMinCpuNotSatisfied" || j.reason == "QOSMinMemory") && !j.isMaximal:
		d.requestsMaximum = true
		d.lose(j, "is below the minimum of its QOS; from now on, jobs request the profile's cores and memory")
	default:
		j.over, j.blocker = true, cause
	}
}

func (j *job) list(queue map[jobName]listing) {
	if j.listing = queue[jobName{j.name, j.index}]; j.state != "" {
		j.array.id, j.refusal = j.listing.id, nil
	}
}

func (d *driver) alive(j *job) bool { return d.store.IsLocked(lifeKey(j.directory, j.index)) }

// goBlind notes a failure of squeue. The jobs that it gives up on are left for a later driver.
func (d *driver) goBlind(cause error) {
	if d.blind++; d.blind == 1 {
		d.log.Warn().Msgf("going by the store alone for now: %v", cause)
	}
	if d.blind < maxBlind {
		return
	}
	for _, a := range d.arrays {
		if slices.ContainsFunc(a.jobs, d.alive) {
			return
		}
	}
	for _, w := range d.wants {
		if !w.ready && !w.arrivals[0].task.Stored() {
			d.answer(w, fmt.Errorf("no job is running, and squeue has failed %d times in a row; run again when Slurm answers: %w", d.blind, cause))
		}
	}
}

func names(arrays []*array) (all []string) {
	for _, a := range arrays {
		all = append(all, a.name)
	}
	return all
}

// summarize counts the jobs in the queue, as in "3 pending (Priority), 2 running".
func summarize(arrays []*array) string {
	counts := map[string]int{}
	for _, a := range arrays {
		for _, j := range a.jobs {
			if j.state == "PENDING" && j.reason != "None" {
				counts["pending ("+j.reason+")"]++
			} else if j.state != "" {
				counts[strings.ToLower(j.state)]++
			}
		}
	}
	var parts []string
	for _, state := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(counts[state], " ", state))
	}
	return strings.Join(parts, ", ")
}
