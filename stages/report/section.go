package report

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/figure"
	"blockspin/stages/internal/scaling"
)

// evidenceTable names the table with the tests behind a verdict.
const evidenceTable = "evidence"

// section is one stage's part of the report.
type section struct {
	*schema.Stage
	ID        string
	Finished  int
	Sentences []string
	// Verdicts describe the transition. isRefusal is set unless all find it continuous.
	Verdicts      []string
	isRefusal     bool
	Answer        *tableView
	Tables        []tableView
	Lead, Figures []figureView
	Settings      settings
	// Notes say what is left out or could not be drawn.
	Notes []string
	// answers is set if the stage claims to hold an answer, and leads if it is shown as one.
	answers, leads bool
	runsCommands   bool
	// refusalSource is the section that has the evidence for a refusal: this one, or the last of its steps with a verdict.
	refusalSource *section
}

type tableView struct {
	Name string
	// File is the path of its files without their extension.
	File     string
	HasLaTeX bool
	Lines    [][]Cell
	Rows     int
}

type figureView struct {
	File, Caption string
	Wide          bool
	SVG           string
}

// budget is what the limits leave for the remaining stages.
type budget struct{ instances, figures int }

func newSection(run *runner.Run, id string, outcomes []*runner.Outcome, kindView figure.View, left *budget, files runner.Contents) *section {
	s := &section{Stage: outcomes[0].Stage, ID: id, Settings: settingsOf(outcomes)}
	s.runsCommands = run.KindOf(s.Stage).RunsCommands
	finished := slices.DeleteFunc(slices.Clone(outcomes), func(o *runner.Outcome) bool { return !o.Finished() })
	if s.Finished = len(finished); s.Finished == 0 {
		return s
	}
	most := max(left.instances/2, 4)
	if s.runsCommands { // whose table only lists files
		most = min(most, mostRows)
	}
	if finished = figure.Spread(finished, most); len(finished) < s.Finished {
		s.Notes = append(s.Notes, fmt.Sprintf("This shows %d of the %d instances. The CSV and Parquet tables have all.", len(finished), s.Finished))
	}
	left.instances -= len(finished)
	results, err := resultsOf(run, finished)
	if err == nil {
		s.addTables(results, files)
		err = s.illustrate(kindView, results, left, files)
	}
	// The results are sound without their pictures, so the run does not fail.
	if err != nil {
		s.Notes = append(s.Notes, "Something here could not be shown: "+err.Error())
		run.Log.Warn().Msgf("the report lacks a part of %s: %v", s.Name, err)
	}
	return s
}

func resultsOf(run *runner.Run, outcomes []*runner.Outcome) (results figure.Sweep, err error) {
	for _, o := range outcomes {
		var place []string
		for _, axis := range o.Axes {
			place = append(place, figure.Symbol(axis.Name)+" = "+schema.Text(axis.Value))
		}
		result := figure.Result{Label: strings.Join(place, ", "), Axes: o.Stage.Axes, Params: o.Params, Outline: o.Metadata, Files: o.Files, Store: run.Store}
		if result.Tables, err = run.Tables(o); err != nil {
			return nil, err
		}
		for name, table := range result.Tables {
			result.Tables[name] = sortByDimension(table)
		}
		results = append(results, result)
	}
	return results, nil
}

func stacked(results figure.Sweep) map[string]*artifacts.Table {
	tables := map[string]*artifacts.Table{}
	for _, result := range results {
		for name, table := range result.Tables {
			if tables[name] == nil {
				tables[name] = artifacts.NewTable()
			}
			tables[name].Append(table)
		}
	}
	return tables
}

func (s *section) view(name string, table *artifacts.Table) tableView {
	top := &artifacts.Table{Columns: table.Columns, Rows: table.Rows[:min(len(table.Rows), mostRows)]}
	return tableView{Name: name, File: runner.StageFile(s.Stage, name), Lines: Readable(top), Rows: len(table.Rows)}
}

func (s *section) addTables(results figure.Sweep, files runner.Contents) {
	tables := stacked(results)
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		view := s.view(name, tables[name])
		if view.HasLaTeX = len(results) == s.Finished && !s.runsCommands; view.HasLaTeX {
			files[view.File+".tex"] = latex(Readable(tables[name]))
		}
		if name == runner.MainTable {
			s.Tables, s.Answer = slices.Insert(s.Tables, 0, view), &view
		} else {
			s.Tables = append(s.Tables, view)
		}
	}
}

