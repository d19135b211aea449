package stages

import (
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/sample"
	"blockspin/stages/script"
)

// GivesCorpus reports whether a kind's units hold snapshots.
func GivesCorpus(kind runner.Kind) bool { return kind.Produces[corpus.Outline]() }

// RunsCommands reports whether a stage runs code that comes with its spec.
func RunsCommands(stage *schema.Stage) bool { return stage.Kind.Name == script.Kind.Name }

// Portable reports whether the same settings and inputs must give an instance the same bytes with any kernels.
func Portable(in *schema.Instance) bool {
	o, _ := in.Metadata.(corpus.Outline)
	return RunsCommands(in.Stage) || in.Stage.Kind.Name == sample.Kind.Name && !o.Model.Alphabet().Real()
}
