// Package apply writes the values of trained operators at every place of a corpus.
package apply

import (
	"fmt"
	"slices"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/operator"
)

// Kind is the stage kind apply.
var Kind = runner.Define(runner.Definition[Params, schema.TableOutput]{
	Name: "apply", Doc: "Writes the fields of trained operators on a corpus, as .npy or Parquet files. See [python.md](python.md).",
	Version:      2,
	Units:        runner.Units{"write": &write{}},
	Validate:     (*Params).Validate,
	Run:          (*Params).Run,
	EstimateCost: (*Params).Cost,
})

const (
	// fileValues bounds a file, unless one snapshot takes more.
	fileValues = 1 << 24
	maxFiles   = 4096
)

// Params are the settings of an apply stage.
type Params struct {
	From      schema.Input[corpus.Outline]   `json:"from" required:"" doc:"the corpus"`
	Operators schema.Input[operator.Outline] `json:"operators" required:"" doc:"the stage that learned the operators"`
	Format    string                         `json:"format" default:"npy" enum:"npy,parquet" doc:"an array by snapshot, operator and place, or a table with a row for each place"`
	Stride    lattice.Shape                  `json:"stride" default:"1" min:"1" max:"1048576" doc:"steps between the blocks' corners"`
	Snapshots int                            `json:"snapshots" min:"1" max:"1e10" doc:"the number of first snapshots to take; by default all"`
}

func (p *Params) corpus() corpus.Outline { return p.From.Metadata() }

// Validate checks the parameters against their inputs.
func (p *Params) Validate(report schema.Report) schema.TableOutput {
	from := p.corpus()
	if err := p.Operators.Metadata().Fits(from.Layout); err != nil {
		report("operators", "%v", err)
	}
	if err := from.CheckPeriodic(); err != nil {
		report("from", "%v", err)
	}
	var err error
	if p.Stride, err = p.Stride.In(len(from.Size)); err != nil {
		report("stride", "%v", err)
		return schema.TableOutput{}
	}
	if p.Snapshots > from.Snapshots {
		report("snapshots", "is more than the corpus's %d", from.Snapshots)
	} else if p.Snapshots == 0 {
		p.Snapshots = from.Snapshots
	}
	const maxBlockCount = float64(maxFiles * fileValues / 16)
	blockCount := float64(p.Snapshots) * float64(gridOf(from.Size, p.Stride).Volume())
	if blockCount > maxBlockCount {
		const format = "gives %.3g blocks, and may give at most %.3g; take fewer snapshots or a larger stride"
		report("snapshots", format, blockCount, maxBlockCount)
	}
	return schema.TableOutput{}
}

func gridOf(size, stride lattice.Shape) lattice.Shape {
	grid := slices.Clone(size)
	for axis, step := range stride {
		grid[axis] = (size[axis] + step - 1) / step
	}
	return grid
}

// Cost implements runner.Definition.EstimateCost.
func (p *Params) Cost() runner.Cost {
	from := p.corpus()
	blockCount := float64(p.Snapshots * gridOf(from.Size, p.Stride).Volume())
	memory := 16*fileValues + from.BatchBytes() + 3*from.ShardBytes()
	return runner.Cost{Seconds: 1e-7 * blockCount, Memory: memory, Disk: 32 * blockCount}
}

// Run implements runner.Definition.Run.
func (p *Params) Run(c *runner.Context) (runner.Result, error) {
	manifest, err := corpus.Open(c, c.InputDigest(p.From.Instances[0], corpus.FileName))
	if err != nil {
		return runner.Result{}, err
	}
	digest := c.InputDigest(p.Operators.Instances[0], operator.FileName)
	learned, err := operator.Read(c, digest)
	if err != nil {
		return runner.Result{}, err
	}
	if len(learned.Names) == 0 {
		return runner.Result{}, operator.ErrOnlyNoise
	}
	perSnapshot := gridOf(manifest.Size, p.Stride).Volume() * (len(learned.Names) + map[string]int{"parquet": 6}[p.Format])
	var units []*write
	for first, most := 0, max(1, fileValues/perSnapshot); first < p.Snapshots; first += most {
		unit := &write{Layout: manifest.Layout, Operators: digest, Format: p.Format, Stride: p.Stride, Snapshots: min(most, p.Snapshots-first)}
		unit.Shards, unit.Skip = manifest.Covering(first, unit.Snapshots)
		units = append(units, unit)
	}
	buffers := make(chan []byte, len(units))
	written, err := c.DoAll("evaluating", len(units), func(i int) runner.Unit {
		units[i].buffers = buffers
		return units[i]
	})
	table, stored := artifacts.NewTable("file", "snapshots", "operators"), artifacts.Files{}
	for i, unit := range units {
		name := fmt.Sprintf("fields-%04d.%s", i+1, p.Format)
		stored[name] = written[i][fieldsFile]
		table.Add(name, unit.Snapshots, len(learned.Names))
	}
	return runner.Result{Tables: map[string]*artifacts.Table{runner.MainTable: table}, Stored: stored}, err
}
