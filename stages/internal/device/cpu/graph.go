package cpu

import (
	"slices"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/update"
)

// clusterGraph lays out the members and the bonds of a cluster move for simd.Graph. Rows follow the axis with the
// strongest bonds, since a cluster crosses a row in one visit.
type clusterGraph struct {
	*simd.Graph
	// move is the first one with this geometry.
	move *update.ClusterMove
	// nodes has the index in Inside for each member and cell, and bonds that in Frozen for each bond and cell.
	nodes, bonds [][]int32
	seedCounts   []int
}

// getGraph shares a graph among moves that differ only in their involutions and probabilities.
func (c *chains) getGraph(move *update.ClusterMove) *clusterGraph {
	isSameMember := func(a, b update.ClusterMember) bool { return a.Spin == b.Spin && slices.Equal(a.Cells, b.Cells) }
	isSameBond := func(a, b update.Bond) bool { return a.Ends == b.Ends && slices.Equal(a.Cells, b.Cells) }
	for _, g := range c.graphs {
		if slices.EqualFunc(g.move.Members, move.Members, isSameMember) &&
			slices.EqualFunc(g.move.Bonds, move.Bonds, isSameBond) {
			return g
		}
	}
	g := newClusterGraph(c.plan, move)
	c.graphs = append(c.graphs, g)
	return g
}

func newClusterGraph(plan *update.Plan, move *update.ClusterMove) *clusterGraph {
	g, layout := &clusterGraph{move: move}, newRowLayout(plan, move)
	for _, member := range move.Members {
		g.nodes = append(g.nodes, layout.findNodes(lattice.Spin{Field: member.Spin}, member.Cells))
	}
	for _, bond := range move.Bonds {
		from, to := layout.findNodes(bond.Ends[0], bond.Cells), layout.findNodes(bond.Ends[1], bond.Cells)
		g.bonds = append(g.bonds, layout.addBonds(from, to))
	}
	g.Graph = simd.NewGraph(layout.rowStarts, layout.runs, int(layout.bondCount))
	g.seedCounts = listSeedCounts(len(g.Inside))
	return g
}

// chooseRowAxis returns the first axis with the largest sum of freeze probabilities between adjacent cells.
func chooseRowAxis(shape lattice.Shape, bonds []update.Bond) int {
	strengths := make([]float64, len(shape))
	for _, bond := range bonds {
		var probability float64
		for _, freeze := range bond.Cases {
			probability = max(probability, freeze.Probability)
		}
		for axis := range shape {
			if bond.Ends[1].At == lattice.Unit(axis) {
				strengths[axis] += float64(probability * float64(len(bond.Cells)))
			}
		}
	}
	return slices.Index(strengths, slices.Max(strengths))
}

// listPaths partitions the spins of a cell into sequences. Where possible, bonds join each spin of a sequence to the
// next, and the last to the first of the next cell along axis.
func listPaths(spinCount, axis int, bonds []update.Bond) (paths [][]int) {
	isUsed := make([]bool, spinCount)
	for _, link := range bonds {
		first, last := link.Ends[1].Field, link.Ends[0].Field
		if link.Ends[1].At != lattice.Unit(axis) || isUsed[first] {
			continue
		}
		// A breadth-first search within the cell.
		isVisited := slices.Clone(isUsed)
		isVisited[first] = true
		for queue := [][]int{{first}}; len(queue) > 0; queue = queue[1:] {
			path := queue[0]
			if path[len(path)-1] == last {
				paths = append(paths, path)
				for _, spin := range path {
					isUsed[spin] = true
				}
				break
			}
			for _, bond := range bonds {
				for k, end := range bond.Ends {
					other := bond.Ends[1-k]
					if end.At == other.At && end.Field == path[len(path)-1] && !isVisited[other.Field] {
						isVisited[other.Field] = true
						queue = append(queue, append(slices.Clone(path), other.Field))
					}
				}
			}
		}
	}
	for spin := range spinCount {
		if !isUsed[spin] {
			paths = append(paths, []int{spin})
		}
	}
	return paths
}

