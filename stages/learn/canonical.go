package learn

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// combinations are rows of matrix times the features less their mean.
type combinations struct {
	matrix *mat.Dense
	mean   *mat.VecDense
}

// canonical holds pairs of functions of block and environment, each of unit variance, the most
// correlated first.
type canonical struct {
	operators, partners combinations
	count               int
}

var errConstant = errors.New("nothing in the block or in the environment varies, so there is nothing to learn; " +
	"the corpus may be frozen, or the sector empty for this block")

// canonicalCorrelation finds up to count pairs, by an SVD of the whitened cross-covariance.
func canonicalCorrelation(inside, outside, cross []*moments, count int) (canonical, error) {
	insideCov, _, _ := covariance(inside)
	outsideCov, _, _ := covariance(outside)
	crossCov, insideMean, outsideMean := covariance(cross)
	left, right := whitening(insideCov, insideMean), whitening(outsideCov, outsideMean)
	if left == nil || right == nil {
		return canonical{}, errConstant
	}
	var white, u, v, operators, partners mat.Dense
	var svd mat.SVD
	if white.Product(left, crossCov, right.T()); !svd.Factorize(&white, mat.SVDThin) {
		return canonical{}, errors.New("the SVD of the correlations did not converge")
	}
	svd.UTo(&u)
	svd.VTo(&v)
	count = min(count, u.RawMatrix().Cols)
	operators.Mul(u.Slice(0, u.RawMatrix().Rows, 0, count).T(), left)
	partners.Mul(v.Slice(0, v.RawMatrix().Rows, 0, count).T(), right)
	// The sign is free. This one makes a single bit's operator rise with its logit.
	for k := range count {
		if floats.Sum(operators.RawRowView(k)) < 0 {
			floats.Scale(-1, operators.RawRowView(k))
			floats.Scale(-1, partners.RawRowView(k))
		}
	}
	return canonical{combinations{&operators, insideMean}, combinations{&partners, outsideMean}, count}, nil
}

// whitening maps features to uncorrelated ones of unit variance. It drops the directions whose
// variance float32 cannot resolve, and is nil if none is left.
func whitening(cov *mat.Dense, mean *mat.VecDense) *mat.Dense {
	n := mean.Len()
	scales, correlation := make([]float64, n), mat.NewSymDense(n, nil)
	for i := range n {
		if m := mean.AtVec(i); cov.At(i, i) > 1e-5*m*m+1e-10 {
			scales[i] = 1 / math.Sqrt(cov.At(i, i)+0.01*m*m)
		}
		for j := range i + 1 {
			correlation.SetSym(i, j, cov.At(i, j)*scales[i]*scales[j])
		}
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	if !eigen.Factorize(correlation, true) {
		return nil
	}
	eigen.VectorsTo(&vectors)
	var rows []float64
	for k, value := range eigen.Values(nil) {
		for i := 0; i < n && value > 2e-4; i++ {
			rows = append(rows, vectors.At(i, k)*scales[i]/math.Sqrt(value))
		}
	}
	if rows == nil {
		return nil
	}
	return mat.NewDense(len(rows)/n, n, rows)
}

// pearson takes the means of f, g, f^2, g^2 and f g.
func pearson(m []float64) float64 {
	return (m[4] - m[0]*m[1]) / math.Sqrt(max((m[2]-m[0]*m[0])*(m[3]-m[1]*m[1]), 1e-30))
}
