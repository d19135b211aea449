package learn

import (
	"gonum.org/v1/gonum/mat"

	"blockspin/stages/internal/simd"
)

// moments sums the products of the rows of two matrices, and the rows themselves.
type moments struct {
	// Sums holds the count, and then what the other fields view.
	Sums        []float64
	left, right []float64
	products    *mat.Dense
	scratch     simd.Matrix
}

func newMoments(left, right int) *moments {
	sums := make([]float64, (1+left)*(1+right))
	return &moments{sums, sums[1:][:left], sums[1+left:][:right], mat.NewDense(left, right, sums[1+left+right:]), simd.NewMatrix(left, right)}
}

func (m *moments) add(left, right simd.Matrix) {
	m.Sums[0] += float64(left.Cols)
	simd.Multiply(m.scratch, left, right, simd.TransposeB)
	for i := range m.left {
		m.left[i] += float64(simd.Sum(left.Row(i)))
		sums := m.products.RawRowView(i)
		for j, product := range m.scratch.Row(i) {
			sums[j] += float64(product)
		}
	}
	for j := range m.right {
		m.right[j] += float64(simd.Sum(right.Row(j)))
	}
}

// covariance pools some moments, and also returns the means of the left and right rows.
func covariance(parts []*moments) (cov *mat.Dense, left, right *mat.VecDense) {
	rows, cols := parts[0].products.Dims()
	cov, left, right = mat.NewDense(rows, cols, nil), mat.NewVecDense(rows, nil), mat.NewVecDense(cols, nil)
	var count float64
	for _, m := range parts {
		count += m.Sums[0]
		cov.Add(cov, m.products)
		left.AddVec(left, mat.NewVecDense(rows, m.left))
		right.AddVec(right, mat.NewVecDense(cols, m.right))
	}
	left.ScaleVec(1/count, left)
	right.ScaleVec(1/count, right)
	cov.Scale(1/count, cov)
	cov.RankOne(cov, -1, left, right)
	return cov, left, right
}

// perShift makes one of something for each of a batch's shifts.
func perShift[T any](b *batch, build func() T) []T {
	all := make([]T, b.shifts)
	for i := range all {
		all[i] = build()
	}
	return all
}

// affine is the map x -> matrix x + offset.
type affine struct {
	matrix simd.Matrix
	offset []float32
}

// centred is the map x -> m (x - mean).
func centred(m mat.Matrix, mean mat.Vector) affine {
	rows, cols := m.Dims()
	a := affine{simd.NewMatrix(rows, cols), make([]float32, rows)}
	for i := range rows {
		var offset float64
		for j := range cols {
			a.matrix.Row(i)[j], offset = float32(m.At(i, j)), offset-m.At(i, j)*mean.AtVec(j)
		}
		a.offset[i] = float32(offset)
	}
	return a
}

func (a affine) apply(dst *simd.Matrix, x simd.Matrix) {
	dst.Resize(a.matrix.Rows, x.Cols)
	simd.Multiply(*dst, a.matrix, x, 0)
	for i, offset := range a.offset {
		simd.Affine(dst.Row(i), dst.Row(i), 1, offset)
	}
}
