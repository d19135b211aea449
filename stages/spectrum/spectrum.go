// Package spectrum finds a model's critical point and its labelled table of operators. The kind spectrum expands into
// other stages, of which the kinds modes and levels are defined here too.
package spectrum

import (
	"cmp"
	"slices"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/model"
)

// Kind is the stage kind spectrum.
var Kind = runner.Define(runner.Definition[Params, Metadata]{
	Name: "spectrum",
	Doc: "Finds a model's transition and, if it is continuous, its operators with their dimensions and labels. " +
		"See [methods/spectrum.md](methods/spectrum.md).",
	Version:      3,
	Validate:     (*Params).validate,
	Expand:       (*Params).expand,
	EstimateCost: (*Params).estimateCost,
})

// disorderRefusal is the reason for which spectrum and modes take only clean models.
const disorderRefusal = "the search and the labels of a spectrum rest on reweighting and unitarity, which averages " +
	"over disorder lack; use sample, critical, learn, correlate and dimensions"

// TransitionTable is the name of the table with the verdict.
const TransitionTable = "transition"

const (
	// The budgets are in core-minutes. precisionBudget applies if only a precision is given.
	defaultBudget, precisionBudget = 10, 240
	secondsPerMinute               = 60
)

// Params are the settings of a spectrum stage.
type Params struct {
	Model     *model.Spec                  `json:"model" doc:"the model's name and couplings; required without from"`
	Search    map[string][]float64         `json:"search" supplies:"model" doc:"one coupling and the range in which to find the transition, as in {beta: [0.2, 0.4]}; without it the model's own couplings are tested"`
	From      schema.Input[corpus.Outline] `json:"from" over:"size" doc:"in place of a model, corpora of at least three sizes at one critical point, such as imported ones"`
	Budget    float64                      `json:"budget" min:"0.1" max:"1e7" doc:"the work to spend, in minutes of one AVX2 core; by default 10, or up to 240 with precision"`
	Precision float64                      `json:"precision" above:"0" max:"1" doc:"stop once every relevant primary operator has an error below this"`
	Block     lattice.Shape                `json:"block" min:"1" max:"16" doc:"cells of the operators' block along each axis; by default the smallest that has the lattice's symmetry"`
	Seed      int64                        `json:"seed" default:"seed" min:"0" doc:"seed of all chains and networks"`
}

// Metadata is what is known of a spectrum before it runs.
type Metadata struct{ Model model.Spec }

// DescribeOutput implements schema.Metadata.
func (Metadata) DescribeOutput() string { return "a spectrum" }

func (p *Params) validate(report schema.Report) Metadata {
	if len(p.From.Instances) > 0 {
		if err := p.From.Metadata().Model.CheckClean(disorderRefusal); err != nil {
			report("from", "%v", err)
		}
		p.validateCorpora(report)
		return Metadata{p.From.Metadata().Model}
	}
	if p.Model == nil {
		report("model", "is missing; give a model, or corpora of several sizes under from")
		return Metadata{}
	}
	if err := p.Model.CheckClean(disorderRefusal); err != nil {
		report("model", "%v", err)
	}
	if p.Precision > 0 {
		p.Budget = cmp.Or(p.Budget, precisionBudget)
	}
	p.Budget = cmp.Or(p.Budget, defaultBudget)
	p.validateBlock(*p.Model, report)
	p.validateSearch(report)
	return Metadata{*p.Model}
}

func (p *Params) validateBlock(m model.Spec, report schema.Report) {
	if p.Block == nil {
		return
	}
	var err error
	if p.Block, err = p.Block.In(m.Dimension()); err != nil {
		report("block", "%v", err)
	}
}

func (p *Params) validateSearch(report schema.Report) {
	if len(p.Search) > 1 {
		report("search", "names %d couplings, and can search along only one; sweep the others with each", len(p.Search))
		return
	}
	for name, bounds := range p.Search {
		parameter, ok := p.Model.Parameter(name)
		switch {
		case !ok:
			report("search."+name, "is no coupling of the model; %s", schema.Suggest(name, p.Model.ParameterNames()))
		case len(bounds) != 2 || bounds[0] == bounds[1]:
			report("search."+name, "must be the two different ends of a range, as in [0.2, 0.4]")
		default:
			p.Search = map[string][]float64{parameter.Name: slices.Sorted(slices.Values(bounds))}
		}
		return
	}
}

// getCoupling returns the name of the parameter that is tuned or tested, and the range to search or nil.
func (p *Params) getCoupling() (name string, bounds []float64) {
	for name, bounds := range p.Search {
		return name, bounds
	}
	return findMainCoupling(*p.Model), nil
}

// findMainCoupling returns beta if the model has it, and otherwise its first parameter.
func findMainCoupling(m model.Spec) string {
	if _, ok := m.Parameter("beta"); ok {
		return "beta"
	}
	return m.ParameterNames()[0]
}

func (p *Params) estimateCost() runner.Cost {
	return runner.Cost{Seconds: p.Budget * secondsPerMinute}
}

func (p *Params) expand(x *runner.Expansion) (runner.Result, error) {
	if len(p.From.Instances) > 0 {
		return p.expandCorpora(x)
	}
	s := newStudy(p, x)
	found, err := s.scan()
	if err != nil {
		return runner.Result{}, err
	}
	tables := map[string]*artifacts.Table{runner.MainTable: newLevelTable()}
	if s.isWorthMeasuring(found) {
		if found, err = s.measureLevels(found, tables); err != nil {
			return runner.Result{}, err
		}
	}
	tables[TransitionTable], tables["work"] = found.table, s.buildWorkTable()
	return runner.Result{Tables: tables}, nil
}
