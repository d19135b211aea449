package learn

import (
	"math"
	"slices"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/symmetry"
)

// augmentation samples the terms of a projector, and of a weighted sum over translations.
type augmentation struct {
	symmetry.Projector
	displacements                      []symmetry.Displacement
	actionSampler, displacementSampler termSampler
}

// termSampler draws the index of a term with a probability in proportion to the magnitude of its weight.
type termSampler struct {
	weights []float64
	// table repeats each index in proportion to that magnitude. Weights are small multiples of the smallest.
	table []int
}

func newTermSampler(weights []float64) termSampler {
	const negligible, resolution = 1e-9, 12
	sampler, smallest := termSampler{weights: weights}, math.Inf(1)
	for _, weight := range weights {
		if math.Abs(weight) > negligible {
			smallest = min(smallest, math.Abs(weight))
		}
	}
	for index, weight := range weights {
		sampler.table = append(
			sampler.table,
			slices.Repeat([]int{index}, int(math.Round(resolution*math.Abs(weight)/smallest)))...)
	}
	return sampler
}

// draw sets c.drawn to the lanes of each term, and multiplies c.signs by the signs of their weights. Each lane draws
// its own term: lanes that shared one would be correlated across chains, which the errors do not allow for.
func (s termSampler) draw(c *chunk) {
	c.drawn = slices.Grow(c.drawn[:0], len(s.weights))[:len(s.weights)]
	clear(c.drawn)
	for hasNegative := slices.Min(s.weights) < 0; hasNegative && len(c.signs) < c.size; {
		c.signs = append(c.signs, 1)
	}
	for lane := range c.size {
		index := s.table[c.random.IntN(len(s.table))]
		c.drawn[index].Set(c.lane + lane)
		if s.weights[index] < 0 {
			c.signs[lane] = -c.signs[lane]
		}
	}
}

func newAugmentation(projector symmetry.Projector, displacements []symmetry.Displacement) augmentation {
	var weights []float64
	for _, displacement := range displacements {
		weights = append(weights, displacement.Weight)
	}
	return augmentation{projector, displacements, newTermSampler(projector.Weights), newTermSampler(weights)}
}

// apply sets the chunk's spins and signs. gather copies the block at an offset from the chunk's corner.
func (a augmentation) apply(c *chunk, gather func(block multispin.Array, offset lattice.Vector)) {
	c.signs = c.signs[:0]
	if len(a.displacements) > 1 {
		a.displacementSampler.draw(c)
		c.original.Clear()
		for index, displacement := range a.displacements {
			gather(c.spins, displacement.Offset)
			for i := range c.spins.Len() {
				c.original.Take(i, c.spins, i, false, c.drawn[index:][:1])
			}
		}
	} else {
		gather(c.original, lattice.Vector{})
	}
	if len(a.Actions) == 1 {
		c.spins, c.original = c.original, c.spins
		return
	}
	a.actionSampler.draw(c)
	c.spins.Clear()
	for index, action := range a.Actions {
		action.Apply(c.spins, c.original, c.drawn[index:][:1])
	}
}

// applySigns multiplies each column by the sign of the weights that its block was drawn with.
func (c *chunk) applySigns(m simd.Matrix) {
	for i := 0; i < m.Rows && len(c.signs) > 0; i++ {
		row := m.Row(i)
		for j, sign := range c.signs {
			row[j] *= sign
		}
	}
}
