package simd

import (
	"math/rand/v2"
	"sync"
)

// MaxGroupSize is the largest number of lanes that can share random numbers. It is the number of bytes within which
// every family can shuffle with one instruction.
const MaxGroupSize = 16

// ScatterGroups moves the lanes of a group into different bytes, so that a byte shuffle permutes them. Within every
// 128 lanes, lane 16*i + j becomes lane 8*j + i.
func ScatterGroups(data []Lanes) {
	_ = data[0]
	active.transposeBytes(data, &evenBytesFirst, &byteExchanges[0])
}

// GatherGroups undoes ScatterGroups.
func GatherGroups(data []Lanes) {
	_ = data[0]
	active.transposeBytes(data, &byteExchanges[0], &interleavedHalves)
}

// These are byte shuffles: each byte holds the index, within its 16 bytes, of the byte that replaces it.
var (
	evenBytesFirst    = newShuffle(func(i int) int { return 2*(i%8) + i/8 })
	interleavedHalves = newShuffle(func(i int) int { return i/2 + 8*(i%2) })
	// byteExchanges[r] moves byte i to i ^ r.
	byteExchanges = func() (shuffles Register) {
		for r := range shuffles {
			shuffles[r] = newShuffle(func(i int) int { return i ^ r })
		}
		return shuffles
	}()
)

func newShuffle(getSource func(i int) int) (shuffle Lanes) {
	for i := range lanesBytes {
		shuffle[i/8] |= uint64(getSource(i%MaxGroupSize)) << (i % 8 * 8)
	}
	return shuffle
}

func shuffleBytes(x, shuffle *Lanes) (shuffled Lanes) {
	for i := range uint64(MaxGroupSize) {
		source := shuffle[i/8] >> (i % 8 * 8) & (MaxGroupSize - 1)
		for w := uint64(0); w < uint64(len(x)); w += 2 {
			shuffled[w+i/8] |= x[w+source/8] >> (source % 8 * 8) & 0xff << (i % 8 * 8)
		}
	}
	return shuffled
}

// transposeBytesGo transposes the 8 x 8 bits of every word, between two byte shuffles.
func transposeBytesGo(data []Lanes, before, after *Lanes) {
	for i := range data {
		x := shuffleBytes(&data[i], before)
		for w := range x {
			for level, mask := range [...]uint64{0x00aa00aa00aa00aa, 0x0000cccc0000cccc, 0x00000000f0f0f0f0} {
				shift := 7 << level
				differences := (x[w] ^ x[w]>>shift) & mask
				x[w] ^= differences ^ differences<<shift
			}
		}
		data[i] = shuffleBytes(&x, after)
	}
}

// maskUse tells a site which element of a MaskSource's variants it takes, and with which of byteExchanges. Both are
// byte offsets. The generator knows its layout.
type maskUse struct{ element, exchange uint16 }

const scheduleCount = 64

// scheduleTable has, for tiles of up to 2^level sites, random assignments of the uses of some draws to the sites. In a
// fixed order, two chains of a group could see translations of the same noise in every sweep, and would coalesce.
type scheduleTable [5][scheduleCount][TileSize]maskUse

// listSchedules returns a table for each binary logarithm of the group size.
var listSchedules = sync.OnceValue(func() *[5]scheduleTable {
	tables, random := new([5]scheduleTable), rand.NewPCG(1, 2)
	for log := range tables {
		groupSize := uint16(1) << log
		variantCount := min(groupSize, maxVariants)
		for level := range tables[log] {
			for i := range scheduleCount {
				schedule := &tables[log][level][i]
				for use := range uint16(1) << level {
					other := random.Uint64() % uint64(use+1)
					schedule[use] = schedule[other]
					element := use/groupSize*variantCount + use%variantCount
					schedule[other] = maskUse{element * lanesBytes, use % groupSize * lanesBytes}
				}
			}
		}
	}
	return tables
})

func replicateGo(masks, variants []Register, schedule []maskUse, exchanges *Register) {
	for site, use := range schedule {
		for i := range masks {
			masks[i][site] = variants[i][use.element/lanesBytes]
			if use.exchange != 0 {
				masks[i][site] = shuffleBytes(&masks[i][site], &exchanges[use.exchange/lanesBytes])
			}
		}
	}
}