// rowLayout numbers nodes and bonds.
type rowLayout struct {
	shape lattice.Shape
	// nodeOf is indexed by spin and then by cell, and rowOf by node.
	nodeOf, rowOf []int32
	rowStarts     []int
	// hasRowBond marks the nodes whose bond to the next node of the row is assigned.
	hasRowBond []bool
	runs       [][]simd.EdgeRun
	bondCount  int32
}

func newRowLayout(plan *update.Plan, move *update.ClusterMove) *rowLayout {
	shape, volume := plan.Shape, plan.Shape.Volume()
	l := &rowLayout{shape: shape, nodeOf: make([]int32, plan.SpinCount*volume), rowStarts: []int{0}}
	isMember := make([]bool, len(l.nodeOf))
	for _, member := range move.Members {
		for _, cell := range member.Cells {
			isMember[member.Spin*volume+int(cell)] = true
		}
	}
	axis := chooseRowAxis(shape, move.Bonds)
	paths, stride := listPaths(plan.SpinCount, axis, move.Bonds), shape.Stride(axis)
	for _, firstCell := range shape.Layer(axis, 0) {
		for _, path := range paths {
			row := len(l.rowStarts) - 1
			for x := range shape[axis] {
				for _, spin := range path {
					if index := spin*volume + int(firstCell) + x*stride; isMember[index] {
						l.nodeOf[index] = int32(len(l.rowOf))
						l.rowOf = append(l.rowOf, int32(row))
					}
				}
			}
			if len(l.rowOf) > l.rowStarts[row] {
				l.rowStarts = append(l.rowStarts, len(l.rowOf))
			}
		}
	}
	l.hasRowBond, l.runs = make([]bool, len(l.rowOf)), make([][]simd.EdgeRun, len(l.rowStarts)-1)
	l.bondCount = int32(len(l.rowOf))
	return l
}

// findNodes returns the node of a spin at an offset from each of cells.
func (l *rowLayout) findNodes(spin lattice.Spin, cells []int32) []int32 {
	nodes, nodeOf := update.ShiftCells(l.shape, cells, spin.At), l.nodeOf[spin.Field*l.shape.Volume():]
	for i, cell := range nodes {
		nodes[i] = nodeOf[cell]
	}
	return nodes
}

// claimRowBond reports whether to follows from in a row, and no other bond has taken that position.
func (l *rowLayout) claimRowBond(from, to int32) bool {
	row, next := l.rowOf[from], int(from)+1
	if next == l.rowStarts[row+1] {
		next = l.rowStarts[row]
	}
	if int(to) != next || l.hasRowBond[from] {
		return false
	}
	l.hasRowBond[from] = true
	return true
}

// addBonds joins from[i] to to[i], and returns the indices of those bonds. The nodes in from are distinct.
func (l *rowLayout) addBonds(from, to []int32) []int32 {
	indices := make([]int32, len(from))
	// Bonds outside the rows are numbered in the order of their first ends, which makes runs long.
	pending := slices.Repeat([]int32{-1}, len(l.rowOf))
	for i := range from {
		switch {
		case l.claimRowBond(from[i], to[i]):
			indices[i] = from[i]
		case l.claimRowBond(to[i], from[i]):
			indices[i] = to[i]
		default:
			pending[from[i]] = int32(i)
		}
	}
	pending = slices.DeleteFunc(pending, func(i int32) bool { return i < 0 })
	for _, i := range pending {
		indices[i] = l.bondCount
		l.bondCount++
		l.addEdge(from[i], to[i], indices[i])
	}
	for _, i := range pending {
		l.addEdge(to[i], from[i], indices[i])
	}
	return indices
}

// addEdge extends the last run of from's row if it can.
func (l *rowLayout) addEdge(from, to, bond int32) {
	runs := &l.runs[l.rowOf[from]]
	if len(*runs) > 0 {
		last := &(*runs)[len(*runs)-1]
		span := from - last.From
		isAligned := span > 0 && span == to-last.To && (last.Count == 1 || span == last.Count*last.Stride)
		if isAligned && last.Row == l.rowOf[to] && bond == last.Bond+last.Count {
			if last.Count == 1 {
				last.Stride = span
			}
			last.Count++
			return
		}
	}
	*runs = append(*runs, simd.EdgeRun{From: from, To: to, Bond: bond, Count: 1, Row: l.rowOf[to]})
}
