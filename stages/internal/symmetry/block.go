package symmetry

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"blockspin/stages/internal/lattice"
)

// positionTolerance is the difference in fractional coordinates below which two positions are equal.
const positionTolerance = 0.02

// Region is a block, and the polytope that it fills.
type Region struct {
	// Block has every spin of the region. With a gauge symmetry, a learner reads only those of GetInputs.
	Block lattice.Block
	// IsBox reports that Block is the whole box of cells.
	IsBox bool

	group *Group
	// The polytope is the intersection of the images of a box about center under matrices.
	center   lattice.Point
	matrices []lattice.Matrix
}

// SelectBlock returns the most symmetric block that is no wider than shape. That is the box of cells itself if the
// point group maps it to itself. Otherwise it is the intersection of the box's images about the center of the
// highest symmetry: a hexagon on the triangular lattice.
func (g *Group) SelectBlock(shape lattice.Shape) Region {
	best := Region{Block: lattice.NewBlock(shape, g.Fields), IsBox: true, group: g}
	bestOrder := 0
	if g.origins != lattice.Whole || len(g.hamiltonian.Derived) > 0 {
		return best
	}
	if g.HasGaugeSymmetry() {
		best = Region{Block: lattice.Block{Shape: shape, Fields: g.Fields}, group: g}
	} else {
		bestOrder = len(g.findPointElements(best.Block.Spins, shape))
		fitting := slices.DeleteFunc(g.ListMatrices(), func(m lattice.Matrix) bool { return !preservesShape(m, shape) })
		if bestOrder == len(fitting) || shape.Volume() == 1 {
			return best
		}
	}
	for _, center := range g.listCenters() {
		candidate := Region{group: g, center: center, matrices: g.listMatricesFixing(center, shape)}
		order := len(candidate.matrices)
		if order < bestOrder || order == bestOrder && best.IsBox {
			continue
		}
		if candidate.fill(shape) && (order > bestOrder || len(candidate.Block.Spins) > len(best.Block.Spins)) {
			best, bestOrder = candidate, order
		}
	}
	return best
}

// GetInputs returns the spins of a block that a learner reads, which are its last.
func (g *Group) GetInputs(block lattice.Block) lattice.Block {
	block.Spins = slices.DeleteFunc(
		slices.Clone(block.Spins),
		func(spin lattice.Spin) bool { return spin.Field < g.FirstInput },
	)
	return block
}

// getTranslation returns t in the element's map of positions, x -> Matrix x + t.
func (g *Group) getTranslation(element Element) lattice.Point {
	return g.getPosition(element.Images[0]).Plus(element.Matrix.ApplyToPoint(g.Fields[0].Position).Times(-1))
}

// listCenters returns the sites, and the isolated fixed points of the space group's elements, within one cell.
func (g *Group) listCenters() []lattice.Point {
	var centers lattice.Cell
	add := func(center lattice.Point) {
		if _, found := centers.FindSite(center); !found {
			centers.Sites = append(centers.Sites, center)
		}
	}
	for _, field := range g.Fields {
		add(field.Position)
	}
	dim := g.Dim()
	for _, element := range g.Space {
		system := mat.NewDense(dim, dim, nil)
		system.Apply(
			func(i, j int, _ float64) float64 { return float64(lattice.Identity[i][j] - element.Matrix[i][j]) },
			system,
		)
		if math.Abs(mat.Det(system)) < 0.5 || system.Inverse(system) != nil {
			continue
		}
		// The fixed points solve (1 - Matrix) x = t + cell, and repeat after at most four cells.
		for _, cell := range slices.Repeat(lattice.Shape{4}, dim).Positions() {
			var center lattice.Point
			translation := g.getTranslation(element).Plus(cell.ToPoint())
			mat.NewVecDense(dim, center[:dim]).MulVec(system, mat.NewVecDense(dim, translation[:dim]))
			add(center)
		}
	}
	return centers.Sites
}

// listMatricesFixing returns the point group about center that preserves shape.
func (g *Group) listMatricesFixing(center lattice.Point, shape lattice.Shape) (matrices []lattice.Matrix) {
	equivalents := lattice.Cell{Sites: []lattice.Point{center}}
	for _, element := range g.Space {
		_, isFixed := equivalents.FindSite(element.Matrix.ApplyToPoint(center).Plus(g.getTranslation(element)))
		if isFixed && preservesShape(element.Matrix, shape) && !slices.Contains(matrices, element.Matrix) {
			matrices = append(matrices, element.Matrix)
		}
	}
	return matrices
}

// getReach returns, along each axis, the largest distance from the center of the images of a spin.
func (r Region) getReach(spin lattice.Spin) (reach lattice.Point) {
	offset := r.group.getPosition(spin).Plus(r.center.Times(-1))
	for _, matrix := range r.matrices {
		for axis, coordinate := range matrix.ApplyToPoint(offset) {
			reach[axis] = max(reach[axis], math.Abs(coordinate))
		}
	}
	return reach
}

func isWithin(reach, limits lattice.Point) bool {
	return slices.EqualFunc(
		reach[:],
		limits[:],
		func(distance, limit float64) bool { return distance <= limit+positionTolerance },
	)
}

