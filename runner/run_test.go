package runner

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/rs/zerolog"
	"pgregory.net/rapid"

	"blockspin/artifacts"
)

const chainOfToys = "a: {kind: toy, parts: 2}, b: {kind: toy, from: a, salt: 3}, c: {kind: toy, from: b, salt: 1, parts: 3}"

func TestCachedRunsEqualFreshOnesAndNothingUnaffectedReruns(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		check(errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "25")))
	}
	rapid.Check(t, func(r *rapid.T) {
		type stage struct {
			name        string
			salt, parts int
			from        []int
		}
		graph, cached, seen := make([]stage, rapid.IntRange(1, 6).Draw(r, "stages")), newTestRunner(t), map[string]bool{}
		edit := func(i int) {
			s := &graph[i]
			switch choice := rapid.IntRange(0, 3).Draw(r, "edit"); {
			case choice == 0 || s.name == "":
				s.name, s.parts = fmt.Sprint("s", i, "_", rapid.IntRange(0, 9).Draw(r, "name")), max(s.parts, 1)
			case choice == 1:
				s.salt = rapid.SampledFrom([]int{0, 1, 10, 11}).Draw(r, "salt")
			case choice == 2:
				s.parts = rapid.IntRange(1, 3).Draw(r, "parts")
			case i > 0:
				s.from = rapid.SliceOfDistinct(rapid.IntRange(0, i-1), rapid.ID).Draw(r, "from")
			}
		}
		for i := range 4 * len(graph) {
			edit(i / 4)
		}
		for range 5 {
			edit(rapid.IntRange(0, len(graph)-1).Draw(r, "stage"))
			var entries []string
			for _, s := range rapid.Permutation(graph).Draw(r, "order") {
				from := ""
				for _, i := range s.from {
					from += graph[i].name + ", "
				}
				if from != "" {
					from = ", from: [" + from + "]"
				}
				entries = append(entries, fmt.Sprintf("%s: {kind: toy, salt: %d, parts: %d%s}", s.name, s.salt, s.parts, from))
			}
			run, _ := cached.run(strings.Join(entries, ", "))
			if fresh, _ := newTestRunner(t).run(strings.Join(entries, ", ")); !sameResults(run, fresh) {
				r.Fatal("the cached result differs")
			}
			// A stage may run only if its settings and its inputs' bytes have not been seen together.
			results := digests(run)
			for _, o := range run.Outcomes {
				definition := fmt.Sprint(o.Params.(*toy).Salt, o.Params.(*toy).Parts)
				for _, in := range o.Inputs["from"] {
					definition += results[in.Label()].String()
				}
				if o.Status == Ran && seen[definition] {
					r.Fatalf("%s ran again", o.Label())
				}
				seen[definition] = seen[definition] || o.Status == Ran
			}
		}
	})
}

func TestSameBytesUpstreamRerunNothingDownstream(t *testing.T) {
	l := newTestRunner(t)
	l.run(chainOfToys)
	if run, _ := l.run(strings.Replace(chainOfToys, "salt: 3", "salt: 13", 1)); statuses(run) != "[cached ran cached]" {
		t.Errorf("got %s", statuses(run))
	}
	if _, computed := l.run(strings.Replace(chainOfToys, "parts: 3", "parts: 5", 1)); computed != 2 {
		t.Errorf("two more units computed %d", computed)
	}
}

func TestARevisionRerunsStagesAndAVersionTheirUnitsToo(t *testing.T) {
	l := newTestRunner(t)
	_, all := l.run(chainOfToys)
	l.Kinds[0].Revision++
	if run, computed := l.run(chainOfToys); statuses(run) != "[ran ran ran]" || computed != 0 {
		t.Errorf("a revision gave %s and computed %d units", statuses(run), computed)
	}
	l.Kinds[0].Version++
	if run, computed := l.run(chainOfToys); statuses(run) != "[ran ran ran]" || computed != all {
		t.Errorf("a version gave %s and computed %d of %d units", statuses(run), computed, all)
	}
}

