package stages

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/stagetest"
)

var update = flag.Bool("update", false, "rewrite the pinned outputs")

// headlineColumns names, by kind, a column of the main table that has an error.
var headlineColumns = map[string]string{
	"observe": "value", "learn": "information", "correlate": "value", "dimensions": "delta", "critical": "value",
	"rbm": "mismatch", "receptive": "local", "couplings": "value", "mcrg": "value", "lengths": "nu", "flow": "beta_prime",
}

// toleranceInErrors lists the stages in which rounding decides a random draw, and so all later ones. Between kernel
// families, the headline of any other stage moves by less than defaultTolerance errors.
var toleranceInErrors = map[string]float64{"stack": 4, "fields": 4, "rotors": 5}

const defaultTolerance = 1.0 / 20

// getHeadline returns the first value of a stage's main table and its error, or "" if it has none.
func getHeadline(run stagetest.Run, stage *schema.Stage) string {
	table, column := runner.MainTable, headlineColumns[stage.Kind.Name]
	if stage.Name == "rotors" { // whose spins are real
		table, column = "equilibrium", "ordered_start"
	}
	if column == "" {
		return ""
	}
	row := run.Rows(stage.Name, table)[0]
	if row[column] == nil {
		return ""
	}
	estimate := row.Estimate(column)
	return fmt.Sprintf("%.6g %.3g", estimate.Value, estimate.Error)
}

// getPins returns the headline of a stage, the digest of each whole table as CSV, and one digest of the other files of
// all its instances. Those are the arrays of apply, and the manifests that name a corpus's shards by their digests.
func getPins(run stagetest.Run, stage *schema.Stage) map[string]string {
	pins := map[string]string{}
	if headline := getHeadline(run, stage); headline != "" {
		pins["headline"] = headline
	}
	for _, name := range run.TableNames(stage) {
		table := must(run.Table(stage, name))
		pins["table "+name] = fmt.Sprintf("%d rows, %.16s", len(table.Rows), artifacts.DigestOf(table.CSV()))
	}
	files := artifacts.Files{}
	for _, outcome := range run.Outcomes {
		for name, digest := range outcome.Files {
			if outcome.Stage == stage && !strings.HasPrefix(name, "/") {
				files[outcome.Label()+"/"+name] = digest
			}
		}
	}
	if len(files) > 0 {
		pins["files"] = fmt.Sprintf("%d files, %.16s", len(files), files.Digest())
	}
	return pins
}

// isBitExact reports whether a stage's files are the same with every kernel family.
func isBitExact(stage *schema.Stage) bool {
	return Portable(stage.Instances[0]) || stage.Kind.Name == "import" || stage.Kind.Name == "coarsen"
}

// agreesAcrossFamilies compares a pin with one that another kernel family gave.
func agreesAcrossFamilies(stage *schema.Stage, part, actual, expected string) bool {
	if part != "headline" {
		return actual == expected || part != "files" || !isBitExact(stage)
	}
	var value, expectedValue, expectedError float64
	_, _ = fmt.Sscan(actual, &value)
	_, _ = fmt.Sscan(expected, &expectedValue, &expectedError)
	return math.Abs(value-expectedValue) <= expectedError*cmp.Or(toleranceInErrors[stage.Name], defaultTolerance)
}

// If this fails after a change to an algorithm, raise the kind's Version and run it with -update. That refuses to
// change a pin of an unchanged version; where only an input has changed, delete the pin first.
func TestEachKindsOutputIsPinnedToItsVersion(t *testing.T) {
	for i, file := range []string{"testdata/pinned.txt", "testdata/pinned-renormalization.txt"} {
		checkPins(t, pipelines[i], file)
	}
}

func checkPins(t *testing.T, spec, file string) {
	defer func() { _ = simd.Use(simd.Families()[0]) }()
	pinned := map[string]string{}
	for line := range strings.Lines(textOf(file)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		pinned[name] = value
	}
	for _, family := range simd.Families() {
		_ = simd.Use(family)
		run := benchFor(t, spec).Run(textOf(spec))
		lines := []string{"kernels: " + family}
		for _, stage := range run.Spec.Stages {
			pins := getPins(run, stage)
			for _, part := range slices.Sorted(maps.Keys(pins)) {
				name := fmt.Sprintf("%s, %s version %d, %s", stage.Name, stage.Kind.Name, run.KindOf(stage).StageVersion(), part)
				lines = append(lines, name+": "+pins[part])
				expected, isPinned := pinned[name]
				switch {
				case pins[part] == expected, !isPinned && *update:
				case isPinned && family != pinned["kernels"] && agreesAcrossFamilies(stage, part, pins[part], expected):
				default:
					t.Errorf("%s on %s kernels gives %s, and is pinned to %q", name, family, pins[part], expected)
				}
			}
		}
		if *update && !t.Failed() {
			must(0, os.WriteFile(file, []byte(strings.Join(lines, "\n")+"\n"), 0o666))
			return
		}
		if len(lines) != len(pinned) {
			t.Errorf("%s has %d pins, and the run gives %d", file, len(pinned), len(lines))
		}
	}
}
