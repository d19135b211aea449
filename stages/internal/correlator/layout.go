// Package correlator is the layout of binned two-point functions, which one stage measures and
// others analyse.
package correlator

import (
	"math"
	"regexp"

	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/symmetry"
)

// Names in the result of a stage that measures correlators, beside corpus.BinsFile.
const (
	// SlopesFile has one bin. For each of the model's terms it holds the covariances with every
	// quantity, and then with every term.
	SlopesFile = "slopes.safetensors"
)

// LearnedName matches the labels of learned operators.
var LearnedName = regexp.MustCompile(`^O\d+$`)

// Operator names one measured operator.
type Operator struct {
	Label string `json:"label"`
	// Known is the name that the components of a known operator share. It is empty for a learned one.
	Known string `json:"known,omitempty"`
	// Component is the axis of a known vector's.
	Component string `json:"component,omitempty"`
	Gradient  bool   `json:"gradient,omitempty"`
	// Labels of a known operator have only its Wavevector and, unless a user wrote it, its Spin. Multiplet is an index
	// into Layout.Operators.
	symmetry.Labels
}

// Outline is what is known of correlators before they are measured.
type Outline struct {
	corpus.Outline
	Block lattice.Shape `json:"block"`
	// Learner tells sets of operators apart, and Known lists the names of the known ones.
	Learner string   `json:"-"`
	Known   []string `json:"-"`
}

// Estimator is a way to correlate two operators at a fixed fraction of the lattice.
type Estimator int

// Antipodal correlates two blocks half the lattice apart (Eq. S.1). Planes correlates the means over
// two parallel planes of blocks, which is less noisy and drifts more with size. NearPlanes has them
// a quarter of the lattice apart, where operators of high dimension are far stronger.
const (
	Antipodal Estimator = iota
	Planes
	NearPlanes
	Estimators
)

func (e Estimator) String() string { return [...]string{"antipodal", "planes", "near_planes"}[e] }

// Channel is an estimator and, for planes, their normal.
type Channel struct {
	Estimator Estimator `json:"estimator"`
	Axis      int       `json:"axis"`
}

// Layout describes a bin: each operator's mean, and then for each channel and each pair i <= j
// the mean of their product. A plane's mean has the phase of the operator's wavevector, and the product of two is
// the real part of one times the conjugate of the other.
type Layout struct {
	Outline
	Operators []Operator `json:"operators"`
	Channels  []Channel  `json:"channels"`
	// VectorCeiling is an upper limit on the strength of any vector that was not learned, or 0.
	VectorCeiling float64 `json:"vector_ceiling"`
}

// Quantities is the length of a bin.
func (l Layout) Quantities() int {
	if l.Boundary.IsPeriodic() {
		return l.Pair(len(l.Channels), 0, 0)
	}
	return l.GetEndMean(len(l.Channels), 0, 0)
}

// GetEndMean returns the index of the mean of operator k at end 0 or 1 of a channel. With open boundaries these follow
// the products. On a torus every end has the operator's overall mean.
func (l Layout) GetEndMean(channel, end, k int) int {
	if l.Boundary.IsPeriodic() {
		return k
	}
	return l.Pair(len(l.Channels), 0, 0) + (2*channel+end)*len(l.Operators) + k
}

// Pair is the place of two operators' product.
func (l Layout) Pair(channel, i, j int) int {
	n := len(l.Operators)
	i, j = min(i, j), max(i, j)
	return n + channel*n*(n+1)/2 + j*(j+1)/2 + i
}

// getSeparation returns the translation between the two blocks or planes of a channel.
func (l Layout) getSeparation(channel Channel) (separation lattice.Vector) {
	for axis, side := range l.Size {
		if channel.Estimator == Antipodal || channel.Estimator == Planes && axis == channel.Axis {
			separation[axis] = side / 2
		} else if axis == channel.Axis {
			separation[axis] = side / 4
		}
	}
	return separation
}

// GetMeanFactor returns the product of two operators in a channel if both are the constant 1.
func (l Layout) GetMeanFactor(channel, i, j int) float64 {
	c, q := l.Channels[channel], l.Operators[i].Wavevector
	if c.Estimator == Antipodal {
		return 1
	}
	inPlane := q
	if inPlane[c.Axis] = 0; q != l.Operators[j].Wavevector || !inPlane.IsZero() {
		return 0
	}
	return math.Cos(q.GetPhase(l.getSeparation(c)))
}

// getSign returns the phase factor, 1 or -1, that a channel's product of two operators still has. Planes have none.
func (l Layout) getSign(channel, i, j int) float64 {
	c, q := l.Channels[channel], l.Operators[i].Wavevector
	if c.Estimator != Antipodal || q != l.Operators[j].Wavevector {
		return 1
	}
	return math.Round(math.Cos(q.GetPhase(l.getSeparation(c))))
}
