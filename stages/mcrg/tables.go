package mcrg

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/stats"
)

const scoreTable = "score"

func (l layout) tables(bins stats.Bins, from corpus.Outline) map[string]*artifacts.Table {
	invariance := l.checkInvariance(bins, from)
	exponents := artifacts.NewTable("step", "exponent", "value", "error", "note")
	score := artifacts.NewTable(
		"step", "size", "information", "information_error", "nearest", "nearest_error", "next_nearest",
		"next_nearest_error", "y_t", "y_t_error", "y_h", "y_h_error",
	)
	for step := range 1 + l.Steps {
		kept := l.information(bins, step)
		row := []any{step, l.size.Coarsened(l.Factor, step).Cell(), kept.Value, kept.Error}
		for _, coupling := range bins.Jackknife(func(mean []float64) []float64 { return l.near.Couplings(l.level(mean, step).near) }) {
			row = append(row, coupling[0], coupling.Estimate().Error)
		}
		for k, operators := range [][2]int{{0, l.even}, {l.even, len(l.operators)}} {
			value, slope := l.estimateWithSlope(bins, func(mean []float64) float64 {
				return l.exponent(mean, step, operators[0], operators[1])
			})
			e, note := invariance.Correct(value.Estimate(), slope), invariance.Note
			if math.IsNaN(e.Value+e.Error) && !invariance.IsRefused {
				note = "the largest eigenvalue is not real and positive"
			}
			row = append(row, e.Value, e.Error)
			if step > 0 {
				exponents.Add(step, []string{"y_t", "y_h"}[k], e.Value, e.Error, note)
			}
		}
		score.Add(row...)
	}
	return map[string]*artifacts.Table{runner.MainTable: exponents, scoreTable: score}
}

// exponent solves <S' S> = <S' S'> T, in connected correlations of some operators after and before a
// step. T is the derivative of the new couplings by the old, and its largest eigenvalue is factor^y.
func (l layout) exponent(mean []float64, step, first, end int) float64 {
	if step == 0 {
		return math.NaN()
	}
	now, before, n := l.level(mean, step), l.level(mean, step-1), len(l.operators)
	own, across := mat.NewDense(end-first, end-first, nil), mat.NewDense(end-first, end-first, nil)
	for i := first; i < end; i++ {
		for j := first; j < end; j++ {
			own.Set(i-first, j-first, now.own[i*n+j]-now.means[i]*now.means[j])
			across.Set(i-first, j-first, now.before[i*n+j]-now.means[i]*before.means[j])
		}
	}
	var derivative mat.Dense
	var eigen mat.Eigen
	if derivative.Solve(own, across) != nil || math.IsNaN(mat.Sum(&derivative)) ||
		!eigen.Factorize(&derivative, mat.EigenNone) {
		return math.NaN()
	}
	largest := slices.MaxFunc(eigen.Values(nil), func(a, b complex128) int { return cmp.Compare(real(a), real(b)) })
	if imag(largest) != 0 {
		return math.NaN()
	}
	return math.Log(real(largest)) / math.Log(float64(l.Factor))
}

// information is how much better a block spin is predicted with its environment's grade than without,
// in nats. Each bin is predicted from the counts of the others, so it is a held-out lower bound.
func (l layout) information(bins stats.Bins, step int) stats.Estimate {
	total, gains, bin := make([]float64, 2*grades), stats.NewBins(bins.Len(), 2), 0
	bins.Rewrite(func(_ float64, sums []float64) { floats.Add(total, l.level(sums, step).grades) })
	bins.Rewrite(func(samples float64, sums []float64) {
		own, gain := l.level(sums, step).grades, gains.Count(bin, samples)
		others, spins := floats.SubTo(make([]float64, len(own)), total, own), [2]float64{}
		floats.AddConst(0.5, others)
		for k, count := range others {
			spins[k%2] += count
		}
		for k, count := range own {
			gain[0] += count * math.Log(others[k]/(others[k]+others[k^1])*(spins[0]+spins[1])/spins[k%2])
			gain[1] += count
		}
		bin++
	})
	return gains.Estimate(func(mean []float64) float64 { return mean[0] / mean[1] })
}
