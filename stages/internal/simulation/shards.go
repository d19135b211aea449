package simulation

import (
	"context"
	"fmt"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/stages/internal/corpus"
)

// ShardUnit stores the snapshots of one rung of a segment. The kind that runs simulations lists it in its Units.
type ShardUnit struct {
	Segment Segment `json:"segment"`
	Rung    int     `json:"rung"`
}

func getShardName(index int) string { return fmt.Sprintf("shard%d.parquet", index) }

// ListShards returns the manifest's entries for the files of a ShardUnit.
func ListShards(segment Segment, files artifacts.Files) (shards []corpus.Shard) {
	for i, size := range segment.ListShardSizes() {
		shards = append(shards, corpus.Shard{Digest: files[getShardName(i)], Snapshots: size, Batch: segment.Batch})
	}
	return shards
}

// Compute implements runner.Unit.
func (u *ShardUnit) Compute(c *runner.Context) (runner.Contents, error) {
	return Compute(c, u.Segment, u)
}

// WithSegment implements Unit.
func (u *ShardUnit) WithSegment(segment Segment) Unit { return &ShardUnit{segment, u.Rung} }

// NewRecorder implements Unit.
func (u *ShardUnit) NewRecorder(c *runner.Context) (Recorder, error) {
	layout := u.Segment.Source.Layout
	layout.Model = u.Segment.Source.ListModels()[u.Rung]
	return &shardWriter{context: c, layout: layout, rung: u.Rung}, nil
}

type shardWriter struct {
	context *runner.Context
	layout  corpus.Layout
	rung    int
	state   struct {
		Stored  []artifacts.Digest
		Pending artifacts.Shard
	}
}

// Record implements Recorder.
func (w *shardWriter) Record(_ context.Context, round *Round) error {
	return round.AppendSnapshots(&w.state.Pending, w.rung, nil)
}

// EndShard implements Recorder.
func (w *shardWriter) EndShard() error {
	if len(w.state.Pending.Spins) == 0 {
		return nil
	}
	content, err := w.layout.Encode(&w.state.Pending)
	if err != nil {
		return err
	}
	digest, err := w.context.Emit(getShardName(len(w.state.Stored)), content)
	w.state.Stored = append(w.state.Stored, digest)
	w.state.Pending = artifacts.Shard{}
	return err
}

// Encode implements Recorder.
func (w *shardWriter) Encode() (runner.Contents, artifacts.Files, error) {
	files := artifacts.Files{}
	for i, digest := range w.state.Stored {
		files[getShardName(i)] = digest
	}
	return nil, files, nil
}

// Restore implements Recorder.
func (w *shardWriter) Restore(files artifacts.Files) error {
	for i := range len(files) {
		w.state.Stored = append(w.state.Stored, files[getShardName(i)])
	}
	return nil
}

// GetState implements Recorder.
func (w *shardWriter) GetState() any { return &w.state }
