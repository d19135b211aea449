package spectrum

import (
	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/measure"
	"blockspin/stages/internal/mode"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/simd"
)

// ModesKind is the stage kind modes.
var ModesKind = runner.Define(runner.Definition[ModesParams, mode.Metadata]{
	Name:             "modes",
	Doc:              "Correlates the longest Fourier modes of learned operators, for a `levels` stage.",
	Version:          2,
	Revision:         1,
	Units:            runner.Units{"measure": &measure.Unit[mode.Definition]{}},
	Validate:         (*ModesParams).validate,
	Run:              (*ModesParams).run,
	EstimateCost:     (*ModesParams).estimateCost,
	ListMeasurements: (*ModesParams).listMeasurements,
})

// ModesParams are the settings of a modes stage.
type ModesParams struct {
	From      schema.Input[corpus.Outline]   `json:"from" required:"" tolerant:"" doc:"the corpus to measure"`
	Operators schema.Input[operator.Outline] `json:"operators" required:"" doc:"the stage that learned the operators"`
	Coupling  string                         `json:"coupling" doc:"the field of the model in which levels may reweight; by default beta, or else the first"`
	Diagonal  bool                           `json:"diagonal" doc:"measure two diagonal families of planes, which off-diagonal tensors need, in place of the most widely spaced ones"`
}

func (p *ModesParams) validate(report schema.Report) mode.Metadata {
	from, learned := p.From.Metadata(), p.Operators.Metadata()
	if err := from.CheckPeriodic(); err != nil {
		report("from", "%v", err)
	}
	if err := learned.Fits(from.Layout); err != nil {
		report("operators", "%v", err)
		return mode.Metadata{}
	}
	if err := from.Model.CheckClean(disorderRefusal); err != nil {
		report("from", "%v", err)
	}
	if p.Diagonal && !mode.HasDiagonals(from.Size) {
		report("diagonal", "needs two axes with equal sides, but the size is %v", from.Size)
	}
	for axis, side := range from.Size {
		if minSide := max(minLadderSide, 2*learned.Block[axis]); side < minSide {
			report(
				"from", "size %v is too small for a block of %v; use sides of at least %d", from.Size, learned.Block,
				minSide,
			)
		}
	}
	if learned.Origin == from.Origin && from.Chains < corpus.MinChains {
		report(
			"from",
			"shares its few chains with the corpus that the operators were trained on; give it a stream of its own",
		)
	}
	p.validateCoupling(from, report)
	return mode.Metadata{Outline: from, Block: learned.Block, Coupling: p.Coupling, IsDiagonal: p.Diagonal}
}

func (p *ModesParams) validateCoupling(from corpus.Outline, report schema.Report) {
	switch parameter, found := from.Model.Parameter(p.Coupling); {
	case !hasKnownCouplings(from):
		if p.Coupling != "" {
			report("coupling", "has no effect, since the corpus was not sampled at known couplings")
		}
	case p.Coupling == "":
		p.Coupling = findMainCoupling(from.Model)
	case !found:
		report(
			"coupling",
			"must name a coupling of the model; %s",
			schema.Suggest(p.Coupling, from.Model.ParameterNames()),
		)
	default:
		p.Coupling = parameter.Name
	}
}

func hasKnownCouplings(from corpus.Outline) bool {
	return !from.Unweighted && len(from.Model.Couplings()) > 0 && len(from.Model.Parameters()) > 0
}

func (p *ModesParams) estimateCost() runner.Cost {
	const snapshotSeconds, tableSeconds, networkSeconds, planeBytes, sumsBytes = 0.6e-6, 1.2e-9, 50e-9, 2e5, 4e6
	from, cellSeconds := p.From.Metadata(), networkSeconds
	if operator.Tabulated(from.Model, p.Operators.Metadata().Spins()) {
		cellSeconds = tableSeconds
	}
	return runner.Cost{
		Seconds: (float64(from.Snapshots)*snapshotSeconds + from.Pairs()*cellSeconds) * simd.Slowdown(),
		Memory:  from.BatchBytes() + planeBytes*float64(from.Size[0]) + 8*sumsBytes,
		Disk:    sumsBytes,
	}
}

func (p *ModesParams) listMeasurements(c *runner.Context, _ *schema.Instance) ([]runner.Unit, error) {
	return []runner.Unit{p.newUnit(c)}, nil
}

func (p *ModesParams) newUnit(c *runner.Context) *measure.Unit[mode.Definition] {
	operators := c.InputDigest(p.Operators.Instances[0], operator.FileName)
	definition := mode.Definition{Operators: operators, Coupling: p.Coupling, IsDiagonal: p.Diagonal}
	return measure.NewUnit(definition, p.Operators.Metadata().Origin)
}

func (p *ModesParams) run(c *runner.Context) (runner.Result, error) {
	if err := c.InputError(p.From.Instances[0]); err != nil {
		return runner.Result{}, runner.MarkTolerable(err)
	}
	measured, err := measure.Collect(c, p.From.Instances[0], p.newUnit(c))
	if err != nil {
		return runner.Result{}, err
	}
	layout := *measured.Accumulator.(*mode.Accumulator).Layout
	layout.Outline = measured.Outline
	files, err := mode.Encode(&layout, measured.Sums)
	table := buildPowerTable(mode.NewSpectra(&layout, measured.Sums))
	return runner.Result{Tables: map[string]*artifacts.Table{runner.MainTable: table}, Files: files}, err
}

// buildPowerTable gives each multiplet's structure factor in each harmonic of the first direction.
func buildPowerTable(s *mode.Spectra) *artifacts.Table {
	table := artifacts.NewTable("size", "operator", "harmonic", "value", "error")
	for _, multiplet := range s.Basis.Multiplets {
		for harmonic := 0; harmonic <= mode.MaxHarmonic && multiplet.Members != nil; harmonic++ {
			power := s.ComputeMultipletPower(multiplet, 0, harmonic).Scale(float64(s.Size.Volume())).Estimate()
			table.Add(s.Size.Cell(), multiplet.Name, harmonic, power.Value, power.Error)
		}
	}
	return table
}
