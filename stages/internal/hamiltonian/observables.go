package hamiltonian

import (
	"math"
	"slices"
	"strconv"

	"blockspin/stages/internal/lattice"
)

// MonitorKind selects how a Monitor combines the lattice means of its densities.
type MonitorKind int

// The kinds of Monitor.
const (
	// Mean is the mean of the only density.
	Mean MonitorKind = iota
	// Norm is the Euclidean length of the vector of means.
	Norm
	// AbsProduct is the absolute value of the product of two means.
	AbsProduct
	// PolyakovLoop has no densities. It is the mean product of field d along a line of axis d, averaged over d.
	PolyakovLoop
)

// Monitor is a function of one configuration. The monitors prove equilibrium, so they must expose the slowest modes.
type Monitor struct {
	Name      string
	Kind      MonitorKind
	Densities []Polynomial
	// Terms, each times its Coupling, are added to the density of a Mean. Unlike a monomial, a support is left out as
	// a whole where it crosses an open boundary.
	Terms []Term
}

// NewTermMonitor returns the monitor of factor times the sum of some terms, with their couplings.
func NewTermMonitor(name string, factor float64, terms ...Term) Monitor {
	monitor := NewMeanMonitor(name, nil)
	for _, term := range terms {
		if term.Coupling != 0 {
			term.Coupling *= factor
			monitor.Terms = append(monitor.Terms, term)
		}
	}
	return monitor
}

// NewMeanMonitor returns the monitor of a density's mean for one cell.
func NewMeanMonitor(name string, density Polynomial) Monitor {
	return Monitor{Name: name, Densities: []Polynomial{density}}
}

// Operator is an operator that theory names, for a block of any size. It is the sum of Products.
type Operator struct {
	// Name is shared by the members of a multiplet of an internal symmetry, which Member distinguishes.
	Name, Member string
	Products     []MeanProduct
	// HasGradient adds the operator's derivative along each axis.
	HasGradient bool
	// IsCurrent makes the only product, a b, stand for the vector a db - b da.
	IsCurrent bool
	// NeedsAverage marks an operator that is constant if each mean is a single spin.
	NeedsAverage bool
	// IsTensor marks a traceless product of components of the order parameter, which a quartic anisotropy splits.
	IsTensor bool
}

// MeanProduct is a weight times a product of densities, each averaged over the positions at which it fits in a block.
type MeanProduct struct {
	Weight    float64
	Densities []Polynomial
}

// NewMeanProduct returns weight times the product of the block means of densities.
func NewMeanProduct(weight float64, densities ...Polynomial) MeanProduct {
	return MeanProduct{weight, densities}
}

// NewMeanOperator returns the block mean of a density, with its gradient.
func NewMeanOperator(name, member string, density Polynomial) Operator {
	return Operator{Name: name, Member: member, Products: []MeanProduct{NewMeanProduct(1, density)}, HasGradient: true}
}

// NewFieldDensity returns weight times one field.
func NewFieldDensity(field int, weight float64) Polynomial {
	return Polynomial{{Weight: weight, Factors: []lattice.Spin{{Field: field}}}}
}

// maxMembers bounds the known operators of a multiplet, since every pair of operators is measured.
const maxMembers = 8

// DeriveObservables sets OrderParameter, Monitors and Operators to those that the state space and the terms imply.
func (h *Hamiltonian) DeriveObservables() {
	spins := make([]int, h.Space.Spins)
	for spin := range spins {
		spins[spin] = spin
	}
	h.OrderParameter = h.Space.buildOrderParameter(spins)
	if h.Dilution > 0 {
		h.OrderParameter = h.buildDilutedOrderParameter()
	}

	// The energy is in units of the first coupling that is not zero.
	action, unit, totalCoupling := h.ExpandAction(), 0.0, 0.0
	for _, term := range h.Terms {
		if unit == 0 {
			unit = term.Coupling
		}
		totalCoupling += float64(math.Abs(term.Coupling) * float64(len(term.Supports)))
	}
	h.Monitors = []Monitor{
		NewTermMonitor("energy", -1/(unit*float64(h.CountSites())), h.Terms...),
		{Name: "abs_magnetization", Kind: Norm, Densities: h.OrderParameter},
	}
	h.Operators = append(h.listSpinOperators(), NewMeanOperator("epsilon", "", action.Scale(1/totalCoupling)))
}

