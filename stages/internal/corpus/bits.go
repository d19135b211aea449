package corpus

import (
	"encoding/binary"

	"blockspin/artifacts"
)

// A snapshot is a sequence of bits, packed eight to a byte with the first bit lowest. docs/formats.md says what they
// mean. This file and pack.go are the only code that knows that order.

// CountBytes returns the length of a snapshot of bitCount bits.
func CountBytes(bitCount int) int { return (bitCount + 7) / 8 }

// GetBit returns one bit of a snapshot.
func GetBit(snapshot artifacts.Spins, index int) byte { return snapshot[index/8] >> (index % 8) & 1 }

// SetBit sets one bit of a snapshot to 1.
func SetBit(snapshot artifacts.Spins, index int) { snapshot[index/8] |= 1 << (index % 8) }

// GetWord returns the 32 bits from bit 32*index on, the first lowest. Bits past the end are 0.
func GetWord(snapshot artifacts.Spins, index int) uint32 {
	if rest := snapshot[4*index:]; len(rest) >= 4 {
		return binary.LittleEndian.Uint32(rest)
	}
	var word [4]byte
	copy(word[:], snapshot[4*index:])
	return binary.LittleEndian.Uint32(word[:])
}

// PutWord is the inverse of GetWord. It drops the bytes past the end.
func PutWord(snapshot artifacts.Spins, index int, word uint32) {
	if rest := snapshot[4*index:]; len(rest) >= 4 {
		binary.LittleEndian.PutUint32(rest, word)
		return
	}
	var bytes [4]byte
	binary.LittleEndian.PutUint32(bytes[:], word)
	copy(snapshot[4*index:], bytes[:])
}

// PutReal stores the quantized real number with the given index, which takes 16 bits.
func PutReal(snapshot artifacts.Spins, index int, quantized uint16) {
	binary.LittleEndian.PutUint16(snapshot[2*index:], quantized)
}
