package stages

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/rs/zerolog"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/stagetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Between them these specs have every kind of stage and of unit.
var pipelines = []string{"testdata/pipeline.yaml", "testdata/renormalization.yaml"}

func textOf(file string) string { return string(must(os.ReadFile(file))) }

func newBench(t *testing.T) *stagetest.Bench { return stagetest.New(t, Kinds()...) }

func benchFor(t *testing.T, file string) *stagetest.Bench {
	b := newBench(t)
	b.File = file
	return b
}

func digests(run *runner.Run) map[string]artifacts.Digest {
	all := map[string]artifacts.Digest{}
	for _, o := range run.Outcomes {
		all[o.Label()] = o.Files.Digest()
	}
	return all
}

func TestResultsDoNotDependOnJobs(t *testing.T) {
	for _, file := range pipelines {
		one, three := benchFor(t, file), benchFor(t, file)
		one.Jobs, three.Jobs = 1, 3
		if !maps.Equal(digests(one.Run(textOf(file)).Run), digests(three.Run(textOf(file)).Run)) {
			t.Errorf("the digests of %s differ", file)
		}
	}
}

func TestEachFieldRerunsItsStageAndWhatItsResultChanges(t *testing.T) {
	const learned, stacked, blocked = "bits ladder-bits spectrum verdict", "stack fields generated", "blocks generated pairs"
	tested := map[string]bool{}
	checkReruns(t, pipelines[0], tested, map[string]string{
		"gauge.model.tanh_k=0.5": "gauge observables note", "gauge.size=3": "gauge observables note", "gauge.snapshots=700": "gauge observables note",
		"gauge.chains=64": "gauge observables note", "gauge.warmup=99": "gauge observables note", "gauge.sweeps_between=3": "gauge observables note",
		"gauge.seed=2": "gauge observables note", "gauge.stream=b": "gauge observables note", "gauge.max_warmup=1e4": "gauge", "gauge.keep=false": "gauge",
		"observables.from=corpus": "observables", "observables.from=corpus & observables.wavevector=[0.5, 0.5]": "observables",
		"gauge.device=cpu": "", "tempered.device=cuda": "",
		"point.wavevector=[0.5, 0.5]": "point", "gauge.boundary=open": refused + "must be periodic for ising-higgs",
		"known.wavevector=[0.5, 0.5]": "known", "tower.symmetrize=true": "tower",
		"bits.block=[2, 1]": learned, "bits.buffer=2": learned, "bits.thickness=2": learned, "bits.schedule={bits: 1}": learned,
		"bits.estimator.embedding=3": learned, "bits.encoder.width=5": learned, "bits.critic.width=5": learned, "bits.batch=512": learned,
		"bits.learning_rate=0.02": learned, "bits.max_pairs=3e4": learned, "bits.seed=2": learned, "bits.early_stopping=false": "bits", "tower.score_training=true": "tower",
		"tower.operators=1": "tower", "tower.sector={flip: odd}": "tower", "tower.from={stage: ladder, where: {size: 8}}": "tower",
		"tower.method=Spectral": "", "known.block=1": "known", "known.from={stage: ladder, where: {size: 4}}": "known", "ladder-bits.operators=tower": "ladder-bits spectrum verdict",
		"known.stride=2": "known", "known.known={m: {product: {field: spin}}}": "known", "gauge.tempering={coupling: tanh_k, values: [0.3, 0.4]}": "gauge observables note",
		"point.from=ladder": "point", "point.coupling=Beta": "", "verdict.from={stage: spectrum}": "",
		"extremes.from=tower": "extremes", "extremes.symmetry=cubic": "extremes", "extremes.seed=2": "extremes",
		"spectrum.precision={O1: 1} & spectrum.max_snapshots=2000": "spectrum", "spectrum.critical=point & point.from=ladder & ladder.snapshots=2e4": "ladder ladder-bits point spectrum verdict",
		"spectrum.from={stage: ladder-bits, ignore: []}": "", "spectrum.expect={sigma: {value: 1}}": "", "spectrum.description=x": "",
		`note.run=echo > "$OUT/b"`: "note", "note.params.n=2": "note", "note.files=pinned.txt": "note", "note.from=corpus": "note",
	})
	checkReruns(t, pipelines[1], tested, map[string]string{
		"read.path=pinned.txt": refused + "no row of numbers", "read.array=x": refused + "array needs .npz", "read.size=5": refused + "does not fit the size", "read.dim=1": "read", "read.fields=4 & read.size=2": "read", "read.block=3": refused + "ready-cut pairs",
		"read.spins=angles": "read", "read.states=[-1, 0, 1]": "read", "read.packed=big": refused + "needs size", "read.skip_rows=2": "read", "read.labels={heat: T}": "read",
		"read.split=temperature": "read", "read.model=ising": "read", "read.runs=4": "read", "read.boundary=[open, open, open]": refused + "has 3 values",
		"exact.beta=2": "exact", "exact.factor=3": "exact", "exact.loss=free-energy": "exact", "exact.length=8": "exact", "exact.start=1": "exact",
		"stack.from=blocks": refused + "size 4 can be divided by 2", "stack.layers=1": stacked, "stack.factor=4": refused + "can be divided by 4", "stack.variant=autoencoder": stacked, "stack.cd=2": stacked, "stack.epochs=1": stacked,
		"stack.batch=100": stacked, "stack.learning_rate=0.1": stacked, "stack.momentum=0": stacked, "stack.l1=0": stacked, "stack.biases=true": stacked, "stack.seed=2": stacked,
		"fields.from={stage: stack}": "", "fields.corpus=generated": "fields",
		"blocks.from=generated": refused + "form a cycle", "blocks.rule=decimation": blocked, "blocks.factor=4": blocked, "blocks.operators=filter": blocked, "blocks.machine=stack": blocked,
		"blocks.steps=2 & blocks.rule=decimation": blocked, "blocks.seed=2": blocked,
		"generated.from={stage: grid, where: {model.beta: 0.25}}": "generated", "generated.machine={stage: stack}": "", "generated.placed=false": "generated", "generated.seed=2": "generated",
		"near.from=blocks": "near", "near.pairs=all": "near", "pairs.l1=0.01": "pairs",
		"score.from=generated": "score", "score.by=blocks": "score", "score.steps=2": refused + "would end at 2", "score.seed=2": "score",
		"decay.from=corpus": "decay", "decay.critical_beta=0.5": "decay", "decay.power=0.1": "decay", "flow.from={stage: large}": "", "flow.onto=large": refused + "three values of beta",
		"read.from=corpus": refused + "from", "read.keep_repeats=true": "read",
		"applied.from=blocks": "applied", "applied.operators={stage: filter}": "", "applied.format=parquet": "applied", "applied.stride=2": "applied", "applied.snapshots=9": "applied",
	})
	const scanned = "study.scan1 study.verdict1 study"
	checkReruns(t, "testdata/spectrum.yaml", tested, map[string]string{
		"study.model.beta=0.21": scanned, "study.seed=2": scanned, "study.search={beta: [0.2]}": refused + "two different ends",
		"study.budget=0.21": "study", "study.precision=0.5": "study", "study.block=3": "study",
		"study.from=ladder":        refused + "has no effect with from",
		"modes.from=other":         "modes levels",
		"modes.operators=single":   "modes levels",
		"modes.diagonal=true":      "modes levels",
		"modes.coupling=h":         refused + "must name a coupling",
		"levels.from=diagonal":     "levels",
		"levels.diagonal=diagonal": "levels",
		"levels.critical=point":    "levels",
	})
	for _, kind := range runner.SchemaKinds(Kinds()) {
		for _, field := range schema.Fields(kind.Params) {
			if !tested[kind.Name+"."+field.Key] {
				t.Errorf("no case for %s of %s", field.Key, kind.Name)
			}
		}
	}
}

