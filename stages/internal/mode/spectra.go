package mode

import (
	"cmp"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"blockspin/artifacts"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/measure"
	"blockspin/stages/internal/stats"
)

const slopesFile = "slopes.safetensors"

// Spectra holds the cumulants of a Layout's quantities at one size.
type Spectra struct {
	*Layout
	cumulants []stats.Replicas
	// slopes holds the derivative of each cumulant by the coupling.
	slopes []float64
	// ActionDeviation is the standard deviation of the derivative of the action by the coupling.
	ActionDeviation float64
}

// Encode returns the files that Read takes.
func Encode(layout *Layout, sums *measure.Sums) (files map[string][]byte, err error) {
	files = map[string][]byte{}
	if files[corpus.BinsFile], err = corpus.EncodeBins(sums.Bins, layout); err == nil {
		files[slopesFile], err = corpus.EncodeBins(sums.Pooled, nil)
	}
	return files, err
}

// Read reads what Encode wrote, given the digest of each file by its name.
func Read(r artifacts.Reader, getDigest func(name string) artifacts.Digest) (*Spectra, error) {
	var stored Layout
	bins, err := corpus.ReadBins(r, getDigest(corpus.BinsFile), &stored)
	if err != nil {
		return nil, err
	}
	layout := NewLayout(stored.Metadata, stored.Basis)
	if layout.Runs {
		bins, _ = bins.Decorrelated(layout.getRealIndex(0, 0, 0)) // with too few runs, errors are the widest there are
	}
	pooled, err := corpus.ReadBins(r, getDigest(slopesFile), new(any))
	if err != nil {
		return nil, err
	}
	return NewSpectra(layout, &measure.Sums{Bins: bins, Pooled: pooled}), nil
}

// NewSpectra takes the sums of an Accumulator.
func NewSpectra(layout *Layout, sums *measure.Sums) *Spectra {
	means, covariances := sums.Bins.Means(), sums.Pooled.Means()
	s := &Spectra{Layout: layout, slopes: make([]float64, len(means))}
	s.ActionDeviation = math.Sqrt(covariances[len(means)][0])
	if s.ActionDeviation > 0 {
		// The cumulants are cubic in the means, so a central difference over a small step gives their slopes.
		step, sides := 1e-4/s.ActionDeviation, make([]stats.Replicas, len(means))
		for quantity, mean := range means {
			change := step * covariances[quantity][0]
			sides[quantity] = stats.Replicas{mean[0] - change, mean[0] + change}
		}
		for quantity, cumulant := range layout.computeCumulants(sides) {
			s.slopes[quantity] = (cumulant[1] - cumulant[0]) / (2 * step)
		}
	}
	s.cumulants = layout.computeCumulants(means)
	return s
}

// NewConstant returns replicas that all have the given value.
func (s *Spectra) NewConstant(value float64) stats.Replicas {
	return slices.Repeat(stats.Replicas{value}, len(s.cumulants[0]))
}

// Reweight returns the spectra at a coupling that is higher by step, to first order in each cumulant. Moving the means
// to first order would subtract the square of an operator's shift from its variance. That includes the contact terms,
// and can exceed the correlator of distant planes.
func (s *Spectra) Reweight(step float64) *Spectra {
	moved := *s
	moved.cumulants = make([]stats.Replicas, len(s.cumulants))
	for quantity, cumulant := range s.cumulants {
		moved.cumulants[quantity] = slices.Clone(cumulant)
		floats.AddConst(step*s.slopes[quantity], moved.cumulants[quantity])
	}
	return &moved
}

// Field is a lattice derivative, along the normal of the planes, of a combination of the operators.
type Field struct {
	Weights []float64
	// Order is the order of the derivative: second differences, and a central first difference if it is odd.
	Order int
}

// computeSymbol returns the factor by which a field's derivative multiplies the mode of a momentum.
func (f Field) computeSymbol(momentum float64) complex128 {
	symbol := complex(math.Pow(2*math.Cos(momentum)-2, float64(f.Order/2)), 0)
	if f.Order%2 == 1 {
		symbol *= complex(0, math.Sin(momentum))
	}
	return symbol
}

// ComputeCrossSpectrum returns the real part of the connected mean of a(harmonic) b(harmonic)* in a direction.
func (s *Spectra) ComputeCrossSpectrum(direction, harmonic int, a, b Field) stats.Replicas {
	momentum := 2 * math.Pi * float64(harmonic) / float64(s.Directions[direction].PlaneCount)
	symbol := a.computeSymbol(momentum) * cmplx.Conj(b.computeSymbol(momentum))
	sum := s.NewConstant(0)
	for i, first := range a.Weights {
		for j, second := range b.Weights {
			weight, pair := first*second, s.pairIndexes[i][j]
			if weight == 0 || pair < 0 {
				continue
			}
			quantity := s.getRealIndex(direction, harmonic, pair)
			floats.AddScaled(sum, weight*real(symbol), s.cumulants[quantity])
			if harmonic > 0 {
				floats.AddScaled(sum, float64(cmp.Compare(i, j))*weight*imag(symbol), s.cumulants[quantity+1])
			}
		}
	}
	return sum
}

// Correlate returns the connected correlator C(t) of two fields' means over planes, averaged over the distance t with
// the weight sin(pi t/T)^(2 window). That weight removes the contact terms up to the order 2 window - 2 in the
// momentum. window is from 1 to MaxHarmonic.
func (s *Spectra) Correlate(direction, window int, a, b Field) stats.Replicas {
	sum := s.ComputeCrossSpectrum(direction, 0, a, b)
	for harmonic := 1; harmonic <= window; harmonic++ {
		weight := 2 * float64(combin.Binomial(2*window, window-harmonic)) / float64(combin.Binomial(2*window, window))
		if harmonic%2 == 1 {
			weight = -weight
		}
		floats.AddScaled(sum, weight, s.ComputeCrossSpectrum(direction, harmonic, a, b))
	}
	return sum
}

// ComputeWindowWeight returns the weight that Correlate gives to the distance fraction times T. Its mean is 1.
func ComputeWindowWeight(window int, fraction float64) float64 {
	return math.Pow(2*math.Sin(math.Pi*fraction), float64(2*window)) / float64(combin.Binomial(2*window, window))
}

// NewOperatorField returns the field that is one learned operator.
func (l *Layout) NewOperatorField(operator int) Field {
	weights := make([]float64, l.CountOperators())
	weights[operator] = 1
	return Field{Weights: weights}
}

// ComputePower returns the connected power of the first multiplet in a mode.
func (s *Spectra) ComputePower(direction, harmonic int) stats.Replicas {
	return s.ComputeMultipletPower(s.Basis.Multiplets[0], direction, harmonic)
}

// ComputeMultipletPower returns the connected power of a multiplet in a mode, summed over its members.
func (s *Spectra) ComputeMultipletPower(multiplet Multiplet, direction, harmonic int) stats.Replicas {
	sum := s.NewConstant(0)
	for _, member := range multiplet.Members {
		field := s.NewOperatorField(member)
		floats.Add(sum, s.ComputeCrossSpectrum(direction, harmonic, field, field))
	}
	return sum
}

// ComputeResponse returns the derivative of ComputePower by the coefficient of a term in the action: the mean over the
// lattice of a field without derivatives. harmonic is at most 2.
func (s *Spectra) ComputeResponse(direction, harmonic int, field Field) stats.Replicas {
	sum := s.NewConstant(0)
	for i, weight := range field.Weights {
		floats.AddScaled(sum, weight, s.cumulants[s.getResponseIndex(direction, harmonic, i)])
	}
	return sum
}
