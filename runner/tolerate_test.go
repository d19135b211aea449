package runner

import (
	"errors"
	"testing"

	"blockspin/artifacts"
	"blockspin/schema"
)

// failureCounter reports how many of its inputs have failed. If Diverge is set it has a tolerable failure itself.
type failureCounter struct {
	From    schema.Input[schema.Metadata] `json:"from" over:"diverge,fail" tolerant:""`
	Diverge bool                          `json:"diverge"`
}

func (p *failureCounter) run(c *Context) (Result, error) {
	if p.Diverge {
		return Result{}, MarkTolerable(errors.New("diverged"))
	}
	table := artifacts.NewTable("value")
	for _, in := range p.From.Instances {
		if err := c.InputError(in); err != nil {
			table.Add(in.Label() + ": " + err.Error())
		}
	}
	return Result{Tables: map[string]*artifacts.Table{MainTable: table}}, nil
}

func TestTolerantInputRunsOnlyWithoutTolerableFailures(t *testing.T) {
	const tolerant = "a: {kind: counter, each: {diverge: [false, true]}}, b: {kind: counter, from: a}"
	l := newTestRunner(t)
	l.Kinds = append(l.Kinds, Define(Definition[failureCounter, schema.TableOutput]{
		Name: "counter", Run: (*failureCounter).run,
	}))
	run, _ := l.run(tolerant)
	if cell := must(run.OwnTable(run.Outcomes[2])).Cell(0, "value"); cell != "a[diverge=true]: diverged" {
		t.Errorf("the consumer saw %v", cell)
	}
	plan := l.Plan(t.Context(), l.load("toys.yaml", tolerant))
	if statuses(plan) != "[cached failed cached]" || plan.Err() != nil {
		t.Errorf("the plan is %s, with %v", statuses(plan), plan.Err())
	}
	for stages, expected := range map[string]string{
		tolerant + ", c: {kind: toy, from: {stage: a, where: {diverge: true}}}":    "[cached failed cached skipped]",
		"a: {kind: counter, diverge: true}":                                        "[failed]",
		"a: {kind: toy, each: {fail: [false, true]}}, b: {kind: counter, from: a}": "[ran failed skipped]",
	} {
		if run, err := l.try(stages); err == nil || statuses(run) != expected {
			t.Errorf("%s gives %s and %v, expected %s and an error", stages, statuses(run), err, expected)
		}
	}
}