// buildOrderParameter returns the components of the uniform order parameter of some spins of the cell. Its length is
// 1 in an ordered state, unless the states are plain values: then it is the mean value.
func (s Space) buildOrderParameter(spins []int) (components []Polynomial) {
	if s.Real() {
		for _, spin := range spins {
			components = append(components, NewFieldDensity(spin, 1))
		}
		return components
	}
	stateCount := len(s.States)
	switch {
	case s.Signs():
		return []Polynomial{s.averageFunction(spins, s.GetSign)}
	case s.Potts:
		// The states are the vertices of a regular simplex.
		norm := math.Sqrt(float64(stateCount * (stateCount - 1)))
		for state := range stateCount {
			share := s.averageShare(spins, state).Scale(float64(stateCount) / norm)
			components = append(components, append(share, Monomial{Weight: -1 / norm}))
		}
		return components
	case s.Clock:
		return []Polynomial{
			s.averageFunction(spins, func(state int) float64 { return ComputeCosine(state, stateCount) }),
			s.averageFunction(spins, func(state int) float64 { return ComputeCosine(4*state-stateCount, 4*stateCount) }),
		}
	default:
		return []Polynomial{s.averageFunction(spins, func(state int) float64 { return s.States[state] })}
	}
}

// averageFunction returns the mean, over some spins of the cell, of a function of the state index.
func (s Space) averageFunction(spins []int, getValue func(state int) float64) (sum Polynomial) {
	for _, spin := range spins {
		sum = append(sum, s.ExpandFunction(lattice.Spin{Field: spin}, getValue)...)
	}
	return sum.Scale(1 / float64(len(spins)))
}

// averageShare returns the fraction of some spins of the cell that are in a state.
func (s Space) averageShare(spins []int, state int) (sum Polynomial) {
	for _, spin := range spins {
		sum = append(sum, NewFieldDensity(spin*s.Width()+state, 1/float64(len(spins)))...)
	}
	return sum
}

// listSpinOperators returns sigma: the order parameter of each spin of a site, averaged over the sites of the cell.
// For Potts spins its members are the shares of all states but one.
func (h *Hamiltonian) listSpinOperators() (operators []Operator) {
	var members []Polynomial
	spinsPerSite := h.Space.Spins / len(h.Cell.Sites)
	for k := range spinsPerSite {
		var spins []int
		for site := range h.Cell.Sites {
			spins = append(spins, site*spinsPerSite+k)
		}
		if !h.Space.Potts {
			members = append(members, h.Space.buildOrderParameter(spins)...)
			continue
		}
		for state := range len(h.Space.States) - 1 {
			members = append(members, h.Space.averageShare(spins, state))
		}
	}
	for index, density := range members[:min(len(members), maxMembers)] {
		member := strconv.Itoa(index)
		if len(members) == 1 {
			member = ""
		}
		operators = append(operators, NewMeanOperator("sigma", member, density))
	}
	return operators
}

// ClassifyStates sets Space.Potts or Space.Clock if the terms treat the states as labels or as angles.
func (h *Hamiltonian) ClassifyStates() {
	stateCount := h.Space.Width()
	if stateCount == 1 {
		return
	}
	action, violations := h.ExpandAction(), Polynomial{}
	for _, term := range h.Terms {
		if term.Forbid {
			violations = append(violations, h.Expand(term)...)
		}
	}
	for i := range violations {
		violations[i].Weight = 1
	}
	violations = violations.Collect()
	isSymmetry := func(getImage func(state int) int) bool {
		mapFactor := func(factor lattice.Spin) lattice.Spin {
			state := factor.Field % stateCount
			return lattice.Spin{Field: factor.Field - state + getImage(state), At: factor.At}
		}
		return action.Equal(action.MapFactors(mapFactor).Collect()) &&
			violations.Equal(violations.MapFactors(mapFactor).Collect())
	}
	usesKind := func(kind InteractionKind) bool {
		return slices.ContainsFunc(h.Terms, func(term Term) bool { return term.Interaction.Kind == kind })
	}
	isCyclic := len(action)+len(violations) > 0 && isSymmetry(func(state int) int { return (state + 1) % stateCount })
	isPermutable := isCyclic && isSymmetry(func(state int) int {
		if state < 2 {
			return 1 - state
		}
		return state
	})
	h.Space.Clock = !isPermutable && (isCyclic || usesKind(Cosine))
	h.Space.Potts = !h.Space.Clock && (isPermutable || usesKind(Delta))
}
