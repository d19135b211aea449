package learn

import (
	"cmp"
	"math"
	"math/rand/v2"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/symmetry"
)

// setup is the part of a definition that all of a stage's units share.
type setup struct {
	Corpus artifacts.Digest `json:"corpus"`
	operator.Geometry
	Encoder Encoder `json:"encoder"`
	Critic  Critic  `json:"critic"`
	Seed    int64   `json:"seed"`
	// Wavevectors is the star of the sector's wavevector, if it has one.
	Wavevectors []symmetry.Wavevector `json:"wavevectors,omitempty"`
}

// standard turns inputs into scale times input plus shift, with mean 0 and variance 1.
type standard struct{ scale, shift []float32 }

func unscaled(n int) standard {
	s := standard{make([]float32, n), make([]float32, n)}
	simd.Affine(s.scale, s.scale, 0, 1)
	return s
}

// pairSampler is a setup that is ready to cut pairs of block and environment.
type pairSampler struct {
	setup
	context  *runner.Context
	workers  *runner.WorkerPool
	random   *rand.Rand
	manifest corpus.Manifest
	outline  operator.Outline

	group *symmetry.Group
	// stabilizer is the part of group that preserves the geometry.
	stabilizer *symmetry.Stabilizer
	order      symmetry.Order

	block       lattice.Block
	environment environment
	locator     lattice.Locator
	// inOrder lists the block's spins in a chunk.
	inOrder              []int32
	forBlock, forOutside standard
	// augment is applied to each block as it is cut.
	augment augmentation
}

// open starts the unit's own random stream, which stream tells from those of the stage's others.
func (s setup) open(c *runner.Context, stream uint64) (*pairSampler, error) {
	manifest, err := corpus.Open(c, s.Corpus)
	if err != nil {
		return nil, err
	}
	w := &pairSampler{
		setup: s, context: c, workers: c.NewWorkerPool(), manifest: manifest, random: rand.New(rand.NewPCG(uint64(s.Seed), stream)),
		outline: operator.Outline{Layout: manifest.Layout, Geometry: s.Geometry, Origin: manifest.Origin},
		group:   manifest.Model.FindGroup(), locator: lattice.NewLocator(manifest.Size),
	}
	w.block, w.stabilizer = w.outline.Spins(), w.outline.FindStabilizer()
	for i := range w.block.Spins {
		w.inOrder = append(w.inOrder, int32(i))
	}
	w.augment = newAugmentation(symmetry.NewIdentityProjector(len(w.block.Spins)), nil)
	if err := w.findOrder(); err != nil {
		return nil, err
	}
	w.environment = newEnvironment(manifest.Model, s.Geometry, s.Critic, w.order)
	for i, spin := range w.environment.spins {
		w.environment.spins[i].At = manifest.Size.Position(manifest.Size.Index(spin.At))
	}
	return w, w.standardize()
}

// newFirstShardLoader gives every unit the same snapshots, however long the corpus is.
func (w *pairSampler) newFirstShardLoader() *dataLoader {
	first := w.manifest
	first.Shards = first.Shards[:1]
	return newDataLoader(w.context, first, corpus.Train, 0, 0)
}

func (w *pairSampler) findOrder() error {
	if w.manifest.Model.Cut() > 0 {
		w.order = symmetry.NewOrder(len(w.manifest.Size), nil)
		return nil
	}
	snapshots, _, err := w.newFirstShardLoader().next()
	if err != nil {
		return err
	}
	if w.order, err = w.group.FindOrder(snapshots.Batch, w.Wavevectors...); err != nil {
		return runner.MarkTolerable(err)
	}
	return nil
}

// listDisplacements returns the translations that project on the sector's wavevector, or nil if it has none.
func (w *pairSampler) listDisplacements() []symmetry.Displacement {
	if w.Wavevectors == nil {
		return nil
	}
	return w.group.ListDisplacements(w.order, w.Wavevectors...)
}

// standardize measures the mean and the standard deviation of each input.
func (w *pairSampler) standardize() error {
	w.forBlock, w.forOutside = unscaled(len(w.block.Spins)), unscaled(len(w.environment.ends))
	b := w.newBatch(8*simd.Width, 1)
	if err := b.draw(w.newFirstShardLoader(), func(*chunk, int) {}); err != nil {
		return err
	}
	measure := func(s standard, inputs func(*chunk) simd.Matrix) {
		for i := range s.scale {
			mean, deviation := b.moments(func(c *chunk) []float32 { return inputs(c).Row(i) })
			s.scale[i] = float32(1 / math.Max(deviation, 0.1*cmp.Or(w.manifest.Model.Alphabet().Scale, 1)))
			s.shift[i] = -float32(mean) * s.scale[i]
		}
	}
	measure(w.forBlock, func(c *chunk) simd.Matrix { return c.block })
	measure(w.forOutside, func(c *chunk) simd.Matrix { return c.outside })
	return nil
}

// newBlock allocates the spins of a block.
func (w *pairSampler) newBlock() multispin.Array {
	return multispin.NewArray(len(w.block.Spins), w.manifest.Model.Alphabet().Real())
}

func (w *pairSampler) newLoader(role corpus.Role, planned int) *dataLoader {
	return newDataLoader(w.context, w.manifest, role, planned, w.random.Uint64())
}

// within limits a number of pairs to those that a role has.
func (w *pairSampler) within(role corpus.Role, pairs int) int {
	return min(pairs, int(w.manifest.Pairs()*role.Share()))
}
