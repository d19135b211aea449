package model

import (
	"math"
	"slices"

	"blockspin/stages/internal/hamiltonian"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/symmetry"
)

// Density is a polynomial in the fields of a cell, times the cosine or the sine of a wavevector's phase in that cell.
type Density struct {
	Polynomial hamiltonian.Polynomial
	Wavevector symmetry.Wavevector
	IsSine     bool
}

// Probe is a density whose long waves show whether the model is critical.
type Probe struct {
	Name string
	// Magnetic marks an order parameter whose mean is zero by symmetry, and Odd one that a duality
	// reverses about its mean at long distances.
	Magnetic, Odd bool
	// IsCandidate marks the probes of which only one is the order parameter: see SelectCandidate. Perfect order
	// gives each the same square, and the first is the uniform one.
	IsCandidate bool
	// Wavevector is the first of the star that the components have.
	Wavevector symmetry.Wavevector
	Components []Density
	// spinsPerSite is set if each component is a mean over that many spins of a site, which may order independently.
	spinsPerSite int
}

// CountParts returns the number of parts, which are the components or else each spin's share of each component.
func (p Probe) CountParts() int { return len(p.Components) * max(1, p.spinsPerSite) }

// CheckSize returns an error that names the sizes that fit, unless the probe's wavevectors fit size.
func (p Probe) CheckSize(size lattice.Shape) error {
	var wavevectors []symmetry.Wavevector
	for _, density := range p.Components {
		wavevectors = append(wavevectors, density.Wavevector)
	}
	return symmetry.CheckSize(size, 1, wavevectors...)
}

// Probes lists the densities that locate a critical point on a line along which the couplings have the given slopes.
// With nil it gives the magnetic ones only. The list does not depend on the size.
func (s Spec) Probes(slopes []float64) []Probe {
	if _, ok := s.Model.(*IsingHiggs); ok {
		return listDualityProbes(slopes)
	}
	group := s.FindGroup()
	if group.HasGaugeSymmetry() {
		return s.listEnergyProbes(slopes)
	}
	probes := []Probe{s.newUniformProbe(slopes != nil)}
	if s.Cut() > 0 || s.Corners() != lattice.Whole || isFerromagnetic(s.Hamiltonian()) {
		return probes
	}
	if s.CheckSingleReplica() != nil {
		return append(probes, s.NewOverlapProbe())
	}
	if staggered := s.newStaggeredProbe(); len(staggered.Components) > 0 {
		probes = append(probes, staggered)
	}
	for _, star := range group.ListCandidateStars()[1:] {
		probes = append(probes, s.newModulatedProbe(star))
	}
	if s.IsDisordered() {
		probes = append(probes, s.NewOverlapProbe())
	}
	return probes
}

// ProbeAt returns the order parameter at the star of a wavevector that is given in units of the reciprocal basis.
func (s Spec) ProbeAt(components []float64) (Probe, error) {
	q, err := symmetry.NewWavevector(components, s.Dimension())
	if err != nil || q.IsZero() {
		return s.newUniformProbe(true), err
	}
	return s.newModulatedProbe(symmetry.ListStar(q, s.FindGroup().ListMatrices())), nil
}

// isFerromagnetic reports whether every term of several spins favors equal states, so that the order is uniform.
func isFerromagnetic(h *hamiltonian.Hamiltonian) bool {
	return len(h.Terms) > 0 && !slices.ContainsFunc(h.Terms, func(term hamiltonian.Term) bool {
		couplesSpins := slices.ContainsFunc(term.Supports, func(support hamiltonian.Support) bool {
			return len(slices.Compact(slices.Clone(support.Spins))) > 1
		})
		charges := term.Interaction.Charges
		isAligning := term.Interaction.Kind != hamiltonian.Table &&
			(charges == nil || len(charges) == 2 && charges[0] == -charges[1])
		factors := []float64{1}
		if term.Disorder != nil {
			factors = term.Disorder.Values
		}
		isOpposing := slices.ContainsFunc(factors, func(factor float64) bool { return h.Beta*term.Coupling*factor < 0 })
		return term.Forbid || couplesSpins && (isOpposing || !isAligning)
	})
}

// newUniformProbe returns the mean spin. With needsZeroMean it is magnetic only if a symmetry makes its mean zero.
func (s Spec) newUniformProbe(needsZeroMean bool) Probe {
	probe := Probe{Name: "magnetization", Magnetic: true, IsCandidate: true}
	h := s.Hamiltonian()
	for _, component := range h.OrderParameter {
		probe.Components = append(probe.Components, Density{Polynomial: component})
	}
	if !h.Space.Real() {
		probe.spinsPerSite = h.Space.Spins / len(h.Cell.Sites)
	}
	if _, isCustom := s.Model.(*Custom); isCustom && needsZeroMean && !s.hasZeroMean() {
		probe.Name, probe.Magnetic = "spin", false
	}
	return probe
}

