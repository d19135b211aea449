package symmetry

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/simd"
)

// Action is what a symmetry does to a block: spin i takes the value of spin From[i], negated if Negate[i].
type Action struct {
	From   []int  `json:"from"`
	Negate []bool `json:"negate"`
	// Angle then rotates the first two components of every real vector, in radians. Those are spins i and
	// i + SiteCount, for each i below SiteCount.
	Angle     float64 `json:"angle,omitempty"`
	SiteCount int     `json:"site_count,omitempty"`
}

// Apply writes the image of a block into the given lanes of to, which must be clear.
func (a Action) Apply(to, from multispin.Array, lanes []simd.Lanes) {
	for i, j := range a.From {
		to.Take(i, from, j, a.Negate[i], lanes)
	}
	if a.Angle == 0 {
		return
	}
	sine, cosine := float32(math.Sin(a.Angle)), float32(math.Cos(a.Angle))
	for site := range a.SiteCount {
		x, y := &to.Reals[site], &to.Reals[site+a.SiteCount]
		for index, word := range lanes[0] {
			for ; word != 0; word &= word - 1 {
				lane := 64*index + bits.TrailingZeros64(word)
				x[lane], y[lane] = cosine*x[lane]-sine*y[lane], sine*x[lane]+cosine*y[lane]
			}
		}
	}
}

func newIdentity(spinCount int) Action {
	identity := Action{From: make([]int, spinCount), Negate: make([]bool, spinCount)}
	for i := range identity.From {
		identity.From[i] = i
	}
	return identity
}

// Then applies a, whose Angle must be 0, and then b.
func (a Action) Then(b Action) Action {
	both := Action{make([]int, len(a.From)), make([]bool, len(a.From)), b.Angle, b.SiteCount}
	for i, j := range b.From {
		both.From[i], both.Negate[i] = a.From[j], a.Negate[j] != b.Negate[i]
	}
	return both
}

func (a Action) isEqual(b Action) bool {
	return slices.Equal(a.From, b.From) && slices.Equal(a.Negate, b.Negate) && a.Angle == b.Angle
}

// EncodeKey returns a string that is equal for equal actions.
func (a Action) EncodeKey() string {
	key := binary.AppendUvarint(nil, math.Float64bits(a.Angle))
	for i, from := range a.From {
		if a.Negate[i] {
			from = ^from
		}
		key = binary.AppendVarint(key, int64(from))
	}
	return string(key)
}

// generateGroup returns the products of generators, the identity first. isComplete is false if there are more than
// maxOrder, and only some are then returned.
func generateGroup(identity Action, generators []Action, maxOrder int) (group []Action, isComplete bool) {
	group = []Action{identity}
	seen := map[string]bool{identity.EncodeKey(): true}
	for i := 0; i < len(group) && len(group) <= maxOrder; i++ {
		for _, generator := range generators {
			next := group[i].Then(generator)
			if key := next.EncodeKey(); !seen[key] {
				seen[key] = true
				group = append(group, next)
			}
		}
	}
	return group, len(group) <= maxOrder
}

// MultiplicationTable holds at [i][j] the index of element i followed by element j. Element 0 is the identity.
type MultiplicationTable [][]int

// NewMultiplicationTable takes a group of actions without angles, the identity first.
func NewMultiplicationTable(group []Action) MultiplicationTable {
	return tabulateProducts(group, Action.Then, Action.EncodeKey)
}

func tabulateProducts[T any, K comparable](group []T, multiply func(a, b T) T, getKey func(T) K) MultiplicationTable {
	indices, table := map[K]int{}, make(MultiplicationTable, len(group))
	for i, element := range group {
		indices[getKey(element)] = i
	}
	for i, a := range group {
		table[i] = make([]int, len(group))
		for j, b := range group {
			table[i][j] = indices[getKey(multiply(a, b))]
		}
	}
	return table
}

// ListInverses returns the index of each element's inverse.
func (t MultiplicationTable) ListInverses() []int {
	inverses := make([]int, len(t))
	for i, products := range t {
		inverses[i] = slices.Index(products, 0)
	}
	return inverses
}

// spinIndex maps each spin of a block to its index.
type spinIndex map[lattice.Spin]int

func newSpinIndex(spins []lattice.Spin) spinIndex {
	indices := make(spinIndex, len(spins))
	for i, spin := range spins {
		indices[spin] = i
	}
	return indices
}

// restrict returns the action of element on the indexed spins. found is false unless it permutes them.
func (indices spinIndex) restrict(element Element, spins []lattice.Spin) (action Action, found bool) {
	action = Action{From: make([]int, len(spins)), Negate: make([]bool, len(spins))}
	for i, spin := range spins {
		spin, action.Negate[i] = element.Apply(spin)
		if action.From[i], found = indices[spin]; !found {
			return action, false
		}
	}
	return action, true
}

// Projector maps a function f of a block to the sum of Weights[g] f(Actions[g] block).
type Projector struct {
	Actions []Action  `json:"actions"`
	Weights []float64 `json:"weights"`
}

// NewAveragingProjector projects on the functions that a group leaves unchanged.
func NewAveragingProjector(group []Action) Projector {
	return Projector{group, slices.Repeat([]float64{1 / float64(len(group))}, len(group))}
}

// NewIdentityProjector leaves every function of spinCount spins unchanged.
func NewIdentityProjector(spinCount int) Projector {
	return NewAveragingProjector([]Action{newIdentity(spinCount)})
}

// multiply returns the product, in which each distinct action appears once and none has a weight of zero.
func (p Projector) multiply(q Projector) (product Projector) {
	var sum Projector
	indices := map[string]int{}
	for i, a := range p.Actions {
		for j, b := range q.Actions {
			both := a.Then(b)
			key := both.EncodeKey()
			if _, found := indices[key]; !found {
				indices[key] = len(sum.Actions)
				sum.Actions, sum.Weights = append(sum.Actions, both), append(sum.Weights, 0)
			}
			sum.Weights[indices[key]] += p.Weights[i] * q.Weights[j]
		}
	}
	for i, weight := range sum.Weights {
		if math.Abs(weight) > 1e-9 {
			product.Actions, product.Weights = append(product.Actions, sum.Actions[i]), append(product.Weights, weight)
		}
	}
	return product
}
