// Package measure feeds a corpus to accumulators, from live chains or from stored shards.
//
// Both routes cut the snapshots into the same frames, sum each shard's frames from zero, and merge those sums in the
// same order. So they give the same bits.
package measure

import (
	"context"
	"fmt"

	"blockspin/artifacts"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/multispin"
)

// Definition is a struct whose JSON defines a measurement, with its other inputs as digests.
type Definition interface {
	// NewAccumulator prepares the measurement for snapshots of the given layout.
	NewAccumulator(r artifacts.Reader, layout corpus.Layout) (Accumulator, error)
}

// Accumulator adds up quantities over snapshots. It is used by one goroutine, and keeps no state between frames other
// than the sums.
type Accumulator interface {
	// NewSums returns zero sums with corpus.BinCount bins.
	NewSums() *Sums
	// Add adds the quantities of each lane in use to the lane's bin. The caller counts the samples of sums.Bins.
	// If it returns an error, such as that of ctx, it must have left the sums unchanged.
	Add(ctx context.Context, frame *Frame, sums *Sums) error
}

// Recenterer is an Accumulator that sets Sums.Centers.
type Recenterer interface {
	// Recenter rewrites sums as if they had been taken about the given centers. The caller sets sums.Centers.
	Recenter(sums *Sums, centers []float64)
}

// Frame is up to 512 snapshots, in the first lanes of a batch.
type Frame struct {
	// Batch has its derived fields. Its spins may be on another device, so only its reductions may be used.
	Batch *multispin.Batch
	// Chains and Bins hold the chain and the bin index of each lane in use.
	Chains []int32
	Bins   []int

	firstSweep int64
	// download is nil if the spins of Batch are in host memory.
	download func() (*multispin.Batch, error)
}

// GetHostBatch returns the snapshots in a batch whose spins can be read. It copies them from the device if necessary.
func (f *Frame) GetHostBatch() (*multispin.Batch, error) {
	if f.download == nil {
		return f.Batch, nil
	}
	return f.download()
}

// GetSeed returns a value that differs between the frames of a corpus, for accumulators that draw random numbers.
func (f *Frame) GetSeed() artifacts.Digest {
	return artifacts.DigestOf(fmt.Appendf(nil, "chain %d sweep %d", f.Chains[0], f.firstSweep))
}

// GetLaneSums returns, for each lane in use, the row of sums.Bins that it adds to.
func (f *Frame) GetLaneSums(sums *Sums) [][]float64 {
	rows := make([][]float64, len(f.Bins))
	for lane, bin := range f.Bins {
		rows[lane] = sums.Bins.Count(bin, 0)
	}
	return rows
}

// AddMoments adds each value of one lane to sums[2q], and its square to sums[2q+1].
func AddMoments(sums []float64, values []multispin.Values, lane int) {
	for q := range values {
		x := values[q][lane]
		sums[2*q] += x
		sums[2*q+1] += float64(x * x)
	}
}
