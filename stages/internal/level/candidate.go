package level

import (
	"fmt"
	"math"
	"slices"

	"blockspin/stages/internal/stats"
)

// Theory is a known conformal field theory. Only Compare reads Theories, after every estimate is final.
type Theory struct {
	Name, Source string
	Dimension    int
	// Primaries is complete below Cutoff.
	Primaries []KnownPrimary
	Cutoff    float64
}

// KnownPrimary is a multiplet of primary operators.
type KnownPrimary struct {
	Name  string
	Delta float64
	Spin  int
	// Multiplicity is the dimension of its internal representation, or singlet.
	Multiplicity int
}

// singlet marks a primary that every symmetry leaves unchanged.
const singlet = 0

const (
	exactSource     = "exact"
	bootstrapSource = "conformal bootstrap, as tabulated in github.com/johhen1/ON-model and arXiv:2511.18321"
)

// Theories lists the candidates.
var Theories = []Theory{
	{"2D Ising", exactSource, 2, []KnownPrimary{
		{"sigma", 1. / 8, 0, 1}, {"epsilon", 1, 0, singlet}, {"T", 2, 2, singlet},
	}, 3},
	{"2D tricritical Ising", exactSource, 2, []KnownPrimary{
		{"sigma", 3. / 40, 0, 1}, {"epsilon", 1. / 5, 0, singlet}, {"sigma'", 7. / 8, 0, 1},
		{"epsilon'", 6. / 5, 0, singlet}, {"T", 2, 2, singlet}, {"epsilon''", 3, 0, singlet},
	}, 2},
	{"2D three-state Potts", exactSource, 2, []KnownPrimary{
		{"sigma", 2. / 15, 0, 2}, {"epsilon", 4. / 5, 0, singlet}, {"sigma'", 4. / 3, 0, 2}, {"Phi", 9. / 5, 1, 1},
		{"T", 2, 2, singlet}, {"epsilon'", 14. / 5, 0, singlet},
	}, 2},
	{"2D four-state Potts", exactSource, 2, []KnownPrimary{
		{"sigma", 1. / 8, 0, 3}, {"epsilon", 1. / 2, 0, singlet}, {"sigma'", 9. / 8, 0, 3}, {"T", 2, 2, singlet},
	}, 1.5},
	{"3D Ising", bootstrapSource, 3, []KnownPrimary{
		{"sigma", 0.5181488, 0, 1}, {"epsilon", 1.4126253, 0, singlet}, {"T", 3, 2, singlet},
		{"epsilon'", 3.8295, 0, singlet},
	}, 4},
	{"3D O(2)", bootstrapSource, 3, []KnownPrimary{
		{"phi", 0.519088, 0, 2}, {"charge 2", 1.23629, 0, 2}, {"singlet", 1.51136, 0, singlet}, {"J", 2, 1, 1},
		{"charge 3", 2.1083, 0, 2}, {"T", 3, 2, singlet}, {"charge 4", 3.112, 0, 2},
	}, 2.8},
	{"3D O(3)", bootstrapSource, 3, []KnownPrimary{
		{"phi", 0.518942, 0, 3}, {"rank 2", 1.20954, 0, 5}, {"singlet", 1.59489, 0, singlet}, {"J", 2, 1, 3},
		{"T", 3, 2, singlet},
	}, 2},
}

// maxMatchDeviations is the number of errors beyond which a level is not a theory's primary.
const maxMatchDeviations = 4

// Candidate is the comparison of the measured levels with one theory.
type Candidate struct {
	*Theory
	IsCompatible bool
	// Matches holds the name of the primary that each level agrees with.
	Matches map[*Level]string
	// Note names the first level that excludes the theory, or else its primaries that were not seen.
	Note string
}

// Compare tests the levels against each theory in their number of dimensions. A theory is excluded by a level that is
// no descendant, lies below its cutoff, and agrees with none of its primaries in spin, dimension and multiplicity. A
// primary that was not seen excludes nothing, since it may be no local function of the spins.
func Compare(levels []*Level, dimension int) (candidates []Candidate) {
	for i := range Theories {
		if Theories[i].Dimension == dimension {
			candidates = append(candidates, compareTheory(levels, &Theories[i]))
		}
	}
	return candidates
}

func compareTheory(levels []*Level, theory *Theory) Candidate {
	candidate := Candidate{Theory: theory, IsCompatible: true, Matches: map[*Level]string{}}
	// A lattice may split a multiplet of the theory, so levels use up its members.
	usedCounts := make([]int, len(theory.Primaries))
	for _, level := range levels {
		if level.Role == Descendant || level.Role == Undecided {
			continue
		}
		best, bestDeviations := -1, float64(maxMatchDeviations)
		for k, primary := range theory.Primaries {
			deviations := level.Fit.Deviations(stats.Estimate{Value: primary.Delta})
			hasCapacity := level.Spin > 0 || usedCounts[k]+level.Degeneracy <= max(primary.Multiplicity, 1)
			hasCharges := primary.Multiplicity != singlet || level.IsSinglet()
			if primary.Spin == level.Spin && hasCapacity && hasCharges && deviations <= bestDeviations {
				best, bestDeviations = k, deviations
			}
		}
		switch {
		case best >= 0:
			usedCounts[best] += level.Degeneracy
			candidate.Matches[level] = theory.Primaries[best].Name
		case candidate.IsCompatible && level.Fit.Value+maxMatchDeviations*level.Fit.Error < theory.Cutoff:
			candidate.IsCompatible = false
			candidate.Note = fmt.Sprintf("none of its primaries fits %s, of dimension %v, spin %d and degeneracy %d",
				level.Name, level.Fit.Estimate, level.Spin, level.Degeneracy)
		}
	}
	if candidate.IsCompatible {
		candidate.Note = describeUnseen(levels, theory, usedCounts)
	}
	return candidate
}

// describeUnseen names the primaries below the highest measured level that no level has matched.
func describeUnseen(levels []*Level, theory *Theory, usedCounts []int) (note string) {
	for k, primary := range theory.Primaries {
		isAbove := func(level *Level) bool { return !math.IsNaN(level.Fit.Value) && level.Fit.Value > primary.Delta }
		if usedCounts[k] > 0 || !slices.ContainsFunc(levels, isAbove) {
			continue
		}
		if note == "" {
			note = "not seen: " + primary.Name
		} else {
			note += ", " + primary.Name
		}
	}
	return note
}
