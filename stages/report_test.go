package stages

import (
	"bytes"
	"encoding/csv"
	"encoding/xml"
	"errors"
	"io"
	"os"
	"path"
	"strings"
	"testing"

	"blockspin/runner"
	"blockspin/stages/internal/stagetest"
	"blockspin/stages/report"
)

func reportOf(t *testing.T, spec string) runner.Contents {
	t.Helper()
	text, err := os.ReadFile(spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(path.Dir(spec))
	files, err := Report(stagetest.New(t, Kinds()...).Run(string(text)).Run)
	if err != nil {
		t.Fatal(err)
	}
	if _, trouble, found := bytes.Cut(files[report.FileName], []byte("could not be shown")); found {
		t.Errorf("a figure is lacking%.300s", trouble)
	}
	return files
}

func TestReportLeadsWithTheAnswerAndHasEachKindsFigures(t *testing.T) {
	files := reportOf(t, "testdata/pipeline.yaml")
	rest := string(files[report.FileName])
	for _, mark := range []string{`id="Answer"`, `class="verdict"`, "<h3>spectrum</h3>", "<th>Δ</th>", `id="Evidence"`, `id="Stages"`, `id="Spec"`, "<dt>learning_rate</dt>"} {
		var found bool
		if _, rest, found = strings.Cut(rest, mark); !found {
			t.Fatalf("%s is not in its place", mark)
		}
	}
	for _, name := range []string{
		"gauge/figures/snapshots", "ladder/figures/equilibration", "observables/figures/correlation",
		"bits/figures/bits", "bits/figures/training", "tower/figures/tower", "ladder-bits/figures/planes",
		"spectrum/figures/extrapolation", "spectrum/figures/identification", "extremes/figures/extremes", "point/figures/crossings",
		"point/figures/crossing-xi_over_l", "point/figures/collapse-xi_over_l",
	} {
		if files[name+".svg"] == nil || !bytes.Contains(files[report.FileName], files[name+".svg"]) || files[name+".pdf"] == nil || files[name+".csv"] == nil {
			t.Errorf("%s is missing", name)
		}
	}
}

func TestTheSecondPapersKindsHaveTheirFigures(t *testing.T) {
	files := reportOf(t, "testdata/renormalization.yaml")
	for _, name := range []string{
		"read/figures/snapshots", "exact/figures/flow", "stack/figures/training", "fields/figures/fields", "fields/figures/reconstructions", "fields/figures/block_size",
		"blocks/figures/snapshots", "generated/figures/snapshots", "pairs/figures/pairs", "score/figures/flow", "decay/figures/fits", "flow/figures/flow",
	} {
		if files[name+".svg"] == nil {
			t.Errorf("%s is missing", name)
		}
	}
}

func TestReportShowsTheEvidenceOfAFailedStage(t *testing.T) {
	const spec = "stages: {a: {kind: sample, model: {name: potts, q: 10, beta: 1.43}, size: 16, chains: 512, snapshots: 512, " +
		"warmup: 1, sweeps_between: 1}}"
	bench := stagetest.New(t, Kinds()...)
	for _, source := range []string{"computed", "stored"} {
		files, err := Report(bench.Try(spec).Run)
		_, failure, _ := strings.Cut(string(files[report.FileName]), "not in equilibrium")
		if failure, _, _ = strings.Cut(failure, "</li>"); err != nil || !strings.Contains(failure, "<th>random_start</th>") {
			t.Errorf("the %s failure is shown as %q, with the error %v", source, failure, err)
		}
	}
}

func TestTextFromASpecStaysText(t *testing.T) {
	files := reportOf(t, "../.ci/awkward.yaml")
	if !bytes.Contains(files[report.FileName], []byte("&lt;/text&gt;&lt;script&gt;")) {
		t.Error("the report lacks the text")
	}
	for name, content := range files {
		switch path.Ext(name) {
		case ".html":
			for _, tag := range []string{"<script", "<img", "<iframe", "<b>", "<i>"} {
				if bytes.Contains(content, []byte(tag)) {
					t.Errorf("%s has %s", name, tag)
				}
			}
		case ".svg":
			var err error
			for decoder := xml.NewDecoder(bytes.NewReader(content)); err == nil; {
				_, err = decoder.Token()
			}
			if !errors.Is(err, io.EOF) {
				t.Errorf("%s: %v", name, err)
			}
		case ".tex":
			if bytes.Contains(content, []byte(`\input`)) {
				t.Errorf("%s has a command", name)
			}
		case ".csv":
			rows, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
			for _, row := range rows {
				if strings.Contains("\x00"+strings.Join(row, "\x00"), "\x00=") {
					err = errors.New("a formula")
				}
			}
			if err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestReportIsDrawnOnlyWhenItWouldChange(t *testing.T) {
	const spec = "stages: {a: {kind: script, run: 'echo 1 > $OUT/x'}}"
	bench := stagetest.New(t, Kinds()...)
	bench.Out = t.TempDir()
	for i, step := range []struct {
		spec, program string
		drawn         bool
	}{{spec, "1", true}, {spec, "1", false}, {spec, "2", true}, {spec + "\ndescription: new", "2", true}} {
		bench.Program = step.program
		run, drawn := bench.Run(step.spec), false
		err := run.Present(func(r *runner.Run) (runner.Contents, error) {
			drawn = true
			return Report(r)
		})
		if err != nil || drawn != step.drawn || i > 0 && run.Outcome("a").Status != runner.Cached {
			t.Errorf("step %d: drawn %v, %s, %v", i, drawn, run.Outcome("a").Status, err)
		}
	}
}
