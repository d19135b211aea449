package simulation

import (
	"context"
	"errors"
	"time"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/device"
)

// Unit is a runner unit that records something from a segment. Its Compute calls the function Compute.
type Unit interface {
	runner.Unit
	// WithSegment returns a copy of the unit that records the given segment.
	WithSegment(segment Segment) Unit
	// NewRecorder returns a recorder before the first round. It may call c.Emit.
	NewRecorder(c *runner.Context) (Recorder, error)
}

// Recorder takes the rounds of a segment in order.
type Recorder interface {
	// Record adds a round. If it returns the error of ctx, its state must be as before the call.
	Record(ctx context.Context, round *Round) error
	// EndShard follows the last round of each shard. A second call has no effect.
	EndShard() error
	// Encode returns the files of the rounds so far, as contents and as stored files. It follows EndShard.
	Encode() (runner.Contents, artifacts.Files, error)
	// Restore continues from the files that Encode gave for a shorter segment.
	Restore(files artifacts.Files) error
	// GetState returns a pointer to everything that changes, for gob.
	GetState() any
}

// Round is a batch at a sweep at which snapshots are taken.
type Round struct {
	*Simulation
	// Index counts from 0, and Sweep is the number of sweeps that have run.
	Index, Sweep int
	// Chains holds the chain of each lane that gives a snapshot. Those are the first lanes.
	Chains []int32
}

// AppendSnapshots packs the snapshots of a rung and adds them to shard, if isSelected is nil or accepts their chain.
func (r *Round) AppendSnapshots(shard *artifacts.Shard, rung int, isSelected func(chain int32) bool) error {
	batch, err := r.GetHostBatch(rung)
	if err != nil {
		return err
	}
	for lane, snapshot := range corpus.Snapshots(r.rungs[rung].model.Sampled(batch), len(r.Chains)) {
		if isSelected == nil || isSelected(r.Chains[lane]) {
			shard.Add(r.Chains[lane], int64(r.Sweep), snapshot)
		}
	}
	return nil
}

func listChains(segment Segment) []int32 {
	chains := make([]int32, segment.ChainCount)
	for lane := range chains {
		chains[lane] = int32(segment.Batch*device.ChainCount + lane)
	}
	return chains
}

// Compute replays a segment for one unit alone. The runner needs that only to restore a lost file.
func Compute(c *runner.Context, segment Segment, unit Unit) (runner.Contents, error) {
	recorder, err := unit.NewRecorder(c)
	if err != nil {
		return nil, err
	}
	p := &pass{context: c, segment: segment, start: time.Now(), outputs: []*output{{recorder: recorder}}}
	if err := errors.Join(p.run(), p.close()); err != nil {
		return nil, err
	}
	contents, stored, err := recorder.Encode()
	c.EmitStored(stored)
	return contents, err
}

// StateUnit is the state of a batch after some sweeps. The kind that runs simulations lists it in its Units.
type StateUnit struct {
	Source Source `json:"source"`
	Batch  int    `json:"batch"`
	Sweep  int    `json:"sweep"`
}

// Compute implements runner.Unit.
func (u *StateUnit) Compute(c *runner.Context) (_ runner.Contents, err error) {
	segment := Segment{Source: u.Source, Batch: u.Batch, Timing: Timing{u.Sweep, 1}, ChainCount: device.ChainCount}
	p := &pass{context: c, segment: segment}
	defer func() { err = errors.Join(err, p.close()) }()
	if err := p.run(); err != nil {
		return nil, err
	}
	content, err := p.simulation.encodeState()
	return runner.Contents{stateFile: content}, err
}
