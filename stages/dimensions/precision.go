package dimensions

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"blockspin/runner"
	"blockspin/stages/internal/update"
)

// measuringSweeps is roughly what measuring a snapshot costs, in sweeps.
const measuringSweeps = 10

// refineToPrecision doubles the snapshots of one size at a time until the precision is reached or every size
// is at the cap. Its choices rest on the data and on counted work, never on the clock.
func (p *Params) refineToPrecision(c *runner.Context, l *ladder) ([]row, error) {
	for {
		rows, err := l.analyze(c)
		if err != nil || l.refusal != "" {
			return rows, err
		}
		short, err := p.findImprecise(rows)
		if err != nil || len(short) == 0 {
			return rows, err
		}
		i := p.chooseSizeToDouble(l, short)
		if i < 0 {
			for r, target := range short {
				r.fit.Note = strings.TrimPrefix(
					fmt.Sprintf("%s; max_snapshots came before a precision of %v", r.fit.Note, target),
					"; ",
				)
			}
			return rows, nil
		}
		snapshotCount := min(2*l.rungs[i].Snapshots, p.MaxSnapshots)
		if err := l.resample(c, i, snapshotCount, l.getSampledCoupling(l.rungs[i])); err != nil {
			return nil, err
		}
	}
}

// findImprecise gives the rows of the main table that miss their target, with that target.
func (p *Params) findImprecise(rows []row) (map[*row]float64, error) {
	short := map[*row]float64{}
	for _, name := range slices.Sorted(maps.Keys(p.Precision)) {
		found := false
		for i, r := range selectMainRows(rows) {
			if r.match != name && r.Label != name {
				continue
			}
			if found = true; !(r.fit.Error <= p.Precision[name]) || len(r.fit.Sizes) < 3 && len(p.From.Instances) > 2 {
				short[&rows[i]] = p.Precision[name]
			}
		}
		if !found {
			return nil, fmt.Errorf(
				"precision names %s, but no operator matches it; run without precision to see what was learned",
				name,
			)
		}
	}
	return short, nil
}

// chooseSizeToDouble returns the size whose doubling takes the most variance off for its cost, or -1. A size
// with no say in a fit still counts a little, since more snapshots may give it one.
func (p *Params) chooseSizeToDouble(l *ladder, short map[*row]float64) int {
	chosen, best := -1, 0.0
	rows := slices.SortedFunc(maps.Keys(short), func(a, b *row) int { return a.index - b.index })
	for i, at := range l.rungs {
		gain := 0.0
		for _, r := range rows {
			gain += 0.01
			var variance float64
			for _, other := range l.rungs {
				variance += r.fit.VarianceBySize[other.getSide()]
			}
			if variance > 0 {
				gain += r.fit.VarianceBySize[at.getSide()] / variance * r.fit.Error / short[r]
			}
		}
		tau := update.EstimateCost(at.Model.Hamiltonian(), at.Size).Tau
		if worth := gain / (at.Pairs() * (tau + measuringSweeps)); at.Snapshots < p.MaxSnapshots && worth > best {
			chosen, best = i, worth
		}
	}
	return chosen
}
