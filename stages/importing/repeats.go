package importing

import (
	"fmt"
	"hash/maphash"
	"slices"

	"blockspin/artifacts"
)

const (
	// minRepeatLength distinct samples recur in order by coincidence with a probability of at most 12^-12. Single
	// samples do recur, on small or ordered lattices. In a byte-identical file, minCopyLength suffice.
	minRepeatLength = 12
	minCopyLength   = 3
	maxRecorded     = 1 << 20
	repeatAdvice    = "repeated samples make the errors too small, so remove them, or set keep_repeats: true"
)

// repeatDetector finds duplicate files and the overlap that a restarted simulation writes.
type repeatDetector struct {
	labels []label
	files  []sourceFile
	isCopy []bool
	seed   maphash.Seed
	// history holds the first samples without consecutive duplicates, and firstIndices each hash's first index in it.
	history      []recordedSample
	firstIndices map[uint64]int32
	previousHash uint64
	// The latest samples equal those of history up to index next-1. matchLength counts the distinct ones.
	next, matchLength int
	stepIndex         int
	idIndices         []int
	runs              map[runKey]*stepRange
}

type recordedSample struct {
	hash      uint64
	fileIndex int
}

// runKey identifies a run by its group and by its labels such as run or seed.
type runKey struct {
	group int
	ids   [4]any
}

// stepRange describes the latest count step values, which ascend. count is negative if the rows are shuffled.
type stepRange struct {
	first, last float64
	count       int
}

func newRepeatDetector(
	labels []label, files []sourceFile, digests []artifacts.Digest, sampleCount int,
) *repeatDetector {
	d := &repeatDetector{labels: labels, files: files, seed: maphash.MakeSeed()}
	d.history = make([]recordedSample, 0, min(sampleCount, maxRecorded))
	d.firstIndices, d.runs = map[uint64]int32{}, map[runKey]*stepRange{}
	d.stepIndex = slices.IndexFunc(labels, func(l label) bool { return getRole(l.Name) == stepRole })
	for index, l := range labels {
		if getRole(l.Name) == runRole && len(d.idIndices) < len(runKey{}.ids) {
			d.idIndices = append(d.idIndices, index)
		}
	}
	isSeen := map[artifacts.Digest]bool{}
	for _, digest := range digests {
		d.isCopy, isSeen[digest] = append(d.isCopy, isSeen[digest]), true
	}
	return d
}

// checkSnapshot returns an error once a sequence of distinct samples has recurred in order.
func (d *repeatDetector) checkSnapshot(s *sample, snapshot []byte) error {
	hash := maphash.Bytes(d.seed, snapshot)
	if hash == d.previousHash {
		return nil
	}
	d.previousHash = hash
	first, isKnown := d.firstIndices[hash]
	switch {
	case !isKnown:
		d.matchLength = 0
	case d.matchLength == 0 || d.next >= len(d.history) || d.history[d.next].hash != hash:
		d.next, d.matchLength = int(first), 1
	case d.next == int(first):
		d.matchLength++
	}
	if d.matchLength >= minRepeatLength || d.matchLength >= minCopyLength && d.isCopy[s.fileIndex] {
		return fmt.Errorf("%s: the samples up to here repeat at least %d consecutive samples of %s, as in a duplicate "+
			"file or after a restart; %s",
			s.locate(0), d.matchLength, d.files[d.history[d.next].fileIndex].name, repeatAdvice)
	}
	d.next++
	if len(d.history) < maxRecorded {
		if !isKnown {
			d.firstIndices[hash] = int32(len(d.history))
		}
		d.history = append(d.history, recordedSample{hash, s.fileIndex})
	}
	return nil
}

// checkStep returns an error if a run's step returns to the middle of its range. A return to the start is a new run.
func (d *repeatDetector) checkStep(s *sample, group int) error {
	const minAscending = 8 // shuffled rows rarely start with so many
	if d.stepIndex < 0 {
		return nil
	}
	key := runKey{group: group}
	for position, index := range d.idIndices {
		key.ids[position] = s.labels[index]
	}
	step, isNumber := s.labels[d.stepIndex].(float64)
	switch steps := d.runs[key]; {
	case !isNumber || steps != nil && steps.count < 0:
	case steps == nil || step <= steps.first:
		d.runs[key] = &stepRange{step, step, 1}
	case step >= steps.last:
		steps.last, steps.count = step, steps.count+1
	case steps.count < minAscending:
		steps.count = -1
	default:
		return fmt.Errorf("%s: %s returns from %v to %v, as after a restart; %s",
			s.locate(0), d.labels[d.stepIndex].Name, steps.last, step, repeatAdvice)
	}
	return nil
}
