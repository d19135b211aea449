package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"blockspin/artifacts"
	"blockspin/runner"
)

// The targets.
const (
	minRMS, maxRMS  = 0.8, 1.2
	maxPull         = 4
	maxRefusalShare = 0.02
)

// outcome is what one run of an experiment gave.
type outcome struct {
	experiment
	verdict string
	// results follows expected. A refused one is NaN.
	results []result
	// dimensionCount is the number of operators that got a dimension, and note says why the first got none.
	dimensionCount int
	note           string
}

type result struct {
	value, standardError float64
	note                 string
}

// readTable returns an empty table for a stage that the spec lacks or that has no result.
func readTable(run *runner.Run, stage, name string) (*artifacts.Table, error) {
	for _, o := range run.Outcomes {
		if o.Stage.Name == stage && o.Finished() {
			return run.Table(o.Stage, name)
		}
	}
	return artifacts.NewTable(), nil
}

func readOutcome(e experiment, run *runner.Run) (o outcome, err error) {
	o.experiment = e
	tables := map[string]*artifacts.Table{}
	for _, stage := range []string{"rough", "point", "spectrum"} {
		if tables[stage], err = readTable(run, stage, runner.MainTable); err != nil {
			return o, err
		}
	}
	point, spectrum := tables["point"], tables["spectrum"]
	if e.budget > 0 {
		spectrum = renameLevels(spectrum)
		if point, err = readTable(run, "spectrum", "transition"); err != nil {
			return o, err
		}
	}
	if len(point.Rows) == 0 {
		point = tables["rough"]
	}
	if len(point.Rows) > 0 {
		o.verdict, o.note = artifacts.Text(point.Cell(0, "verdict")), artifacts.Text(point.Cell(0, "note"))
	}
	// The one expected failure is that of a ladder whose scan has no value to sample at.
	if len(spectrum.Rows) == 0 && (len(point.Rows) == 0 || !math.IsNaN(point.Float(0, "value"))) {
		return o, run.Err()
	}
	if len(spectrum.Rows) > 0 {
		o.note = artifacts.Text(spectrum.Cell(0, "note"))
		if e.learnedCount > 0 {
			known, err := readTable(run, "spectrum", "known")
			if err != nil {
				return o, err
			}
			spectrum.Append(known)
		}
	}
	for row := range spectrum.Rows {
		if !math.IsNaN(spectrum.Float(row, "delta")) {
			o.dimensionCount++
		}
	}
	for _, q := range e.expected {
		o.results = append(o.results, findResult(q.name, point, spectrum))
	}
	return o, nil
}

// findResult takes the first operator that matches a name, which is a learned one if any does.
func findResult(name string, point, spectrum *artifacts.Table) result {
	switch name {
	case "coupling":
		return result{point.Float(0, "value"), point.Float(0, "error"), artifacts.Text(point.Cell(0, "note"))}
	case "nu":
		return result{point.Float(0, "nu"), point.Float(0, "nu_error"), artifacts.Text(point.Cell(0, "note"))}
	}
	for row := range spectrum.Rows {
		if spectrum.Cell(row, "match") == name {
			note := artifacts.Text(spectrum.Cell(row, "note"))
			return result{spectrum.Float(row, "delta"), spectrum.Float(row, "error"), note}
		}
	}
	return result{math.NaN(), math.NaN(), "no operator matches"}
}

func (o outcome) computePull(index int) float64 {
	return (o.results[index].value - o.expected[index].value) / o.results[index].standardError
}

// isWronglyAccepted reports whether a model that must get no spectrum got one, or a wrong verdict.
func (o outcome) isWronglyAccepted() bool {
	return o.expected == nil && (o.dimensionCount > 0 || o.scan != "" && !slices.Contains(o.verdicts, o.verdict))
}

func (o outcome) formatResults() string {
	if o.isWronglyAccepted() {
		return fmt.Sprintf("WRONG: %d dimensions", o.dimensionCount)
	}
	if o.expected == nil {
		return "no spectrum: " + o.note
	}
	var parts []string
	for i, r := range o.results {
		if math.IsNaN(o.computePull(i)) {
			parts = append(parts, o.expected[i].name+" REFUSED: "+r.note)
			continue
		}
		decimals := max(0, 1-int(math.Floor(math.Log10(r.standardError))))
		parts = append(parts, fmt.Sprintf("%s %.*f ± %.*f (%+.1f)",
			o.expected[i].name, decimals, r.value, decimals, r.standardError, o.computePull(i)))
	}
	return strings.Join(parts, ", ")
}

// tally sums up some outcomes.
type tally struct {
	pullCount, refusalCount, negativeCount, wrongCount int
	squareSum, largestPull                             float64
}

func (t *tally) add(o outcome) {
	if o.expected == nil {
		t.negativeCount++
	}
	if o.isWronglyAccepted() {
		t.wrongCount++
	}
	for i := range o.results {
		pull := o.computePull(i)
		if math.IsNaN(pull) {
			t.refusalCount++
			continue
		}
		t.pullCount++
		t.squareSum += pull * pull
		t.largestPull = max(t.largestPull, math.Abs(pull))
	}
}

func (t *tally) computeRMS() float64 { return math.Sqrt(t.squareSum / float64(t.pullCount)) }

func (t *tally) meetsTargets() bool {
	isCalibrated := t.pullCount == 0 || t.computeRMS() >= minRMS && t.computeRMS() <= maxRMS
	isPermissive := t.refusalCount == 0 || float64(t.refusalCount) < maxRefusalShare*float64(t.pullCount+t.refusalCount)
	return isCalibrated && isPermissive && t.largestPull <= maxPull && t.wrongCount == 0
}

// printSummary reports whether both halves together meet the targets.
func printSummary(w io.Writer, outcomes []outcome) bool {
	var text strings.Builder
	text.WriteString("| half | pulls | rms | largest | false refusals | spectra or verdicts that are wrong |\n")
	text.WriteString("| --- | ---: | ---: | ---: | ---: | ---: |\n")
	var t tally
	for _, half := range []string{tuning, heldOut, "both"} {
		t = tally{}
		for _, o := range outcomes {
			if o.half == half || half == "both" {
				t.add(o)
			}
		}
		fmt.Fprintf(&text, "| %s | %d | %.2f | %.1f | %d of %d | %d of %d |\n", half, t.pullCount, t.computeRMS(),
			t.largestPull, t.refusalCount, t.pullCount+t.refusalCount, t.wrongCount, t.negativeCount)
	}
	fmt.Fprintf(&text, "| target | | %v to %v | %v | under %v%% | 0 |\n", minRMS, maxRMS, maxPull, 100*maxRefusalShare)
	_, _ = io.WriteString(w, text.String())
	return t.meetsTargets()
}
