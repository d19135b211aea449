package level

import (
	"slices"
	"testing"

	"blockspin/stages/internal/scaling"
)

func newLevel(role string, delta, deltaError float64, spin, degeneracy int) *Level {
	level := &Level{Fit: scaling.Fit{Value: delta, Error: deltaError}, Role: role}
	level.Spin, level.Degeneracy = spin, degeneracy
	return level
}

func TestCandidatesAreExcludedByDimensionOrMultiplicity(t *testing.T) {
	for name, c := range map[string]struct {
		levels   []*Level
		expected []string
	}{
		"one level at 1/8": {
			[]*Level{newLevel(Primary, 0.125, 0.001, 0, 1)}, []string{"2D Ising", "2D four-state Potts"},
		},
		"a triplet at 1/8":     {[]*Level{newLevel(Primary, 0.125, 0.001, 0, 3)}, []string{"2D four-state Potts"}},
		"two levels at 1":      {[]*Level{newLevel(Primary, 1, 0.01, 0, 1), newLevel(Primary, 1, 0.01, 0, 1)}, nil},
		"a level of no theory": {[]*Level{newLevel(Primary, 0.3, 0.001, 0, 1)}, nil},
		"a descendant": {
			[]*Level{newLevel(Primary, 0.8, 0.005, 0, 1), newLevel(Descendant, 1.133, 0.01, 1, 4)},
			[]string{"2D three-state Potts"},
		},
	} {
		var actual []string
		for _, candidate := range Compare(c.levels, 2) {
			if candidate.IsCompatible {
				actual = append(actual, candidate.Name)
			}
		}
		if !slices.Equal(actual, c.expected) {
			t.Errorf("%s is compatible with %q, expected %q", name, actual, c.expected)
		}
	}
}
