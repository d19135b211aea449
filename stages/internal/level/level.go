package level

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"blockspin/stages/internal/mode"
	"blockspin/stages/internal/scaling"
	"blockspin/stages/internal/stats"
)

const (
	// MinSizeCount is the number of sizes that a dimension needs.
	MinSizeCount = 3
	// minDerivativeSizeCount is the number of sizes from which a fit can tell the corrections of a parent from those of
	// its derivative.
	minDerivativeSizeCount = 5
)

// Level is the analysis of one multiplet.
type Level struct {
	mode.Multiplet
	// Fit is the scaling dimension, or NaN with the cause in Note.
	Fit    scaling.Fit
	Series []Series
	Note   string
	Classification

	index   int
	members []mode.Field
	// components holds those of each direction, and sign is that of the ones that are fitted.
	components [][]*component
	sign       float64
	// respond returns the response at a size, if the level has one. fluxes belongs to that of a spin-2 level.
	respond func(Size) stats.Replicas
	fluxes  map[int]mode.Field
}

// Conditions says how well the ladder's coupling is known. The zero value takes it to be exactly critical.
type Conditions struct {
	// Reference is at the coupling of the ladder.
	Reference scaling.Reference
	// Drift is the change of ln R for each doubling of the size that an offset of the coupling is suspected of.
	Drift float64
}

type analysis struct {
	ladder     Ladder
	basis      mode.Basis
	levels     []*Level
	conditions Conditions
}

// Analyze returns a level for each multiplet, in order of strength.
func Analyze(ladder Ladder, conditions Conditions) []*Level {
	a := &analysis{ladder: ladder, basis: ladder[0].Basis, conditions: conditions}
	for index, multiplet := range a.basis.Multiplets {
		level := &Level{Multiplet: multiplet, index: index, components: make([][]*component, len(ladder[0].Directions))}
		for _, member := range multiplet.Members {
			level.members = append(level.members, ladder[0].NewOperatorField(member))
		}
		a.levels = append(a.levels, level)
		if level.members != nil {
			a.findResponse(level)
			a.findComponents(level)
			level.Series = a.collectAllSeries(level)
		}
	}
	for i, fit := range a.fitLevels(a.levels) {
		a.levels[i].Fit, a.levels[i].Note = fit, fit.Note
	}
	for _, level := range a.levels {
		a.classify(level)
	}
	a.refitParents()
	for _, level := range a.levels {
		level.Fit.AddAnisotropyError(conditions.Reference.Anisotropy, a.maySplit(level))
		level.Note = cmp.Or(level.Note, level.Fit.Note)
	}
	return a.levels
}

// maySplit is false for the strongest level, the first scalar singlet, conserved levels and their descendants.
func (a *analysis) maySplit(level *Level) bool {
	if level.Parent != nil {
		level = level.Parent.Level
	}
	isConserved := level.Role == Current || level.fluxes != nil
	return level.index > 0 && level != a.findScalarSinglet() && !isConserved
}

// fitLevels returns the dimension of each level from one joint fit.
func (a *analysis) fitLevels(levels []*Level) []scaling.Fit {
	var groups [][]scaling.Point
	for _, level := range levels {
		groups = append(groups, listPoints(level.Series, a.conditions.Drift))
	}
	fits := scaling.FitJoint(a.conditions.Reference, groups).Results
	for i, level := range levels {
		fit := &fits[i]
		switch {
		case level.members == nil:
			*fit = scaling.NewEmptyFit("no dimension: the measured planes give it no signal")
		case len(level.Series) == 0:
			*fit = scaling.NewEmptyFit("no dimension: its correlator is resolved at fewer than three sizes")
		case fit.Value < fit.Error:
			*fit = scaling.NewEmptyFit(fmt.Sprintf("no dimension: %v cannot be told from 0", fit.Estimate))
		}
	}
	return fits
}

// refitParents adds the first series of each proven first derivative to the fit of its parent. That series has the
// parent's nonzero harmonics, which the noise of the uniform mode hides in the parent's own. The descendants and their
// Gap keep the separate fits.
func (a *analysis) refitParents() {
	var primaries []*Level
	isExtended := map[*Level]bool{}
	for _, level := range a.levels {
		if level.Parent == nil {
			primaries = append(primaries, level)
			continue
		}
		parent := level.Parent.Level
		isUsable := level.Parent.Order == 1 && !math.IsNaN(level.Parent.Gap.Value) && !isExtended[parent]
		if isUsable && len(level.Series[0].Points) >= minDerivativeSizeCount {
			parent.Series = dropRedundant(append(parent.Series, level.Series[0].convertToParent(level.Name)))
			isExtended[parent] = true
		}
	}
	if len(isExtended) == 0 {
		return
	}
	for i, fit := range a.fitLevels(primaries) {
		// A fit that the added series spoils leaves the parent as it was.
		switch parent := primaries[i]; {
		case isExtended[parent] && fit.Note == "":
			parent.Fit = fit
		case isExtended[parent]:
			parent.Series = slices.DeleteFunc(parent.Series, func(s Series) bool { return s.isOfDescendant })
		}
	}
}

// FillUnmeasured replaces each level that its planes do not measure by that of another analysis of the same operators.
func FillUnmeasured(levels, others []*Level) {
	for i, other := range others {
		if levels[i].Members != nil || other.Members == nil {
			continue
		}
		levels[i] = other
		for k, test := range other.Derivatives {
			other.Derivatives[k].Level = levels[test.index]
		}
	}
}

// findScalarSinglet returns the strongest one, or nil.
func (a *analysis) findScalarSinglet() *Level {
	isScalarSinglet := func(level *Level) bool { return level.Spin == 0 && level.IsSinglet() }
	if index := slices.IndexFunc(a.levels, isScalarSinglet); index >= 0 {
		return a.levels[index]
	}
	return nil
}
