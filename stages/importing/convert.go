package importing

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/dataset"
)

const (
	shardsFile = "shards.json"
	// maxBufferedBytes bounds the snapshots in all incomplete shards.
	maxBufferedBytes = 2 * corpus.MaxShardBytes
	// cellBytes is about the memory for a snapshot's chain, sweep and slice header, or for one of its labels.
	cellBytes = 40
)

// conversion is the unit that writes the shards of all parts in one pass over the files.
type conversion struct {
	Digests []artifacts.Digest `json:"files"`
	Plan    *plan              `json:"plan"`
	// files supplies names for messages. It is nil if the unit was decoded from its record.
	files []sourceFile
}

var errFilesChanged = errors.New("the files have changed since the spec was read; run it again")

// Compute implements runner.Unit. Each group is cut into runs, which are assigned to the chains round-robin, so that
// every chain has its share of each ensemble.
func (u *conversion) Compute(c *runner.Context) (runner.Contents, error) {
	p := u.Plan
	firstRuns, runCounts, total := make([]int, len(p.Groups)), make([]int, len(p.Parts)), 0
	for index, g := range p.Groups {
		firstRuns[index] = runCounts[g.Part]
		runCounts[g.Part] += min(p.Parts[g.Part].Chains, g.SampleCount)
		total += g.SampleCount
	}
	c.Phase("reading", total)
	writer := &shardWriter{plan: p, context: c, rowBytes: p.Parts[0].SnapshotBytes() + cellBytes*(1+len(p.Labels))}
	writer.open, writer.written = make([]artifacts.Shard, len(p.Parts)), make([][]corpus.Shard, len(p.Parts))
	groups, encoder := &grouper{labels: p.Labels, indices: map[string]int{}}, newEncoder(p.Coding, p.layout)
	files, count := make([]sourceFile, len(u.Digests)), 0
	repeats := newRepeatDetector(p.Labels, files, u.Digests, total)
	addSample := func(s *sample) error {
		index := groups.addSample(s)
		if index >= len(p.Groups) || groups.groups[index].SampleCount > p.Groups[index].SampleCount {
			return errFilesChanged
		}
		snapshot := writer.allocateSnapshot()
		err := cmp.Or(c.Err(), encoder.encodeSample(snapshot, s))
		if err == nil && !p.KeepRepeats {
			err = cmp.Or(repeats.checkStep(s, index), repeats.checkSnapshot(s, snapshot))
		}
		if err != nil {
			return err
		}
		if count++; count%256 == 0 {
			c.Advance(256)
		}
		g, chainCount := p.Groups[index], p.Parts[p.Groups[index].Part].Chains
		run := (groups.groups[index].SampleCount - 1) * min(chainCount, g.SampleCount) / g.SampleCount
		return writer.addSnapshot(g.Part, (firstRuns[index]+run)%chainCount, count-1, snapshot, s.labels)
	}
	err := c.WithSources(u.Digests, func(paths []string) error {
		copy(files, u.files)
		for index, path := range paths {
			files[index] = sourceFile{cmp.Or(files[index].name, path), path}
		}
		opener := &dataset.Opener{SkipRows: p.SkipRows}
		defer opener.Close()
		return p.scanSamples(opener, files, 1, addSample)
	})
	if err == nil && count != total {
		err = errFilesChanged
	}
	for part := 0; part < len(p.Parts) && err == nil; part++ {
		err = writer.flushShard(part)
	}
	text, _ := json.Marshal(writer.written) // plain data
	return runner.Contents{shardsFile: text}, err
}

// shardWriter fills one shard for each part.
type shardWriter struct {
	*plan
	context                 *runner.Context
	open                    []artifacts.Shard
	written                 [][]corpus.Shard
	rowBytes, bufferedBytes int
	arena                   []byte
}

func (w *shardWriter) allocateSnapshot() (snapshot []byte) {
	size := w.rowBytes - cellBytes*(1+len(w.Labels))
	if len(w.arena) < size {
		w.arena = make([]byte, max(size, 1<<12))
	}
	snapshot, w.arena = w.arena[:size], w.arena[size:]
	return snapshot
}

func (w *shardWriter) addSnapshot(part, chain, sweep int, snapshot []byte, labels []any) error {
	shard := &w.open[part]
	if shard.Labels == nil && len(labels) > 0 {
		shard.Labels = artifacts.NewTable()
		for _, l := range w.Labels {
			shard.Labels.Columns = append(shard.Labels.Columns, l.Name)
		}
	}
	if shard.Labels != nil {
		shard.Labels.Add(labels...)
	}
	shard.Add(int32(chain), int64(sweep), snapshot)
	w.bufferedBytes += w.rowBytes
	if len(shard.Spins)*w.rowBytes >= corpus.MaxShardBytes {
		return w.flushShard(part)
	}
	// Over the limit, the first shard of at least the average size is written.
	for part := 0; w.bufferedBytes > maxBufferedBytes; part++ {
		if len(w.open[part].Spins)*w.rowBytes*len(w.open) >= w.bufferedBytes {
			return w.flushShard(part)
		}
	}
	return nil
}

func (w *shardWriter) flushShard(part int) error {
	shard := &w.open[part]
	if len(shard.Spins) == 0 {
		return nil
	}
	content, err := w.Parts[part].Encode(shard)
	if err != nil {
		return err
	}
	digest, err := w.context.Emit(fmt.Sprintf("%d.%d.parquet", part, len(w.written[part])), content)
	w.written[part] = append(w.written[part], corpus.Shard{Digest: digest, Snapshots: len(shard.Spins)})
	w.bufferedBytes -= len(shard.Spins) * w.rowBytes
	*shard = artifacts.Shard{}
	return err
}
