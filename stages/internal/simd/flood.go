package simd

// EdgeRun is Count edges that leave one row of a graph. Edge k leads from node From + k*Stride to node To + k*Stride,
// which lies in row Row, through the bond Bond + k. The generator knows its layout.
type EdgeRun struct{ From, To, Bond, Stride, Count, Row int32 }

// Graph is nodes in rows, with bonds that are frozen in some lanes. Bond i, for i below the number of nodes, joins
// node i to the next of its row, or the last of a row to the first. It is not safe for concurrent use.
type Graph struct {
	// Frozen marks the lanes in which each bond connects its ends.
	Frozen []Lanes
	// Inside marks the seeds before Flood, and their whole clusters after it.
	Inside []Lanes

	rowStarts []int
	runs      [][]EdgeRun
	// isStale is 1 for the rows that changed after their last visit.
	isStale []uint8
}

// NewGraph takes the first node of each row followed by the number of nodes, and for each row the edges that leave it.
// A bond outside the rows needs an edge in each direction.
func NewGraph(rowStarts []int, runs [][]EdgeRun, bondCount int) *Graph {
	nodeCount := rowStarts[len(runs)]
	g := &Graph{
		Frozen:    make([]Lanes, max(bondCount, nodeCount)),
		Inside:    make([]Lanes, nodeCount),
		rowStarts: rowStarts,
		runs:      runs,
		isStale:   make([]uint8, len(runs)),
	}
	for row := range runs {
		_ = g.Inside[rowStarts[row]:rowStarts[row+1]][0]
		for _, run := range runs[row] {
			span := (run.Count - 1) * run.Stride
			checkIndices([]int32{run.From, run.From + span, run.To, run.To + span}, nodeCount)
			_, _ = g.Frozen[run.Bond:][run.Count-1], g.isStale[run.Row]
		}
	}
	return g
}

// A slab is consecutive rows with about slabNodeCount nodes, which stay in the cache for slabPassCount passes. The
// passes alternate in direction, so an odd number ends where the next slab begins.
const slabNodeCount, slabPassCount = 8192, 5

// Flood extends Inside to every node that frozen bonds connect to it. It passes up and down the slabs, and visits only
// the rows that a neighbor has changed. The result does not depend on the order of the visits.
func (g *Graph) Flood() {
	for row := range g.isStale {
		g.isStale[row] = 1
	}
	rowCount := len(g.isStale)
	slabRowCount := max(1, slabNodeCount*rowCount/max(1, len(g.Inside)))
	for first, step, hasVisited := 0, 1, true; hasVisited; first, step = first-step*slabRowCount, -step {
		for hasVisited = false; uint(first) < uint(rowCount); first += step * slabRowCount {
			if g.floodSlab(first, min(first+slabRowCount, rowCount), step) {
				hasVisited = true
			}
		}
	}
}

// floodSlab passes over the rows from first to before end, at first in the direction of step. It reports whether any
// was stale.
func (g *Graph) floodSlab(first, end, step int) (hasVisited bool) {
	row := first
	if step < 0 {
		row = end - 1
	}
	for range slabPassCount {
		for ; row >= first && row < end; row += step {
			if g.isStale[row] != 0 {
				g.isStale[row], hasVisited = 0, true
				active.visitRow(g.Inside, g.Frozen, g.rowStarts[row], g.rowStarts[row+1]-1, g.runs[row], g.isStale)
			}
		}
		row, step = row-step, -step
	}
	return hasVisited
}

// visitRowGo spreads inside within the row of the nodes first to last, and then pushes it along runs.
func visitRowGo(inside, frozen []Lanes, first, last int, runs []EdgeRun, isStale []uint8) {
	push := func(from, to, bond int) (hasChanged bool) {
		source, target, open := &inside[from], &inside[to], &frozen[bond]
		var changes uint64
		for w := range target {
			reached := source[w] & open[w] &^ target[w]
			changes |= reached
			target[w] |= reached
		}
		return changes != 0
	}
	for hasWrapped := true; hasWrapped; {
		for node := first; node < last; node++ {
			push(node, node+1, node)
		}
		for node := last; node > first; node-- {
			push(node, node-1, node-1)
		}
		hasWrapped = push(last, first, last)
		hasWrapped = push(first, last, last) || hasWrapped
	}
	for _, run := range runs {
		for k := range run.Count {
			if push(int(run.From+k*run.Stride), int(run.To+k*run.Stride), int(run.Bond+k)) {
				isStale[run.Row] = 1
			}
		}
	}
}

// Push sets to |= from & frozen, and reports whether that changed anything.
func Push(to, from, frozen []Lanes) bool {
	_ = to[0]
	return active.push(to, from[:len(to)], frozen[:len(to)])
}

func pushGo(to, from, frozen []Lanes) bool {
	var changed uint64
	for i := range to {
		t, f, z := &to[i], &from[i], &frozen[i]
		for w := range t {
			reached := f[w] & z[w] &^ t[w]
			changed |= reached
			t[w] |= reached
		}
	}
	return changed != 0
}
