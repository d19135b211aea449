package runner

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"blockspin/artifacts"
)

var corruptions = map[string]func(path string, content []byte){
	"removed":   func(path string, _ []byte) { check(os.Remove(path)) },
	"truncated": func(path string, content []byte) { overwrite(path, content[:len(content)/2]) },
	"flipped": func(path string, content []byte) {
		content[0] ^= 1
		overwrite(path, content)
	},
}

func TestNextRunRepairsWhateverVerifyReports(t *testing.T) {
	l := newTestRunner(t)
	l.Out = ""
	for name, corrupt := range corruptions {
		for i := 0; ; i++ {
			l.run("obsolete: {kind: toy, salt: 8}") // its files stay, and no experiment needs them
			expected, _ := l.run(chainOfToys)
			var files []string
			for _, directory := range []string{"objects", "records", "experiments"} {
				files = append(files, filesUnder(filepath.Join(l.Store.Root(), directory))...)
			}
			if i == len(files) {
				break
			}
			isOfUnit := slices.ContainsFunc(expected.Outcomes, func(o *Outcome) bool {
				return slices.Contains(expected.listUnitPaths(o), files[i])
			})
			corrupt(files[i], must(os.ReadFile(files[i])))
			// A run finds the other damage to its units without verify.
			if name == "flipped" || !isOfUnit {
				_, _ = l.Store.Verify()
			}
			run, _ := l.run(chainOfToys)
			if _, err := l.Store.Verify(); err != nil || !sameResults(run, expected) {
				t.Fatalf("%s was %s, and after a run: %v", files[i], name, err)
			}
		}
	}
}

func TestRunCacheDoesNotHideALostUnit(t *testing.T) {
	l := newTestRunner(t)
	run, _ := l.run(chainOfToys)
	check(run.SaveRunCache(artifacts.Digest{}, func() (CachedOutput, error) { return CachedOutput{}, nil }))
	if _, ok := l.LoadRunCache(run.Spec.File, nil, artifacts.Digest{}); !ok {
		t.Fatal("the run cache is not used")
	}
	overwrite(l.Store.RecordPath(run.Outcomes[0].units[0]), nil)
	if _, ok := l.LoadRunCache(run.Spec.File, nil, artifacts.Digest{}); ok {
		t.Error("the run cache is used after a unit's record was truncated")
	}
}

func TestRunsSucceedWhereReadOnlyFilesCannotBeReplaced(t *testing.T) {
	l, refusalCount := newTestRunner(t), 0
	l.Jobs = 1
	l.Store.Rename = func(from, to string) error { // as on Windows
		if info, err := os.Stat(to); err == nil && info.Mode()&0o200 == 0 {
			refusalCount++
			return &os.LinkError{Op: "rename", Old: from, New: to, Err: fs.ErrPermission}
		}
		return os.Rename(from, to)
	}
	if l.run("a: {kind: toy}"); refusalCount == 0 {
		t.Error("no read-only file was replaced")
	}
}

func TestResultPathsAreDistinctAndValidOnWindows(t *testing.T) {
	run, _ := newTestRunner(t).run("a: {kind: toy}, A: {kind: toy, salt: 1}, Con: {kind: toy}, lpt1: {kind: toy}, Other: {kind: toy}")
	var directories []string
	for _, entry := range must(os.ReadDir(run.Directory)) {
		if entry.IsDir() {
			directories = append(directories, entry.Name())
		}
	}
	// 559aead0 begins the SHA-256 sum of "A".
	if actual := strings.Join(directories, " "); actual != "%43on %6Cpt1 A~559aead0 Other a" {
		t.Errorf("the directories are %s", actual)
	}
	must(ExportedTable(run.Directory, "A"))
}

func TestElapsedTimeLeavesOutTheWaitForAJob(t *testing.T) {
	l := newTestRunner(t)
	l.Jobs, meter.pause = 1, 20*time.Millisecond
	start := time.Now()
	run, _ := l.run("a: {kind: toy, parts: 2, each: {salt: [1, 2, 3, 4]}}")
	var total time.Duration
	for _, o := range run.Outcomes {
		if total += o.Elapsed; o.Elapsed < 2*meter.pause {
			t.Errorf("%s took %v for two units of %v", o.Label(), o.Elapsed, meter.pause)
		}
	}
	if whole := time.Since(start); total > whole {
		t.Errorf("with one job the stages took %v, and the run %v", total, whole)
	}
}
