package extremal

import (
	"errors"
	"slices"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/model"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/symmetry"
)

var errNoSymmetricState = errors.New("no configuration is unchanged by these symmetries")

// orbit is a set of sampled spins that the symmetries take into each other, and that therefore change together.
type orbit struct {
	// bits indexes the block's spins: it lists every field of the orbit's spins.
	bits []int
	// states lists, for each symmetric state of the orbit, the bits that are set in it.
	states [][]int
}

// selectBlock returns the spins of the operators' block: the sampled ones, and then those that follow from them.
func selectBlock(o operator.Outline) lattice.Block { return o.Model.SelectBlock(o.Block).Block }

// listSpinBits returns, for each spin of a block, the indices of its fields in the block's list. A spin of two states
// has one field, and any other one for each state.
func listSpinBits(spins []lattice.Spin, width int) (bitsBySpin [][]int) {
	indices := map[lattice.Spin]int{}
	for bit, field := range spins {
		spin := lattice.Spin{Field: field.Field / width, At: field.At}
		if _, isListed := indices[spin]; !isListed {
			indices[spin], bitsBySpin = len(bitsBySpin), append(bitsBySpin, nil)
		}
		bitsBySpin[indices[spin]] = append(bitsBySpin[indices[spin]], bit)
	}
	return bitsBySpin
}

// listOrbits groups the sampled spins of a block under the named symmetries.
func listOrbits(m model.Spec, block lattice.Block, symmetries []string) (orbits []orbit, _ error) {
	group, width := m.Group(block, symmetries), m.Alphabet().Width()
	isCovered := map[int]bool{}
	for _, spinBits := range listSpinBits(operator.FreeSpins(m, block), width) {
		if isCovered[spinBits[0]] {
			continue
		}
		o := orbit{bits: listImages(group, spinBits...)}
		for _, bit := range o.bits {
			isCovered[bit] = true
		}
		if width == 1 {
			o.states = listSignStates(group, spinBits[0])
		} else {
			// The images of a state's bit must give each spin of the orbit exactly one state.
			for _, bit := range spinBits {
				if images := listImages(group, bit); len(images)*width == len(o.bits) {
					o.states = append(o.states, images)
				}
			}
		}
		if o.states == nil {
			return nil, errNoSymmetricState
		}
		orbits = append(orbits, o)
	}
	return orbits, nil
}

// listImages returns the sorted images of some bits under a group.
func listImages(group []symmetry.Action, bits ...int) (images []int) {
	for _, action := range group {
		for _, bit := range bits {
			images = append(images, action.From[bit])
		}
	}
	slices.Sort(images)
	return slices.Compact(images)
}

// listSignStates returns the two states of the orbit of a two-state spin, or nil if a symmetry negates a spin in place.
func listSignStates(group []symmetry.Action, bit int) [][]int {
	var equal, opposite []int
	for _, action := range group {
		if action.Negate[bit] {
			opposite = append(opposite, action.From[bit])
		} else {
			equal = append(equal, action.From[bit])
		}
	}
	if slices.ContainsFunc(opposite, func(image int) bool { return slices.Contains(equal, image) }) {
		return nil
	}
	return [][]int{opposite, equal}
}