func TestFailuresAreAllListedAndStopOnlyTheirDependants(t *testing.T) {
	run, err := newTestRunner(t).try("a: {kind: toy, fail: true}, b: {kind: toy, from: a}, c: {kind: toy, salt: 1}, d: {kind: toy, parts: 0}")
	if statuses(run) != "[failed skipped ran failed]" || !strings.Contains(err.Error(), "a failed: as asked\nd failed: internal error") {
		t.Errorf("got %s: %v", statuses(run), err)
	}
}

func TestNumbersComeFromOtherStages(t *testing.T) {
	l := newTestRunner(t)
	direct, _ := l.run("a: {kind: toy, each: {parts: [2, 3]}}, b: {kind: toy, salt: 3}")
	run, _ := l.run("a: {kind: toy, each: {parts: [2, 3]}}, b: {kind: toy, salt: {from: a, column: value, where: {parts: 3}}}")
	if statuses(run) != "[cached cached cached]" || !sameResults(run, direct) {
		t.Errorf("got %s", statuses(run))
	}
	if _, err := l.try("a: {kind: toy, each: {parts: [2, 3]}}, b: {kind: toy, salt: {from: a}}"); !strings.Contains(fmt.Sprint(err), "2 rows that match") {
		t.Errorf("got %v", err)
	}
}

func TestJobsAndMemoryBoundWhatRunsAtOnce(t *testing.T) {
	for stages, expected := range map[string]int{
		"a: {kind: toy, parts: 12}":                                  3,
		"a: {kind: toy, each: {salt: [1, 2, 3, 4, 5, 6]}}":           3,
		"a: {kind: toy, parts: 4, memory: 40, each: {salt: [1, 2]}}": 2,
	} {
		l := newTestRunner(t)
		l.Jobs, l.Memory, meter.pause = 3, 100, 100*time.Millisecond
		if l.run(stages); meter.mostRunning != expected {
			t.Errorf("%s: %d ran at once, want %d", stages, meter.mostRunning, expected)
		}
	}
}

func TestTwoRunsAtOnceShareTheirWork(t *testing.T) {
	l, before := newTestRunner(t), meter.computed
	l.Jobs, meter.pause = 1, 30*time.Millisecond
	var both sync.WaitGroup
	for _, stages := range []string{"x: {kind: toy, salt: 7}, " + chainOfToys, chainOfToys + ", x: {kind: toy, salt: 7}"} {
		both.Go(func() {
			if _, err := l.try(stages); err != nil {
				t.Error(err)
			}
		})
	}
	if both.Wait(); meter.computed-before != 7 {
		t.Errorf("seven units were computed %d times", meter.computed-before)
	}
}

func TestFileSystemWithoutLocksIsNamed(t *testing.T) {
	l := newTestRunner(t)
	l.Store.TryLock = func(func() (bool, error)) (bool, error) { return false, syscall.ENOLCK }
	if _, err := l.try(chainOfToys); !strings.Contains(fmt.Sprint(err), "needs a writable file system with file locks") || errors.Is(err, artifacts.ErrBusy) {
		t.Errorf("got %v", err)
	}
}

func TestEveryLostFileIsNamedAndMadeAgain(t *testing.T) {
	const longer = chainOfToys + ", d: {kind: toy, from: [a, b, c], salt: 5}"
	expected, _ := newTestRunner(t).run(longer)
	for name, corrupt := range corruptions {
		for i, named := 0, 0; ; i++ {
			l, log := newTestRunner(t), bytes.Buffer{}
			l.run(chainOfToys)
			files := append(filesUnder(filepath.Join(l.root, "store/objects")), filesUnder(filepath.Join(l.root, "store/records"))...)
			if i == len(files) {
				if named < 9 { // three files for each stage
					t.Errorf("%s: only %d files were named", name, named)
				}
				break
			}
			corrupt(files[i], must(os.ReadFile(files[i])))
			if _, err := l.Store.Verify(); !strings.Contains(fmt.Sprint(err), files[i]) {
				t.Errorf("%s: verify missed %s", name, files[i])
			}
			check(os.Remove(l.Store.DamageReportPath())) // the run must find it by itself
			l.Log = zerolog.New(zerolog.SyncWriter(&log))
			if run, _ := l.run(longer); !sameResults(run, expected) {
				t.Errorf("%s: %s changed the result", name, files[i])
			}
			if strings.Contains(log.String(), files[i]) {
				named++
			}
		}
	}
}

