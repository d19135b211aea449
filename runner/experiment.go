package runner

import (
	"maps"
	"path/filepath"
	"time"

	"blockspin/artifacts"
)

// Identity names a spec by its path from the store, which holds when their directory is moved.
func (r Runner) Identity(spec string, overrides []string) artifacts.Identity {
	root, _ := filepath.Abs(r.Store.Root())
	path, _ := filepath.Abs(spec)
	if relative, err := filepath.Rel(root, path); err == nil {
		path = relative
	}
	return artifacts.Identity{Spec: filepath.ToSlash(path), Overrides: overrides}
}

// loadExperiment returns the spec's entry in the store. A damaged one counts as new.
func (r *Run) loadExperiment(overrides []string) *artifacts.Experiment {
	id := r.Identity(r.Spec.File, overrides)
	if e, _ := r.Store.Experiment(id); e != nil {
		return e
	}
	return &artifacts.Experiment{Identity: id}
}

// markUnfinished comes before the first computation, so that gc spares what a killed run leaves.
func (r *Run) markUnfinished() error {
	e := r.loadExperiment(r.Spec.Overrides)
	if !e.Unfinished.IsZero() {
		return nil
	}
	e.Unfinished = time.Now().UTC()
	return r.Store.PutExperiment(e)
}

// saveExperiment notes each finished instance's key, for gc to keep and for a plan to compare with.
func (r *Run) saveExperiment() error {
	last := r.loadExperiment(r.Spec.Overrides)
	now := &artifacts.Experiment{Identity: last.Identity, Keys: make(map[string]artifacts.Key, len(last.Keys))}
	complete := true
	for _, stage := range r.Spec.Stages {
		for _, in := range stage.Instances {
			if o := r.outcomes[in]; o != nil && (o.Finished() || o.hasRecordedFailure) {
				now.Keys[in.Label()] = o.Key
			} else if o == nil || !o.Tolerated {
				complete = false
			}
		}
	}
	if !complete {
		now.Unfinished = last.Unfinished
		for label, key := range last.Keys {
			if _, finished := now.Keys[label]; !finished {
				now.Keys[label] = key
			}
		}
	}
	if maps.Equal(last.Keys, now.Keys) && last.Unfinished.Equal(now.Unfinished) {
		return nil
	}
	return r.Store.PutExperiment(now)
}
