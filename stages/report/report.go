// Package report renders stored results for reading: report.html, figures and LaTeX tables.
package report

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/figure"
)

// FileName is the report's file in a results directory.
const FileName = "report.html"

// Limits that keep the report of any sweep quick to make and to open. The CSV and Parquet tables
// are always whole.
const (
	mostStages    = 100
	mostInstances = 2000 // whose tables are read
	mostRows      = 100  // of a table on the page
	mostFigures   = 100
	maxFailures   = 20
	mostSpecBytes = 100 << 10
)

// page is what report.html shows.
type page struct {
	*schema.Spec
	Program string
	// Troubles are the first instances without a result, out of Unfinished.
	Troubles []*runner.Outcome
	// Omitted are the first failures that the run could do without.
	Omitted           []*runner.Outcome
	Unfinished, Total int
	// Sections are in the order of the spec. Evidence has the last first, which is nearest to the answer.
	Sections, Answers, Evidence []*section
	Written                     string
	// Abridged says what the limits have left out.
	Abridged []string
}

// Render makes report.html, each figure as SVG, PDF and CSV, and each table as LaTeX. views are by the name of a kind.
func Render(run *runner.Run, views map[string]figure.View) (runner.Contents, error) {
	p, files := page{Spec: run.Spec, Program: run.Program, Total: len(run.Outcomes)}, runner.Contents{}
	outcomes := map[*schema.Stage][]*runner.Outcome{}
	for _, o := range run.Outcomes {
		outcomes[o.Stage] = append(outcomes[o.Stage], o)
		if !o.IsComplete() {
			p.Troubles = append(p.Troubles, o)
		} else if !o.Finished() && len(p.Omitted) < maxFailures {
			p.Omitted = append(p.Omitted, o)
		}
	}
	// Failures come before what follows from them.
	rank := map[runner.Status]int{runner.Failed: -1}
	slices.SortStableFunc(p.Troubles, func(a, b *runner.Outcome) int { return rank[a.Status] - rank[b.Status] })
	p.Unfinished, p.Troubles = len(p.Troubles), p.Troubles[:min(len(p.Troubles), maxFailures)]

	shown := run.Spec.Stages[max(len(run.Spec.Stages)-mostStages, 0):]
	if len(shown) < len(run.Spec.Stages) {
		p.Abridged = append(p.Abridged, fmt.Sprintf("Only the last %d of the %d stages are shown.", len(shown), len(run.Spec.Stages)))
	}
	left := budget{mostInstances, mostFigures}
	for i, stage := range slices.Backward(shown) {
		p.Evidence = append(p.Evidence, newSection(run, fmt.Sprint("stage-", i+1), outcomes[stage], views[stage.Kind.Name], &left, files))
	}
	p.Sections = slices.Clone(p.Evidence)
	slices.Reverse(p.Sections)
	isStep := func(s *section) bool { return s.Parent != nil }
	p.Answers = answers(slices.DeleteFunc(slices.Clone(p.Sections), isStep))
	for _, s := range p.Answers {
		s.leads = s.Sentences == nil
		for _, other := range p.Sections {
			if s.isRefusal && (other == s && s.refusalSource == nil || isStep(other) && other.Parent.Stage == s.Stage && other.Verdicts != nil) {
				s.refusalSource = other
			}
		}
	}
	if p.Written = strings.ToValidUTF8(string(run.Spec.Source[:min(len(run.Spec.Source), mostSpecBytes)]), ""); len(run.Spec.Source) > mostSpecBytes {
		p.Abridged = append(p.Abridged, "The spec is cut short here, and whole in spec.yaml.")
	}
	var out bytes.Buffer
	err := p.html().Render(&out)
	files[FileName] = out.Bytes()
	return files, err
}

// answers are the stages that say they hold one, the last first, unless one only leads on to another of
// its kind. Without any, they are the last few that no other needs.
func answers(sections []*section) (chosen []*section) {
	later := map[*schema.Stage]map[string]bool{} // the kinds of answer that rest on each stage
	for _, s := range slices.Backward(sections) {
		kinds := later[s.Stage]
		if s.answers && !kinds[s.Kind.Name] {
			chosen = append(chosen, s)
		}
		for _, need := range s.Needs {
			if later[need] == nil {
				later[need] = map[string]bool{}
			}
			if maps.Copy(later[need], kinds); s.answers {
				later[need][s.Kind.Name] = true
			}
		}
	}
	if chosen != nil {
		return chosen
	}
	needed := map[*schema.Stage]bool{}
	for _, s := range sections {
		for _, need := range s.Needs {
			needed[need] = needed[need] || s.Answer != nil
		}
	}
	chosen = slices.DeleteFunc(slices.Clone(sections), func(s *section) bool { return s.Answer == nil || needed[s.Stage] })
	return chosen[max(len(chosen)-5, 0):]
}
