package learn

import (
	"gonum.org/v1/gonum/mat"

	"blockspin/runner"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/symmetry"
)

// spectral trains an encoder and a critic whose outputs span the leading singular functions of
// the conditional expectation from block to environment.
type spectral struct {
	Setup     setup           `json:"setup"`
	Training  Training        `json:"training"`
	Operators int             `json:"operators"`
	Sector    symmetry.Sector `json:"sector"`
}

// Compute implements runner.Unit.
func (u *spectral) Compute(c *runner.Context) (runner.Contents, error) {
	t, err := u.newTrainer(c)
	if err != nil {
		return nil, err
	}
	if err := t.train("training"); err != nil {
		return nil, err
	}
	return t.contents(t.export(t.network, t.weights), trained{Outputs: u.Operators, Pairs: t.pairsSeen(), Curve: t.Curve})
}

func (u *spectral) newTrainer(c *runner.Context) (*trainer, error) {
	w, err := u.Setup.open(c, 0)
	if err != nil {
		return nil, err
	}
	w.augment = newAugmentation(w.stabilizer.NewProjector(u.Sector, w.order), w.listDisplacements())
	o := &trace{k: u.Operators}
	t := w.newTrainer(w.newNetwork(u.Operators, u.Operators), o, u.Training)
	for range max(len(t.batch.chunks), len(t.scoring.chunks)) {
		o.moments, o.stacks = append(o.moments, newMoments(2*o.k, 2*o.k)), append(o.stacks, [2]simd.Matrix{})
	}
	return t, nil
}

// trace is the sum of the correlations of the outputs f and g of encoder and critic, after each set
// is made orthonormal over the batch by its Cholesky factor: F = Lf^-1 f and G = Lg^-1 g.
type trace struct {
	k int
	// For each chunk: its moments, and its outputs stacked and then mapped.
	moments []*moments
	stacks  [][2]simd.Matrix
}

func (*trace) initialize([]float32) {}
func (*trace) prepare(*chunk)       {}
func (*trace) constrain([]float32)  {}

// whiten returns the map from (f, g) to (F, G), and the covariance and means of (f, g).
func (o *trace) whiten(b *batch) (whitening, cov *mat.Dense, mean *mat.VecDense) {
	k := o.k
	b.each(func(c *chunk, _ int) {
		i := c.first / b.width
		stack := &o.stacks[i][0]
		stack.Resize(2*k, c.size)
		stack.CopyFrom(c.code)
		stack.RowRange(k, k).CopyFrom(c.answer)
		clear(o.moments[i].Sums)
		o.moments[i].add(*stack, *stack)
	})
	cov, mean, _ = covariance(o.moments[:len(b.chunks)])
	whitening = mat.NewDense(2*k, 2*k, nil)
	for first := 0; first < 2*k; first += k {
		own := mat.NewSymDense(k, mat.DenseCopyOf(cov.Slice(first, first+k, first, first+k)).RawMatrix().Data)
		for i := range k {
			// The ridge covers float32's rounding of the raw second moments.
			m := mean.AtVec(first + i)
			own.SetSym(i, i, own.At(i, i)+1e-5*(own.At(i, i)+m*m)+1e-12)
		}
		var factor mat.Cholesky
		var lower mat.TriDense
		if !factor.Factorize(own) {
			continue // the outputs are not finite, which the held-out score reports
		}
		factor.LTo(&lower)
		_ = lower.InverseTri(&lower) // its only error is a warning of poor conditioning
		whitening.Slice(first, first+k, first, first+k).(*mat.Dense).Copy(&lower)
	}
	return whitening, cov, mean
}

func (o *trace) mapChunks(b *batch, a affine, use func(c *chunk, top, bottom simd.Matrix)) {
	b.each(func(c *chunk, _ int) {
		stacks := &o.stacks[c.first/b.width]
		a.apply(&stacks[1], stacks[0])
		use(c, stacks[1].RowRange(0, o.k), stacks[1].RowRange(o.k, o.k))
	})
}

func (o *trace) score(b *batch, _ []float32) {
	whitening, _, mean := o.whiten(b)
	o.mapChunks(b, centred(whitening, mean), func(c *chunk, f, g simd.Matrix) {
		clear(c.score)
		for i := range o.k {
			simd.AddProduct(c.score, f.Row(i), g.Row(i))
		}
	})
}

// differentiate uses d trace/df = Lf^-T (G - N F), where N is the symmetric matrix that has the
// upper triangle of <F G^T>, and likewise for g.
func (o *trace) differentiate(b *batch, _ []float32, _ [][]float32, _ float64) {
	k := o.k
	whitening, cov, mean := o.whiten(b)
	var white, jacobian mat.Dense
	white.Product(whitening, cov, whitening.T())
	inner := mat.NewDense(2*k, 2*k, nil)
	for i := range k {
		inner.Set(i, k+i, -1)
		inner.Set(k+i, i, -1)
		for j := range k {
			inner.Set(i, j, white.At(min(i, j), k+max(i, j)))
			inner.Set(k+i, k+j, white.At(k+min(i, j), max(i, j)))
		}
	}
	jacobian.Product(whitening.T(), inner, whitening)
	jacobian.Scale(1/float64(b.size), &jacobian)
	o.mapChunks(b, centred(&jacobian, mean), func(c *chunk, dF, dG simd.Matrix) {
		c.dCode.CopyFrom(dF)
		c.dAnswer.CopyFrom(dG)
	})
}
