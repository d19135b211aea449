package hamiltonian

import (
	"math"
	"slices"

	"blockspin/stages/internal/lattice"
)

// InteractionKind selects the function that an Interaction is.
type InteractionKind int

// The kinds of Interaction.
const (
	// Product multiplies the values of the states. It is the only kind for real spins.
	Product InteractionKind = iota
	// Delta is 1 if all states are equal, and otherwise 0.
	Delta
	// Cosine is cos(2 pi/q * sum of Charges[i] * state index i), for q states.
	Cosine
	// Table looks the state indices up in Values.
	Table
)

// Interaction is a function of the states of some spins. The zero value is the product.
type Interaction struct {
	Kind InteractionKind
	// Charges has one element for each argument of Cosine.
	Charges []int
	// Values has q^arguments elements for Table. The last argument varies fastest.
	Values []float64
}

// Evaluate returns the value for discrete spins, given the index in space.States of each argument's state.
func (f Interaction) Evaluate(space Space, states []int) float64 {
	stateCount := len(space.States)
	switch f.Kind {
	case Delta:
		if slices.Min(states) == slices.Max(states) {
			return 1
		}
		return 0
	case Cosine:
		phase := 0
		for i, state := range states {
			phase += f.Charges[i] * state
		}
		return ComputeCosine(phase, stateCount)
	case Table:
		index := 0
		for _, state := range states {
			index = index*stateCount + state
		}
		return f.Values[index]
	default:
		product := 1.0
		for _, state := range states {
			product *= space.States[state]
		}
		return product
	}
}

// ComputeCosine returns cos(2 pi numerator/denominator), with the same bits on every processor. Rational values
// are exact.
func ComputeCosine(numerator, denominator int) float64 {
	numerator = (numerator%denominator + denominator) % denominator
	numerator = min(numerator, denominator-numerator)
	if 4*numerator > denominator {
		return -ComputeCosine(denominator-2*numerator, 2*denominator)
	}
	angle := 2 * math.Pi * float64(numerator) / float64(denominator)
	sum := 1.0
	for order := 24.0; order > 0; order -= 2 {
		sum = 1 - sum*angle*angle/(order*(order-1))
	}
	if rational := math.Round(2*sum) / 2; math.Abs(sum-rational) < 1e-14 {
		return rational
	}
	return sum
}

// Expand returns the interaction on one support as a polynomial in the fields of space. For spins of more than two
// states it has one monomial for each combination of states in which the value is not zero.
func (f Interaction) Expand(space Space, support Support) (sum Polynomial) {
	if space.Real() {
		return Polynomial{{Weight: 1, Factors: support.Spins, Origins: support.Origins}}
	}
	distinct := listDistinct(support.Spins)
	switch {
	case f.Kind == Product:
		sum = Polynomial{{Weight: 1}}
		for _, spin := range distinct {
			sum = sum.Multiply(space.ExpandFunction(spin, func(state int) float64 {
				return f.Evaluate(space, slices.Repeat([]int{state}, countOccurrences(support.Spins, spin)))
			}))
		}
	case f.Kind == Cosine && space.Signs():
		// The cosine is the product of (-1)^(charge * state).
		sum = Polynomial{{Weight: 1}}
		for i, spin := range support.Spins {
			sum = sum.Multiply(space.ExpandFunction(spin, func(state int) float64 {
				return ComputeCosine(f.Charges[i]*state, 2)
			}))
		}
		sum = sum.CancelSquares()
	case f.Kind == Delta:
		for state := range space.States {
			sum = append(sum, space.expandStates(distinct, slices.Repeat([]int{state}, len(distinct)), 1)...)
		}
	default:
		sum = f.expandTable(space, support.Spins, distinct)
	}
	for i := range sum {
		sum[i].Origins = support.Origins
	}
	return sum
}

// expandTable enumerates the states of the distinct spins.
func (f Interaction) expandTable(space Space, spins, distinct []lattice.Spin) (sum Polynomial) {
	states, arguments := make([]int, len(distinct)), make([]int, len(spins))
	for hasNext := true; hasNext; hasNext = AdvanceStates(states, len(space.States)) {
		for i, spin := range spins {
			arguments[i] = states[slices.Index(distinct, spin)]
		}
		if value := f.Evaluate(space, arguments); value != 0 {
			sum = append(sum, space.expandStates(distinct, states, value)...)
		}
	}
	return sum
}

// CountMonomials returns an upper bound on the length of Expand, without expanding.
func (f Interaction) CountMonomials(space Space, support Support) float64 {
	spinCount, base := float64(len(listDistinct(support.Spins))), float64(len(space.States))
	switch {
	case space.Real(), space.Signs() && f.Kind == Cosine:
		return 1
	case f.Kind == Product && space.Signs() && space.States[0] == -space.States[1]:
		return 1
	case f.Kind == Product && !space.Signs() && slices.Contains(space.States, 0):
		base--
	case f.Kind == Delta && space.Signs():
		return 2 * math.Pow(base, spinCount)
	case f.Kind == Delta:
		return base
	case f.Kind == Table && space.Signs():
		base = 4
	}
	return math.Pow(base, spinCount)
}

// AdvanceStates increments states as a number in base stateCount, the last digit fastest. After the last
// combination it resets them to zero and returns false.
func AdvanceStates(states []int, stateCount int) bool {
	for i := len(states) - 1; i >= 0; i-- {
		if states[i]++; states[i] < stateCount {
			return true
		}
		states[i] = 0
	}
	return false
}

// ExpandFunction returns a function of the state index of one discrete spin as a polynomial in its fields.
func (s Space) ExpandFunction(spin lattice.Spin, getValue func(state int) float64) (sum Polynomial) {
	if s.Signs() {
		sum = Polynomial{
			{Weight: (getValue(0) + getValue(1)) / 2},
			{Weight: s.GetSign(1) * (getValue(1) - getValue(0)) / 2, Factors: []lattice.Spin{spin}},
		}
	} else {
		for state := range s.States {
			field := lattice.Spin{Field: spin.Field*s.Width() + state, At: spin.At}
			sum = append(sum, Monomial{Weight: getValue(state), Factors: []lattice.Spin{field}})
		}
	}
	return slices.DeleteFunc(sum, func(m Monomial) bool { return m.Weight == 0 })
}

// expandStates returns weight times the indicator that each of some distinct spins is in its state.
func (s Space) expandStates(spins []lattice.Spin, states []int, weight float64) Polynomial {
	product := Polynomial{{Weight: weight}}
	for i, spin := range spins {
		if s.Signs() {
			product = product.Multiply(Polynomial{{Weight: 0.5},
				{Weight: s.GetSign(states[i]) / 2, Factors: []lattice.Spin{spin}}})
		} else {
			product[0].Factors = append(product[0].Factors, lattice.Spin{Field: spin.Field*s.Width() + states[i], At: spin.At})
		}
	}
	return product
}

func listDistinct(spins []lattice.Spin) (distinct []lattice.Spin) {
	for _, spin := range spins {
		if !slices.Contains(distinct, spin) {
			distinct = append(distinct, spin)
		}
	}
	return distinct
}

func countOccurrences(spins []lattice.Spin, spin lattice.Spin) (count int) {
	for _, other := range spins {
		if other == spin {
			count++
		}
	}
	return count
}
