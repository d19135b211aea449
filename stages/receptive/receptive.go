// Package receptive looks into a trained stack: what its units see, and what they can give back.
package receptive

import (
	"slices"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/machine"
	"blockspin/stages/internal/simd"
)

// Kind is the stage kind receptive.
var Kind = runner.Define(runner.Definition[Params, schema.TableOutput]{
	Name: "receptive", Doc: "Measures a stack's receptive fields, the blocks that they form, and its reconstructions.",
	Version:      1,
	Validate:     (*Params).Validate,
	Run:          (*Params).Run,
	EstimateCost: (*Params).Cost,
})

const picturesFile, picturesFormat = "pictures.safetensors", "pictures 1"

// Params are the settings of a receptive stage.
type Params struct {
	From   schema.Input[machine.Outline] `json:"from" required:"" doc:"the stage that trained the stack"`
	Corpus schema.Input[corpus.Outline]  `json:"corpus" required:"" doc:"the snapshots to reconstruct, of which only chains that are never trained on are used"`
}

func (p *Params) stack() machine.Outline { return p.From.Metadata() }

// Validate checks the parameters against their inputs.
func (p *Params) Validate(report schema.Report) schema.TableOutput {
	from := p.Corpus.Metadata()
	if err := p.stack().CheckInput(from.Layout, 0); err != nil {
		report("corpus", "%v", err)
	} else if from.Chains < corpus.MinChains {
		report("corpus", "has snapshots of %d chains, and needs at least %d", from.Chains, corpus.MinChains)
	}
	return schema.TableOutput{}
}

// Cost implements runner.Definition.EstimateCost.
func (p *Params) Cost() runner.Cost {
	o := p.stack()
	return runner.Cost{Seconds: 1e-7 * o.Bytes(1) * simd.Slowdown(), Memory: 6*o.Bytes(1) + 2e4*float64(o.Size.Volume()), Disk: 4e6}
}

// Run implements runner.Definition.Run.
func (p *Params) Run(c *runner.Context) (runner.Result, error) {
	m, err := machine.Open(c, c.InputDigest(p.From.Instances[0], machine.FileName))
	if err != nil {
		return runner.Result{}, err
	}
	stack, err := m.Read(c, m.Layers)
	if err != nil {
		return runner.Result{}, err
	}
	held, err := heldOut(c, c.InputDigest(p.Corpus.Instances[0], corpus.FileName))
	if err != nil {
		return runner.Result{}, err
	}
	s, pictures := newSurvey(), gallery{}
	for level := 1; level <= m.Layers; level++ {
		fields := machine.Fields(stack[:level], m.Size, m.Size)
		s.add(level, "field", fields, m.Size, m.Size[0]/m.Shape(level)[0])
		if level > 1 {
			s.add(level, "weights", stack[level-1].Up.Dense(), m.Shape(level-1), m.Factor)
		}
		pictures.addFields(level, fields)
	}
	s.tables["reconstructions"] = reconstruct(m.Outline, stack, held, p.Corpus.Metadata().Grouping, &pictures)
	content, err := pictures.encode(m.Size)
	return runner.Result{Tables: s.tables, Files: runner.Contents{picturesFile: content}}, err
}

// heldOut returns up to a batch of snapshots.
func heldOut(r artifacts.Reader, digest artifacts.Digest) (held artifacts.Shard, _ error) {
	manifest, err := corpus.Open(r, digest)
	for i := 0; err == nil && i < len(manifest.Shards) && len(held.Spins) < simd.Width; i++ {
		var shard *artifacts.Shard
		if shard, err = corpus.ReadShard(r, manifest.Shards[i].Digest, manifest.SelectRole(corpus.Report)); err == nil {
			held.Chain, held.Sweep, held.Spins = append(held.Chain, shard.Chain...), slices.Concat(held.Sweep, shard.Sweep), append(held.Spins, shard.Spins...)
		}
	}
	held.Truncate(min(len(held.Spins), simd.Width))
	return held, err
}
