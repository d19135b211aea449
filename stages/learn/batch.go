package learn

import (
	"math"
	"math/rand/v2"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/nn"
	"blockspin/stages/internal/simd"
)

// batch is the pairs of one step, in chunks that jobs work on side by side. Chunks are dealt to a
// fixed number of shifts, each of which keeps its own sums, so results do not depend on the jobs.
type batch struct {
	*pairSampler
	size, width, shifts int
	chunks              []*chunk
}

// chunk is some lanes of one pack, at one position.
type chunk struct {
	// The chunk holds columns from first on of its batch.
	first, size int
	pack        *pack
	site, lane  int
	corner      lattice.Vector
	source      rand.PCG
	random      *rand.Rand

	adder        simd.Adder
	at           []int32
	original     multispin.Array
	wide         [2]simd.Matrix
	spins        multispin.Array // the block, after augmentation
	drawn        []simd.Lanes    // the lanes of each action
	signs        []float32
	block        simd.Matrix
	outside      simd.Matrix
	encoderTape  nn.Tape
	criticTape   nn.Tape
	code, answer simd.Matrix // the outputs of encoder and critic
	// The loss's derivatives by those.
	dCode, dAnswer simd.Matrix
	// score holds each pair's term of the objective.
	score []float32
}

func (w *pairSampler) newBatch(size, shifts int) *batch {
	b := &batch{pairSampler: w, size: size, width: simd.Width}
	for b.width >= size {
		b.width /= 2
	}
	for first := 0; first < size; first += b.width {
		c := &chunk{first: first, size: min(b.width, size-first), original: w.newBlock(), spins: w.newBlock()}
		c.wide = [2]simd.Matrix{simd.NewMatrix(len(w.block.Spins), simd.Width), simd.NewMatrix(len(w.environment.ends), simd.Width)}
		c.random, c.score = rand.New(&c.source), make([]float32, c.size)
		b.chunks = append(b.chunks, c)
	}
	b.shifts = min(shifts, len(b.chunks))
	return b
}

// each runs work on every chunk.
func (b *batch) each(work func(c *chunk, shift int)) {
	b.workers.For(b.shifts, func(shift int) {
		for i := shift; i < len(b.chunks); i += b.shifts {
			work(b.chunks[i], shift)
		}
	})
}

// draw cuts new pairs, and runs work on each chunk while it is still in the cache.
func (b *batch) draw(f *dataLoader, work func(c *chunk, shift int)) (err error) {
	for _, c := range b.chunks {
		if c.pack, c.site, err = f.next(); err != nil {
			return err
		}
		c.source.Seed(f.random.Uint64(), f.random.Uint64())
	}
	b.each(func(c *chunk, shift int) {
		b.cut(c)
		work(c, shift)
	})
	return nil
}

func (b *batch) cut(c *chunk) {
	data := c.pack.Array()
	if c.corner = b.manifest.Size.Position(c.site); !b.manifest.Model.Corners().Has(c.corner) {
		c.corner[0] ^= 1
	}
	b.moveIntoBulk(&c.corner)
	c.lane = b.width * c.random.IntN(simd.Width/b.width)
	b.augment.apply(c, func(block multispin.Array, offset lattice.Vector) { b.gatherBlock(c, block, offset) })
	for i := range b.inOrder {
		c.spins.Sum(&c.adder, c.wide[0].Lanes(i), b.inOrder[i:i+1], b.forBlock.scale[i], b.forBlock.shift[i])
	}
	c.at = b.locator.Locate(c.at, b.environment.spins, c.corner)
	start := 0
	for i, end := range b.environment.ends {
		data.Sum(&c.adder, c.wide[1].Lanes(i), c.at[start:end], b.forOutside.scale[i], b.forOutside.shift[i])
		start = end
	}
	c.block, c.outside = c.own(c.wide[0]), c.own(c.wide[1])
}

// moveIntoBulk maps a corner into the central half of each open axis, as far as the environment then fits inside. There
// the means vary too little with position to pass for a correlation between block and environment.
func (b *batch) moveIntoBulk(corner *lattice.Vector) {
	for axis, condition := range b.manifest.Boundary {
		if condition == lattice.Open {
			side := b.manifest.Size[axis]
			lastCorner := side - b.Block[axis]
			margin := max(lastCorner/4, b.Buffer[axis]+b.Thickness[axis]-1)
			corner[axis] = margin + corner[axis]*(lastCorner-2*margin+1)/side
		}
	}
}

// gatherBlock copies the spins of the block that is offset from the chunk's corner.
func (b *batch) gatherBlock(c *chunk, block multispin.Array, offset lattice.Vector) {
	corner := c.corner
	if offset != (lattice.Vector{}) {
		corner = b.manifest.Size.Position(b.manifest.Size.Index(corner.Plus(offset)))
	}
	c.at = b.locator.Locate(c.at, b.block.Spins, corner)
	block.Gather(c.pack.Array(), c.at)
}

// own returns the chunk's columns of a matrix that has one for every lane.
func (c *chunk) own(m simd.Matrix) simd.Matrix { return m.ColRange(c.lane, c.size) }

func (c *chunk) chains() []int32 { return c.pack.chains[c.lane:][:c.size] }

// moments returns the mean and standard deviation of a row over the batch.
func (b *batch) moments(row func(*chunk) []float32) (mean, deviation float64) {
	var sum, squares float64
	origin := float64(row(b.chunks[0])[0])
	for _, c := range b.chunks {
		for _, x := range row(c) {
			d := float64(x) - origin
			sum, squares = sum+d, squares+d*d
		}
	}
	n := float64(b.size)
	return origin + sum/n, math.Sqrt(max(squares/n-sum*sum/(n*n), 0) + 1e-10)
}
