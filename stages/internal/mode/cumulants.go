package mode

import (
	"slices"

	"blockspin/stages/internal/stats"
)

// computeCumulants returns the connected part of each quantity's mean. The modes of nonzero harmonics have no mean.
func (l *Layout) computeCumulants(means []stats.Replicas) []stats.Replicas {
	cumulants := slices.Clone(means)
	subtract := func(quantity int, product stats.Replicas) { cumulants[quantity] = cumulants[quantity].Minus(product) }
	for index, pair := range l.pairs {
		subtract(l.getRealIndex(0, 0, index), means[pair[0]].Times(means[pair[1]]))
	}
	for _, member := range l.Basis.Multiplets[0].Members {
		square := l.pairIndexes[member][member]
		for i, mean := range means[:l.CountOperators()] {
			// <a m m> = <a m m>_c + <a> <m m> + 2 <m> <a m>_c
			subtract(l.getResponseIndex(0, 0, i), mean.Times(means[l.getRealIndex(0, 0, square)]))
			if pair := l.pairIndexes[i][member]; pair >= 0 {
				subtract(l.getResponseIndex(0, 0, i), means[member].Times(cumulants[l.getRealIndex(0, 0, pair)]).Scale(2))
			}
			for direction := range l.Directions {
				for harmonic := 1; harmonic <= responseHarmonics; harmonic++ {
					power := means[l.getRealIndex(direction, harmonic, square)]
					subtract(l.getResponseIndex(direction, harmonic, i), mean.Times(power))
				}
			}
		}
	}
	return cumulants
}
