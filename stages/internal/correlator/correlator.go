package correlator

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"blockspin/stages/internal/stats"
)

// AllAxes stands for the mean over the planes of every normal.
const AllAxes = -1

// Correlators are the measurements at one size.
type Correlators struct {
	Layout
	// Measured is the number of snapshots.
	Measured int
	means    []stats.Replicas
	slopes   []float64
	// moved holds each mean's change on the way to other couplings.
	moved []float64
}

// New takes the bins and slopes of a layout.
func New(layout Layout, bins, slopes stats.Bins) Correlators {
	c := Correlators{Layout: layout, Measured: int(bins.Samples()), means: bins.Means(), moved: make([]float64, layout.Quantities())}
	for _, slope := range slopes.Means() {
		c.slopes = append(c.slopes, slope[0])
	}
	return c
}

// At reweights to other couplings, to first order. reach is the standard deviation of the change in
// the action, which must be well below 1.
func (c Correlators) At(couplings []float64) (_ Correlators, reach float64) {
	change, n := floats.SubTo(make([]float64, len(couplings)), couplings, c.Model.Couplings()), c.Quantities()
	floats.Scale(float64(c.Size.Volume()), change)
	c.moved = make([]float64, n)
	for k, step := range change {
		row := c.slopes[k*(n+len(change)):]
		floats.AddScaled(c.moved, step, row[:n])
		reach += step * floats.Dot(change, row[n:][:len(change)])
	}
	return c, math.Sqrt(max(reach, 0))
}

// Connected is the connected correlator of two operators, or nil if it was not measured.
func (c Correlators) Connected(e Estimator, axis, i, j int) stats.Replicas {
	var parts []stats.Replicas
	for index, channel := range c.Channels {
		if channel.Estimator == e && (e == Antipodal || axis == AllAxes || axis == channel.Axis) {
			parts = append(parts, c.connected(index, i, j))
		}
	}
	if parts == nil || e != Antipodal && axis == AllAxes && len(parts) < len(c.Size) {
		return nil
	}
	return stats.Average(parts)
}

func (c Correlators) connected(channel, i, j int) stats.Replicas {
	pair, factor, sign := c.Pair(channel, i, j), c.GetMeanFactor(channel, i, j), c.getSign(channel, i, j)
	connected := slices.Clone(c.means[pair])
	moved := c.moved[pair]
	// A product is symmetrized over which operator is at which end.
	for end := range 2 {
		first, second := c.GetEndMean(channel, end, i), c.GetEndMean(channel, 1-end, j)
		moved -= factor / 2 * (c.moved[first]*c.means[second][0] + c.means[first][0]*c.moved[second])
		for r := range connected {
			connected[r] -= factor / 2 * c.means[first][r] * c.means[second][r]
		}
	}
	for r := range connected {
		connected[r] = sign * (connected[r] + moved)
	}
	return connected
}