// refused starts the expected result of a setting that must not load. A part of the message follows.
const refused = "refused: "

// checkReruns takes the stages that each setting must run, and notes which fields it has tried.
func checkReruns(t *testing.T, file string, tested map[string]bool, cases map[string]string) {
	b := benchFor(t, file)
	plain := b.Run(textOf(file))
	for setting, want := range cases {
		settings := strings.Split("stages."+strings.ReplaceAll(setting, " & ", " & stages."), " & ")
		_, err := b.Load(textOf(file), settings...)
		if cause, isRefused := strings.CutPrefix(want, refused); isRefused || err != nil {
			if !isRefused || err == nil || !strings.Contains(err.Error(), cause) {
				t.Errorf("%s: loading gave the error %v, expected %q", setting, err, want)
			}
		} else if got := listRerunStages(b.Run(textOf(file), settings...)); got != want {
			t.Errorf("%s ran %q, expected %q", setting, got, want)
		}
		for _, one := range settings {
			path := strings.FieldsFunc(one, func(r rune) bool { return r == '.' || r == '=' })
			tested[plain.Outcome(path[1]).Stage.Kind.Name+"."+path[2]] = true
		}
	}
}

func listRerunStages(run stagetest.Run) string {
	var names []string
	for _, o := range run.Outcomes {
		if o.Status == runner.Ran {
			names = append(names, o.Stage.Name)
		}
	}
	return strings.Join(slices.Compact(names), " ")
}

