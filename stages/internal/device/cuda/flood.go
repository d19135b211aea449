package cuda

import (
	"slices"

	"blockspin/stages/internal/lattice"
)

// The structs of this file mirror those of kernels/flood.cuh.

const (
	floodCounterCount = 4
	// maxFloodSharedBytes bounds a flood's working memory in shared memory, so that several blocks stay resident.
	maxFloodSharedBytes = 56 << 10
)

type link struct {
	neighbor         factor
	bond, isReversed int32
	_                [2]int32
}

type graph struct{ links, degree, slotCount, bondCount int32 }

// addGraph lists the links of each slot. Bond k joins bonds[k][0] to bonds[k][1], whose Field is a slot, and is stored
// at the site of its first end.
func (b *tableBuilder) addGraph(slotCount int, bonds [][2]lattice.Spin) graph {
	linksBySlot := make([][]link, slotCount)
	degree := 1
	for bond, ends := range bonds {
		for own, end := range ends {
			other := ends[1-own]
			other.At = other.At.Plus(end.At.Times(-1))
			added := link{neighbor: b.newFactor(other), bond: int32(bond), isReversed: int32(own)}
			linksBySlot[end.Field] = append(linksBySlot[end.Field], added)
			degree = max(degree, len(linksBySlot[end.Field]))
		}
	}
	var links []link
	for _, own := range linksBySlot {
		padding := slices.Repeat([]link{{neighbor: factor{field: -1}}}, degree-len(own))
		links = append(append(links, own...), padding...)
	}
	return graph{b.add(links...).offset, int32(degree), int32(slotCount), int32(len(bonds))}
}

// countWorkspaceWords returns the size of one word's working memory.
func (g graph) countWorkspaceWords(siteCount int) int {
	return floodCounterCount + int(g.bondCount+4*g.slotCount)*siteCount
}

// allocateWorkspaces returns either device memory for floods, or the bytes of shared memory that they need.
func (s *stream) allocateWorkspaces(workspaceWords int) (workspaces devicePointer, sharedBytes int) {
	if 4*workspaceWords <= min(maxFloodSharedBytes, s.card.sharedBytes) {
		return 0, 4 * workspaceWords
	}
	return s.allocateWords(wordCount * workspaceWords), 0
}
