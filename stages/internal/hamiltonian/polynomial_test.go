package hamiltonian

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"blockspin/stages/internal/lattice"
)

// evaluateOnRing returns a polynomial at one site of a ring of spins, given their state indices.
func evaluateOnRing(p Polynomial, space Space, states []int, origin int) (sum float64) {
	for _, m := range p {
		value := m.Weight
		for _, factor := range m.Factors {
			switch state := states[(origin+factor.At[0])%len(states)]; {
			case space.Signs() && space.States[state] == slices.Min(space.States):
				value = -value
			case !space.Signs() && state != factor.Field:
				value = 0
			}
		}
		sum += value
	}
	return sum
}

func newChainSupport(positions ...int) (support Support) {
	for _, x := range positions {
		support.Spins = append(support.Spins, lattice.Spin{At: lattice.Vector{x}})
	}
	return support
}

func TestExpansionsEqualTheirInteractionsInEveryState(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, values := range [][]float64{{-1, 1}, {1, 0}, {-1, 0, 1}, {2, 0.5, -3, 1}, ListStateIndices(5)} {
		space, q := Space{Spins: 1, States: values}, len(values)
		table := make([]float64, q*q*q)
		for index := range table {
			table[index] = float64(random.IntN(4) - 1)
		}
		for _, c := range []struct {
			Interaction
			formula func(a, b, c int) float64
		}{
			{Interaction{}, func(a, b, c int) float64 { return values[a] * values[b] * values[c] }},
			{Interaction{Kind: Delta}, func(a, b, c int) float64 { return map[bool]float64{true: 1}[a == b && b == c] }},
			{Interaction{Kind: Cosine, Charges: []int{1, 2, -1}}, func(a, b, c int) float64 {
				return math.Cos(2 * math.Pi * float64(a+2*b-c) / float64(q))
			}},
			{Interaction{Kind: Table, Values: table}, func(a, b, c int) float64 { return table[a*q*q+b*q+c] }},
		} {
			for _, sites := range [][]int{{0, 1, 2}, {2, 0, 1}, {1, 0, 1}} {
				support := newChainSupport(sites...)
				expansion, states := c.Expand(space, support), make([]int, 3)
				if bound := c.CountMonomials(space, support); float64(len(expansion)) > bound {
					t.Errorf("kind %d of %v: %d monomials exceed the bound %g", c.Kind, values, len(expansion), bound)
				}
				for hasNext := true; hasNext; hasNext = AdvanceStates(states, q) {
					arguments := []int{states[sites[0]], states[sites[1]], states[sites[2]]}
					expected := c.formula(arguments[0], arguments[1], arguments[2])
					direct, expanded := c.Evaluate(space, arguments), evaluateOnRing(expansion.Merge(), space, states, 0)
					if math.Abs(direct-expected) > 1e-12 || math.Abs(expanded-expected) > 1e-12 {
						t.Fatalf("kind %d of %v at %v in %v: %g and %g, expected %g", c.Kind, values, sites, states, direct, expanded,
							expected)
					}
				}
			}
		}
	}
}

func TestCanonicalFormIdentifiesDensitiesUpToAConstant(t *testing.T) {
	space, bond := Space{Spins: 1, States: []float64{-1, 0, 1}}, newChainSupport(0, 1)
	// For spin 1, delta(s, s') = 1 + s s'/2 + 3 s^2 s'^2/2 - s^2 - s'^2, and cos(2 pi (a - b)/3) = (3 delta - 1)/2.
	expand := func(weight float64, sites ...int) Polynomial {
		return Interaction{}.Expand(space, newChainSupport(sites...)).Scale(weight)
	}
	delta := Interaction{Kind: Delta}.Expand(space, bond)
	canonical := delta.Canonicalize(space)
	powers := slices.Concat(expand(0.5, 3, 4), expand(1.5, 0, 0, 1, 1), expand(-2, 5, 5))
	cosine := Interaction{Kind: Cosine, Charges: []int{1, -1}}.Expand(space, bond)
	if !canonical.Equal(powers.Canonicalize(space)) || !canonical.Scale(1.5).Equal(cosine.Canonicalize(space)) {
		t.Errorf("equal densities differ from %v", canonical)
	}
	if canonical.Equal(slices.Concat(powers, expand(1e-3, 0)).Canonicalize(space)) {
		t.Error("a small field is not noticed")
	}
	states, difference := make([]int, 4), math.NaN()
	for hasNext := true; hasNext; hasNext = AdvanceStates(states, 3) {
		sum := 0.0
		for origin := range states {
			sum += evaluateOnRing(delta, space, states, origin) - evaluateOnRing(canonical, space, states, origin)
		}
		if math.Abs(sum-difference) > 1e-12 {
			t.Fatalf("in %v the canonical form differs by %g, and before by %g", states, sum, difference)
		}
		difference = sum
	}
}

func TestComputeCosineMatchesTheLibrary(t *testing.T) {
	for denominator := 1; denominator <= 128; denominator++ {
		for numerator := -denominator; numerator <= denominator; numerator++ {
			actual, expected := ComputeCosine(numerator,
				denominator), math.Cos(2*math.Pi*float64(numerator)/float64(denominator))
			if math.Abs(actual-expected) > 2e-15 || math.Abs(expected) < 1e-9 && actual != 0 {
				t.Fatalf("cos(2 pi %d/%d) is %g, expected %g", numerator, denominator, actual, expected)
			}
		}
	}
}

func TestOrderParametersOfLabelsAndAnglesHaveLengthOneAndMeanZero(t *testing.T) {
	for _, space := range []Space{{Spins: 1, States: ListStateIndices(5), Potts: true},
		{Spins: 1, States: ListStateIndices(6), Clock: true}} {
		components := space.buildOrderParameter([]int{0})
		sums := make([]float64, len(components))
		for state := range space.States {
			square := 0.0
			for index, component := range components {
				value := evaluateOnRing(component, space, []int{state}, 0)
				square += value * value
				sums[index] += value
			}
			if math.Abs(square-1) > 1e-12 {
				t.Errorf("%+v: state %d has the squared length %g", space, state, square)
			}
		}
		if slices.Max(sums) > 1e-12 || slices.Min(sums) < -1e-12 {
			t.Errorf("%+v: the states sum to %v", space, sums)
		}
	}
}
