package multispin

import "blockspin/stages/internal/lattice"

// NewRemoteBatch returns a batch without spins, whose reductions the reducer computes.
func NewRemoteBatch(shape lattice.Shape, reducer Reducer) *Batch {
	b := NewBatch(shape, 0)
	b.Reducer = reducer
	return b
}
