package lattice

import "slices"

// Coarsened divides every side by a factor, some number of times.
func (s Shape) Coarsened(factor, times int) Shape {
	coarse := slices.Clone(s)
	for k := range times * len(s) {
		coarse[k%len(s)] /= factor
	}
	return coarse
}

// BlockOf returns the site of a coarser lattice whose block holds a site.
func (s Shape) BlockOf(site int, coarse Shape) int {
	at := s.Position(site)
	for axis, side := range s {
		at[axis] = at[axis] * coarse[axis] / side
	}
	return coarse.Index(at)
}

// Distance is the most steps along any one axis between two sites of the periodic lattice.
func (s Shape) Distance(a, b Vector) (distance int) {
	for axis, side := range s {
		steps := (a[axis] - b[axis] + side) % side
		distance = max(distance, min(steps, side-steps))
	}
	return distance
}
