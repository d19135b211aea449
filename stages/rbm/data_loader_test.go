package rbm

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"testing"

	"blockspin/artifacts"
)

type memoryReader map[artifacts.Digest][]byte

func (r memoryReader) Read(digest artifacts.Digest) ([]byte, error) { return r[digest], nil }

// Snapshot i holds the number i and belongs to the chain i mod 512, of which every eighth is held out.
func TestLoaderServesEachTrainingSnapshotOnceWithinItsBuffer(t *testing.T) {
	const shardCount, chainCount, batchSize = 40, 512, 64
	reader := memoryReader{}
	var digests []artifacts.Digest
	for s := range shardCount {
		var shard artifacts.Shard
		for chain := range chainCount {
			shard.Add(int32(chain), 0, binary.BigEndian.AppendUint32(nil, uint32(s*chainCount+chain)))
		}
		content, _ := shard.Parquet()
		digests = append(digests, artifacts.DigestOf(content))
		reader[digests[s]] = content
	}
	loader := &dataLoader{
		reader: reader, isHeldOut: func(chain int32) bool { return chain%8 == 0 },
		batchSize: batchSize, bufferBytes: 3 * chainCount * (4 + rowOverheadBytes),
	}
	if err := loader.scanShards(digests, t.Context().Err); err != nil {
		t.Fatal(err)
	}
	listEpoch := func(skipCount int) (served []uint32) {
		random := rand.New(rand.NewPCG(1, 2))
		windows, _ := loader.planEpoch(random)
		for batch, err := range loader.iterateBatches(windows, random, skipCount) {
			if err != nil || len(loader.cached) > 3*chainCount {
				t.Fatalf("%d snapshots are in memory: %v", len(loader.cached), err)
			}
			for _, spins := range batch {
				served = append(served, binary.BigEndian.Uint32(spins))
			}
		}
		return served
	}
	var expected []uint32
	for i := range uint32(shardCount * chainCount) {
		if i%8 != 0 {
			expected = append(expected, i)
		}
	}
	whole := listEpoch(0)
	if !slices.Equal(slices.Sorted(slices.Values(whole)), expected) {
		t.Errorf("an epoch has %d snapshots, expected each of %d once", len(whole), len(expected))
	}
	if !slices.Equal(listEpoch(50), whole[50*batchSize:]) {
		t.Error("a resumed epoch has other batches")
	}
	heldOutChains := slices.Compact(slices.Sorted(slices.Values(loader.heldOut.Chain)))
	lastShard := binary.BigEndian.Uint32(loader.heldOut.Spins[maxHeldOutCount-1]) / chainCount
	if len(heldOutChains) < 60 || slices.ContainsFunc(heldOutChains, func(c int32) bool { return c%8 != 0 }) ||
		lastShard != shardCount-1 {
		t.Errorf("the held-out sample has the chains %v and ends in shard %d", heldOutChains, lastShard)
	}
}