func (s *section) illustrate(kindView figure.View, results figure.Sweep, left *budget, files runner.Contents) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	if kindView.Answer != nil {
		s.addAnswer(kindView, results)
	}
	if kindView.Figures == nil {
		return nil
	}
	for _, f := range kindView.Figures(results) {
		data := f.Data()
		if len(data.Rows) == 0 {
			continue
		}
		if left.figures--; left.figures < 0 {
			s.Notes = append(s.Notes, fmt.Sprintf("Figures are left out here, since a report has at most %d.", mostFigures))
			break
		}
		svg, view := f.SVG(), figureView{File: s.figureFile(figure.Plain(f.Name), files), Caption: f.Caption, Wide: f.Wide()}
		pdf, pdfErr := f.PDF()
		files[view.File+".svg"], files[view.File+".pdf"], files[view.File+".csv"], err = svg, pdf, data.CSV(), errors.Join(err, pdfErr)
		if view.SVG = string(svg); f.Lead {
			s.Lead = append(s.Lead, view)
		} else {
			s.Figures = append(s.Figures, view)
		}
	}
	return err
}

func (s *section) addAnswer(kindView figure.View, results figure.Sweep) {
	columns := slices.Clone(s.Axes)
	var sentences, verdicts []string
	for _, result := range results {
		sentence, own := kindView.Answer(result)
		if description, verdict := describeTransition(result); description != "" {
			if verdict != scaling.Continuous {
				s.isRefusal, sentence = true, "" // the kind's own sentence would repeat the verdict
			}
			verdicts = append(verdicts, description)
		}
		if columns = append(columns, own...); sentence != "" {
			sentences = append(sentences, sentence)
		}
	}
	s.Sentences, s.Verdicts = summarize(sentences, results), summarize(verdicts, results)
	// The match stands beside the operator, so that a narrow screen shows it.
	if index := slices.Index(columns, "operator"); index >= 0 && slices.Contains(columns, "match") {
		columns = slices.Insert(columns, index+1, "match")
	}
	name := cmp.Or(kindView.SummaryTable, runner.MainTable)
	main, short := stacked(results)[name], artifacts.NewTable()
	short.Rows = make([][]any, len(main.Rows))
	for _, column := range columns {
		if !slices.Contains(short.Columns, column) {
			short.AddColumn(column, func(row int) any { return main.Cell(row, column) })
		}
	}
	view := s.view(name, short)
	s.Answer.File, s.Answer.Lines, s.Answer.Rows, s.answers = view.File, view.Lines, view.Rows, true
}

// summarize names the instance that each answer is for. Of many it says once what several begin with.
func summarize(answers []string, results figure.Sweep) (sentences []string) {
	const few, most = 3, 10
	opening := func(answer string) string { return strings.TrimSpace(strings.SplitAfter(answer, ". ")[0]) }
	said := map[string]bool{}
	for i, answer := range answers {
		alike := len(slices.DeleteFunc(slices.Clone(answers), func(other string) bool { return opening(other) != opening(answer) }))
		if len(answers) > few && alike > 1 {
			answer = fmt.Sprintf("In %d of %d instances: %s", alike, len(answers), opening(answer))
		} else if results[i].Label != "" {
			answer = "For " + results[i].Label + ": " + answer
		}
		if !said[answer] && len(sentences) < most {
			said[answer], sentences = true, append(sentences, answer)
		}
	}
	return sentences
}

// figureFile is a path that is new, and that any file system and LaTeX take.
func (s *section) figureFile(name string, files runner.Contents) string {
	words := strings.FieldsFunc(strings.ReplaceAll(strings.ToLower(name), ".", "_"), func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789_", r)
	})
	stem := runner.StageFile(s.Stage, fmt.Sprintf("figures/%.80s", strings.Join(words, "-")))
	file := stem
	for n := 2; files[file+".svg"] != nil; n++ {
		file = fmt.Sprint(stem, "-", n)
	}
	return file
}
