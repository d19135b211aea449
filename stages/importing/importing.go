// Package importing makes a corpus of samples that other programs wrote. The package dataset reads their files as
// tables and arrays; this one infers the lattice, the spins and the labels from those.
package importing

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/dataset"
	"blockspin/stages/internal/figure"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/model"
)

// Kind is the stage kind import.
var Kind = runner.Define(runner.Definition[Params, corpus.Outline]{
	Name: "import", Doc: "Makes a corpus of samples in NumPy, text or Parquet files. See [import.md](import.md).",
	Version:           3,
	Units:             runner.Units{"convert": &conversion{}},
	Validate:          (*Params).validateSettings,
	Split:             (*Params).inspectFiles,
	Run:               (*Params).runImport,
	EstimateCost:      (*Params).estimateCost,
	ListSources:       (*Params).listSources,
	IgnoreSourceNames: true,
})

// View is how the report shows this kind.
var View = figure.Define(figure.Definition[Params]{Figures: func(_ *Params, results figure.Sweep) []figure.Figure {
	return []figure.Figure{figure.Snapshots(results, runner.MainTable, "The first samples as they were read")}
}})

const (
	maxFileCount   = 1 << 17
	maxSplitValues = 2048
	maxPairLength  = 1 << 14
)

// Params are the settings of an import stage. Those that only guide the inspection stay out of the key, which has the
// resulting Plan.
type Params struct {
	Path string                           `json:"path" required:"" key:"-" doc:"a file, or several with * or with a label in their names, as in 'T{temperature}.npy'. 'L{size}.npy' makes an instance for each size"`
	From schema.Input[schema.FilesOutput] `json:"from" doc:"a script stage, whose files path then names"`

	Array       []string         `json:"array" key:"-" doc:"the array of a .npz file; by default by far the largest. Two are the blocks and the environments of ready-cut pairs"`
	Size        lattice.Shape    `json:"size" key:"-" min:"2" max:"1048576" doc:"sites along each axis, in the order of the file's axes"`
	Boundary    lattice.Boundary `json:"boundary" key:"-" enum:"periodic,open" doc:"the boundary condition, or one for each axis in the order of the file; by default periodic. It is tested against the samples"`
	Dim         int              `json:"dim" key:"-" min:"1" max:"4" doc:"number of dimensions"`
	Fields      int              `json:"fields" key:"-" min:"1" max:"16" doc:"values on each site"`
	Block       int              `json:"block" key:"-" min:"1" max:"4096" doc:"for ready-cut pairs, the number of each row's first values that are the block"`
	Spins       string           `json:"spins" key:"-" enum:"states,angles,degrees,turns,vectors" doc:"what the values are: discrete states, angles in one of three units, or real components"`
	States      []float64        `json:"states" key:"-" doc:"the values that stand for the discrete states"`
	Packed      string           `json:"packed" key:"-" enum:"big,little" doc:"the values are bytes of eight spins, in this bit order; numpy.packbits writes big"`
	SkipRows    int              `json:"skip_rows" key:"-" min:"0" max:"1e6" doc:"lines to ignore at the top of a text file"`
	Labels      any              `json:"labels" key:"-" doc:"the names of labels, or a mapping from each to its column, array, file or list of values"`
	Split       string           `json:"split" key:"-" doc:"the label for each of whose values there is an instance, or none to mix them all"`
	Model       *model.Spec      `json:"model" key:"-" partial:"" doc:"the model, for its symmetries and known operators. Its dim, q and beta may be left out"`
	Runs        int              `json:"runs" key:"-" min:"2" max:"65536" doc:"runs of consecutive samples that stand for independent chains; by default 32, or up to 128 of at least 1,000 samples"`
	KeepRepeats bool             `json:"keep_repeats" key:"-" doc:"accept repeated sequences of samples or of step values, which are otherwise refused because they make errors too small"`

	// Plan and Part, an index into Plan.Parts, are set by inspectFiles.
	Plan *plan
	Part int

	// files holds the sample files, and then the label files.
	files []sourceFile
}

// fieldError is caused by the named field of the spec. Any other error is reported at path.
type fieldError struct {
	field string
	error
}

func newFieldError(field, format string, args ...any) error {
	return fieldError{field, fmt.Errorf(format, args...)}
}

