package multispin

import (
	"math"

	"blockspin/stages/internal/hamiltonian"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/simd"
)

// A real number is stored as an int16, which is its share of a scale in RealSteps.
const (
	RealBits  = hamiltonian.RealBits
	RealSteps = math.MaxInt16
)

// NewRealBatch returns configurations of real fields, all zero. Spins holds their stored bits.
func NewRealBatch(shape lattice.Shape, fields int) *Batch {
	b := NewBatch(shape, RealBits*fields)
	b.Reals = make([]simd.Floats, fields*b.sites)
	return b
}

// Quantize rounds a number of magnitude up to RealSteps.
func Quantize(steps float32) uint16 {
	const rounder = 3 << 22 // adding it leaves a whole number in the low bits
	return uint16(math.Float32bits(steps + rounder))
}

// perWord is the number of reals that one transposition moves.
const perWord = 64 / RealBits

// Unpack sets Reals from Spins.
func (b *Batch) Unpack(scale float64) {
	block, step := new([64]simd.Lanes), float32(scale/RealSteps)
	for first := 0; first < len(b.Reals); first += perWord {
		copy(block[:], b.Spins[first*RealBits:])
		simd.TransposeLanes(block)
		for k := range min(perWord, len(b.Reals)-first) {
			values, shift := &b.Reals[first+k], k*RealBits&63
			for i := range block {
				words := &block[i]
				for w := range words {
					values[64*w+i] = step * float32(int16(words[w]>>shift))
				}
			}
		}
	}
}

// Pack sets Spins from Reals, whose magnitudes must not exceed 1.
func (b *Batch) Pack() {
	block := new([64]simd.Lanes)
	for first := 0; first < len(b.Reals); first += perWord {
		at := func(k int) *simd.Floats { return &b.Reals[min(first+k, len(b.Reals)-1)] }
		v0, v1, v2, v3 := at(0), at(1), at(2), at(3)
		for lane := range simd.Width {
			block[lane%64][lane/64] = uint64(Quantize(RealSteps*v0[lane])) | uint64(Quantize(RealSteps*v1[lane]))<<16 |
				uint64(Quantize(RealSteps*v2[lane]))<<32 | uint64(Quantize(RealSteps*v3[lane]))<<48
		}
		simd.TransposeLanes(block)
		copy(b.Spins[first*RealBits:], block[:])
	}
}
