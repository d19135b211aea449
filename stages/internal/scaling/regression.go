package scaling

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
)

// regression is the generalized least squares of the ratios and at most one group. It is not safe for
// concurrent use.
type regression struct {
	// points has the ratios first.
	points     []Point
	ratioCount int
	// data has a column for each ratio's constant, for each constant of the group and for the group's
	// result, which are the unknowns, and then the values and the slopes.
	data                        *mat.Dense
	ratioUnknowns, unknownCount int
	// columns gives the constant of each point.
	columns []int
	// measured is the sample covariance of the points, and noise its regularized form.
	measured, noise *mat.SymDense
	// scale multiplies the group's slow corrections.
	scale float64

	covariance *mat.SymDense
	whitened   *mat.Dense
	terms      []correctionTerms
}

// model is one choice of all corrections.
type model struct {
	shared       sharedModel
	ratio, group localModel
}

func newRegression(ratios, group []Point) *regression {
	r := &regression{points: slices.Concat(ratios, group), ratioCount: len(ratios)}
	r.assignColumns(ratios)
	r.ratioUnknowns = r.unknownCount
	r.assignColumns(group)
	if len(group) > 0 {
		r.unknownCount++
		r.scale = scaleFactor * max(minResult, math.Abs(estimateResult(group)))
	}
	count := len(r.points)
	r.data = mat.NewDense(count, r.unknownCount+2, nil)
	for i, p := range r.points {
		r.data.Set(i, r.columns[i], 1)
		if i >= r.ratioCount {
			r.data.Set(i, r.unknownCount-1, p.Regressor)
		}
		r.data.Set(i, r.unknownCount, p.Value[0])
		r.data.Set(i, r.unknownCount+1, p.Slope)
	}
	r.measured, r.noise = estimateNoise(r.points)
	r.covariance, r.whitened = mat.NewSymDense(count, nil), mat.NewDense(count, r.unknownCount+2, nil)
	r.terms = make([]correctionTerms, count)
	return r
}

func (r *regression) assignColumns(points []Point) {
	columns := map[int]int{}
	for _, p := range points {
		if _, found := columns[p.Series]; !found {
			columns[p.Series] = r.unknownCount
			r.unknownCount++
		}
		r.columns = append(r.columns, columns[p.Series])
	}
}

// estimateResult returns the unweighted slope of a group's values against its regressor.
func estimateResult(group []Point) float64 {
	var rise, run float64
	for _, series := range SplitSeries(group) {
		first, last := series[0], series[len(series)-1]
		distance := last.Regressor - first.Regressor
		rise += (last.Value[0] - first.Value[0]) * distance
		run += distance * distance
	}
	return rise / run
}

// estimateNoise returns the jackknife covariance, and the one to fit with. The inverse of a covariance of
// p quantities from n bins is too large by (n-1)/(n-p-2) on average, which noise makes up for. As p
// approaches n/2, noise also drops the correlations.
func estimateNoise(points []Point) (measured, noise *mat.SymDense) {
	const minShrinkage = 1e-4
	measured, noise = mat.NewSymDense(len(points), nil), mat.NewSymDense(len(points), nil)
	for i := range points {
		var quantityCount float64
		for j := range points {
			if points[i].IsCorrelatedWith(&points[j]) {
				quantityCount++
			}
		}
		binCount := float64(len(points[i].Value) - 1)
		shrinkage := min(1, max(minShrinkage, math.Pow(2*quantityCount/binCount, 4)))
		inflation := (binCount - 1) / max(1, binCount-2-max(1, quantityCount*(1-shrinkage)))
		for j := range i + 1 {
			if !points[i].IsCorrelatedWith(&points[j]) {
				continue
			}
			covariance := points[i].Value.Covariance(points[j].Value)
			measured.SetSym(j, i, covariance)
			if j != i {
				covariance *= 1 - shrinkage
			}
			noise.SetSym(j, i, inflation*covariance)
		}
	}
	return measured, noise
}

