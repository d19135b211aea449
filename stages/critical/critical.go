// Package critical locates a critical point from scale invariance alone.
package critical

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/ensemble"
	"blockspin/stages/internal/measure"
	"blockspin/stages/internal/scaling"
)

// Kind is the stage kind critical.
var Kind = runner.Define(runner.Definition[Params, ensemble.Line]{
	Name: "critical", Doc: "Classifies a transition and locates its coupling and nu from corpora near it, which it gathers `over` size and the model's fields.",
	Version: 3, Revision: 6,
	Units:            runner.Units{"measure": &measure.Unit[ensemble.Definition]{}},
	Validate:         (*Params).Validate,
	Run:              (*Params).Run,
	EstimateCost:     (*Params).Cost,
	ListMeasurements: (*Params).listMeasurements,
})

// Params are the settings of a critical stage.
type Params struct {
	From       schema.Input[corpus.Outline] `json:"from" required:"" over:"size,model.*" tolerant:"" doc:"corpora at two sizes or more, and at one or several values of the coupling"`
	Coupling   string                       `json:"coupling" doc:"the field of the model to tune; by default the one in which the corpora differ"`
	Wavevector []float64                    `json:"wavevector" doc:"the order parameter's wavevector, in units of the reciprocal basis; by default the one that fluctuates most"`
}

func getOutline(in *schema.Instance) corpus.Outline { return schema.MetadataOf[corpus.Outline](in) }

// Validate checks the parameters against their inputs.
func (p *Params) Validate(report schema.Report) ensemble.Line {
	first := p.From.Instances[0]
	base := getOutline(first)
	for _, in := range p.From.Instances {
		for _, parameter := range getOutline(in).Model.Parameters() {
			if own, _ := base.Model.Parameter(parameter.Name); own.Value != parameter.Value {
				p.Coupling = cmp.Or(p.Coupling, parameter.Name)
			}
		}
	}
	if err := base.Model.CheckDisorderScaling(); err != nil {
		report("from", "%v", err)
		return ensemble.Line{}
	}
	parameter, ok := base.Model.Parameter(p.Coupling)
	if !ok {
		report("coupling", "must name a coupling of the model; %s", schema.Suggest(p.Coupling, base.Model.ParameterNames()))
		return ensemble.Line{}
	}
	p.Coupling = parameter.Name
	sizes, labels := map[int]bool{}, map[string]string{}
	for _, in := range p.From.Instances {
		o := getOutline(in)
		switch identity := o.Model.String() + o.Size.String() + o.Origin.String(); {
		case !base.Model.SameBut(p.Coupling, o.Model):
			report("from", "%s and %s differ in more than %s; name the axes to gather with over", first.Label(), in.Label(), p.Coupling)
		case o.Unweighted:
			report("from", "%s was not sampled at known couplings, so it cannot be reweighted", in.Label())
		case !slices.Equal(o.Boundary, base.Boundary):
			report("from", "%s and %s differ in boundary", first.Label(), in.Label())
		case !o.Size.Similar(base.Size):
			report("from", "the sizes %v and %v differ in aspect ratio", base.Size, o.Size)
		case o.Chains < corpus.BinCount:
			report("from", "%s has snapshots of %d chains, and needs at least %d", in.Label(), o.Chains, corpus.BinCount)
		case o.Model.IsDisordered() && o.Chains < 2*corpus.BinCount:
			report("from", "%s has %d realizations, one for each two chains, and needs at least %d", in.Label(), o.Chains/2,
				corpus.BinCount)
		case o.Size[0] < 4:
			report("from", "%s is too small to have two long waves; use sizes of at least 4", in.Label())
		case labels[identity] != "":
			report("from", "%s and %s share their snapshots", labels[identity], in.Label())
		default:
			labels[identity] = in.Label()
		}
		sizes[o.Size[0]] = true
		if err := ensemble.CheckWavevector(o.Layout, p.Wavevector); err != nil {
			report("wavevector", "%v", err)
			break
		}
	}
	if len(sizes) < 2 {
		report("from", "needs at least two sizes; sweep the corpus's size with each")
	}
	return ensemble.Line{Model: base.Model, Coupling: p.Coupling}
}

