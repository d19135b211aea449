// Package stagetest runs specs for the tests of stages.
package stagetest

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/stats"
)

// Bench is a runner with a store of its own.
type Bench struct {
	runner.Runner
	// File is where specs are taken to be.
	File string
	t    testing.TB
}

// New returns a bench that knows the given kinds.
func New(t testing.TB, kinds ...runner.Kind) *Bench {
	store, err := artifacts.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return &Bench{runner.Runner{Kinds: kinds, Store: store, Jobs: 2, CheckpointEvery: time.Minute, Log: zerolog.Nop()}, "test.yaml", t}
}

// Load reads a spec.
func (b *Bench) Load(text string, settings ...string) (*schema.Spec, error) {
	return schema.Load(b.File, []byte(text), settings, runner.SchemaKinds(b.Kinds))
}

// Try runs a valid spec, whose stages may fail.
func (b *Bench) Try(text string, settings ...string) Run {
	b.t.Helper()
	spec, err := b.Load(text, settings...)
	if err != nil {
		b.t.Fatal(err)
	}
	run, err := b.Execute(b.t.Context(), spec)
	if err != nil {
		b.t.Fatal(err)
	}
	return Run{run, b.t}
}

// Run runs a spec that must succeed.
func (b *Bench) Run(text string, settings ...string) Run {
	b.t.Helper()
	run := b.Try(text, settings...)
	if err := run.Err(); err != nil {
		b.t.Fatal(err)
	}
	return run
}

// Run is a finished run.
type Run struct {
	*runner.Run
	t testing.TB
}

// Outcome returns the outcome of a stage's first instance.
func (r Run) Outcome(stage string) *runner.Outcome {
	return r.Outcomes[slices.IndexFunc(r.Outcomes, func(o *runner.Outcome) bool { return o.Stage.Name == stage })]
}

// Row is a table's row by its columns.
type Row map[string]any

// Rows returns the rows of a stage's table that have the given columns and values, in turn.
func (r Run) Rows(stage, name string, where ...any) (rows []Row) {
	r.t.Helper()
	table, err := r.Table(r.Outcome(stage).Stage, name)
	if err != nil {
		r.t.Fatal(err)
	}
	for i := range table.Rows {
		row, isSelected := Row{}, true
		for _, column := range table.Columns {
			row[column] = table.Cell(i, column)
		}
		for pair := range slices.Chunk(where, 2) {
			isSelected = isSelected && row[pair[0].(string)] == pair[1]
		}
		if isSelected {
			rows = append(rows, row)
		}
	}
	if rows == nil {
		r.t.Fatalf("%s has no row with %v:\n%s", stage, where, table.CSV())
	}
	return rows
}

// Estimate reads a column and its error.
func (row Row) Estimate(column string) stats.Estimate {
	err, ok := row[column+"_error"].(float64)
	if !ok {
		err = row["error"].(float64)
	}
	return stats.Estimate{Value: row[column].(float64), Error: err}
}

// Agrees fails unless an estimate is within four errors of an exact value, and its error is below maxError.
// That must be at most a tenth of a value of order one, or agreement would say too little.
func Agrees(t testing.TB, name string, got stats.Estimate, exact, maxError float64) {
	t.Helper()
	if math.Abs(exact) >= 0.1 && maxError > math.Abs(exact)/10 {
		t.Errorf("%s: maxError = %g would accept values that are 40%% off %g", name, maxError, exact)
	}
	if !(got.Deviations(stats.Estimate{Value: exact}) < 4 && got.Error < maxError) {
		t.Errorf("%s is %v, expected %.6g with an error below %g", name, got, exact, maxError)
	}
}

// probe is a stage that hands its context to a test.
type probe struct {
	From  schema.Input[schema.Metadata] `json:"from"`
	Visit int                           `json:"visit"`
}

var visits []func(c *runner.Context, from *schema.Instance)

func (p *probe) Run(c *runner.Context) (runner.Result, error) {
	visits[p.Visit](c, p.From.Instances[0])
	return runner.Result{}, nil
}

// Inside calls visit from within a stage that takes the named one as its input. visit is not on the
// test's goroutine.
func (b *Bench) Inside(text, stage string, visit func(c *runner.Context, from *schema.Instance)) {
	b.t.Helper()
	inner := *b
	units := runner.Units{} // visit may run those of any kind
	for _, kind := range b.Kinds {
		for name, unit := range kind.Units {
			units[kind.Name+"."+name] = unit
		}
	}
	kind := runner.Define(runner.Definition[probe, schema.TableOutput]{Name: "probe", Units: units, Run: (*probe).Run})
	inner.Kinds = append(slices.Clip(b.Kinds), kind)
	visits = append(visits, visit)
	inner.Run(text, "stages.probe={kind: probe, from: "+stage+", visit: "+artifacts.Text(len(visits)-1)+"}")
}