// validateSettings checks what does not depend on the files. inspectFiles returns the metadata.
func (p *Params) validateSettings(report schema.Report) corpus.Outline {
	makesLadder := strings.Contains(strings.ToLower(p.Path), "{size}") && p.Size == nil
	if p.From.Instances != nil && (p.splitName() != "" || makesLadder) {
		report("from", "a script's files are not known when instances are counted, so split and {size} cannot make "+
			"any; sweep the script's params, or this stage's path or size, or run the converter beforehand")
	}
	return corpus.Outline{}
}

type instance = schema.Part[Params, corpus.Outline]

// inspectFiles returns an instance for each size in the file names and each value of the split label.
func (p *Params) inspectFiles(directory string, report schema.Report) (instances []instance) {
	rungs, err := p.listRungs(directory)
	for index := 0; index < len(rungs) && err == nil; index++ {
		params, rung := *p, rungs[index]
		params.files = rung.files
		var splitName string
		if splitName, err = inspectRung(&params, directory, rung); err != nil {
			break
		}
		for partIndex, part := range params.Plan.Parts {
			own, axes := params, slices.Clone(rung.axes)
			own.Part = partIndex
			if splitName != "" {
				axes = append(axes, schema.Axis{Name: splitName, Value: part.Value})
			}
			instances = append(instances, instance{Axes: axes, Params: &own, Metadata: part.Outline})
		}
	}
	if err == nil {
		return instances
	}
	cause := fieldError{field: "path"}
	errors.As(err, &cause)
	report(cause.field, "%v", err)
	return nil
}

func (p *Params) listSources() []schema.Path {
	if p.From.Instances != nil {
		return nil
	}
	sources := []schema.Path{convertToGlob(p.Path)}
	for _, file := range p.files[p.Plan.FileCount:] {
		sources = append(sources, schema.Path(file.name))
	}
	return sources
}

func (p *Params) estimateCost() runner.Cost {
	outline := p.Plan.Parts[p.Part].Outline
	return runner.Cost{
		Seconds: 5e-9 * outline.Pairs(),
		Memory:  3*maxBufferedBytes + 3*dataset.FortranBlockBytes,
		Disk:    float64(outline.Snapshots * (16 + outline.SnapshotBytes())),
	}
}

func (p *Params) runImport(c *runner.Context) (runner.Result, error) {
	unit := &conversion{Plan: p.Plan, files: p.files}
	for _, file := range p.files {
		if p.From.Instances != nil {
			unit.Digests = append(unit.Digests, c.InputDigest(p.From.Instances[0], file.name))
		} else {
			unit.Digests = append(unit.Digests, c.SourceDigest(schema.Path(file.name)))
		}
	}
	var shards [][]corpus.Shard
	if _, err := c.DoAndRead(unit, shardsFile, &shards); err != nil {
		return runner.Result{}, err
	}
	manifest, err := corpus.Manifest{Outline: p.Plan.Parts[p.Part].Outline, Shards: shards[p.Part]}.Encode()
	return runner.Result{Tables: p.Plan.buildTables(p.Part), Files: runner.Contents{corpus.FileName: manifest}}, err
}

func (p *plan) buildTables(partIndex int) map[string]*artifacts.Table {
	outline := p.Parts[partIndex].Outline
	var descriptions []string
	for _, label := range p.Labels {
		descriptions = append(descriptions, fmt.Sprintf("%s (%s)", label.Name, label.Source))
	}
	size := outline.Size.Cell()
	if p.BlockLength > 0 {
		size = fmt.Sprintf("%d + %d", p.BlockLength, p.FieldCount-p.BlockLength)
	}
	main := artifacts.NewTable("size", "dim", "snapshots", "runs", "spins", "layout", "labels")
	main.Add(size, len(outline.Size), outline.Snapshots, outline.Chains, p.Coding.String(), p.Description,
		strings.Join(descriptions, ", "))
	tables := map[string]*artifacts.Table{runner.MainTable: main}
	if names := p.listConditionNames(); names != nil {
		tables["labels"] = artifacts.NewTable(append(names, "snapshots")...)
		for _, group := range p.Groups {
			if group.Part == partIndex && group.Labels != nil {
				tables["labels"].Add(append(slices.Clip(group.Labels), group.SampleCount)...)
			}
		}
	}
	return tables
}