// Cost implements runner.Definition.EstimateCost.
func (p *Params) Cost() (cost runner.Cost) {
	for _, in := range p.From.Instances {
		o := getOutline(in)
		cost.Seconds += float64(o.Snapshots) * (1e-6 + o.BatchBytes()*1e-12)
		cost.Memory, cost.Disk = max(cost.Memory, 2*o.BatchBytes()+3*o.ShardBytes()), cost.Disk+1e7
	}
	return cost
}

func (p *Params) getDefinition() ensemble.Definition {
	return ensemble.NewDefinition(getOutline(p.From.Instances[0]).Model, p.Coupling, p.Wavevector)
}

// listMeasurements implements runner.Definition.ListMeasurements.
func (p *Params) listMeasurements(*runner.Context, *schema.Instance) ([]runner.Unit, error) {
	return []runner.Unit{measure.NewUnit(p.getDefinition())}, nil
}

// Run implements runner.Definition.Run.
func (p *Params) Run(c *runner.Context) (runner.Result, error) {
	var ensembles []*ensemble.Ensemble
	var omitted []*schema.Instance
	for _, in := range p.From.Instances {
		if c.InputError(in) != nil {
			omitted = append(omitted, in)
			continue
		}
		e, err := ensemble.Collect(c, in, p.getDefinition())
		if err != nil {
			return runner.Result{}, err
		}
		ensembles = append(ensembles, e)
	}
	if len(ensembles) == 0 {
		return runner.Result{}, runner.MarkTolerable(fmt.Errorf("no corpus has a result: %w", c.InputError(omitted[0])))
	}
	family := ensemble.NewFamily(ensembles, nil)
	if err := family.CheckSizes(); err != nil {
		return runner.Result{}, runner.MarkTolerable(err)
	}
	a := analysis{family: family, curves: family.BuildCurves(), coupling: p.Coupling}
	a.Transition = scaling.AnalyzeTransition(a.curves, len(ensembles[0].Size))
	if family.IsGlassy() && a.Verdict == scaling.Undecided && math.IsNaN(a.Coupling.Value) {
		a.Note += fmt.Sprintf("; the overlap cannot be reweighted, so each size needs at least %d couplings around the "+
			"transition", ensemble.MinInterpolatedCouplings)
	}
	if a.Verdict == scaling.Continuous {
		a.anisotropy = family.EstimateAnisotropy(a.Coupling.Value)
		a.InverseNu.AddAnisotropyError(a.anisotropy.GetMagnitude(), false)
	}
	tables := a.buildTables(c, omitted)
	content, err := a.buildCriticalPoint().Encode()
	return runner.Result{Tables: tables, Files: runner.Contents{ensemble.CriticalFile: content}}, err
}

// analysis is a transition with the data that it was found from.
type analysis struct {
	scaling.Transition
	family   *ensemble.Family
	curves   []scaling.Curve
	coupling string
	// anisotropy is measured only if the verdict is continuous.
	anisotropy ensemble.Anisotropy
}

func (a *analysis) buildCriticalPoint() ensemble.CriticalPoint {
	point := ensemble.CriticalPoint{Verdict: a.Verdict, Note: a.Note, ProbeNames: a.family.ListProbeNames()}
	point.Traits = a.family.GetTraits()
	if a.Coupling.Error > 0 {
		point.Value, point.Error = a.Coupling.Value, a.Coupling.Error
	}
	if a.Verdict == scaling.Continuous {
		point.Ratios = scaling.ListRatios(a.curves, point.Value)
		point.Anisotropy = a.anisotropy.GetMagnitude()
	}
	return point
}
