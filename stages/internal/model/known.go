package model

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"blockspin/stages/internal/hamiltonian"
	"blockspin/stages/internal/lattice"
)

// Known is an operator that is written down and not learned, compiled for one block. It is defined up to a constant.
type Known struct {
	// Name is shared by the components of a vector, which Component distinguishes, and by the members of a multiplet
	// of an internal symmetry. Component x is normal to the planes of constant x.
	Name, Component, Member string
	// The operator is the sum of Terms and Products.
	Terms    []Term
	Products []Product
	// Gradient marks the derivative of another operator.
	Gradient bool
}

// Product is a weight times two or more sums of terms, which are not multiplied out.
type Product struct {
	Weight  float64
	Factors [][]Term
}

// Term is a weight times a product of the signs of fields, given by their indices in the block, or one real field.
type Term struct {
	Weight float64
	Spins  []int
}

// Label names one component, as in dA_x.
func (k Known) Label() string {
	parts := slices.DeleteFunc([]string{k.Name, k.Member, k.Component}, func(part string) bool { return part == "" })
	return strings.Join(parts, "_")
}

// add adds weight times a product of sums. It does nothing if one of them is empty.
func (k *Known) add(weight float64, factors ...[]Term) {
	switch {
	case slices.ContainsFunc(factors, func(sum []Term) bool { return len(sum) == 0 }):
	case len(factors) > 1:
		k.Products = append(k.Products, Product{weight, factors})
	default:
		for _, term := range factors[0] {
			k.Terms = append(k.Terms, Term{weight * term.Weight, term.Spins})
		}
	}
}

func (k *Known) isZero() bool { return len(k.Terms)+len(k.Products) == 0 }

// maxSignTerms bounds the products of signs that a density may expand into at one position.
const maxSignTerms = 1 << 15

// blockCompiler turns densities into sums of Terms on one block.
type blockCompiler struct {
	block         lattice.Block
	width         int
	displacements []lattice.Point
}

// uniform is the axis that selects a plain mean, not weighted by position.
const uniform = -1

func newBlockCompiler(h *hamiltonian.Hamiltonian, block lattice.Block) blockCompiler {
	return blockCompiler{block, h.Space.Width(), block.ComputeDisplacements()}
}

// average returns the sum of each monomial's mean over the positions at which it fits, without constants. Unless axis
// is uniform, each position is weighted by twice its displacement from the block's center along axis.
func (c blockCompiler) average(density hamiltonian.Polynomial, axis int) (terms []Term) {
	for _, m := range density.Collect() {
		placements := c.listPlacements(m)
		for _, indices := range placements {
			weight := m.Weight / float64(len(placements))
			if axis != uniform {
				weight *= 2 * c.getDisplacement(indices, axis)
			}
			if weight != 0 {
				terms = append(terms, Term{weight, indices})
			}
		}
	}
	if c.width > 1 {
		return c.convertBitsToSigns(terms)
	}
	return terms
}

// listPlacements returns the indices of a monomial's factors for each translation that fits in the block.
func (c blockCompiler) listPlacements(m hamiltonian.Monomial) (placements [][]int) {
	for _, origin := range c.block.Shape.Positions() {
		var indices []int
		for _, factor := range lattice.Translate(m.Factors, origin) {
			if index, found := c.block.FindIndex(factor); found {
				indices = append(indices, index)
			}
		}
		if len(indices) > 0 && len(indices) == len(m.Factors) && m.Origins.Has(origin) {
			placements = append(placements, indices)
		}
	}
	return placements
}

// getDisplacement returns the mean displacement of some spins along an axis, which is exactly 0 at the center.
func (c blockCompiler) getDisplacement(indices []int, axis int) (mean float64) {
	for _, index := range indices {
		mean += c.displacements[index][axis] / float64(len(indices))
	}
	const resolution = 1 << 30
	return math.Round(mean*resolution) / resolution
}

