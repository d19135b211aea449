package simd

import "math/bits"

// maxDigits allows sums of fewer than 2^24 spins, which float32 holds exactly.
const maxDigits = 24

// Adder sums spins in every lane. It counts in binary, one Lanes a digit.
type Adder struct {
	counter [maxDigits]Lanes
	weights [maxDigits]float32
}

var counting = func() (index [maxDigits]int32) {
	for k := range int32(maxDigits) {
		index[k] = k
	}
	return index
}()

// Sum sets each lane of dst to scale times the sum of the spins data[at[k]], plus shift.
func (a *Adder) Sum(dst *Floats, data []Lanes, at []int32, scale, shift float32) {
	checkIndices(at, len(data))
	weights, allUp := a.weights[:bits.Len(uint(len(at)))], scale*float32(len(at))+shift
	for k := range weights {
		weights[k] = -scale * float32(int(2)<<k)
	}
	if len(at) > 1 {
		active.tally(a.counter[:max(len(weights), 4)], data, at)
		data, at = a.counter[:], counting[:len(weights)]
	}
	active.expand(dst, data, at, weights, allUp)
}

// CountBits returns the binary digits, lowest first, of the number of set bits among data[at[k]] in each lane. The next
// call of a method overwrites them.
func (a *Adder) CountBits(data []Lanes, at []int32) []Lanes {
	checkIndices(at, len(data))
	digitCount := bits.Len(uint(len(at)))
	active.tally(a.counter[:max(digitCount, 4)], data, at)
	return a.counter[:digitCount]
}

func tallyGo(counter, data []Lanes, at []int32) {
	clear(counter)
	var none Lanes
	for k := 0; k < len(at); k += 2 {
		a, b := &data[at[k]], &none
		if k+1 < len(at) {
			b = &data[at[k+1]]
		}
		for w := range a {
			var carry uint64
			counter[0][w], carry = add3(counter[0][w], a[w], b[w])
			for digit := 1; carry != 0; digit++ {
				counter[digit][w], carry = counter[digit][w]^carry, counter[digit][w]&carry
			}
		}
	}
}

// add3 adds three bits in every lane.
func add3(a, b, c uint64) (low, high uint64) { return a ^ b ^ c, a&b | (a^b)&c }