// fillCovariance sets covariance to the noise plus the corrections.
func (r *regression) fillCovariance(m model) {
	r.covariance.CopySym(r.noise)
	raw := r.covariance.RawSymmetric()
	fill := func(first, end int, local localModel, scale float64) {
		for i := first; i < end; i++ {
			r.terms[i] = evaluateTerms(&r.points[i], float64(r.points[i].Size), m.shared, local, scale)
			for j := first; j <= i; j++ {
				raw.Data[j*raw.Stride+i] += local.computeCovariance(&r.terms[i], &r.terms[j])
			}
		}
	}
	fill(0, r.ratioCount, m.ratio, 1)
	fill(r.ratioCount, len(r.points), m.group, r.scale)
}

// likelihood is that of some points as a function of the coupling's offset, with the unknowns
// integrated out.
type likelihood struct {
	// chi2 is constant + 2 linear offset + quadratic offset^2.
	constant, linear, quadratic float64
	logDeterminant              float64
}

func (l likelihood) computeChi2(offset float64) float64 {
	return l.constant + offset*(2*l.linear+offset*l.quadratic)
}

func (l likelihood) computeLog(offset float64) float64 {
	return -(l.computeChi2(offset) + l.logDeterminant) / 2
}

// solution is the regression under one model.
type solution struct {
	model
	// likelihood is that of the group given the ratios, or of the ratios if there is no group.
	likelihood
	// At an offset, the group's result is normal with the mean result + sensitivity offset.
	result, sensitivity, variance float64
}

// solve reports false if the covariance or the design is singular.
func (r *regression) solve(m model) (_ solution, ok bool) {
	r.fillCovariance(m)
	root, ok := lapack64.Potrf(r.covariance.RawSymmetric())
	if !ok {
		return solution{}, false
	}
	r.whitened.Copy(r.data)
	blas64.Trsm(blas.Left, blas.Trans, 1, root, r.whitened.RawMatrix())
	s, ok := r.eliminate(root, len(r.points), r.unknownCount)
	s.model = m
	if ok && r.ratioCount > 0 && r.ratioCount < len(r.points) {
		// The leading block of a Cholesky factor is the factor of the leading block.
		var ratios solution
		ratios, ok = r.eliminate(root, r.ratioCount, r.ratioUnknowns)
		s.constant -= ratios.constant
		s.linear -= ratios.linear
		s.quadratic -= ratios.quadratic
		s.logDeterminant -= ratios.logDeterminant
	}
	return s, ok && !math.IsNaN(s.computeLog(1)+s.result)
}

// eliminate solves the normal equations of the first rowCount whitened points and pivotCount unknowns.
func (r *regression) eliminate(root blas64.Triangular, rowCount, pivotCount int) (s solution, ok bool) {
	width := r.unknownCount + 2
	values, slopes := width-2, width-1
	gram := make([]float64, width*width)
	for i := range rowCount {
		s.logDeterminant += 2 * math.Log(root.Data[i*root.Stride+i])
		row := r.whitened.RawRowView(i)
		for a, x := range row {
			for b := a; b < width && x != 0; b++ {
				gram[a*width+b] += x * row[b]
			}
		}
	}
	for pivot := range pivotCount {
		row := gram[pivot*width:][:width]
		if !(row[pivot] > 0) {
			return s, false
		}
		s.logDeterminant += math.Log(row[pivot])
		s.result, s.sensitivity, s.variance = row[values]/row[pivot], row[slopes]/row[pivot], 1/row[pivot]
		for a := pivot + 1; a < width; a++ {
			for b := a; b < width; b++ {
				gram[a*width+b] -= row[a] * row[b] / row[pivot]
			}
		}
	}
	s.constant, s.linear = gram[values*width+values], gram[values*width+slopes]
	s.quadratic = gram[slopes*width+slopes]
	return s, true
}

// countDegreesOfFreedom is for the group if there is one, and otherwise for the ratios with a free offset.
func (r *regression) countDegreesOfFreedom() float64 {
	if r.ratioCount == len(r.points) {
		return float64(r.ratioCount - r.ratioUnknowns - 1)
	}
	return float64(len(r.points) - r.ratioCount - r.unknownCount + r.ratioUnknowns)
}
