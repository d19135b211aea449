package rbm

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"slices"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/machine"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/stats"
)

const (
	// maxCheckpoint is the largest layer, in bytes, that is saved midway. Saving takes several copies.
	maxCheckpoint = 1 << 28
)

// layer trains one layer, and draws its hidden units on all the data for the next.
type layer struct {
	Data     []artifacts.Digest `json:"data"`
	Level    int                `json:"level"`
	Visible  int                `json:"visible"`
	Hidden   int                `json:"hidden"`
	Training Training           `json:"training"`
	corpus.Grouping
}

// trained describes a finished layer.
type trained struct {
	Slabs []artifacts.Digest `json:"slabs"`
	// Hidden lists the shards of hidden units, which are the next layer's data.
	Hidden  []artifacts.Digest `json:"hidden"`
	Curve   []epoch            `json:"curve"`
	Largest float64            `json:"largest"`
}

// epoch gives the share of visible units that a step up and down would change.
type epoch struct {
	Training float64        `json:"training"`
	HeldOut  stats.Estimate `json:"held_out"`
}

// Compute implements runner.Unit.
func (u *layer) Compute(c *runner.Context) (runner.Contents, error) {
	defer debug.FreeOSMemory() // the next unit may need as much
	loader := &dataLoader{
		reader: c, isHeldOut: u.SelectRole(corpus.Report), batchSize: u.Training.Batch, bufferBytes: shuffleBufferBytes,
	}
	if err := loader.scanShards(u.Data, c.Err); err != nil {
		return nil, err
	}
	t := newTrainer(u, c.NewWorkerPool().For)
	curve, err := t.train(c, loader, u.Grouping)
	if err != nil {
		return nil, err
	}
	report := trained{Curve: curve, Largest: largest(t.Up)}
	err = t.Write(func(content []byte) error {
		digest, err := c.Emit(fmt.Sprintf("slab%d.safetensors", len(report.Slabs)), content)
		report.Slabs = append(report.Slabs, digest)
		return err
	})
	if err == nil {
		report.Hidden, err = t.emitHiddenShards(c, loader.shards)
	}
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(report)
	return runner.Contents{reportFile: text}, err
}

// emitHiddenShards draws the hidden units of every snapshot, and stores them in shards of bounded size.
func (t *trainer) emitHiddenShards(c *runner.Context, shards []shardSummary) (digests []artifacts.Digest, _ error) {
	for i, w := range groupShards(shards, corpus.MaxShardBytes, 0) {
		if err := c.Err(); err != nil {
			return nil, err
		}
		shard, err := readShards(c, w.digests...)
		if err != nil {
			return nil, err
		}
		shard.Spins = t.Ascend(shard.Spins, t.generator, t.each)
		content, err := shard.Parquet()
		if err != nil {
			return nil, err
		}
		digest, err := c.Emit(fmt.Sprintf("hidden%d.parquet", i), content)
		if err != nil {
			return nil, err
		}
		digests = append(digests, digest)
	}
	return digests, nil
}

func largest(w machine.Weights) (magnitude float64) {
	for i := range w.Tiles {
		weights := simd.Flat(w.Tiles[i][:])
		magnitude = max(magnitude, float64(slices.Max(weights)), -float64(slices.Min(weights)))
	}
	return magnitude
}

// clip keeps the weights well within what the kernels can add up. A machine without biases makes some
// out of units that never change, and their weights would grow without end.
func (t *trainer) clip() {
	const most = math.MaxInt16 / machine.Resolution / 2
	for _, w := range []machine.Weights{t.Up, t.Down} {
		for i := range w.Tiles {
			for k, weights := 0, simd.Flat(w.Tiles[i][:]); k < len(weights); k++ {
				if magnitude(weights[k]) > most {
					weights[k] = min(max(weights[k], -most), most)
				}
			}
		}
	}
}

// trainingState is the progress that a checkpoint holds. Step and Mismatch are those of the current epoch.
type trainingState struct {
	Step     int
	Mismatch float64
	Curve    []epoch
}

func (t *trainer) train(c *runner.Context, loader *dataLoader, grouping corpus.Grouping) ([]epoch, error) {
	var state trainingState
	if 4*t.Up.Inputs*t.Up.Outputs <= maxCheckpoint {
		if err := c.Persist(&state, t.generator, t.Layer, t.velocity); err != nil {
			return nil, err
		}
	}
	for firstEpoch := len(state.Curve); len(state.Curve) < t.Epochs; {
		random := rand.New(rand.NewPCG(uint64(t.Seed), uint64(len(state.Curve))))
		windows, stepCount := loader.planEpoch(random)
		if len(state.Curve) == firstEpoch {
			c.Phase(fmt.Sprintf("training layer %d", t.level), (t.Epochs-firstEpoch)*stepCount-state.Step)
		}
		for batch, err := range loader.iterateBatches(windows, random, state.Step) {
			if err == nil {
				err = c.Checkpoint()
			}
			if err != nil {
				return nil, err
			}
			state.Mismatch += t.step(batch) / float64(stepCount)
			state.Step++
			c.Advance(1)
		}
		t.clip()
		state = trainingState{Curve: append(state.Curve, epoch{state.Mismatch, t.scoreHeldOut(loader.heldOut, grouping)})}
	}
	loader.cached, loader.cachedDigests = nil, nil
	return state.Curve, nil
}

// scoreHeldOut returns the mean mismatch of snapshots that are not trained on.
func (t *trainer) scoreHeldOut(heldOut artifacts.Shard, grouping corpus.Grouping) stats.Estimate {
	pass, bins := newPass(t.Layer, len(heldOut.Spins)), stats.NewBins(corpus.BinCount, 1)
	machine.SetSpins(pass.visible, heldOut.Spins)
	t.upAndDown(pass)
	for k, mismatch := range pass.subtractFrom(pass.visible) {
		bins.Count(grouping.GetBin(heldOut.Chain[k]), 1)[0] += mismatch
	}
	e := bins.Mean(0)
	if math.IsNaN(e.Error) { // which JSON cannot hold
		e.Error = 0
	}
	return e
}
