package model

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"blockspin/stages/internal/hamiltonian"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/symmetry"
)

// Modes are a probe's long waves in each lane, per cell.
type Modes struct {
	// Mean is summed over the components, and so is Square, the square of each one's mean.
	Mean, Square multispin.Values
	// Power is the squared Fourier mode 2 pi/L and 4 pi/L away from the probe's wavevector, averaged over the first
	// axis and those as long.
	Power [2]multispin.Values
	// Parts holds the mean of each of the probe's parts. It is valid until the Meter measures again.
	Parts []multispin.Values
}

// Meter measures a probe on one lattice.
type Meter struct {
	Probe
	isIndicator bool
	hamiltonian *hamiltonian.Hamiltonian
	// layers holds, for each weighting and each axis as long as the first, the cells of each layer.
	layers    map[weighting][][][]weightedCells
	axisCount float64
	layer     simd.Floats
	total     simd.Floats
	sum       simd.Floats
	waves     [4]simd.Floats
	parts     []multispin.Values
}

// weighting is a density's factor in each cell.
type weighting struct {
	wavevector symmetry.Wavevector
	isSine     bool
	origins    lattice.Sublattice
}

// weightedCells is the cells of a layer that have the same factor.
type weightedCells struct {
	weight float32
	cells  []int32
}

// NewMeter prepares a probe for a lattice.
func (s Spec) NewMeter(p Probe, shape lattice.Shape) *Meter {
	h := s.Hamiltonian()
	m := &Meter{Probe: p, isIndicator: h.Space.Width() > 1, hamiltonian: h, layers: map[weighting][][][]weightedCells{}}
	m.parts = make([]multispin.Values, p.CountParts())
	for _, side := range shape {
		if side == shape[0] {
			m.axisCount++
		}
	}
	for _, density := range p.Components {
		for _, monomial := range density.Polynomial {
			if key := (weighting{density.Wavevector, density.IsSine, monomial.Origins}); m.layers[key] == nil {
				m.layers[key] = key.listLayers(shape)
			}
		}
	}
	return m
}

// listLayers returns nil for the axes that are not as long as the first. A wave that does not fit the lattice has its
// mean subtracted, or it would measure the uniform density.
func (w weighting) listLayers(shape lattice.Shape) [][][]weightedCells {
	weights, mean := make([]float64, shape.Volume()), 0.0
	for index, cell := range shape.Positions() {
		phase := w.wavevector.GetPhaseIndex(cell)
		if w.isSine {
			phase -= symmetry.Resolution / 4
		}
		if w.origins.Has(cell) {
			weights[index] = hamiltonian.ComputeCosine(phase, symmetry.Resolution)
		}
		if !w.wavevector.Fits(shape) {
			mean += weights[index] / float64(len(weights))
		}
	}
	layers := make([][][]weightedCells, len(shape))
	for axis, side := range shape {
		for position := 0; position < side && side == shape[0]; position++ {
			var groups []weightedCells
			indices := map[float32]int{}
			for _, cell := range shape.Layer(axis, position) {
				weight := float32(weights[cell] - mean)
				if weight == 0 {
					continue
				}
				if _, found := indices[weight]; !found {
					indices[weight], groups = len(groups), append(groups, weightedCells{weight: weight})
				}
				groups[indices[weight]].cells = append(groups[indices[weight]].cells, cell)
			}
			layers[axis] = append(layers[axis], groups)
		}
	}
	return layers
}

// Measure takes a batch whose fields have been derived.
func (m *Meter) Measure(b *multispin.Batch) (modes Modes) {
	cellCount := float64(b.Shape.Volume())
	norm := 1 / (m.axisCount * cellCount * cellCount)
	clear(m.parts)
	modes.Parts = m.parts
	partCount := max(1, m.spinsPerSite)
	for index, density := range m.Components {
		var mean multispin.Values
		parts := m.parts[index*partCount:][:partCount]
		for axis, side := range b.Shape {
			if side != b.Shape[0] {
				continue
			}
			clear(m.waves[:])
			for _, monomial := range density.Polynomial {
				m.addWaves(b, density, monomial, axis)
				if axis == 0 {
					m.addMean(&mean, parts, monomial, cellCount)
				}
			}
			for k := range m.waves {
				power := &modes.Power[k/2]
				for lane, wave := range &m.waves[k] {
					power[lane] += float64(wave) * float64(wave) * norm
				}
			}
		}
		for lane, value := range &mean {
			modes.Mean[lane] += value
			modes.Square[lane] += value * value
		}
	}
	return modes
}

// addMean adds a monomial's mean, after addWaves along the first axis, to mean and to the part of its spin. The parts
// share a constant equally.
func (m *Meter) addMean(mean *multispin.Values, parts []multispin.Values, monomial hamiltonian.Monomial, cellCount float64) {
	if len(monomial.Factors) == 0 {
		floats.AddConst(monomial.Weight, mean[:])
		for i := range parts {
			floats.AddConst(monomial.Weight/float64(len(parts)), parts[i][:])
		}
		return
	}
	part := &parts[monomial.Factors[0].Field/m.hamiltonian.Space.Width()%len(parts)]
	scale := monomial.Weight / cellCount
	for lane, total := range &m.total {
		mean[lane] += scale * float64(total)
		part[lane] += scale * float64(total)
	}
}

// addWaves adds to waves a monomial's sums with the cosine and the sine of each long wave along an axis. Along the
// first axis it also sets total to its plain sum.
func (m *Meter) addWaves(b *multispin.Batch, density Density, monomial hamiltonian.Monomial, axis int) {
	if len(monomial.Factors) == 0 {
		return
	}
	center := 0.0
	for _, factor := range monomial.Factors {
		position := m.hamiltonian.GetFieldPosition(factor.Field)
		center += (position[axis] + float64(factor.At[axis])) / float64(len(monomial.Factors))
	}
	product := multispin.Product{Factors: monomial.Factors, IsIndicator: m.isIndicator}
	layers := m.layers[weighting{density.Wavevector, density.IsSine, monomial.Origins}][axis]
	clear(m.total[:])
	for position, groups := range layers {
		for i, group := range groups {
			b.SumProduct(&m.sum, product, group.cells)
			if i == 0 {
				simd.Affine(m.layer[:], m.sum[:], group.weight, 0)
			} else {
				simd.AddScaled(m.layer[:], m.sum[:], group.weight)
			}
		}
		if len(groups) == 0 {
			continue
		}
		if axis == 0 {
			simd.AddScaled(m.total[:], m.layer[:], 1)
		}
		sine, cosine := math.Sincos(2 * math.Pi * (float64(position) + center) / float64(len(layers)))
		for k, factor := range [...]float64{cosine, sine, cosine*cosine - sine*sine, 2 * sine * cosine} {
			simd.AddScaled(m.waves[k][:], m.layer[:], float32(monomial.Weight*factor))
		}
	}
}

// XiOverL is the second-moment correlation length, from the means of Square and of Power[0].
func XiOverL(square, power float64, side int) float64 {
	return math.Sqrt(square/power-1) / (2 * math.Sin(math.Pi/float64(side))) / float64(side)
}
