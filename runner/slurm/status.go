package slurm

import (
	"cmp"
	"context"
	"slices"

	"blockspin/artifacts"
	"blockspin/runner"
)

// Standing is where an instance without a result stands on the cluster.
type Standing string

// The standings, of which a later one outweighs an earlier one.
const (
	Failed  Standing = "failed"
	Queued  Standing = "queued"
	Running Standing = "running"
)

// Status is what is known of an experiment's jobs.
type Status struct {
	// Driven is set while a driver is at work.
	Driven    bool
	Standings map[artifacts.Key]Standing
	// Failures holds the errors of those that have failed.
	Failures map[artifacts.Key]error
	// Arrays has a row for each array with jobs in the queue.
	Arrays *artifacts.Table
	// Doubt is why squeue could not be asked. Jobs that have not started then count as queued.
	Doubt error
}

// Look finds the jobs of the spec that a plan was made for. It writes nothing.
func Look(ctx context.Context, plan *runner.Run) (Status, error) { return look(ctx, plan, callSlurm) }

func look(ctx context.Context, plan *runner.Run, c cluster) (Status, error) {
	notes := plan.Store.Notes(plan.Identity(plan.Spec.File, plan.Spec.Overrides))
	s := Status{
		Driven: plan.Store.IsLocked(driverKey(notes)), Standings: map[artifacts.Key]Standing{}, Failures: map[artifacts.Key]error{},
		Arrays: artifacts.NewTable("array", "jobs", "logs"),
	}
	arrays, err := loadArrays(notes)
	var queue map[jobName]listing
	if slices.ContainsFunc(arrays, func(a *array) bool { return !a.closed }) {
		queue, s.Doubt = c.queue(ctx, names(arrays))
	}
	for _, a := range arrays {
		for _, j := range a.jobs {
			j.list(queue)
			s.add(j, plan.Store)
		}
		if summary := summarize([]*array{a}); summary != "" {
			s.Arrays.Add(a.id, summary, a.directory)
		}
	}
	return s, err
}

func (s *Status) add(j *job, store *artifacts.Store) {
	var standing Standing
	switch {
	case j.ending != nil || j.closed:
	case j.state == "RUNNING" || store.IsLocked(lifeKey(j.directory, j.index)):
		standing = Running
	case j.state != "" || s.Doubt != nil:
		standing = Queued
	}
	for _, assignment := range j.Assignments {
		own := standing
		if err := j.failure(assignment.Key); err != nil {
			own, s.Failures[assignment.Key] = cmp.Or(standing, Failed), err
		}
		if order := []Standing{"", Failed, Queued, Running}; slices.Index(order, own) > slices.Index(order, s.Standings[assignment.Key]) {
			s.Standings[assignment.Key] = own
		}
	}
}
