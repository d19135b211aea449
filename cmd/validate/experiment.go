package main

import (
	"cmp"
	"fmt"
	"strings"
)

// The halves of the panel. The rule was fixed on the first, before the second was run.
const (
	tuning  = "tuning"
	heldOut = "held out"
)

// experiment is one model of the panel.
type experiment struct {
	name, half string
	// model is the YAML of its fields, without braces. coupling names the one to tune, by default beta.
	model, coupling string
	// scan lists values of the coupling. Without it, model has the coupling and nothing locates it.
	scan      string
	scanSizes string
	ladder    []rung
	// learnedCount is the number of scalar operators to learn. Others are measured as known operators.
	learnedCount int
	// budget, if it is set, is that of a spectrum stage, which replaces the ladder.
	budget float64
	// expected is nil for a model that must get no spectrum. Its names are coupling, nu and those of operators.
	expected []quantity
	// verdicts lists those that a scan of such a model may give.
	verdicts []string
}

type rung struct {
	size      int
	snapshots float64
}

type quantity struct {
	name  string
	value float64
}

// formatSpec returns the recipe of docs/own-model.md for the model.
func (e experiment) formatSpec(seed int) string {
	if e.budget > 0 {
		return e.formatSpectrumSpec(seed)
	}
	var text strings.Builder
	addStage := func(format string, args ...any) { fmt.Fprintf(&text, "  "+format+"\n", args...) }
	fmt.Fprintf(&text, "seed: %d\nstages:\n", seed)
	model, coupling := e.model, cmp.Or(e.coupling, "beta")
	if e.scan != "" {
		addStage(
			"scan: {kind: sample, model: {%s}, snapshots: 1e4, chains: 512, keep: false, each: {size: [%s], model.%s: [%s]}}",
			model, cmp.Or(e.scanSizes, "4, 6, 8"), coupling, e.scan,
		)
		addStage("rough: {kind: critical, from: scan}")
		model += ", " + coupling + ": {from: rough}"
	}
	var rungs []string
	for _, r := range e.ladder {
		rungs = append(rungs, fmt.Sprintf("{size: %d, snapshots: %.0f}", r.size, r.snapshots))
	}
	addStage(
		"ladder: {kind: sample, model: {%s}, chains: 512, keep: false, each: [%s]}",
		model,
		strings.Join(rungs, ", "),
	)
	var operators, critical string
	if e.scan != "" {
		addStage("point: {kind: critical, from: ladder, coupling: %s}", coupling)
		critical = ", critical: point"
	}
	if e.learnedCount > 0 {
		addStage("corpus: {kind: sample, model: {%s}, size: 12, snapshots: 1e4, chains: 512, stream: training}", model)
		addStage(
			"operators: {kind: learn, from: corpus, block: 2, buffer: 3, method: spectral, sector: {space: scalar}, "+
				"operators: %d, max_pairs: 1e6}",
			e.learnedCount,
		)
		operators = ", operators: operators"
	}
	addStage("correlators: {kind: correlate, from: ladder%s}", operators)
	addStage("spectrum: {kind: dimensions, from: correlators%s}", critical)
	return text.String()
}
