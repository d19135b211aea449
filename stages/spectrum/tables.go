package spectrum

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/stages/internal/level"
	"blockspin/stages/internal/scaling"
)

// The tables of a levels stage, beside the main one.
const (
	errorsTable      = "errors"
	pairsTable       = "pairs"
	derivativesTable = "derivatives"
	conservedTable   = "conserved"
	candidatesTable  = "candidates"
	sizesTable       = "sizes"
)

func newLevelTable() *artifacts.Table {
	return artifacts.NewTable("operator", "delta", "error", "degeneracy", "spin", "sector", "wavevector",
		"role", "parent", "match", "note")
}

// buildLevelTables takes the levels in order of strength.
func buildLevelTables(ladder level.Ladder, levels []*level.Level) map[string]*artifacts.Table {
	dimension := len(ladder[0].Size)
	candidates := level.Compare(levels, dimension)
	sorted := slices.Clone(levels)
	getSortKey := func(l *level.Level) float64 {
		if math.IsNaN(l.Fit.Value) {
			return math.Inf(1)
		}
		return l.Fit.Value
	}
	slices.SortStableFunc(sorted, func(a, b *level.Level) int { return cmp.Compare(getSortKey(a), getSortKey(b)) })
	table := newLevelTable()
	for _, l := range sorted {
		var spin, parent any
		if l.Spin >= 0 {
			spin = l.Spin
		}
		if l.Parent != nil {
			parent = l.Parent.Name
		}
		sector := strings.Trim(l.Internal+", "+l.Space, ", ")
		table.Add(l.Name, l.Fit.Value, l.Fit.Error, l.Degeneracy, spin, sector, l.Wavevector.Format(dimension),
			l.Role, parent, findMatch(l, candidates), l.Note)
	}
	return map[string]*artifacts.Table{
		runner.MainTable: table,
		errorsTable:      buildErrorsTable(sorted),
		pairsTable:       buildPairsTable(sorted),
		derivativesTable: buildDerivativesTable(sorted),
		conservedTable:   buildConservedTable(ladder, sorted),
		candidatesTable:  buildCandidatesTable(candidates),
		sizesTable:       buildSizesTable(ladder, levels),
	}
}

// findMatch returns the name that all compatible theories give to a level, or "".
func findMatch(l *level.Level, candidates []level.Candidate) string {
	if l.Parent != nil {
		if name := findMatch(l.Parent.Level, candidates); name != "" {
			return strings.Repeat("d", l.Parent.Order) + " " + name
		}
		return ""
	}
	var names []string
	for _, candidate := range candidates {
		if candidate.IsCompatible {
			names = append(names, candidate.Matches[l])
		}
	}
	if names = slices.Compact(names); len(names) != 1 {
		return ""
	}
	return names[0]
}

func buildErrorsTable(levels []*level.Level) *artifacts.Table {
	table := artifacts.NewTable(
		"operator", "delta", "error", "statistical", "extrapolation", "coupling", "sizes", "chi2",
	)
	for _, l := range levels {
		fit := l.Fit
		table.Add(
			l.Name, fit.Value, fit.Error, fit.Statistical, fit.Extrapolation, fit.Coupling, fit.FormatSizes(), fit.Chi2,
		)
	}
	return table
}

// buildPairsTable gives the dimension from each size and its double, by each estimator.
func buildPairsTable(levels []*level.Level) *artifacts.Table {
	table := artifacts.NewTable("operator", "estimator", "size", "larger_size", "delta", "error")
	for _, l := range levels {
		for _, series := range l.Series {
			var sides []int
			for _, point := range series.Points {
				sides = append(sides, point.Size)
			}
			for _, pair := range scaling.PairSizes(sides) {
				delta := series.EstimateDimension(pair[0], pair[1])
				table.Add(l.Name, series.Name, sides[pair[0]], sides[pair[1]], delta.Value, delta.Error)
			}
		}
	}
	return table
}

