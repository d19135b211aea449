// Package dimensions turns correlators at several sizes into scaling dimensions.
package dimensions

import (
	"maps"
	"slices"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/correlator"
	"blockspin/stages/internal/ensemble"
)

// Kind is the stage kind dimensions.
var Kind = runner.Define(runner.Definition[Params, correlator.DimensionsMetadata]{
	Name: "dimensions", Doc: "Extrapolates scaling dimensions from correlators at several sizes, which it gathers `over` size.",
	Version:  7,
	Validate: (*Params).Validate,
	Run:      (*Params).Run,
	Annotate: (*Params).Annotate,
})

var _ schema.Checker = (*Params)(nil)

// Params are the settings of a dimensions stage.
type Params struct {
	From         schema.Input[correlator.Outline] `json:"from" required:"" over:"size" doc:"correlators at two sizes or more"`
	Critical     schema.Input[ensemble.Line]      `json:"critical" traced:"" doc:"the critical point to reweight to, or to sample again at if that is too far; its error enters every dimension. By default the one that the corpora take their coupling from"`
	Precision    map[string]float64               `json:"precision" above:"0" doc:"errors to reach by sampling on, by the name of a known or learned operator"`
	MaxSnapshots int                              `json:"max_snapshots" min:"1" max:"1e10" doc:"the most snapshots that precision may ask for at any one size"`
	Expect       map[string]Expectation           `json:"expect" key:"-" doc:"published values to print beside the results, by the name of a known operator"`
}

// Expectation is a published value. No computation reads it.
type Expectation struct {
	Value  float64 `json:"value" required:"" doc:"the scaling dimension"`
	Source string  `json:"source" doc:"where it is from"`
}

// Check implements schema.Checker.
func (p *Params) Check(report schema.Report) {
	if len(p.Precision) > 0 && p.MaxSnapshots == 0 {
		report("precision", "needs max_snapshots, as a cap on the work")
	} else if len(p.Precision) == 0 && p.MaxSnapshots > 0 {
		report("max_snapshots", "has no effect without precision")
	}
}

func (p *Params) getLine() (line ensemble.Line, given bool) {
	if len(p.Critical.Instances) == 0 {
		return ensemble.Line{Model: p.From.Metadata().Model}, false
	}
	return p.Critical.Metadata(), true
}

// Validate checks the parameters against their inputs.
func (p *Params) Validate(report schema.Report) correlator.DimensionsMetadata {
	first, sides := p.From.Instances[0], map[int]string{}
	base := schema.MetadataOf[correlator.Outline](first)
	line, given := p.getLine()
	if err := base.Model.CheckDisorderScaling(); err != nil {
		report("from", "%v", err)
	}
	for _, in := range p.From.Instances {
		o := schema.MetadataOf[correlator.Outline](in)
		switch same := line.Model.SameBut(line.Coupling, o.Model); {
		case !same && given:
			report("critical", "is a point of %v, and %s differs from that in more than %s", line.Model, in.Label(), line.Coupling)
		case o.Unweighted && given:
			report("critical", "%s was not sampled at known couplings, so it cannot be reweighted", in.Label())
		case !same:
			report("from", "%s and %s are of different models or couplings", first.Label(), in.Label())
		case o.Learner != base.Learner || !slices.Equal(o.Block, base.Block):
			report("from", "%s and %s measure different operators; take one set at every size, by selecting it with where", first.Label(), in.Label())
		case !slices.Equal(o.Boundary, base.Boundary):
			report("from", "%s and %s differ in boundary", first.Label(), in.Label())
		case !o.Size.Similar(base.Size):
			report("from", "the sizes %v and %v differ in aspect ratio", base.Size, o.Size)
		case sides[o.Size[0]] != "":
			report("from", "%s and %s have the same size", sides[o.Size[0]], in.Label())
		}
		sides[o.Size[0]] = in.Label()
	}
	if len(p.From.Instances) < 2 {
		report("from", "needs at least two sizes; sweep the corpus's size with each")
	}
	for _, name := range slices.Sorted(maps.Keys(p.Expect)) {
		if !slices.Contains(base.Known, name) {
			report("expect."+name, "no known operator has this name; %s", schema.Suggest(name, base.Known))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Precision)) {
		if !slices.Contains(base.Known, name) && !correlator.LearnedName.MatchString(name) {
			report("precision."+name, "no operator has this name; %s", schema.Suggest(name, base.Known))
		}
	}
	return correlator.DimensionsMetadata{Outline: base}
}

// Run implements runner.Definition.Run.
func (p *Params) Run(c *runner.Context) (runner.Result, error) {
	l, err := p.readLadder(c)
	if err != nil {
		return runner.Result{}, err
	}
	rows, err := p.refineToPrecision(c, l)
	if err != nil {
		return runner.Result{}, err
	}
	return runner.Result{Tables: l.buildTables(rows)}, nil
}

// Annotate implements runner.Definition.Annotate.
func (p *Params) Annotate(table *artifacts.Table) {
	if len(p.Expect) == 0 || !slices.Contains(table.Columns, "chi2") {
		return
	}
	add := func(column string, cell func(Expectation) any) {
		table.AddColumn(column, func(row int) any {
			if expected, ok := p.Expect[artifacts.Text(table.Cell(row, "match"))]; ok {
				return cell(expected)
			}
			return nil
		})
	}
	add("expected", func(e Expectation) any { return e.Value })
	add("source", func(e Expectation) any { return e.Source })
}
