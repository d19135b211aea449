package correlate

import (
	"errors"
	"slices"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/correlator"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/measure"
	"blockspin/stages/internal/model"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/stats"
	"blockspin/stages/internal/symmetry"
)

// definition defines the measurement of correlators.
type definition struct {
	Block     lattice.Shape      `json:"block"`
	Stride    lattice.Shape      `json:"stride"`
	Operators []artifacts.Digest `json:"operators"`
	Known     model.Written      `json:"known"`
	// Wavevectors is the star at which the user declares the order to be.
	Wavevectors []symmetry.Wavevector `json:"wavevectors,omitempty"`
}

// measurement is a definition with its operators read, for one lattice.
type measurement struct {
	layout  correlator.Layout
	stride  lattice.Shape
	known   []operator.KnownPart
	learned []*operator.Learned
}

// open fails if the operators' wavevectors do not fit the lattice.
func (d definition) open(r artifacts.Reader, from corpus.Layout) (m measurement, _ error) {
	m.layout.Layout, m.layout.Block = from, d.Block
	ordering, harmonics := slices.Clone(d.Wavevectors), slices.Clone(d.Wavevectors)
	var vectorLimits []float64
	for _, digest := range d.Operators {
		learned, err := operator.Read(r, digest)
		if err != nil {
			return m, err
		}
		first := len(m.layout.Operators)
		for k, labels := range learned.Labels {
			labels.Multiplet += first
			m.layout.Operators = append(m.layout.Operators, correlator.Operator{Label: operator.Name(first + k), Labels: labels})
		}
		m.learned = append(m.learned, learned)
		if learned.Sector.AdmitsVectors() {
			vectorLimits = append(vectorLimits, learned.GetStrengthLimit())
		}
		if ordering == nil {
			ordering = learned.Order.Wavevectors
		}
		harmonics = slices.Concat(harmonics, learned.Order.Wavevectors, learned.Order.Harmonics)
	}
	// The limit must hold in every sector that was searched.
	if len(vectorLimits) > 0 && slices.Min(vectorLimits) > 0 {
		m.layout.VectorCeiling = slices.Max(vectorLimits)
	}
	if err := symmetry.CheckSize(from.Size, 2, harmonics...); err != nil {
		return m, err
	}
	order := symmetry.NewOrder(len(from.Size), ordering, harmonics...)
	m.addKnown(d.Known, order)
	m.stride = shortenStride(d.Stride, from.Size, order.Period)
	m.layout.Channels = listChannels(from.Size, d.Block, m.stride)
	if from.Boundary.IsPeriodic() {
		return m, nil
	}
	if order.Period.Volume() > 1 {
		return m, errors.New("the operators have wavevectors other than zero, which only boundary: periodic keeps apart")
	}
	m.layout.Channels = slices.DeleteFunc(m.layout.Channels, func(c correlator.Channel) bool {
		return c.Estimator == correlator.NearPlanes
	})
	return m, nil
}

// shortenStride returns the longest stride up to the given one that reaches the antipode of each block, and that visits
// every sublattice of period equally often. A sum over planes then keeps one wavevector only.
func shortenStride(stride, size, period lattice.Shape) lattice.Shape {
	stride = slices.Clone(stride)
	for axis := range stride {
		for size[axis]/2%stride[axis] != 0 || !symmetry.AreCoprime(stride[axis], period[axis]) {
			stride[axis]--
		}
	}
	return stride
}

// listChannels leaves out the planes of a chain, which are its points, and planes that would overlap.
func listChannels(size, block, stride lattice.Shape) []correlator.Channel {
	channels := []correlator.Channel{{Estimator: correlator.Antipodal}}
	for axis := 0; axis < len(size) && len(size) > 1; axis++ {
		channels = append(channels, correlator.Channel{Estimator: correlator.Planes, Axis: axis})
		if size[axis]%(4*stride[axis]) == 0 && size[axis] >= 4*block[axis] {
			channels = append(channels, correlator.Channel{Estimator: correlator.NearPlanes, Axis: axis})
		}
	}
	return channels
}

// NewAccumulator implements measure.Definition.
func (d definition) NewAccumulator(r artifacts.Reader, from corpus.Layout) (measure.Accumulator, error) {
	m, err := d.open(r, from)
	if err != nil {
		return nil, err
	}
	set := operator.NewSetOfParts(from.Model, m.known, m.learned...)
	if !from.Model.IsDisordered() {
		return m.newTransformedAccumulator(set, nil), nil
	}
	return &replicaAccumulator{
		Layout:     m.layout,
		plain:      laneMeter{Accumulator: m.newTransformedAccumulator(set, nil)},
		difference: laneMeter{Accumulator: m.newTransformedAccumulator(set, subtractReplicas)},
	}, nil
}

// newTransformedAccumulator correlates the operators after transform, which may be nil, has rewritten their values.
func (m measurement) newTransformedAccumulator(set *operator.Set, transform func(simd.Matrix)) measure.Accumulator {
	if !m.layout.Boundary.IsPeriodic() {
		open := newOpenAccumulator(m.layout, set)
		open.transform = transform
		return open
	}
	plan := m.newScanPlan(set)
	plan.Transform = transform
	return newAccumulator(m.layout, plan)
}

func encodeSums(about any, bins, slopes stats.Bins) (runner.Contents, error) {
	binsBytes, err := corpus.EncodeBins(bins, about)
	slopesBytes, slopesErr := corpus.EncodeBins(slopes, nil)
	return runner.Contents{corpus.BinsFile: binsBytes, correlator.SlopesFile: slopesBytes}, errors.Join(err, slopesErr)
}
