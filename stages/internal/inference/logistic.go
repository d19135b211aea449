// Package inference finds the couplings of +-1 spins from their snapshots, by pseudolikelihood
// (Besag 1975): the probability of each spin, given the others.
package inference

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Couplings maximizes the sum of shares times ln(1/(1 + exp(-2 couplings . pattern))), where a pattern
// holds a spin times each of the sums that it is coupled to. They are NaN if the data cannot fix them.
func Couplings(patterns [][]float64, shares []float64) []float64 {
	n := len(patterns[0])
	couplings := make([]float64, n)
	for range 40 {
		gradient, curvature := mat.NewVecDense(n, nil), mat.NewSymDense(n, nil)
		for k, pattern := range patterns {
			if shares[k] > 0 {
				against, x := 1/(1+math.Exp(2*floats.Dot(couplings, pattern))), mat.NewVecDense(n, pattern)
				gradient.AddScaledVec(gradient, shares[k]*against, x)
				curvature.SymRankOne(curvature, 2*shares[k]*against*(1-against), x)
			}
		}
		var factors mat.Cholesky
		var step mat.VecDense
		if !factors.Factorize(curvature) || factors.SolveVecTo(&step, gradient) != nil {
			break
		}
		if floats.Add(couplings, step.RawVector().Data); step.Norm(2) < 1e-9 {
			return couplings
		}
	}
	return slices.Repeat([]float64{math.NaN()}, n)
}
