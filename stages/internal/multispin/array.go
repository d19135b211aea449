package multispin

import (
	"math/bits"

	"blockspin/stages/internal/simd"
)

// Array holds some spins in every lane: as signs, or else as real numbers.
type Array struct {
	Signs []simd.Lanes
	Reals []simd.Floats
}

// NewArray allocates n spins.
func NewArray(n int, reals bool) Array {
	if reals {
		return Array{Reals: make([]simd.Floats, n)}
	}
	return Array{Signs: make([]simd.Lanes, n)}
}

// Len is the number of spins.
func (a Array) Len() int { return len(a.Signs) + len(a.Reals) }

// Clear makes every sign +1 and every real number 0.
func (a Array) Clear() {
	clear(a.Signs)
	clear(a.Reals)
}

// At returns one spin of one lane.
func (a Array) At(i, lane int) float64 {
	if a.Reals != nil {
		return float64(a.Reals[i][lane])
	}
	return 1 - 2*float64(a.Signs[i].Bit(lane))
}

// Lower takes 2 from a spin that is clear.
func (a Array) Lower(i, lane int) {
	if a.Reals != nil {
		a.Reals[i][lane] = -2
	} else {
		a.Signs[i].Set(lane)
	}
}

// Gather sets spin k to spin at[k] of another array.
func (a Array) Gather(from Array, at []int32) {
	for k := range a.Reals {
		a.Reals[k] = from.Reals[at[k]]
	}
	if a.Signs != nil {
		simd.Gather(a.Signs, from.Signs, at)
	}
}

// Take sets some lanes of spin i, which must be clear, to spin j of another array or to minus that.
func (a Array) Take(i int, from Array, j int, negate bool, lanes []simd.Lanes) {
	if a.Reals == nil {
		if simd.Push(a.Signs[i:i+1], from.Signs[j:], lanes); negate {
			simd.Xor(a.Signs[i:i+1], a.Signs[i:], lanes)
		}
		return
	}
	to, source, sign := &a.Reals[i], &from.Reals[j], float32(1)
	if negate {
		sign = -1
	}
	for w, word := range lanes[0] {
		for ; word != 0; word &= word - 1 {
			lane := 64*w + bits.TrailingZeros64(word)
			to[lane] = sign * source[lane]
		}
	}
}

// Sum sets each lane of dst to scale times the sum of the listed spins, plus shift.
func (a Array) Sum(adder *simd.Adder, dst *simd.Floats, at []int32, scale, shift float32) {
	if a.Reals == nil {
		adder.Sum(dst, a.Signs, at, scale, shift)
		return
	}
	simd.Affine(dst[:], a.Reals[at[0]][:], scale, shift)
	for _, i := range at[1:] {
		simd.AddScaled(dst[:], a.Reals[i][:], scale)
	}
}
