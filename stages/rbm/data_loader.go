package rbm

import (
	"bytes"
	"iter"
	"math"
	"math/rand/v2"
	"slices"

	"blockspin/artifacts"
	"blockspin/stages/internal/corpus"
)

const (
	// shuffleBufferBytes bounds the snapshots that are in memory and shuffled together.
	shuffleBufferBytes = 128 << 20
	// rowOverheadBytes is what a snapshot takes beside its spins: chain, sweep, two slice headers and its index.
	rowOverheadBytes = 72
	// maxHeldOutCount is the number of held-out snapshots on which each epoch is scored.
	maxHeldOutCount = 512
)

// shardSummary is what a first pass finds of a shard.
type shardSummary struct {
	digest        artifacts.Digest
	trainingCount int
	bytes         int
}

// window is a list of shards that are in memory together.
type window struct {
	digests       []artifacts.Digest
	trainingCount int
	bytes         int
}

// dataLoader serves a layer's training snapshots in batches, and holds only one window of shards at a time.
type dataLoader struct {
	reader    artifacts.Reader
	isHeldOut func(chain int32) bool
	batchSize int
	// bufferBytes bounds a window, unless one shard or one batch takes more.
	bufferBytes int
	shards      []shardSummary
	// heldOut has up to maxHeldOutCount snapshots, from evenly over the chains that are not trained on.
	heldOut artifacts.Shard
	// cached has the training snapshots of the window cachedDigests.
	cached        []artifacts.Spins
	cachedDigests []artifacts.Digest
}

// scanShards reads each shard once, to count its training snapshots and to sample the held-out ones.
func (l *dataLoader) scanShards(digests []artifacts.Digest, checkCancelled func() error) error {
	// Every stride-th held-out snapshot is kept, and the stride doubles whenever there are too many.
	var kept artifacts.Shard
	stride, seenCount := 1, 0
	for _, digest := range digests {
		if err := checkCancelled(); err != nil {
			return err
		}
		shard, err := readShards(l.reader, digest)
		if err != nil {
			return err
		}
		summary := shardSummary{digest: digest}
		for row, chain := range shard.Chain {
			summary.bytes += len(shard.Spins[row]) + rowOverheadBytes
			if !l.isHeldOut(chain) {
				summary.trainingCount++
				continue
			}
			if len(kept.Spins) == 2*maxHeldOutCount {
				kept, stride = selectEvenly(kept, maxHeldOutCount), 2*stride
			}
			// The offset within each stride varies, or a stride that divides the chains would keep only some of them.
			if seenCount%stride == seenCount/stride*7919%stride {
				kept.Add(chain, 0, bytes.Clone(shard.Spins[row]))
			}
			seenCount++
		}
		l.shards = append(l.shards, summary)
	}
	l.heldOut = selectEvenly(kept, min(len(kept.Spins), maxHeldOutCount))
	return nil
}

func readShards(reader artifacts.Reader, digests ...artifacts.Digest) (*artifacts.Shard, error) {
	return corpus.ReadRows(reader, digests, 0, math.MaxInt)
}

// selectEvenly returns count rows of a shard, one from each of as many equal parts.
func selectEvenly(shard artifacts.Shard, count int) (selected artifacts.Shard) {
	random := rand.New(rand.NewPCG(uint64(len(shard.Spins)), 0))
	for k := range count {
		first, end := k*len(shard.Spins)/count, (k+1)*len(shard.Spins)/count
		row := first + random.IntN(end-first)
		selected.Add(shard.Chain[row], 0, shard.Spins[row])
	}
	return selected
}

// groupShards splits shards, in order, into windows of at most maxBytes. A window grows past that only to reach
// minTrainingCount snapshots.
func groupShards(shards []shardSummary, maxBytes, minTrainingCount int) (windows []window) {
	var current window
	for _, shard := range shards {
		if current.digests != nil && current.bytes+shard.bytes > maxBytes && current.trainingCount >= minTrainingCount {
			windows, current = append(windows, current), window{}
		}
		current.digests = append(current.digests, shard.digest)
		current.trainingCount += shard.trainingCount
		current.bytes += shard.bytes
	}
	return append(windows, current)
}

// planEpoch assigns the shards to windows at random, unless they all fit in one, and counts the batches.
func (l *dataLoader) planEpoch(random *rand.Rand) (windows []window, batchCount int) {
	if windows = groupShards(l.shards, l.bufferBytes, l.batchSize); len(windows) > 1 {
		shards := slices.Clone(l.shards)
		random.Shuffle(len(shards), func(i, j int) { shards[i], shards[j] = shards[j], shards[i] })
		windows = groupShards(shards, l.bufferBytes, l.batchSize)
	}
	for _, w := range windows {
		batchCount += w.trainingCount / l.batchSize
	}
	return windows, batchCount
}

// iterateBatches yields the batches of an epoch after the first skipCount, each window in random order. The snapshots
// that do not fill a window's last batch are left out of this epoch. A batch is valid until the next one.
func (l *dataLoader) iterateBatches(windows []window, random *rand.Rand, skipCount int) iter.Seq2[[]artifacts.Spins,
	error] {
	return func(yield func([]artifacts.Spins, error) bool) {
		batch := make([]artifacts.Spins, l.batchSize)
		for _, w := range windows {
			order, batchCount := random.Perm(w.trainingCount), w.trainingCount/l.batchSize
			for index := skipCount; index < batchCount; index++ {
				if err := l.loadWindow(w); err != nil {
					yield(nil, err)
					return
				}
				for n := range batch {
					batch[n] = l.cached[order[index*l.batchSize+n]]
				}
				if !yield(batch, nil) {
					return
				}
			}
			skipCount = max(skipCount-batchCount, 0)
			clear(batch) // or it would keep the window's shards in memory
		}
	}
}

// loadWindow makes a window the cached one.
func (l *dataLoader) loadWindow(w window) error {
	if slices.Equal(w.digests, l.cachedDigests) {
		return nil
	}
	l.cached, l.cachedDigests = make([]artifacts.Spins, 0, w.trainingCount), nil
	for _, digest := range w.digests {
		shard, err := readShards(l.reader, digest)
		if err != nil {
			return err
		}
		for row, chain := range shard.Chain {
			if !l.isHeldOut(chain) {
				l.cached = append(l.cached, shard.Spins[row])
			}
		}
	}
	l.cachedDigests = w.digests
	return nil
}
