package cuda

import (
	"math"
	"unsafe"

	"blockspin/stages/internal/lattice"
)

// The structs of this file mirror those of kernels/common.cuh and kernels/random.cuh.

const (
	// wordCount is the number of 32-bit words that hold one spin of all chains.
	wordCount = 16
	warpSize  = 32
	allChains = math.MaxUint32
	// tableAlignment is in words. Kernels load aligned structs 16 bytes at a time.
	tableAlignment = 4
)

type span struct{ offset, count int32 }

type factor struct {
	wrapStart    [4]int32
	shift, field int32
	_            [2]int32
}

type product struct {
	factors       span
	isConjunction int32
	inversion     uint32
}

type geometry struct {
	extent, period        [4]int32
	siteCount, fieldCount int32
}

type deviceLattice struct {
	spins, tables                devicePointer
	geometry                     geometry
	groupSize, sampledFieldCount int32
}

type randomness struct {
	seed                     [4]uint32
	rotationUnit, reuseCount int32
}

// fillThresholdDigits sets digits[d][c] to a mask of binary digit d of probabilities[c]. digits is [32][len(probabilities)].
func fillThresholdDigits(digits []uint32, probabilities []float64) {
	for c, probability := range probabilities {
		threshold := toThreshold(probability)
		for digit := range 32 {
			digits[digit*len(probabilities)+c] = toMask(threshold>>(31-digit)&1 == 1)
		}
	}
}

// toThreshold returns probability * 2^32, rounded, and at most 2^32 - 1.
func toThreshold(probability float64) uint32 {
	return uint32(min(math.Round(math.Ldexp(probability, 32)), math.MaxUint32))
}

func toMask(isSet bool) uint32 {
	if isSet {
		return allChains
	}
	return 0
}

func toFlag(isSet bool) int32 { return int32(toMask(isSet) & 1) }

func divideRoundingUp(dividend, divisor int) int { return (dividend + divisor - 1) / divisor }

func newGeometry(shape lattice.Shape, fieldCount int) geometry {
	g := geometry{siteCount: 1, fieldCount: int32(fieldCount)}
	for axis, side := range shape.Extent() {
		g.extent[axis] = int32(side)
		g.siteCount *= int32(side)
		g.period[axis] = g.siteCount
	}
	return g
}

// tableBuilder packs the read-only data of kernels on one lattice into one array.
type tableBuilder struct {
	shape lattice.Shape
	words []uint32
	// siteLists holds the lists that have been added, so that moves and reductions share them.
	siteLists map[siteListKey]span
}

// siteListKey identifies an immutable list of sites by its address.
type siteListKey struct {
	first *int32
	count int
}

func getSiteListKey(sites []int32) siteListKey {
	return siteListKey{unsafe.SliceData(sites), len(sites)}
}

func newTableBuilder(shape lattice.Shape) *tableBuilder {
	return &tableBuilder{shape: shape, siteLists: map[siteListKey]span{}}
}

// add appends values, which hold only 32-bit numbers.
func (b *tableBuilder) add[T any](values ...T) span {
	added := span{int32(len(b.words)), int32(len(values))}
	bytes := viewBytes(values)
	b.words = append(b.words, make([]uint32, divideRoundingUp(len(bytes), 4*tableAlignment)*tableAlignment)...)
	copy(viewBytes(b.words[added.offset:]), bytes)
	return added
}

func (b *tableBuilder) addSites(sites []int32) span {
	key := getSiteListKey(sites)
	if _, exists := b.siteLists[key]; !exists {
		b.siteLists[key] = b.add(sites...)
	}
	return b.siteLists[key]
}

func (b *tableBuilder) newFactor(spin lattice.Spin) factor {
	site := b.shape.Index(spin.At)
	f := factor{shift: int32(spin.Field*b.shape.Volume() + site), field: int32(spin.Field)}
	offset := b.shape.Position(site)
	for axis, side := range b.shape.Extent() {
		f.wrapStart[axis] = int32(side - offset[axis])
	}
	return f
}

func (b *tableBuilder) addFactors(spins []lattice.Spin) span {
	factors := make([]factor, len(spins))
	for k, spin := range spins {
		factors[k] = b.newFactor(spin)
	}
	return b.add(factors...)
}