// listSpinsWithin returns the spins, from the field firstField on, whose reach is within limits, in sorted order.
func (r Region) listSpinsWithin(limits lattice.Point, firstField int) (spins []lattice.Spin) {
	for field := firstField; field < len(r.group.Fields); field++ {
		var low lattice.Vector
		box := make(lattice.Shape, r.group.Dim())
		for axis := range box {
			middle := r.center[axis] - r.group.Fields[field].Position[axis]
			low[axis] = int(math.Floor(middle - limits[axis]))
			box[axis] = int(math.Ceil(middle+limits[axis])) - low[axis] + 1
		}
		for _, cell := range box.Positions() {
			if spin := (lattice.Spin{Field: field, At: low.Plus(cell)}); isWithin(r.getReach(spin), limits) {
				spins = append(spins, spin)
			}
		}
	}
	return spins
}

// fill sets Block, with its lowest cell coordinates at 0. It reports whether that block is usable: it has inputs,
// extends in every dimension, and spans at most one cell more than shape.
func (r *Region) fill(shape lattice.Shape) bool {
	var limits lattice.Point
	for axis, side := range shape {
		limits[axis] = float64(side)/2 - 2*positionTolerance
	}
	g, width := r.group, r.group.hamiltonian.Space.Width()
	spins := slices.DeleteFunc(r.listSpinsWithin(limits, 0), func(spin lattice.Spin) bool {
		if !g.HasGaugeSymmetry() || spin.Field < g.FirstInput {
			return false
		}
		return slices.ContainsFunc(g.composites[(spin.Field-g.FirstInput)/width].spins, func(factor lattice.Spin) bool {
			return !isWithin(r.getReach(lattice.Spin{Field: factor.Field * width, At: factor.At.Plus(spin.At)}), limits)
		})
	})
	low, high := lattice.FindBounds(spins)
	inertia := mat.NewSymDense(g.Dim(), nil)
	for _, spin := range spins {
		offset := g.getPosition(spin).Plus(r.center.Times(-1))
		inertia.SymRankOne(inertia, 1, mat.NewVecDense(g.Dim(), offset[:g.Dim()]))
	}
	r.Block = lattice.Block{Shape: slices.Clone(shape), Fields: g.Fields, Spins: lattice.Translate(spins, low.Times(-1))}
	r.center = r.center.Plus(low.ToPoint().Times(-1))
	for axis, side := range shape {
		if r.Block.Shape[axis] = max(side, high[axis]-low[axis]+1); r.Block.Shape[axis] > side+1 {
			return false
		}
	}
	return mat.Det(inertia) > positionTolerance*positionTolerance && spins[len(spins)-1].Field >= g.FirstInput
}

// ListShell returns the input spins of each layer of the environment of a block that is not a box. The layers are the
// block's polytope, grown by buffer steps and then by one more step each.
func (r Region) ListShell(buffer, thickness lattice.Shape) (layers [][]lattice.Spin) {
	var inner lattice.Point
	for _, spin := range r.Block.Spins {
		for axis, distance := range r.getReach(spin) {
			inner[axis] = max(inner[axis], distance)
		}
	}
	for axis, steps := range buffer {
		inner[axis] += float64(steps - 1)
	}
	for layer := range slices.Max(thickness) {
		outer := inner
		for axis, layerCount := range thickness {
			if layer < layerCount {
				outer[axis]++
			}
		}
		isInner := func(spin lattice.Spin) bool { return isWithin(r.getReach(spin), inner) }
		layers = append(layers, slices.DeleteFunc(r.listSpinsWithin(outer, r.group.FirstInput), isInner))
		inner = outer
	}
	return layers
}

// GroupByDirection divides spins into about count patches by their direction from the block's center. The point group
// permutes the patches, so a spin on the border between several belongs to all of them.
func (r Region) GroupByDirection(spins []lattice.Spin, count int) [][]lattice.Spin {
	cell := lattice.Cell{Basis: r.group.Basis}
	getDirection := func(spin lattice.Spin, matrix lattice.Matrix) lattice.Point {
		offset := matrix.ApplyToPoint(r.group.getPosition(spin).Plus(r.center.Times(-1)))
		return cell.ToCartesian(offset).Times(1 / cell.ComputeLength(offset))
	}
	const tolerance = 1e-4
	// Each round adds the orbit of the direction that is farthest from all earlier ones. The first is that of the
	// outermost spin, a vertex of the polytope, whose orbit is short.
	var directions []lattice.Point
	nearness := make([]float64, len(spins))
	for i, spin := range spins {
		nearness[i] = -2 - cell.ComputeLength(r.group.getPosition(spin).Plus(r.center.Times(-1)))
	}
	for len(spins) > 0 && 4*len(directions) < 3*count && slices.Min(nearness) < 1-tolerance {
		threshold := slices.Min(nearness) + tolerance
		farthest := spins[slices.IndexFunc(nearness, func(value float64) bool { return value < threshold })]
		for _, matrix := range r.matrices {
			direction := getDirection(farthest, matrix)
			if slices.ContainsFunc(directions, func(other lattice.Point) bool { return other.Dot(direction) > 1-tolerance }) {
				continue
			}
			directions = append(directions, direction)
			for i, spin := range spins {
				nearness[i] = max(nearness[i], getDirection(spin, lattice.Identity).Dot(direction))
			}
		}
	}
	patches := make([][]lattice.Spin, len(directions))
	for i, spin := range spins {
		own := getDirection(spin, lattice.Identity)
		for patch, direction := range directions {
			if own.Dot(direction) > nearness[i]-tolerance {
				patches[patch] = append(patches[patch], spin)
			}
		}
	}
	return patches
}