// convertBitsToSigns substitutes (1 - sign)/2 for each bit, and drops constants.
func (c blockCompiler) convertBitsToSigns(bitTerms []Term) (terms []Term) {
	indices, largest := map[string]int{}, 0.0
	for _, product := range bitTerms {
		for subset := 1; subset < 1<<len(product.Spins); subset++ {
			term := Term{Weight: math.Ldexp(product.Weight, -len(product.Spins))}
			for k, index := range product.Spins {
				if subset>>k&1 == 1 {
					term = Term{-term.Weight, append(term.Spins, index)}
				}
			}
			key := fmt.Sprint(term.Spins)
			if _, seen := indices[key]; !seen {
				indices[key], terms = len(terms), append(terms, Term{Spins: term.Spins})
			}
			terms[indices[key]].Weight += term.Weight
			largest = max(largest, math.Abs(term.Weight))
		}
	}
	// The signs of a spin's states have a constant sum, so equal weights on all of them are a constant too.
	for index, spin := range c.block.Spins {
		first, found := indices[fmt.Sprint([]int{index})]
		if !found || spin.Field%c.width != 0 {
			continue
		}
		var equal []int
		for state := range c.width {
			other, _ := c.block.FindIndex(lattice.Spin{Field: spin.Field + state, At: spin.At})
			if i, found := indices[fmt.Sprint([]int{other})]; found && terms[i].Weight == terms[first].Weight {
				equal = append(equal, i)
			}
		}
		for k := 0; len(equal) == c.width && k < c.width; k++ {
			terms[equal[k]].Weight = 0
		}
	}
	return slices.DeleteFunc(terms, func(term Term) bool { return math.Abs(term.Weight) <= 1e-12*largest })
}

// isTooLong reports whether a density expands into more than maxSignTerms products of signs at one position.
func (c blockCompiler) isTooLong(density hamiltonian.Polynomial) bool {
	count := 0.0
	for _, m := range density {
		count += math.Ldexp(1, len(m.Factors))
	}
	return c.width > 1 && count > maxSignTerms
}

// compileDerivative returns an operator's derivative along an axis by the product rule, or for a current a db - b da.
func (c blockCompiler) compileDerivative(operator hamiltonian.Operator, axis int) Known {
	known := Known{Name: operator.Name, Member: operator.Member, Component: lattice.AxisName(axis)}
	if !operator.IsCurrent {
		known.Name, known.Gradient = "d"+operator.Name, true
	}
	for _, product := range operator.Products {
		for index, density := range product.Densities {
			factors, weight := c.averageAll(product.Densities), product.Weight
			factors[index] = c.average(density, axis)
			if operator.IsCurrent && index == 0 {
				weight = -weight
			}
			known.add(weight, factors...)
		}
	}
	return known
}

func (c blockCompiler) averageAll(densities []hamiltonian.Polynomial) (means [][]Term) {
	for _, density := range densities {
		means = append(means, c.average(density, uniform))
	}
	return means
}

// Known compiles the Hamiltonian's operators that fit in a block, followed by their gradients.
func (s Spec) Known(block lattice.Block) []Known {
	h := s.Hamiltonian()
	c := newBlockCompiler(h, block)
	var operators, gradients []Known
	for _, operator := range h.Operators {
		if slices.ContainsFunc(operator.Products[0].Densities, c.isTooLong) {
			continue
		}
		value, isAveraged := Known{Name: operator.Name, Member: operator.Member}, true
		for _, product := range operator.Products {
			factors := c.averageAll(product.Densities)
			value.add(product.Weight, factors...)
			isAveraged = isAveraged && !slices.ContainsFunc(factors, func(sum []Term) bool { return len(sum) < 2 })
		}
		if !value.isZero() && !operator.IsCurrent && (isAveraged || !operator.NeedsAverage) {
			operators = append(operators, value)
		}
		for axis := 0; axis < len(block.Shape) && isAveraged && (operator.HasGradient || operator.IsCurrent); axis++ {
			switch derivative := c.compileDerivative(operator, axis); {
			case derivative.isZero():
			case operator.IsCurrent:
				operators = append(operators, derivative)
			default:
				gradients = append(gradients, derivative)
			}
		}
	}
	return append(operators, gradients...)
}
