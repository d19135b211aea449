package mode

import (
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/symmetry"
)

// Multiplet is a set of learned operators that the symmetries turn into each other.
type Multiplet struct {
	// Labels are those of the first operator, whose name is Name.
	symmetry.Labels
	Name string `json:"name"`
	// Star is the first of the wavevectors that the point group turns its own into.
	Star symmetry.Wavevector `json:"star"`
	// Members are indexes among the measured operators. There are none if the planes cannot have a signal.
	Members []int `json:"members"`
}

// IsSinglet reports whether the internal symmetries and the translations leave the multiplet unchanged.
func (m Multiplet) IsSinglet() bool {
	return m.Star.IsZero() && (m.Internal == "" || m.Internal == symmetry.Singlet)
}

// SharesCharges reports whether two multiplets have the same internal representation and wavevectors.
func (m Multiplet) SharesCharges(other Multiplet) bool {
	return m.Internal == other.Internal && m.Star == other.Star
}

// SharesLabels reports whether two multiplets transform alike under all symmetries.
func (m Multiplet) SharesLabels(other Multiplet) bool {
	return m.SharesCharges(other) && m.Space == other.Space
}

// Basis describes the measured operators.
type Basis struct {
	// Multiplets are in order of decreasing strength.
	Multiplets []Multiplet `json:"multiplets"`
	// Operators holds the index of each measured operator among the learned ones.
	Operators []int `json:"operators"`
	// IsCovariant is set if the labels hold exactly, so that operators of different charges do not correlate.
	IsCovariant bool `json:"is_covariant"`
	// Ceiling bounds the strength of any operator that was not learned, or is 0.
	Ceiling float64 `json:"ceiling"`
}

// NewBasis groups the learned operators by their labels. isDiagonal is that of Metadata.
func NewBasis(learned *operator.Learned, isDiagonal bool) Basis {
	basis := Basis{Ceiling: learned.GetStrengthLimit(), IsCovariant: learned.Symmetrized && hasWholeGroup(learned)}
	hasOnlyAxes := !slices.ContainsFunc(
		listDirections(learned.Model.Hamiltonian().Cell, learned.Size),
		Direction.isOblique,
	)
	matrices := learned.FindStabilizer().ListMatrices()
	for first, labels := range learned.Labels {
		if labels.Multiplet != first && labels.Degeneracy > 0 {
			continue
		}
		star := symmetry.ListStar(labels.Wavevector, matrices)
		multiplet := Multiplet{Labels: labels, Name: learned.Names[first], Star: star[0]}
		multiplet.Degeneracy = completeDegeneracy(learned, labels, len(star))
		basis.IsCovariant = basis.IsCovariant && labels.Internal != symmetry.Mixed && labels.Space != symmetry.Mixed
		// These are mostly derivatives along two axes, which sum to zero over a plane that is normal to an axis.
		isSilent := first > 0 && hasOnlyAxes && (labels.Space == offDiagonalTensor && !isDiagonal || labels.Spin > 2)
		for index, other := range learned.Labels {
			if index != first && (other.Multiplet != first || other.Degeneracy == 0) {
				continue
			}
			if !isSilent {
				multiplet.Members = append(multiplet.Members, len(basis.Operators))
				basis.Operators = append(basis.Operators, index)
			}
		}
		basis.Multiplets = append(basis.Multiplets, multiplet)
	}
	return basis
}

const offDiagonalTensor = "off-diagonal-tensor"

// NeedsDiagonals reports whether the basis leaves out a multiplet that diagonal planes would measure.
func (b Basis) NeedsDiagonals() bool {
	return slices.ContainsFunc(b.Multiplets, func(m Multiplet) bool {
		return m.Members == nil && m.Space == offDiagonalTensor
	})
}

// completeDegeneracy returns the size of a multiplet, of which the learner may have found only some members unless they
// were symmetrized. That is a multiple of the dimension of its internal representation and, if all axes are
// equivalent, of that of its spatial one.
//
// One function of a small block may hold the fields at all armCount wavevectors of a star, which then all count.
func completeDegeneracy(learned *operator.Learned, labels symmetry.Labels, armCount int) int {
	found := (max(labels.Degeneracy, 1) + armCount - 1) / armCount * armCount
	if learned.Symmetrized || !labels.Wavevector.IsZero() {
		return found
	}
	stabilizer, unit := learned.FindStabilizer(), 1
	multiply := func(charge symmetry.Charge, name string) {
		if i := slices.Index(charge.ListValues(), name); i >= 0 {
			unit *= max(charge.Irreps[i].Dimension, 1)
		}
	}
	if internal, ok := stabilizer.FindInternalCharge(); ok {
		multiply(internal, labels.Internal)
	}
	dimension := len(learned.Size)
	if len(stabilizer.ListMatrices()) == combin.NumPermutations(dimension, dimension)<<dimension {
		space, _ := stabilizer.FindSpaceCharges(learned.Order, labels.Wavevector)
		multiply(space, labels.Space)
	}
	return (found + unit - 1) / unit * unit
}

// hasWholeGroup reports whether the operators were symmetrized over all symmetries, and not over a subgroup.
func hasWholeGroup(learned *operator.Learned) bool {
	actionCount := len(learned.Projector.Actions)
	return len(learned.FindStabilizer().GenerateFullGroup(8*actionCount)) == actionCount
}
