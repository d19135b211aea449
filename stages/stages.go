// Package stages lists the kinds of stage. A new kind is a package and a line here.
package stages

import (
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/apply"
	"blockspin/stages/chain"
	"blockspin/stages/coarsen"
	"blockspin/stages/correlate"
	"blockspin/stages/couplings"
	"blockspin/stages/critical"
	"blockspin/stages/current"
	"blockspin/stages/dimensions"
	"blockspin/stages/extremal"
	"blockspin/stages/flow"
	"blockspin/stages/generate"
	"blockspin/stages/importing"
	"blockspin/stages/internal/figure"
	"blockspin/stages/internal/model"
	"blockspin/stages/internal/simd"
	"blockspin/stages/learn"
	"blockspin/stages/lengths"
	"blockspin/stages/mcrg"
	"blockspin/stages/observe"
	"blockspin/stages/rbm"
	"blockspin/stages/receptive"
	"blockspin/stages/report"
	"blockspin/stages/sample"
	"blockspin/stages/script"
	"blockspin/stages/spectrum"
)

// A model's name selects its parameter struct. The model package cannot import schema to assert that itself.
var _ schema.Union = (*model.Spec)(nil)

// registry lists every kind of stage, with how the report shows it.
var registry = []struct {
	kind runner.Kind
	view figure.View
}{
	{spectrum.Kind, spectrum.View},
	{sample.Kind, sample.View},
	{importing.Kind, importing.View},
	{observe.Kind, observe.View},
	{learn.Kind, learn.View},
	{correlate.Kind, correlate.View},
	{critical.Kind, critical.View},
	{dimensions.Kind, dimensions.View},
	{current.Kind, current.View},
	{spectrum.ModesKind, figure.View{}},
	{spectrum.LevelsKind, spectrum.LevelsView},
	{extremal.Kind, extremal.View},
	{apply.Kind, figure.View{}},
	{chain.Kind, chain.View},
	{lengths.Kind, lengths.View},
	{flow.Kind, flow.View},
	{coarsen.Kind, coarsen.View},
	{couplings.Kind, couplings.View},
	{mcrg.Kind, mcrg.View},
	{rbm.Kind, rbm.View},
	{receptive.Kind, receptive.View},
	{generate.Kind, generate.View},
	{script.Kind, figure.View{}},
}

// Kinds lists every kind of stage.
func Kinds() []runner.Kind {
	kinds := make([]runner.Kind, len(registry))
	for i, entry := range registry {
		kinds[i] = entry.kind
	}
	return kinds
}

// Report is the runner.Presenter that renders the report of a run.
func Report(run *runner.Run) (runner.Contents, error) {
	views := map[string]figure.View{}
	for _, entry := range registry {
		views[entry.kind.Name] = entry.view
	}
	return report.Render(run, views)
}

// Kernels names the family of vector kernels in use.
func Kernels() string { return simd.Family() }

// UseKernels selects a family of vector kernels, before anything runs.
func UseKernels(name string) error { return simd.Use(name) }
