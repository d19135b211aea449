package symmetry

import (
	"fmt"
	"slices"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/simd"
)

// composite is a variable that is derived from spins: the sum of charges times their state indices, modulo the number
// of states. For signs that is their product. Field is the index of a spin in the cell.
type composite struct {
	spins   []lattice.Spin
	charges []int
}

// newComposite returns the canonical form, whose spins are distinct and sorted and whose lowest coordinates are 0, and
// the translation from that form to the given one.
func newComposite(spins []lattice.Spin, charges []int, stateCount int) (c composite, offset lattice.Vector) {
	for _, spin := range slices.Compact(slices.SortedFunc(slices.Values(spins), lattice.CompareSpins)) {
		total := 0
		for i := range spins {
			if spins[i] == spin {
				total += charges[i]
			}
		}
		if total = reduceModulo(total, stateCount); total != 0 {
			c.spins, c.charges = append(c.spins, spin), append(c.charges, total)
		}
	}
	offset, _ = lattice.FindBounds(c.spins)
	c.spins = lattice.Translate(c.spins, offset.Times(-1))
	return c, offset
}

// findMultiplier returns m such that c is m times other, or 0 if there is none.
func (c composite) findMultiplier(other composite, stateCount int) int {
	for multiplier := 1; multiplier < stateCount && slices.Equal(c.spins, other.spins); multiplier++ {
		if slices.EqualFunc(c.charges, other.charges, func(a, b int) bool { return a == multiplier*b%stateCount }) {
			return multiplier
		}
	}
	return 0
}

// placeFields sets Fields, given the position of each spin of the cell.
func (g *Group) placeFields(positions []lattice.Point, isGauge bool) {
	h := g.hamiltonian
	g.Fields = slices.Clone(h.Fields)
	for field := range h.CountSampledFields() {
		g.Fields[field].Position = positions[field/h.Space.Width()]
	}
	if !isGauge {
		return
	}
	g.FirstInput = len(g.Fields)
	for index, c := range g.composites {
		field := lattice.Field{Kind: fmt.Sprint("invariant", index)}
		for _, spin := range c.spins {
			field.Position = field.Position.Plus(positions[spin.Field].Plus(spin.At.ToPoint()).Times(1 / float64(len(c.spins))))
		}
		for state := range h.Space.Width() {
			if h.Space.Width() > 1 {
				field.Spin, field.State = fmt.Sprint("invariant", index), float64(state)
				field.Kind = fmt.Sprint(field.Spin, "_", state)
			}
			g.Fields = append(g.Fields, field)
		}
	}
}

// extend takes an element that acts on the sampled fields, and adds its action on the rest of Fields. found is false if
// it does not permute those.
func (g *Group) extend(element Element) (extended Element, found bool) {
	space := g.hamiltonian.Space
	stateCount, width := len(space.States), space.Width()
	extended = element
	extended.Images, extended.Negate = slices.Clone(element.Images), slices.Clone(element.Negate)
	for _, c := range g.composites {
		image, offset, constant, isAffine := g.mapComposite(c, element)
		index := slices.IndexFunc(g.composites, func(other composite) bool {
			return invertModulo(image.findMultiplier(other, stateCount), stateCount) != 0
		})
		if !isAffine || index < 0 {
			return extended, false
		}
		inverse := invertModulo(image.findMultiplier(g.composites[index], stateCount), stateCount)
		for state := range width {
			state = reduceModulo(inverse*(state-constant), stateCount)
			extended.Images = append(
				extended.Images,
				lattice.Spin{Field: len(element.Images) + index*width + state%width, At: offset},
			)
			extended.Negate = append(extended.Negate, state >= width)
		}
	}
	return extended, true
}

// mapComposite returns the value of c after element acts: image, translated by offset, plus constant. isAffine is false
// if element permutes the states of one of its spins otherwise than by k -> a k + b.
func (g *Group) mapComposite(
	c composite,
	element Element,
) (image composite, offset lattice.Vector, constant int, isAffine bool) {
	stateCount, width := len(g.hamiltonian.Space.States), g.hamiltonian.Space.Width()
	spins, charges := make([]lattice.Spin, len(c.spins)), make([]int, len(c.spins))
	for i, spin := range c.spins {
		getState := func(state int) int {
			target, negate := element.Apply(lattice.Spin{Field: spin.Field*width + state%width, At: spin.At})
			spins[i] = lattice.Spin{Field: target.Field / width, At: target.At}
			switch {
			case negate:
				return 1 - state
			case width == 1:
				return state
			}
			return target.Field % width
		}
		intercept, slope := getState(0), getState(1)-getState(0)
		for state := range stateCount {
			if getState(state) != reduceModulo(slope*state+intercept, stateCount) {
				return image, offset, 0, false
			}
		}
		charges[i] = c.charges[i] * invertModulo(slope, stateCount)
		constant -= charges[i] * intercept
	}
	image, offset = newComposite(spins, charges, stateCount)
	return image, offset, constant, true
}

// DeriveInputs returns a batch that holds all of Fields. That is batch itself unless there is a gauge symmetry, and
// otherwise *buffer, which it allocates if that is nil.
func (g *Group) DeriveInputs(batch *multispin.Batch, buffer **multispin.Batch) *multispin.Batch {
	if !g.HasGaugeSymmetry() {
		return batch
	}
	if *buffer == nil {
		*buffer = multispin.NewBatch(batch.Shape, len(g.Fields))
	}
	inputs, width, siteCount := *buffer, g.hamiltonian.Space.Width(), batch.Shape.Volume()
	copy(inputs.Spins, batch.Fields(0, g.FirstInput))
	locator, sum, next := lattice.NewLocator(batch.Shape), make([]simd.Lanes, width), make([]simd.Lanes, width)
	var indices []int32
	for index, c := range g.composites {
		firstFields := slices.Clone(c.spins)
		for i := range firstFields {
			firstFields[i].Field *= width
		}
		for site, cell := range batch.Shape.Positions() {
			indices = locator.Locate(indices, firstFields, cell)
			clear(sum)
			if width > 1 {
				sum[0] = simd.Repeat(^uint64(0))
			}
			for i, first := range indices {
				if width == 1 {
					simd.Xor(sum, sum, batch.Spins[first:])
					continue
				}
				clear(next)
				for state := range width {
					for partial := range sum {
						total := (partial + c.charges[i]*state) % width
						simd.Push(next[total:total+1], sum[partial:], batch.Spins[int(first)+state*siteCount:])
					}
				}
				sum, next = next, sum
			}
			for state, lanes := range sum {
				inputs.Field(g.FirstInput + index*width + state)[site] = lanes
			}
		}
	}
	return inputs
}