func TestLostFileWhoseRecordIsLostTooNeedsNoSecondRun(t *testing.T) {
	l := newTestRunner(t)
	first, _ := l.run("a: {kind: toy}")
	unit := first.Outcomes[0].units[0]
	check(errors.Join(os.Remove(l.Store.Path(must(l.Store.Record(unit)).Files["part"])), l.Store.DeleteRecord(unit)))
	if run, _ := l.run("a: {kind: toy}, b: {kind: toy, from: a}"); statuses(run) != "[ran ran]" {
		t.Errorf("got %s", statuses(run))
	}
}

func TestResultsAreRestoredAndEditsAreKept(t *testing.T) {
	l := newTestRunner(t)
	run, _ := l.run(chainOfToys)
	table, other := filepath.Join(run.Directory, "c", "table.csv"), filepath.Join(run.Directory, "a", "last")
	check(errors.Join(os.WriteFile(table, []byte("mine"), 0o666), os.Remove(other)))
	if _, computed := l.run(chainOfToys); computed != 0 || string(must(os.ReadFile(table))) != "value\n3\n" || len(must(os.ReadFile(other))) != 64 {
		t.Error("the results were not restored from the store")
	}
	check(os.WriteFile(table, []byte("mine too"), 0o666))
	l.run("a: {kind: toy, parts: 2}")
	var left []string
	for _, path := range filesUnder(run.Directory) {
		if directory := filepath.Base(filepath.Dir(path)); directory == "b" || directory == "c" {
			left = append(left, string(must(os.ReadFile(path))))
		}
	}
	if fmt.Sprint(left) != "[mine too mine]" {
		t.Errorf("of the removed stages there is left %q", left)
	}
}

func TestNamesStayInsideTheResultsDirectory(t *testing.T) {
	for _, name := range []string{"..", "../x", `a\b`, "a/b", "c:", ".hidden"} {
		if escaped := escapeName(name); strings.ContainsAny(escaped, `/\:`) || escaped[0] == '.' {
			t.Errorf("%q becomes %q", name, escaped)
		}
	}
}

func TestGarbageCollectionKeepsWhatAnySpecNeeds(t *testing.T) {
	l := newTestRunner(t)
	collect := func() int64 {
		defer must(l.Store.LockExclusive())()
		garbage := must(l.Store.FindGarbage(func(artifacts.Identity) bool { return false }))
		check(garbage.Remove())
		return garbage.Files
	}
	l.run("old: {kind: toy, salt: 8, parts: 4}")
	l.run(chainOfToys)
	const other = "a: {kind: toy, salt: 5}, b: {kind: toy, from: a}"
	must(l.Execute(t.Context(), l.load("other.yaml", other)))
	if collect() == 0 || collect() != 0 {
		t.Error("the first pass must free the old stage, and the second nothing")
	}
	must(l.Store.Verify())
	if _, computed := l.run(chainOfToys); computed != 0 || statuses(l.Plan(t.Context(), l.load("other.yaml", other))) != "[cached cached]" {
		t.Error("something needed is gone")
	}

	_, _ = l.try("u: {kind: toy, salt: 2, parts: 6, fail: true}")
	collect()
	if _, computed := l.run("u: {kind: toy, salt: 2, parts: 6}"); computed != 0 {
		t.Error("the units of an unfinished stage are gone")
	}
	defer must(l.Store.LockShared(t.Context()))()
	if _, err := l.Store.LockExclusive(); !errors.Is(err, artifacts.ErrBusy) {
		t.Errorf("during a run: %v", err)
	}
}
