package simulation

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"blockspin/artifacts"
	"blockspin/runner"
)

// minSavedSweeps is about the number of sweeps that take one core as long as storing and loading their state.
const minSavedSweeps = 16

// Request asks for a unit of a segment.
type Request struct {
	// Context belongs to the unit's kind.
	Context *runner.Context
	Unit    Unit
}

// Job is a set of units that one pass over each segment computes.
type Job struct {
	// Context belongs to the kind that lists StateUnit.
	Context *runner.Context
	// Phase names the progress bar.
	Phase    string
	Required []Request
	// Optional units are computed only in a pass that a required unit needs.
	Optional []Request
	// IsPilot is set if a later job continues the chains. Their state is then left in a checkpoint, and not in a unit.
	IsPilot bool
}

// Run returns, for each segment, the files of each required unit. The segments run in parallel.
func (j *Job) Run(segments []Segment) ([][]artifacts.Files, error) {
	sweepCount := 0
	for _, segment := range segments {
		sweepCount += segment.getSweep(segment.countRounds())
	}
	j.Context.Phase(j.Phase, sweepCount)
	files := make([][]artifacts.Files, len(segments))
	err := j.Context.Parallel(len(segments), func(i int) (err error) {
		files[i], err = j.runSegment(segments[i])
		return err
	})
	return files, err
}

func (j *Job) runSegment(segment Segment) ([]artifacts.Files, error) {
	files, isComplete, err := j.findRequired(segment)
	if isComplete {
		j.Context.Advance(segment.getSweep(segment.countRounds()))
	}
	if isComplete || err != nil {
		return files, err
	}
	// One lock covers the batch, so that a stage that waits for it finds its units or a state to start from.
	key := artifacts.KeyOf(fmt.Appendf(nil, "chains %s batch %d", segment.Source.GetDigest(), segment.Batch))
	err = j.Context.RunExclusive("segment", key, func(c *runner.Context) (err error) {
		if files, isComplete, err = j.findRequired(segment); isComplete || err != nil {
			return err
		}
		if err := j.runPass(c, segment); err != nil {
			return err
		}
		if files, isComplete, err = j.findRequired(segment); err == nil && !isComplete {
			return errors.New("a file of the chains was removed from the store while they ran")
		}
		return err
	})
	return files, err
}

// findRequired returns the files of the required units, if the store has all. It retains those units, and those that
// an extension starts from.
func (j *Job) findRequired(segment Segment) (all []artifacts.Files, isComplete bool, _ error) {
	for _, request := range j.Required {
		handle, files, found, err := findUnit(request.Context, request.Unit.WithSegment(segment))
		if !found {
			return nil, false, err
		}
		handle.Retain()
		all = append(all, files)
	}
	if j.IsPilot {
		return all, true, nil
	}
	resumePoint := segment.findResumePoint(segment.SnapshotCount / segment.ChainCount)
	err := j.Context.RetainIfRecorded(segment.newStateUnit(resumePoint))
	for _, request := range j.Required {
		prefix := request.Unit.WithSegment(segment.truncate(resumePoint))
		err = errors.Join(err, request.Context.RetainIfRecorded(prefix))
	}
	return all, err == nil, err
}

func (s Segment) newStateUnit(round int) *StateUnit {
	return &StateUnit{s.Source, s.Batch, s.getSweep(round)}
}

func findUnit(c *runner.Context, unit runner.Unit) (*runner.UnitHandle, artifacts.Files, bool, error) {
	handle, err := c.OpenUnit(unit)
	if err != nil {
		return nil, nil, false, err
	}
	files, found, err := handle.Find()
	return handle, files, found, err
}

// runPass computes and stores the units that the store lacks. c holds the lock of the batch.
func (j *Job) runPass(c *runner.Context, segment Segment) (err error) {
	p := &pass{context: c, segment: segment, start: time.Now(), storesResumePoint: !j.IsPilot}
	for i, request := range slices.Concat(j.Required, j.Optional) {
		// The stage of an optional unit reports that unit's error when it runs.
		if err := p.addOutput(request); err != nil && i < len(j.Required) {
			return err
		}
	}
	defer func() { err = errors.Join(err, p.close()) }()
	if err := p.run(); err != nil {
		return err
	}
	for _, o := range p.outputs {
		if err := p.storeOutput(o, segment); err != nil {
			return err
		}
	}
	if !j.IsPilot {
		return c.DropCheckpoint()
	}
	if float64(p.simulation.sweep) < minSavedSweeps*p.simulation.backend.Speedup {
		return nil
	}
	p.outputs = nil // the next job needs only the chains
	return c.SaveCheckpoint()
}