func buildDerivativesTable(levels []*level.Level) *artifacts.Table {
	table := artifacts.NewTable(
		"operator", "parent", "order", "gap", "gap_error", "residual", "residual_error", "is_parent",
	)
	for _, l := range levels {
		for i, test := range l.Derivatives {
			table.Add(
				l.Name, test.Name, test.Order, test.Gap.Value, test.Gap.Error, test.Residual.Value, test.Residual.Error,
				formatYesNo(l.Parent == &l.Derivatives[i]),
			)
		}
	}
	return table
}

func formatYesNo(condition bool) string {
	if condition {
		return "yes"
	}
	return "no"
}

// buildConservedTable has a row for each flux test, and for each kind of conserved operator one that says what was
// searched.
func buildConservedTable(ladder level.Ladder, levels []*level.Level) *artifacts.Table {
	table := artifacts.NewTable("kind", "operator", "found", "flux_variation", "error", "strength_limit", "note")
	for index, role := range []string{level.Current, level.StressTensor} {
		found := "no"
		for _, l := range levels {
			mayBeConserved := l.Spin == index+1 && l.Members != nil && (l.Spin == 1 || l.IsSinglet())
			switch {
			case l.Role == role:
				found = "yes"
			case mayBeConserved && l.Role == level.Undecided && found == "no":
				found = level.Undecided
			}
			if mayBeConserved && l.FluxVariation != nil {
				own := cmp.Or(map[string]string{role: "yes", level.Undecided: level.Undecided}[l.Role], "no")
				table.Add(role, l.Name, own, l.FluxVariation.Value, l.FluxVariation.Error)
			}
		}
		var limit any
		if ladder[0].Basis.Ceiling > 0 {
			limit = ladder[0].Basis.Ceiling
		}
		table.Add(
			role,
			"any",
			found,
			nil,
			nil,
			limit,
			fmt.Sprintf(
				"searched the functions of a block of %v that are stronger than strength_limit",
				ladder[0].Block,
			),
		)
	}
	return table
}

func buildCandidatesTable(candidates []level.Candidate) *artifacts.Table {
	table := artifacts.NewTable("theory", "compatible", "matched", "note", "source")
	for _, candidate := range candidates {
		compatible := formatYesNo(candidate.IsCompatible)
		if candidate.IsCompatible && len(candidate.Matches) == 0 {
			compatible = level.Undecided
		}
		table.Add(candidate.Name, compatible, len(candidate.Matches), candidate.Note, candidate.Source)
	}
	return table
}

// buildSizesTable gives each size's share of the relative statistical variance of the levels, of which the n-th
// strongest has the weight 1/n.
func buildSizesTable(ladder level.Ladder, levels []*level.Level) *artifacts.Table {
	shares, total := map[int]float64{}, 0.0
	for index, l := range levels {
		for _, s := range ladder {
			if share := l.Fit.VarianceBySize[s.GetSide()] / (l.Fit.Error * l.Fit.Error * float64(index+1)); share > 0 {
				shares[s.GetSide()] += share
				total += share
			}
		}
	}
	table := artifacts.NewTable("side", "snapshots", "reach", "variance_share")
	for _, s := range ladder {
		table.Add(s.GetSide(), s.Snapshots, s.Reach, shares[s.GetSide()]/total)
	}
	return table
}

// isRelevantPrimary needs a margin of two errors, or noise would often make a marginal operator count.
func isRelevantPrimary(levels *artifacts.Table, row, dimension int) bool {
	upperBound := levels.Float(row, "delta") + 2*levels.Float(row, "error")
	return levels.Cell(row, "role") == level.Primary && upperBound < float64(dimension)
}

// copyLevelTables sets tables to those of a levels stage. If that has failed, it gives the cause in the transition's
// note.
func copyLevelTables(x *runner.Expansion, stage string, found transition, tables map[string]*artifacts.Table) error {
	outcome := x.Outcomes(stage)[0]
	if !outcome.Finished() {
		found.addNote("no spectrum: %s", describeFailure(outcome))
		return nil
	}
	names := []string{
		runner.MainTable,
		errorsTable,
		pairsTable,
		derivativesTable,
		conservedTable,
		candidatesTable,
		sizesTable,
	}
	for _, name := range names {
		table, err := x.OwnTable(outcome, name)
		if err != nil {
			return err
		}
		tables[name] = table
	}
	return nil
}
