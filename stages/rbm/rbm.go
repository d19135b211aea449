// Package rbm trains stacks of restricted Boltzmann machines, or of autoencoders in their place.
package rbm

import (
	"cmp"
	"encoding/json"
	"fmt"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/machine"
	"blockspin/stages/internal/simd"
)

// Kind is the stage kind rbm.
var Kind = runner.Define(runner.Definition[Params, machine.Outline]{
	Name: "rbm", Doc: "Trains a stack of restricted Boltzmann machines, or of variational autoencoders, one layer after another.",
	Version:      3,
	Units:        runner.Units{"layer": &layer{}, "placing": &placing{}},
	Validate:     (*Params).Validate,
	Run:          (*Params).Run,
	EstimateCost: (*Params).Cost,
})

const (
	autoencoder = "autoencoder"
	usualBatch  = 100
)

// Params are the settings of an rbm stage.
type Params struct {
	From   schema.Input[corpus.Outline] `json:"from" required:"" doc:"the corpus to train on, of one spin of +-1 a site"`
	Layers int                          `json:"layers" default:"3" min:"1" max:"12" doc:"number of hidden layers"`
	Factor int                          `json:"factor" default:"2" min:"1" max:"64" doc:"each layer's side is that of the one below over this"`
	Training
}

// Training holds the settings that every layer is trained with.
type Training struct {
	Variant      string  `json:"variant" default:"rbm" enum:"rbm,autoencoder" doc:"a Boltzmann machine, or a variational autoencoder with binary latent units"`
	CD           int     `json:"cd" when:"variant=rbm" default:"1" min:"1" max:"1000" doc:"Gibbs steps of contrastive divergence"`
	Epochs       int     `json:"epochs" default:"50" min:"1" max:"1e5" doc:"passes over the training chains, for each layer"`
	Batch        int     `json:"batch" min:"1" max:"512" doc:"snapshots in a step; by default 100, or up to 512 where learning_rate times a layer's visible units exceeds 125"`
	LearningRate float64 `json:"learning_rate" default:"0.03" above:"0" max:"10" doc:"step size"`
	Momentum     float64 `json:"momentum" default:"0.5" min:"0" below:"1" doc:"the part of each step that is carried into the next"`
	L1           float64 `json:"l1" default:"0.004" min:"0" max:"1" doc:"penalty on the sum of the weights' magnitudes, against one snapshot's log-likelihood"`
	Biases       bool    `json:"biases" doc:"train biases too; the paper has none"`
	Seed         int64   `json:"seed" default:"seed" min:"0" doc:"seed of the initial weights, the order of the data and the units' states"`
}

func (p *Params) corpus() corpus.Outline { return p.From.Metadata() }

func (p *Params) outline() machine.Outline {
	from := p.corpus()
	return machine.Outline{Layout: from.Layout, Origin: from.Origin, Factor: p.Factor, Layers: p.Layers, Decoder: p.Variant == autoencoder}
}

// training gives a wide layer a larger batch. Once learning_rate times the visible units is some five
// batches, the noise of the steps leaves a few units with dense weights, and the rest with none.
func (p *Params) training(level int) Training {
	t, visible := p.Training, p.outline().Shape(level-1).Volume()
	t.Batch = cmp.Or(t.Batch, min(max(usualBatch, int(0.8*t.LearningRate*float64(visible))), machine.MaxTerms/2, p.corpus().Snapshots/2))
	return t
}

// Validate checks the parameters against their inputs.
func (p *Params) Validate(report schema.Report) machine.Outline {
	from := p.corpus()
	if err := from.CheckLearnable(); err != nil {
		report("from", "%v", err)
	}
	if err := from.CheckCoarsening(p.Factor, p.Layers); err != nil {
		report("layers", "%v", err)
	}
	if batch := cmp.Or(p.Batch, usualBatch); from.Snapshots < 2*batch {
		report("batch", "%d is more than half of the corpus's %d snapshots", batch, from.Snapshots)
	}
	return p.outline()
}

// Cost implements runner.Definition.EstimateCost.
func (p *Params) Cost() (cost runner.Cost) {
	o, from := p.outline(), p.corpus()
	for level := 1; level <= p.Layers; level++ {
		cost.Seconds += o.Bytes(level) * float64(from.Snapshots*p.Epochs) * float64(3+2*p.CD) * 2e-12 * simd.Slowdown()
		cost.Disk += o.Bytes(level) + float64(from.Snapshots)*float64(16+o.Shape(level).Volume()/8)
	}
	dataBytes := float64(from.Snapshots) * float64(from.SnapshotBytes()+rowOverheadBytes)
	cost.Memory = 2*o.Bytes(1) + 4*min(o.Bytes(1), maxCheckpoint) + 2*min(dataBytes,
		shuffleBufferBytes+4*from.ShardBytes())
	return cost
}

// Run implements runner.Definition.Run.
func (p *Params) Run(c *runner.Context) (runner.Result, error) {
	from, err := corpus.Open(c, c.InputDigest(p.From.Instances[0], corpus.FileName))
	if err != nil {
		return runner.Result{}, err
	}
	m, data, files := machine.Manifest{Outline: p.outline()}, from.Digests(), runner.Contents{}
	table := artifacts.NewTable("layer", "visible", "hidden", "mismatch", "error", "largest_weight")
	curves := artifacts.NewTable("layer", "epoch", "training", "held_out", "error")
	for level := 1; level <= p.Layers; level++ {
		unit := &layer{data, level, m.Shape(level - 1).Volume(), m.Shape(level).Volume(), p.training(level), from.Grouping}
		var t trained
		_, err := c.DoAndRead(unit, reportFile, &t)
		if err != nil {
			return runner.Result{}, err
		}
		m.Slabs, data = append(m.Slabs, t.Slabs), t.Hidden
		var place machine.Placement
		if _, err = c.DoAndRead(&placing{m.Below(level)}, reportFile, &place); err == nil && len(t.Slabs) == 1 {
			files[fmt.Sprintf("layer%d.safetensors", level)], err = c.Read(t.Slabs[0])
		}
		if m.Places = append(m.Places, place); err != nil {
			return runner.Result{}, err
		}
		for epoch, e := range t.Curve {
			curves.Add(level, epoch+1, e.Training, e.HeldOut.Value, e.HeldOut.Error)
		}
		last := t.Curve[len(t.Curve)-1].HeldOut
		table.Add(level, unit.Visible, unit.Hidden, last.Value, last.Error, t.Largest)
	}
	files[machine.FileName], err = m.Encode()
	return runner.Result{Tables: map[string]*artifacts.Table{runner.MainTable: table, "training": curves}, Files: files}, err
}

const reportFile = "report.json"

// placing finds the sites of a stack's top units.
type placing struct {
	Stack machine.Manifest `json:"stack"`
}

// Compute implements runner.Unit.
func (u *placing) Compute(c *runner.Context) (runner.Contents, error) {
	stack, err := u.Stack.Read(c, u.Stack.Layers)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(machine.Place(machine.Fields(stack, u.Stack.Size, u.Stack.Shape(u.Stack.Layers))))
	return runner.Contents{reportFile: text}, err
}
