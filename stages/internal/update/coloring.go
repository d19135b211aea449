package update

import (
	"fmt"

	"blockspin/stages/internal/hamiltonian"
	"blockspin/stages/internal/lattice"
)

// maxColoringCost is the largest cost of two equal neighbors at which defects still connect the proper colorings. A
// pair of defects then has a weight of about 1e-7.
const maxColoringCost = 8

// checkColorings refuses a Potts antiferromagnet that is effectively at zero temperature, unless its cluster moves
// reach every proper coloring. These are Kempe changes, which do so on a bipartite graph, and with more states than
// any spin has neighbors. Elsewhere chains stay in one class of colorings, and no equilibrium test need notice.
func checkColorings(h *hamiltonian.Hamiltonian, shape lattice.Shape, openAxes [lattice.MaxDim]bool) error {
	stateCount := len(h.Space.States)
	var bonds []hamiltonian.Support
	for _, term := range h.Terms {
		if term.Interaction.Kind != hamiltonian.Delta || -h.Beta*term.Coupling <= maxColoringCost {
			continue
		}
		for _, support := range term.Supports {
			if len(support.Spins) == 2 {
				bonds = append(bonds, support)
			}
		}
	}
	if stateCount < 3 || bonds == nil {
		return nil
	}
	neighbors := newAction(h, shape, openAxes).listNeighbors(bonds)
	maxDegree := 0
	for _, adjacent := range neighbors {
		maxDegree = max(maxDegree, len(adjacent))
	}
	if stateCount > maxDegree || isBipartite(neighbors) {
		return nil
	}
	return fmt.Errorf("this Potts antiferromagnet is effectively at zero temperature on a lattice that is not bipartite, "+
		"where the updates may not connect all ground states; use even sizes on a bipartite lattice, "+
		"or keep the cost of equal neighbors at %d or less", maxColoringCost)
}

// listNeighbors returns the graph of some bonds. Node spin * cells + cell is one spin.
func (a *action) listNeighbors(bonds []hamiltonian.Support) [][]int32 {
	volume := a.shape.Volume()
	neighbors := make([][]int32, a.space.Spins*volume)
	for _, bond := range bonds {
		for _, origin := range a.shape.Positions() {
			if !a.isPresent(bond, origin) {
				continue
			}
			var ends [2]int32
			for k, spin := range bond.Spins {
				ends[k] = int32(spin.Field*volume + a.shape.Index(origin.Plus(spin.At)))
			}
			neighbors[ends[0]] = append(neighbors[ends[0]], ends[1])
			neighbors[ends[1]] = append(neighbors[ends[1]], ends[0])
		}
	}
	return neighbors
}

func isBipartite(neighbors [][]int32) bool {
	signs := make([]int8, len(neighbors))
	for root := range neighbors {
		if signs[root] != 0 {
			continue
		}
		signs[root] = 1
		for queue := []int32{int32(root)}; len(queue) > 0; queue = queue[1:] {
			for _, neighbor := range neighbors[queue[0]] {
				if signs[neighbor] == signs[queue[0]] {
					return false
				}
				if signs[neighbor] == 0 {
					signs[neighbor] = -signs[queue[0]]
					queue = append(queue, neighbor)
				}
			}
		}
	}
	return true
}
