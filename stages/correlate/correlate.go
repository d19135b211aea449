// Package correlate measures the two-point functions of learned and known operators.
package correlate

import (
	"slices"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/correlator"
	"blockspin/stages/internal/ensemble"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/measure"
	"blockspin/stages/internal/model"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/simd"
)

// Kind is the stage kind correlate.
var Kind = runner.Define(runner.Definition[Params, correlator.Outline]{
	Name: "correlate", Doc: "Measures the two-point functions of learned and known operators, at fixed fractions of the lattice.",
	Version:          4,
	Revision:         2,
	Units:            runner.Units{"measure": &measure.Unit[definition]{}, "moments": &measure.Unit[ensemble.Definition]{}},
	Validate:         (*Params).Validate,
	Run:              (*Params).Run,
	EstimateCost:     (*Params).Cost,
	ListMeasurements: (*Params).listMeasurements,
})

// Params are the settings of a correlate stage.
type Params struct {
	From       schema.Input[corpus.Outline]   `json:"from" required:"" doc:"the corpus to measure"`
	Operators  schema.Input[operator.Outline] `json:"operators" over:"" doc:"the stages that learned the operators, which are numbered in turn; without it only the known ones are measured"`
	Block      lattice.Shape                  `json:"block" min:"1" max:"64" doc:"the block of the known operators, if none are learned; by default 2"`
	Known      model.Written                  `json:"known" doc:"known operators beside the model's own, by name, each a list of terms"`
	Stride     lattice.Shape                  `json:"stride" min:"1" max:"4096" doc:"steps between the blocks that are measured, as far as the size and the wavevectors allow; by default half the block"`
	Wavevector []float64                      `json:"wavevector,omitempty" doc:"that of the known order parameter sigma, in units of the reciprocal basis; by default the one that learn found, or zero"`
}

// Cost implements runner.Definition.EstimateCost.
func (p *Params) Cost() runner.Cost {
	o, perBlock := p.corpus(), 3e-9
	if block := o.Model.FindGroup().GetInputs(o.Model.SelectBlock(p.block()).Block); !operator.Tabulated(o.Model, block) {
		perBlock = 0.5e-9 * float64(40+len(block.Spins))
	}
	shards := 30 + float64(o.Snapshots)*float64(o.SnapshotBytes())/o.ShardBytes()
	return runner.Cost{Seconds: o.Pairs() / float64(p.Stride.Volume()) * perBlock * simd.Slowdown(), Memory: o.BatchBytes() + 3*o.ShardBytes(), Disk: 1e6 * shards}
}

// listMeasurements implements runner.Definition.ListMeasurements.
func (p *Params) listMeasurements(c *runner.Context, _ *schema.Instance) ([]runner.Unit, error) {
	return []runner.Unit{p.newUnit(c), measure.NewUnit(p.defineMoments())}, nil
}

func (p *Params) newUnit(c *runner.Context) *measure.Unit[definition] {
	d := definition{Block: p.block(), Known: p.Known, Stride: p.Stride}
	d.Wavevectors, _ = p.listWavevectors() // Validate has reported the error
	var trainedOn []artifacts.Digest
	for _, in := range p.Operators.Instances {
		d.Operators = append(d.Operators, c.InputDigest(in, operator.FileName))
		trainedOn = append(trainedOn, learnedBy(in).Origin)
	}
	return measure.NewUnit(d, trainedOn...)
}

// Run implements runner.Definition.Run.
func (p *Params) Run(c *runner.Context) (runner.Result, error) {
	unit := p.newUnit(c)
	opened, err := unit.Definition.open(c, p.corpus().Layout)
	if err != nil {
		return runner.Result{}, err
	}
	layout := opened.layout
	isLearned := func(o correlator.Operator) bool { return o.Known == "" }
	if len(p.Operators.Instances) > 0 && !slices.ContainsFunc(layout.Operators, isLearned) {
		return runner.Result{}, operator.ErrOnlyNoise
	}
	measured, err := measure.Collect(c, p.From.Instances[0], unit)
	if err != nil {
		return runner.Result{}, err
	}
	if recenterer, isCentered := measured.Accumulator.(measure.Recenterer); isCentered {
		recenterer.Recenter(measured.Sums, make([]float64, len(measured.Centers)))
	}
	bins, slopes := measured.Bins, measured.Pooled
	layout.Outline.Outline = measured.Outline
	contents, err := encodeSums(layout, bins, slopes)
	if err == nil {
		contents[ensemble.MomentsFile], err = p.measureMoments(c)
	}
	return runner.Result{Tables: map[string]*artifacts.Table{runner.MainTable: buildTable(correlator.New(layout, bins, slopes))}, Files: contents}, err
}

func buildTable(all correlator.Correlators) *artifacts.Table {
	t := artifacts.NewTable("size", "estimator", "axis", "operator", "other", "value", "error", "snapshots_measured")
	for _, channel := range all.Channels {
		axis := ""
		if channel.Estimator != correlator.Antipodal {
			axis = lattice.AxisName(channel.Axis)
		}
		for i, first := range all.Operators {
			for j, second := range all.Operators[i:] {
				e := all.Connected(channel.Estimator, channel.Axis, i, i+j).Estimate()
				t.Add(all.Size.Cell(), channel.Estimator.String(), axis, first.Label, second.Label, e.Value, e.Error, all.Measured)
			}
		}
	}
	return t
}
