package runner

import (
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"blockspin/artifacts"
	"blockspin/schema"
)

// doubler adds a toy in each round, with twice the parts that the table of the previous one reports.
type doubler struct {
	From   schema.Input[schema.Metadata] `json:"from" over:"salt"`
	Rounds int                           `json:"rounds" default:"3"`
	Fail   bool                          `json:"fail"`
}

func (p *doubler) expand(x *Expansion) (Result, error) {
	table := artifacts.NewTable("value")
	fields := map[string]any{"kind": "toy", "parts": 1, "fail": p.Fail}
	if p.From.Instances != nil {
		fields["from"], fields["over"] = p.From.Instances, "salt"
	}
	for round := range p.Rounds {
		name := fmt.Sprint("round", round)
		if err := x.Run(schema.StageSpec{Name: name, Fields: fields}); err != nil {
			return Result{}, err
		}
		parts := must(x.Table(name, MainTable)).Float(0, "value")
		table.Add(parts)
		fields = map[string]any{"kind": "toy", "parts": 2 * parts, "from": name}
	}
	return Result{Tables: map[string]*artifacts.Table{MainTable: table}}, nil
}

func newExpandingRunner(t *testing.T) *testRunner {
	l := newTestRunner(t)
	l.Kinds = append(l.Kinds, Define(Definition[doubler, schema.TableOutput]{Name: "doubler", Expand: (*doubler).expand}))
	return l
}

const expandingStages = "a: {kind: toy, each: {salt: [1, 2]}}, d: {kind: doubler, from: a}"

func TestExpansionIsCachedPlannedAndExported(t *testing.T) {
	l := newExpandingRunner(t)
	if plan := l.Plan(t.Context(),
		l.load("toys.yaml", "d: {kind: doubler}")); statuses(plan) != "[will run decided later]" {
		t.Errorf("the first plan is %s", statuses(plan))
	}
	run, unitCount := l.run(expandingStages)
	if table := must(run.OwnTable(run.Outcomes[5])); string(table.CSV()) != "value\n1\n2\n4\n" || unitCount != 2+1+2+4 {
		t.Errorf("%d units gave\n%s", unitCount, table.CSV())
	}
	must(ExportedTable(run.Directory, "d.round2"))
	if again, _ := l.run(expandingStages + ", e: {kind: doubler, from: a, rounds: 4}"); statuses(again) !=
		"[cached cached cached cached cached cached cached cached cached ran ran]" {
		t.Errorf("one more round gave %s", statuses(again))
	}

	text := must(run.FormatSpec())
	printed := must(schema.Load(filepath.Join(l.root, "printed.yaml"), text, nil, SchemaKinds(l.Kinds)))
	plan := l.Plan(t.Context(), printed)
	if statuses(plan) != "[cached cached cached cached cached]" || plan.Outcomes[4].Label() != "d-round2" {
		t.Errorf("the printed spec is %s:\n%s", statuses(plan), text)
	}
}

func TestFailureOfAnAddedStageFailsTheRun(t *testing.T) {
	run, err := newExpandingRunner(t).try("d: {kind: doubler, fail: true}")
	if failure, ok := errors.AsType[*Failure](err); !ok || failure.Label() != "d.round0" ||
		statuses(run) != "[failed skipped]" {
		t.Errorf("got %s: %v", statuses(run), err)
	}
}

func TestWorkerComputesAnAddedInstance(t *testing.T) {
	expected, _ := newExpandingRunner(t).run("d: {kind: doubler}")
	l := newExpandingRunner(t)
	spec := l.load("toys.yaml", "d: {kind: doubler}")
	for _, o := range expected.Outcomes[:3] {
		result := must(l.Serve(t.Context(), spec, WorkerRequest{Assignments: []Assignment{{Label: o.Label(), Key: o.Key}}}))
		if len(result.Errors) > 0 || must(l.Store.Record(o.Key)) == nil {
			t.Fatalf("%s: %v", o.Label(), result.Errors)
		}
	}
	if run, unitCount := l.run("d: {kind: doubler}"); unitCount != 0 || !sameResults(run, expected) {
		t.Errorf("the driver computed %d units: %s", unitCount, statuses(run))
	}
}
