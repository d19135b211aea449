package measure

import (
	"context"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/device"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/simulation"
)

// template is a Unit of any definition that is not bound to a corpus yet.
type template interface {
	bindLive(from corpus.Outline, rung int) simulation.Unit
}

func (u *Unit[D]) bindLive(from corpus.Outline, rung int) simulation.Unit {
	unit := u.bind(from)
	unit.Input.Rung = rung
	return unit
}

// ListSubscribedUnits returns the units that other stages will ask of the chains of producer, which gives the corpus
// described by outline. They are the optional units of a job.
func ListSubscribedUnits(
	c *runner.Context, producer *schema.Instance, outline corpus.Outline, source simulation.Source,
) (requests []simulation.Request) {
	for _, subscription := range c.ListSubscriptions(producer) {
		requested := outline
		if subscription.Producer != producer {
			requested = schema.MetadataOf[corpus.Outline](subscription.Producer)
		}
		rung := source.FindRung(requested.Model)
		if len(subscription.Measurements) == 0 {
			shards := &simulation.ShardUnit{Rung: rung}
			requests = append(requests, simulation.Request{Context: subscription.Context, Unit: shards})
		}
		for _, unit := range subscription.Measurements {
			bound := unit.(template).bindLive(requested, rung)
			requests = append(requests, simulation.Request{Context: subscription.Context, Unit: bound})
		}
	}
	return requests
}

// WithSegment implements simulation.Unit.
func (u *Unit[D]) WithSegment(segment simulation.Segment) simulation.Unit {
	unit := *u
	unit.Input.Segment = &segment
	return &unit
}

// NewRecorder implements simulation.Unit.
func (u *Unit[D]) NewRecorder(c *runner.Context) (simulation.Recorder, error) {
	accumulator, err := u.Definition.NewAccumulator(c, u.Input.Layout)
	if err != nil {
		return nil, err
	}
	r := &recorder{reader: c, input: u.Input, accumulator: accumulator}
	r.state.Total, r.state.Shard = accumulator.NewSums(), accumulator.NewSums()
	return r, nil
}

// recorder feeds an accumulator from live chains. It makes the frames that the segment's shards would give.
type recorder struct {
	reader      artifacts.Reader
	input       Input
	accumulator Accumulator
	state       struct {
		// Total holds the sums of the finished shards, and Shard those of the current one, if HasFrames is set.
		Total, Shard *Sums
		HasFrames    bool
		// Pending holds fewer snapshots than fill a frame. It stays empty while rounds use all lanes.
		Pending artifacts.Shard
	}
	// packedBatch is allocated for the first frame of pending snapshots.
	packedBatch *multispin.Batch
}

// Record implements simulation.Recorder.
func (r *recorder) Record(ctx context.Context, round *simulation.Round) error {
	rung := r.input.Rung
	if len(round.Chains) < device.ChainCount || r.input.HeldOut {
		return r.recordSomeLanes(ctx, round)
	}
	batch, err := round.GetBatch(rung)
	if err != nil {
		return err
	}
	frame := &Frame{Batch: batch, Chains: round.Chains, firstSweep: int64(round.Sweep)}
	if !round.IsOnHost() {
		frame.download = func() (*multispin.Batch, error) { return round.GetHostBatch(rung) }
	}
	return r.addFrame(ctx, frame)
}

// recordSomeLanes gathers the selected snapshots of several rounds into full frames.
func (r *recorder) recordSomeLanes(ctx context.Context, round *simulation.Round) error {
	pending := r.state.Pending
	if err := round.AppendSnapshots(&pending, r.input.Rung, r.input.getSelector()); err != nil {
		return err
	}
	if len(pending.Spins) >= device.ChainCount {
		if err := r.addSnapshots(ctx, &pending, device.ChainCount); err != nil {
			return err
		}
	}
	r.state.Pending = pending
	return nil
}

// addSnapshots adds the first count snapshots of pending as a frame, and removes them.
func (r *recorder) addSnapshots(ctx context.Context, pending *artifacts.Shard, count int) error {
	layout := r.input.Layout
	if r.packedBatch == nil {
		r.packedBatch = layout.NewBatch()
	}
	layout.Load(r.packedBatch, pending.Spins[:count])
	frame := &Frame{Batch: r.packedBatch, Chains: pending.Chain[:count], firstSweep: pending.Sweep[0]}
	*pending = artifacts.Shard{Chain: pending.Chain[count:], Sweep: pending.Sweep[count:], Spins: pending.Spins[count:]}
	return r.addFrame(ctx, frame)
}

func (r *recorder) addFrame(ctx context.Context, frame *Frame) error {
	err := r.input.addFrame(ctx, r.accumulator, frame, r.state.Shard)
	r.state.HasFrames = r.state.HasFrames || err == nil
	return err
}

// EndShard implements simulation.Recorder.
func (r *recorder) EndShard() error {
	if count := len(r.state.Pending.Spins); count > 0 {
		if err := r.addSnapshots(context.Background(), &r.state.Pending, count); err != nil {
			return err
		}
	}
	if r.state.HasFrames {
		r.state.Total.merge(r.state.Shard, r.accumulator)
		r.state.Shard.reset()
		r.state.HasFrames = false
	}
	return nil
}

// Encode implements simulation.Recorder.
func (r *recorder) Encode() (runner.Contents, artifacts.Files, error) {
	contents, err := r.state.Total.encode()
	return contents, nil, err
}

// Restore implements simulation.Recorder.
func (r *recorder) Restore(files artifacts.Files) (err error) {
	r.state.Total, err = readSums(r.reader, files, r.accumulator)
	return err
}

// GetState implements simulation.Recorder.
func (r *recorder) GetState() any { return &r.state }
