package simd

import (
	"math/bits"
	"unsafe"
)

// Width is the number of lanes: the chains or snapshots that one kernel call works on.
const Width = 512

// Lanes holds one spin of each lane. A set bit is -1.
type Lanes [Width / 64]uint64

// Floats holds one number for each lane.
type Floats = [Width]float32

// Repeat returns Lanes with the same bits in every word.
func Repeat(word uint64) Lanes { return Lanes{word, word, word, word, word, word, word, word} }

// Words views lanes as their words.
func Words(lanes []Lanes) []uint64 { return unsafe.Slice(&lanes[0][0], len(lanes)*len(Lanes{})) }

// Bit returns one lane's bit.
func (l *Lanes) Bit(lane int) uint64 { return l[lane/64] >> (lane % 64) & 1 }

// Set sets one lane's bit.
func (l *Lanes) Set(lane int) { l[lane/64] |= 1 << (lane % 64) }

// Xor multiplies spins: dst = a ^ b.
func Xor(dst, a, b []Lanes) {
	if len(dst) > 0 {
		active.xor(dst, a[:len(dst)], b[:len(dst)])
	}
}

func xorGo(dst, a, b []Lanes) {
	for i := range dst {
		d, x, y := &dst[i], &a[i], &b[i]
		for w := range d {
			d[w] = x[w] ^ y[w]
		}
	}
}

// Gather sets dst[k] to data[at[k]].
func Gather(dst, data []Lanes, at []int32) {
	checkIndices(at[:len(dst)], len(data))
	active.gather(dst, data, at)
}

func gatherGo(dst, data []Lanes, at []int32) {
	for k := range dst {
		dst[k] = data[at[k]]
	}
}

// Flip flips the lanes of mask in every element of dst.
func Flip(dst []Lanes, mask Lanes) { keepAndFlip(dst, Repeat(^uint64(0)), mask) }

// Keep clears the lanes outside mask in every element of dst.
func Keep(dst []Lanes, mask Lanes) { keepAndFlip(dst, mask, Lanes{}) }

func keepAndFlip(dst []Lanes, keep, flip Lanes) {
	if len(dst) > 0 {
		active.mask(dst, keep, flip)
	}
}

func maskGo(dst []Lanes, keep, flip Lanes) {
	for i := range dst {
		d := &dst[i]
		for w := range d {
			d[w] = d[w]&keep[w] ^ flip[w]
		}
	}
}

// TransposeLanes exchanges, in every word, bit j of block[i] with bit i of block[j].
func TransposeLanes(block *[64]Lanes) { active.transposeLanes(block) }

func transposeLanesGo(block *[64]Lanes) {
	for step, keep := 32, uint64(0xffffffff); step > 0; step, keep = step/2, keep^keep<<(step/2) {
		for i := 0; i < 64; i = (i + step + 1) &^ step {
			upper, lower := &block[i], &block[i+step]
			for w := range upper {
				t := (upper[w]>>step ^ lower[w]) & keep
				lower[w] ^= t
				upper[w] ^= t << step
			}
		}
	}
}

// Expand sets each lane of dst to offset plus the weights[k] whose bit in data[at[k]] is set.
func Expand(dst *Floats, data []Lanes, at []int32, weights []float32, offset float32) {
	checkIndices(at, len(data))
	active.expand(dst, data, at, weights[:len(at)], offset)
}

func expandGo(dst *Floats, data []Lanes, at []int32, weights []float32, offset float32) {
	for lane := range dst {
		dst[lane] = offset
	}
	for k, i := range at {
		for w, word := range data[i] {
			for ; word != 0; word &= word - 1 {
				dst[64*w+bits.TrailingZeros64(word)] += weights[k]
			}
		}
	}
}

// checkIndices stands in for the bounds checks that assembly lacks.
func checkIndices(at []int32, n int) {
	_ = at[0]
	for _, i := range at {
		if uint(i) >= uint(n) {
			panic("simd: index out of range")
		}
	}
}

// Lookup sets each lane of dst to the entry of table that index names, or to the last.
func Lookup(dst, index *Floats, table []float32) {
	_ = table[0]
	active.lookup(dst, index, table)
}

func lookupGo(dst, index *Floats, table []float32) {
	for lane, i := range index {
		dst[lane] = table[min(uint(int(i)), uint(len(table)-1))]
	}
}

// LookupRows sets each column of dst to the row of table that its lane of index names, or to the last.
// Whole rows move several times faster than a Lookup of each element.
func LookupRows(dst Matrix, index *Floats, table Matrix) {
	_, _ = dst.Lanes(table.Cols-1), table.Row(table.Rows-1)
	part := func(kernel func([]float32, *Floats, []float32, int, int, int, int), first, cols int) {
		kernel(dst.Data[first*dst.Stride:], index, table.Data[first:], dst.Stride, table.Stride, table.Rows-1, cols)
	}
	if table.Cols < 4 {
		part(lookupRowsGo, 0, table.Cols)
		return
	}
	if part(active.lookupRows, 0, table.Cols&^3); table.Cols%4 != 0 {
		part(active.lookupRows, table.Cols-4, 4)
	}
}

func lookupRowsGo(dst []float32, index *Floats, table []float32, dstStride, stride, last, cols int) {
	for lane, i := range index {
		for k, value := range table[int(min(uint(int(i)), uint(last)))*stride:][:cols] {
			dst[k*dstStride+lane] = value
		}
	}
}