// hasZeroMean reports whether a symmetry makes the mean of the uniform order parameter zero.
func (s Spec) hasZeroMean() bool {
	space := s.Alphabet()
	if space.Potts || space.Clock {
		return s.isSymmetry(Declared{States: rotateLeft(space.States)})
	}
	flip := newFlip(space)
	isCentered := slices.EqualFunc(flip.States, space.States, func(a, b float64) bool { return a == -b })
	return (space.Signs() || isCentered) && s.isSymmetry(flip)
}

// splitBySpin returns the part of a component of the uniform order parameter that each spin of the cell contributes,
// without constants. The parts are scaled so that their squares add up to 1 where the component's square is 1.
func splitBySpin(component hamiltonian.Polynomial, space Alphabet) []hamiltonian.Polynomial {
	parts, partCount := make([]hamiltonian.Polynomial, space.Spins), 0.0
	for _, monomial := range component {
		if len(monomial.Factors) == 0 {
			continue
		}
		spin := monomial.Factors[0].Field / space.Width()
		if parts[spin] == nil {
			partCount++
		}
		parts[spin] = append(parts[spin], monomial)
	}
	for spin, part := range parts {
		parts[spin] = part.Scale(math.Sqrt(partCount))
	}
	return parts
}

// newModulatedProbe returns the Fourier components of each spin of the cell at the wavevectors of a star.
func (s Spec) newModulatedProbe(star []symmetry.Wavevector) Probe {
	h := s.Hamiltonian()
	probe := Probe{
		Name:        "magnetization at " + star[0].Format(s.Dimension()),
		Magnetic:    true,
		IsCandidate: true,
		Wavevector:  star[0],
	}
	for _, component := range h.OrderParameter {
		for _, part := range splitBySpin(component, h.Space) {
			for _, q := range star {
				switch {
				case len(part) == 0:
				case q.IsReal():
					probe.Components = append(probe.Components, Density{part, q, false})
				default: // the cosine and the sine stand for q and -q
					probe.Components = append(
						probe.Components,
						Density{part.Scale(math.Sqrt2), q, false},
						Density{part.Scale(math.Sqrt2), q, true},
					)
				}
			}
		}
	}
	return probe
}

// newStaggeredProbe returns the differences between the spins of a cell that the space group makes equivalent: the
// order parameter of an antiferromagnet whose cell holds both sublattices. It has no components if there are none.
func (s Spec) newStaggeredProbe() Probe {
	h, group := s.Hamiltonian(), s.FindGroup()
	probe := Probe{Name: "staggered magnetization", Magnetic: true, IsCandidate: true}
	for _, component := range h.OrderParameter {
		parts := splitBySpin(component, h.Space)
		for spin, part := range parts {
			var orbit []int
			for _, element := range group.Space {
				orbit = append(orbit, element.Images[spin*h.Space.Width()].Field/h.Space.Width())
			}
			orbit = slices.Compact(slices.Sorted(slices.Values(orbit)))
			if slices.ContainsFunc(orbit, func(other int) bool { return len(parts[other]) == 0 }) {
				continue
			}
			for _, other := range orbit {
				part = slices.Concat(part, parts[other].Scale(-1/float64(len(orbit))))
			}
			if part = part.Merge(); len(part) > 0 {
				probe.Components = append(probe.Components, Density{Polynomial: part})
			}
		}
	}
	return probe
}

// listEnergyProbes returns the density that the parameter couples to. A gauge model has no local order parameter.
func (s Spec) listEnergyProbes(slopes []float64) []Probe {
	if slopes == nil || s.IsDisordered() {
		return nil
	}
	h := s.Hamiltonian()
	var density hamiltonian.Polynomial
	for index, slope := range slopes {
		density = append(density, h.Expand(h.Terms[index]).Scale(slope)...)
	}
	return []Probe{{Name: "energy", Components: []Density{{Polynomial: density.Collect()}}}}
}

// listDualityProbes is listEnergyProbes for ising-higgs. On the self-dual line the energy is S, and A is then the order
// parameter of the duality.
func listDualityProbes(slopes []float64) []Probe {
	if slopes == nil {
		return nil
	}
	newProbe := func(name string, bond, plaquette float64) Probe {
		var density hamiltonian.Polynomial
		for axis := range 3 {
			density = slices.Concat(
				density,
				hamiltonian.NewFieldDensity(axis, bond),
				hamiltonian.NewFieldDensity(3+axis, plaquette),
			)
		}
		return Probe{Name: name, Odd: name == "A", Components: []Density{{Polynomial: density.Merge()}}}
	}
	if slopes[0] == 0 || slopes[1] == 0 {
		return []Probe{newProbe("energy", slopes[0], slopes[1])}
	}
	return []Probe{newProbe("A", slopes[0], -slopes[1]), newProbe("S", slopes[0], slopes[1])}
}