// Each run is stopped after a few checkpoints, so every loop of every unit is resumed midway.
func TestInterruptedRunsResumeToTheSameBytes(t *testing.T) {
	checkResuming(t, pipelines[0], "segment", "measure", "bit", "spectral", "distil", "search")
	checkResuming(t, pipelines[1], "layer")
}

func checkResuming(t *testing.T, file string, units ...string) {
	want, b, log := digests(benchFor(t, file).Run(textOf(file)).Run), benchFor(t, file), bytes.Buffer{}
	b.CheckpointEvery, b.Log = 0, zerolog.New(zerolog.SyncWriter(&log))
	for interruptionCount := int64(0); ; interruptionCount++ {
		ctx, interrupt := context.WithCancel(t.Context())
		var checkpoints atomic.Int64
		b.Store.Write = func(f *os.File, content []byte) (int, error) {
			if bytes.HasPrefix(content, []byte("checkpoint")) && checkpoints.Add(1) > 5+interruptionCount%4 {
				interrupt()
			}
			return f.Write(content)
		}
		run := must(b.Execute(ctx, must(b.Load(textOf(file)))))
		finished := ctx.Err() == nil
		if interrupt(); run.Err() != nil || finished && !maps.Equal(digests(run), want) {
			t.Fatalf("after %d interruptions: %v\ngot  %v\nwant %v", interruptionCount, run.Err(), digests(run), want)
		} else if finished {
			break
		}
	}
	for _, unit := range units {
		if !strings.Contains(log.String(), `"unit":"`+unit+`","resumed":true`) {
			t.Errorf("no %s was resumed", unit)
		}
	}
}

// The disk fills halfway through the next write that a run has not yet got past.
func TestDiskFullAtEveryWriteLosesNothing(t *testing.T) {
	want, b := digests(newBench(t).Run(textOf(pipelines[0])).Run), newBench(t)
	b.Jobs, b.Out = 1, t.TempDir()
	failedBefore := map[artifacts.Digest]bool{}
	for runs := 0; ; runs++ {
		var full bool
		b.Store.Write = func(f *os.File, content []byte) (int, error) {
			id := artifacts.DigestOf(content)
			for _, varying := range []string{`{"spec"`, `{"format"`, "{\n \"format\": 1,\n \"name\""} { // these hold times
				if bytes.HasPrefix(content, []byte(varying)) {
					id = artifacts.DigestOf([]byte(varying))
				}
			}
			if !full && failedBefore[id] {
				return f.Write(content)
			}
			failedBefore[id], full = failedBefore[id] || !full, true
			n, _ := f.Write(content[:len(content)/2])
			return n, syscall.ENOSPC
		}
		run, err := b.Execute(t.Context(), must(b.Load(textOf(pipelines[0]))))
		if run != nil {
			err = errors.Join(err, run.Err())
		}
		if _, damage := b.Store.Verify(); damage != nil || full != errors.Is(err, syscall.ENOSPC) || len(must(filepath.Glob(b.Store.Root()+"/tmp/*"))) > 0 {
			t.Fatalf("run %d: %v; %v", runs, err, damage)
		}
		if !full {
			if t.Logf("the disk filled at %d writes", runs); err != nil || runs < 100 || !maps.Equal(digests(run), want) {
				t.Errorf("the digests differ: %v", err)
			}
			return
		}
	}
}
