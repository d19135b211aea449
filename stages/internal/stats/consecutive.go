package stats

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// fewestJoined is the fewest bins that are left to give an error.
const fewestJoined = 8

// Decorrelated takes bins that are consecutive stretches of one history. It joins neighbours until the
// mean of quantity q no longer correlates from one to the next, by two errors, and reports whether it got there.
func (b Bins) Decorrelated(q int) (_ Bins, independent bool) {
	for b = b.Where(func(bin int) bool { return b.row(bin)[0] > 0 }); b.Len() >= fewestJoined; {
		n, means := b.Len(), make([]float64, b.Len())
		for bin := range means {
			means[bin] = b.row(bin)[1+q] / b.row(bin)[0]
		}
		if !(stat.Correlation(means[1:], means[:n-1], nil) > 2/math.Sqrt(float64(n))) {
			break
		} else if n < 2*fewestJoined {
			return b, false
		}
		// Joining only two would leave a correlation that is too weak to be seen, and too strong to pass over.
		joined := NewBins(max(n/4, fewestJoined), b.Quantities)
		for bin := range n {
			floats.Add(joined.row(bin*joined.Len()/n), b.row(bin))
		}
		b = joined
	}
	return b, true
}
