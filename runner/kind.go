// Package runner computes the stages of a spec whose results the store does not have yet. It
// knows no physics: a stage is a function that asks for cached units and reduces them in order.
package runner

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"blockspin/artifacts"
	"blockspin/schema"
)

// Definition declares a kind of stage with the parameter struct P and the output metadata M. It has either Run or
// Expand. Every other function is optional, and a capability whose function is nil is off.
type Definition[P any, M schema.Metadata] struct {
	Name string
	// Doc is a sentence for the reference.
	Doc string
	// Version enters every key. Raise it whenever the same settings would give other bytes.
	Version int
	// Revision is raised instead where only what the stage makes of its units has changed. They stay
	// cached, so corpora that were measured live are not sampled again. It never goes down.
	Revision int
	Units    Units
	// RunsCommands is set if the stage executes code that comes with its spec.
	RunsCommands bool

	// Validate checks the parameters against the metadata of their inputs, and returns that of the output.
	Validate func(params *P, report schema.Report) M
	// Split inspects the stage's input files, relative to directory, and returns its instances.
	Split func(params *P, directory string, report schema.Report) []schema.Part[P, M]
	// Run computes the result, which may depend only on the parameters and on the files of the inputs.
	Run func(params *P, c *Context) (Result, error)
	// Expand computes the result from stages that it adds as their results arrive. Every run, plan and worker replays
	// it, so it must be quick, and depend only on the parameters and on those results.
	Expand func(params *P, x *Expansion) (Result, error)
	// EstimateCost feeds plan, the memory budget and Slurm's requests. Without it a stage counts as instant.
	EstimateCost func(params *P) Cost
	// Annotate adds to a table when it is shown, from fields outside the key.
	Annotate func(params *P, table *artifacts.Table)

	// ListSources returns the user's files that the stage reads. Their contents enter its key.
	ListSources func(params *P) []schema.Path
	// IgnoreSourceNames keeps the names of those files out of the key.
	IgnoreSourceNames bool

	// Extend returns parameters that ask for the given amount of output, and so only add units.
	Extend func(params *P, amount int) *P
	// Live is set if the stage can be measured without storing shards.
	Live *LiveProducer[P]
	// ListMeasurements returns the templates of the units with which the stage measures one instance of its input
	// "from", or none if it must read shards. That instance need not have finished, but all other inputs have.
	ListMeasurements func(params *P, c *Context, from *schema.Instance) ([]Unit, error)
}

// Kind is a Definition without its type parameters, as the runner uses it.
type Kind struct {
	schema.Kind
	Version, Revision int
	Units             Units
	RunsCommands      bool

	run               func(params any, c *Context) (Result, error)
	expand            func(params any, x *Expansion) (Result, error)
	estimateCost      func(params any) Cost
	annotate          func(params any, table *artifacts.Table)
	listSources       func(params any) []schema.Path
	ignoreSourceNames bool
	extend            func(params any, amount int) any
	live              *LiveProducer[any]
	listMeasurements  func(params any, c *Context, from *schema.Instance) ([]Unit, error)
}

// Define returns the kind that d declares.
func Define[P any, M schema.Metadata](d Definition[P, M]) Kind {
	kind := Kind{
		Kind:    schema.NewKind(d.Name, d.Doc, d.Validate, d.Split),
		Version: d.Version, Revision: d.Revision, Units: d.Units, RunsCommands: d.RunsCommands,
		ignoreSourceNames: d.IgnoreSourceNames,
	}
	kind.run = func(params any, c *Context) (Result, error) { return d.Run(params.(*P), c) }
	kind.estimateCost = eraseParams(d.EstimateCost)
	kind.listSources = eraseParams(d.ListSources)
	kind.live = d.Live.eraseParams()
	if d.Expand != nil {
		kind.expand = func(params any, x *Expansion) (Result, error) { return d.Expand(params.(*P), x) }
	}
	if d.Annotate != nil {
		kind.annotate = func(params any, table *artifacts.Table) { d.Annotate(params.(*P), table) }
	}
	if d.Extend != nil {
		kind.extend = func(params any, amount int) any { return d.Extend(params.(*P), amount) }
	}
	if d.ListMeasurements != nil {
		kind.listMeasurements = func(params any, c *Context, from *schema.Instance) ([]Unit, error) {
			return d.ListMeasurements(params.(*P), c, from)
		}
	}
	return kind
}

// eraseParams adapts a function of a parameter struct to take any. It keeps nil.
func eraseParams[P, R any](f func(*P) R) func(any) R {
	if f == nil {
		return nil
	}
	return func(params any) R { return f(params.(*P)) }
}

// Unit is a piece of work that is cached by itself. Its JSON is its whole definition, with its
// inputs as digests, so that it can be computed again from its record alone.
type Unit interface {
	Compute(c *Context) (Contents, error)
}

// Units maps a name to a pointer to a zero value, for each type of unit that a kind runs. The name enters the keys of
// those units and their records, so it must stay when the Go type is renamed.
type Units map[string]Unit

// getName returns the name under which the type of unit is listed.
func (units Units) getName(unit Unit) (string, error) {
	for name, listed := range units {
		if reflect.TypeOf(listed) == reflect.TypeOf(unit) {
			return name, nil
		}
	}
	return "", fmt.Errorf("internal error: the unit type %T is not listed in its kind's Units", unit)
}

// Contents maps the names of files to their bytes.
type Contents map[string][]byte

// MainTable is the table that show prints by default.
const MainTable = "table"

// Result is what a stage hands on, and what appears under results/. Data too large to be
// copied there stays in units' files, and Files holds only their digests.
type Result struct {
	Tables map[string]*artifacts.Table
	Files  Contents
	// Stored names units' files that are among the result's too.
	Stored artifacts.Files
}

// StageVersion enters the keys of the kind's stages, as Version does those of their units.
func (k Kind) StageVersion() int { return k.Version + k.Revision }

// getEncoding returns the version of the file encoders that enters the kind's keys. A command writes its own files.
func (k Kind) getEncoding() int {
	if k.RunsCommands {
		return 0
	}
	return artifacts.EncodingVersion
}

// SchemaKinds describes kinds to the spec loader.
func SchemaKinds(kinds []Kind) []schema.Kind {
	schemaKinds := make([]schema.Kind, len(kinds))
	for i, kind := range kinds {
		schemaKinds[i] = kind.Kind
	}
	return schemaKinds
}

// findKind returns the kind of the given name, or nil.
func (r *Runner) findKind(name string) *Kind {
	if i := slices.IndexFunc(r.Kinds, func(k Kind) bool { return k.Name == name }); i >= 0 {
		return &r.Kinds[i]
	}
	return nil
}

// KindOf returns the kind of a stage.
func (r *Runner) KindOf(stage *schema.Stage) *Kind { return r.findKind(stage.Kind.Name) }

// recipe is what a key hashes.
type recipe struct {
	Kind     string                        `json:"kind"`
	Version  int                           `json:"version"`
	Encoding int                           `json:"encoding,omitempty"`
	Unit     string                        `json:"unit,omitempty"`
	Settings schema.Values                 `json:"settings"`
	Inputs   map[string][]artifacts.Digest `json:"inputs,omitempty"`
	Sources  artifacts.Files               `json:"sources,omitempty"`
}

func (r recipe) encode(params any) (_ []byte, err error) {
	if r.Settings, err = schema.Settings(params); err != nil {
		return nil, err
	}
	return json.Marshal(r)
}
