package simulation

import (
	"encoding/json"
	"math/bits"

	"blockspin/artifacts"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/device"
)

const (
	// ScheduleFile is the name of the Schedule in the result of a sample stage.
	ScheduleFile   = "chains.json"
	scheduleFormat = 1
	// minStride is the smallest number of rounds between two resume points.
	minStride = 8
	// cheapWork is the number of site updates of a batch that take about a second.
	cheapWork = 1 << 21
)

// Timing says when snapshots are taken: round r, counted from 1, is at sweep Warmup + r*Spacing.
type Timing struct {
	Warmup  int `json:"warmup"`
	Spacing int `json:"spacing"`
}

func (t Timing) getSweep(round int) int { return t.Warmup + round*t.Spacing }

// Schedule is the recipe of a corpus. In each round, the chains give a snapshot in the order of their indexes, until
// there are SnapshotCount.
type Schedule struct {
	Format int    `json:"format"`
	Source Source `json:"source"`
	Timing
	ChainCount    int `json:"chains"`
	SnapshotCount int `json:"snapshots"`
	// Rung is the replica whose snapshots are the corpus.
	Rung int `json:"rung"`
}

// Encode returns the content of ScheduleFile.
func (s Schedule) Encode() ([]byte, error) {
	s.Format = scheduleFormat
	return json.MarshalIndent(s, "", " ")
}

// ReadSchedule reads what Encode wrote.
func ReadSchedule(r artifacts.Reader, digest artifacts.Digest) (s Schedule, err error) {
	err = artifacts.ReadVersioned(r, digest, "the schedule of the chains", &s, &s.Format, scheduleFormat)
	return s, err
}

// ListSegments returns the part of the corpus that each batch gives. ChainCount must not exceed SnapshotCount.
func (s Schedule) ListSegments() (segments []Segment) {
	fullRounds, remainder := s.SnapshotCount/s.ChainCount, s.SnapshotCount%s.ChainCount
	for firstChain := 0; firstChain < s.ChainCount; firstChain += device.ChainCount {
		chainCount := min(device.ChainCount, s.ChainCount-firstChain)
		segments = append(segments, Segment{
			Source: s.Source, Batch: len(segments), Timing: s.Timing, ChainCount: chainCount,
			SnapshotCount: fullRounds*chainCount + min(max(remainder-firstChain, 0), chainCount),
		})
	}
	return segments
}

// Segment is the first SnapshotCount snapshots of the first ChainCount chains of one batch.
type Segment struct {
	Source Source `json:"source"`
	Batch  int    `json:"batch"`
	Timing
	ChainCount    int `json:"chains"`
	SnapshotCount int `json:"snapshots"`
}

func (s Segment) countRounds() int { return (s.SnapshotCount + s.ChainCount - 1) / s.ChainCount }

// countSnapshots returns the number of snapshots in the first roundCount rounds.
func (s Segment) countSnapshots(roundCount int) int {
	return min(roundCount*s.ChainCount, s.SnapshotCount)
}

func (s Segment) truncate(roundCount int) Segment {
	s.SnapshotCount = s.countSnapshots(roundCount)
	return s
}

func floorToPowerOfTwo(n int) int { return 1 << (bits.Len(uint(max(n, 1))) - 1) }

// getStride returns the distance between the two resume points around a round: a power of two that doubles with the
// round until it stands for cheapWork, and later is between a sixteenth and an eighth of the round. So a run has few
// resume points, and an extension repeats little work.
func (s Segment) getStride(round int) int {
	cheapRounds := cheapWork / s.Source.Size.Volume() / s.Spacing
	return floorToPowerOfTwo(max(minStride, min(round, cheapRounds), round/8))
}

// findResumePoint returns the last resume point at or before a round. The resume points do not depend on
// SnapshotCount, and each ends a shard.
func (s Segment) findResumePoint(round int) int { return round - round%s.getStride(round) }

// endsShard reports whether a round, counted from 1, is the last of its shard in any longer segment.
func (s Segment) endsShard(round int) bool {
	const rowOverhead = 16
	maxRounds := corpus.MaxShardBytes / (s.ChainCount * (s.Source.SnapshotBytes() + rowOverhead))
	return round%min(s.getStride(round-1), floorToPowerOfTwo(maxRounds)) == 0
}

// ListShardSizes returns the number of snapshots in each shard.
func (s Segment) ListShardSizes() (sizes []int) {
	previous, roundCount := 0, s.countRounds()
	for round := 1; round <= roundCount; round++ {
		if round == roundCount || s.endsShard(round) {
			sizes = append(sizes, s.countSnapshots(round)-previous)
			previous = s.countSnapshots(round)
		}
	}
	return sizes
}
