package stats

import "gonum.org/v1/gonum/floats"

// Times multiplies by a quantity from the same bins.
func (r Replicas) Times(other Replicas) Replicas {
	return floats.MulTo(make(Replicas, len(r)), r, other)
}

// Scale multiplies by a constant.
func (r Replicas) Scale(factor float64) Replicas {
	return floats.ScaleTo(make(Replicas, len(r)), factor, r)
}
