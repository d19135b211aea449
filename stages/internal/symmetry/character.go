package symmetry

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// Irrep is an irreducible representation of a finite group over the real numbers. A complex representation and its
// conjugate form one, of twice the dimension.
type Irrep struct {
	Name      string
	Dimension int
	// Spin is the angular momentum of a representation of a point group.
	Spin int
	// Weights holds the coefficient of each group element in the projector on the representation. It is proportional
	// to the character.
	Weights []float64
}

// findIrreps returns the unnamed representations, the trivial one first and then by dimension and character.
//
// Their projectors are the idempotents of the center of the group algebra (Burnside's method). Multiplication by a
// generic class function is a symmetric matrix in the orthonormal basis of class sums, with those as its eigenvectors.
func findIrreps(table MultiplicationTable) (irreps []Irrep) {
	classes, sizes := findClasses(table)
	product := mat.NewSymDense(len(sizes), nil)
	for a, row := range table {
		for b, c := range row {
			if i, j := classes[b], classes[c]; i <= j {
				coefficient := math.Sin(float64((1 + classes[a]) * (1 + classes[a])))
				product.SetSym(i, j, product.At(i, j)+coefficient/math.Sqrt(sizes[i]*sizes[j]))
			}
		}
	}
	var eigen mat.EigenSym
	var vectors mat.Dense
	eigen.Factorize(product, true)
	eigen.VectorsTo(&vectors)
	for k := range sizes {
		irrep, indicator := Irrep{Weights: make([]float64, len(table))}, 0.0
		for g, class := range classes {
			irrep.Weights[g] = vectors.At(0, k) * vectors.At(class, k) / math.Sqrt(sizes[class])
		}
		for g := range table {
			indicator += irrep.Weights[table[g][g]]
		}
		// The projector's rank is d^2, d^2/2 or d^2/4 for a real, complex or quaternionic Frobenius-Schur indicator.
		rank := irrep.Weights[0] * float64(len(table))
		irrep.Dimension = int(math.Round(math.Sqrt(rank * math.Exp2(float64(1-cmp.Compare(math.Round(indicator), 0))))))
		irreps = append(irreps, irrep)
	}
	slices.SortFunc(irreps, func(a, b Irrep) int {
		return cmp.Or(a.Dimension-b.Dimension, slices.CompareFunc(b.Weights, a.Weights, func(x, y float64) int {
			return cmp.Compare(math.Round(1e8*(x-y)), 0)
		}))
	})
	return irreps
}

// findClasses returns the index of each element's conjugacy class, united with that of its inverse, and their sizes.
func findClasses(table MultiplicationTable) (classes []int, sizes []float64) {
	classes = slices.Repeat([]int{-1}, len(table))
	inverses := table.ListInverses()
	for g := range table {
		if classes[g] < 0 {
			for h := range table {
				conjugate := table[table[h][g]][inverses[h]]
				classes[conjugate], classes[inverses[conjugate]] = len(sizes), len(sizes)
			}
			sizes = append(sizes, 0)
		}
		sizes[classes[g]]++
	}
	return classes, sizes
}

// isContainedIn reports whether the representation occurs in one with the given character, or with any multiple of it.
func (r Irrep) isContainedIn(character []float64) bool {
	return floats.Dot(r.Weights, character) > 1e-3*floats.Norm(r.Weights, 2)*floats.Norm(character, 2)
}

// mergeByName returns one representation for each name, which is the direct sum of those that have it.
func mergeByName(irreps []Irrep) (merged []Irrep) {
	for _, irrep := range irreps {
		i := slices.IndexFunc(merged, func(other Irrep) bool { return other.Name == irrep.Name })
		if i < 0 {
			irrep.Weights = slices.Clone(irrep.Weights)
			merged = append(merged, irrep)
			continue
		}
		merged[i].Dimension += irrep.Dimension
		floats.Add(merged[i].Weights, irrep.Weights)
	}
	return merged
}
