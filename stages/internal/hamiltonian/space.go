package hamiltonian

import (
	"cmp"
	"fmt"
	"slices"
)

// RealBits is the number of bits in which a snapshot stores a real spin.
const RealBits = 16

// Space is the state space of a unit cell, which determines the fields that store it.
//
//   - A spin of two states is one field, whose sign is +1 in the state of the larger value.
//   - A spin of more states has one field for each state, whose bit is set (sign -1) where the spin is in that state.
//   - A real spin is one field.
//
// Symmetries therefore only permute and negate fields. Field f belongs to spin f / Width().
type Space struct {
	// Spins is the number in a cell. Real ones are the components of a vector.
	Spins int `json:"spins"`
	// States holds the value of each state. It is nil for real spins, whose magnitudes are at most Scale.
	States []float64 `json:"states,omitempty"`
	Scale  float64   `json:"scale,omitempty"`
	// Potts marks states that are only labels, and Clock states that are equally spaced angles, in their order.
	// Either needs more than two states.
	Potts bool `json:"potts,omitempty"`
	Clock bool `json:"clock,omitempty"`
}

// NewSignSpace returns the space of spinCount spins of -1 and +1.
func NewSignSpace(spinCount int) Space { return Space{Spins: spinCount, States: []float64{-1, 1}} }

// ListStateIndices returns the values 0 to stateCount - 1.
func ListStateIndices(stateCount int) []float64 {
	values := make([]float64, stateCount)
	for state := range values {
		values[state] = float64(state)
	}
	return values
}

// Real reports whether the spins are continuous.
func (s Space) Real() bool { return s.States == nil }

// Signs reports whether each spin has two states.
func (s Space) Signs() bool { return len(s.States) == 2 }

// Width is the number of fields of a spin.
func (s Space) Width() int {
	if len(s.States) > 2 {
		return len(s.States)
	}
	return 1
}

// Bits is the number that a cell takes in a snapshot.
func (s Space) Bits() int {
	if s.Real() {
		return RealBits * s.Spins
	}
	return s.Width() * s.Spins
}

// GetSign returns the sign of the field of a two-state spin in the state with the given index.
func (s Space) GetSign(state int) float64 {
	return float64(cmp.Compare(s.States[state], s.States[1-state]))
}

// GetBaseState returns the state whose field Canonicalize eliminates: that of value 0, or else the first.
func (s Space) GetBaseState() int { return max(0, slices.Index(s.States, 0)) }

// FormatFieldName returns spin, or spin0 in a cell of several, followed by _0 for a state of a spin that has more
// than two. A negative state names the spin itself.
func (s Space) FormatFieldName(spin, state int) string {
	name := "spin"
	if s.Spins > 1 {
		name += fmt.Sprint(spin)
	}
	if s.Width() > 1 && state >= 0 {
		name += fmt.Sprint("_", state)
	}
	return name
}
