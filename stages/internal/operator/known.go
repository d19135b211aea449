package operator

import (
	"reflect"
	"slices"

	"blockspin/stages/internal/model"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/simd"
)

// polynomial is a sum of terms as its value with all spins up, and the change that each term's
// being -1 makes.
type polynomial struct {
	terms   []model.Term
	inOrder []int32
	changes []float32
	allUp   float32
	// uniform lists the spins if the terms are single ones of equal weight, which are quick to count.
	uniform []int
}

// formula is a known operator, by the indices of its polynomials: sum plus weighted products.
type formula struct {
	sum      int
	products []product
}

type product struct {
	weight  float32
	factors []int
}

// addKnown takes the index in Spins of each spin of the block that known was compiled for.
func (s *Set) addKnown(known model.Known, indices []int) {
	addPolynomial := func(terms []model.Term) int {
		terms = slices.Clone(terms)
		for t, term := range terms {
			terms[t].Spins = make([]int, len(term.Spins))
			for i, spin := range term.Spins {
				terms[t].Spins[i] = indices[spin]
			}
		}
		return s.polynomialOf(terms)
	}
	f := formula{sum: addPolynomial(known.Terms)}
	for _, p := range known.Products {
		one := product{weight: float32(p.Weight)}
		for _, factor := range p.Factors {
			one.factors = append(one.factors, addPolynomial(factor))
		}
		f.products = append(f.products, one)
	}
	s.known = append(s.known, f)
}

// polynomialOf shares the polynomials that several operators have in common.
func (s *Set) polynomialOf(terms []model.Term) int {
	if i := slices.IndexFunc(s.polynomials, func(p polynomial) bool { return reflect.DeepEqual(p.terms, terms) }); i >= 0 {
		return i
	}
	p, total := polynomial{terms: terms}, 0.0
	for t, term := range terms {
		p.inOrder, p.changes, total = append(p.inOrder, int32(t)), append(p.changes, float32(-2*term.Weight)), total+term.Weight
	}
	p.allUp = float32(total)
	if !slices.ContainsFunc(terms, func(t model.Term) bool { return len(t.Spins) > 1 || t.Weight != terms[0].Weight }) {
		for _, term := range terms {
			p.uniform = append(p.uniform, term.Spins[0])
		}
	}
	s.polynomials = append(s.polynomials, p)
	return len(s.polynomials) - 1
}

func (e *Evaluator) computeKnown(values simd.Matrix, data multispin.Array, at []int32) {
	if e.sums == nil {
		e.sums = make([]simd.Floats, len(e.polynomials)+2)
	}
	for i, p := range e.polynomials {
		if p.uniform != nil {
			e.at = e.at[:0]
			for _, spin := range p.uniform {
				e.at = append(e.at, at[spin])
			}
			data.Sum(&e.adder, &e.sums[i], e.at, float32(p.terms[0].Weight), 0)
			continue
		}
		if data.Reals != nil {
			sumReal(e.sums[i][:], p.terms, data.Reals, at)
			continue
		}
		e.products = slices.Grow(e.products[:0], len(p.terms))[:len(p.terms)]
		for t, term := range p.terms {
			e.products[t] = data.Signs[at[term.Spins[0]]]
			for _, i := range term.Spins[1:] {
				simd.Xor(e.products[t:t+1], e.products[t:], data.Signs[at[i]:])
			}
		}
		if len(p.terms) > 0 {
			simd.Expand(&e.sums[i], e.products, p.inOrder, p.changes, p.allUp)
		}
	}
	for k, f := range e.known {
		copy(values.Row(k), e.sums[f.sum][:])
		for _, p := range f.products {
			e.addProduct(values.Row(k), p)
		}
	}
}

// sumReal takes terms of one spin each, which are all that real models and written operators have.
func sumReal(sum []float32, terms []model.Term, spins []simd.Floats, at []int32) {
	clear(sum)
	for _, term := range terms {
		simd.AddScaled(sum, spins[at[term.Spins[0]]][:], float32(term.Weight))
	}
}

// addProduct needs two factors or more.
func (e *Evaluator) addProduct(sum []float32, p product) {
	partial, next, last := e.sums[len(e.polynomials)][:], e.sums[len(e.polynomials)+1][:], len(p.factors)-1
	simd.Affine(partial, e.sums[p.factors[0]][:], p.weight, 0)
	for _, factor := range p.factors[1:last] {
		clear(next)
		simd.AddProduct(next, partial, e.sums[factor][:])
		partial, next = next, partial
	}
	simd.AddProduct(sum, partial, e.sums[p.factors[last]][:])
}
