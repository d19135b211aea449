package runner

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"blockspin/artifacts"
	"blockspin/schema"
)

// Presenter makes the files of a results directory that are for reading, from stored results alone.
// Every instance of the spec has an outcome in the run that it is given.
type Presenter func(*Run) (Contents, error)

// Present brings those files up to date. Another version of the program makes them anew, so a change
// of style computes nothing.
func (r *Run) Present(present Presenter) error {
	whole := r.includeUnvisited()
	signature := whole.hashReportInputs()
	// The version does not tell apart builds of uncommitted code.
	if strings.Contains(r.Program, "dirty") || strings.Contains(r.Program, "devel") {
		program, _ := os.Executable()
		signature = artifacts.DigestOf(fmt.Append(nil, signature, HashFileStats(program)))
	}
	return r.updateResults(func(f *resultsWriter) error {
		return f.update(reportSection, signature, nil, func() (Contents, error) { return present(whole) })
	})
}

func (r *Run) hashReportInputs() artifacts.Digest {
	text := fmt.Append(nil, r.Program, artifacts.DigestOf(r.Spec.Source), r.Spec.Overrides)
	for _, o := range r.Outcomes {
		if text = append(text, o.digest[:]...); !o.Finished() {
			text = fmt.Append(text, o.Status, o.Reason, o.Err)
		}
	}
	return artifacts.DigestOf(text)
}

// includeUnvisited adds what the store has of the stages that the run did not visit.
func (r *Run) includeUnvisited() *Run {
	unvisited := func(in *schema.Instance) bool { return r.outcomes[in] == nil }
	if !slices.ContainsFunc(r.Spec.Stages, func(s *schema.Stage) bool { return slices.ContainsFunc(s.Instances, unvisited) }) {
		return r
	}
	whole := r.Plan(context.WithoutCancel(r.ctx), r.Spec)
	visited := map[string]*Outcome{}
	for _, o := range r.Outcomes {
		visited[o.Label()] = o
	}
	for _, o := range whole.Outcomes {
		if own := visited[o.Label()]; own != nil {
			o.Status, o.Reason, o.Err, o.Elapsed = own.Status, own.Reason, own.Err, own.Elapsed
		}
	}
	return whole
}

// Tables returns a finished instance's tables, each with its axes and annotations.
func (r *Run) Tables(o *Outcome) (tables map[string]*artifacts.Table, err error) {
	tables = map[string]*artifacts.Table{}
	for file := range o.Files {
		if name, ok := parseTableFileName(file); ok && err == nil {
			tables[name], err = r.concatenateTables([]*schema.Instance{o.Instance}, name, true)
		}
	}
	return tables, err
}
