package runner

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"blockspin/artifacts"
	"blockspin/schema"
)

// toy adds its inputs and its units, modulo ten, so that different edits often give the same bytes.
type toy struct {
	From   schema.Input[schema.Metadata] `json:"from" over:""`
	Salt   int                           `json:"salt" default:"0"`
	Parts  int                           `json:"parts" default:"1"`
	Fail   bool                          `json:"fail"`
	Device string                        `json:"device" default:"device" key:"-"`
	Memory int                           `json:"memory" key:"-"`
}

var toyKind = Define(Definition[toy, schema.TableOutput]{
	Name: "toy", Units: Units{"part": &toyPart{}}, Run: (*toy).Run, EstimateCost: (*toy).Cost,
})

type toyPart struct {
	Salt, Index int
	Inputs      []artifacts.Digest
}

// meter sees what the toys of the current test do.
var meter struct {
	sync.Mutex
	computed, running, mostRunning int
	pause                          time.Duration
}

func (p *toyPart) Compute(c *Context) (Contents, error) {
	meter.Lock()
	meter.computed, meter.running = meter.computed+1, meter.running+1
	meter.mostRunning = max(meter.mostRunning, meter.running)
	meter.Unlock()
	time.Sleep(meter.pause)
	defer func() { meter.Lock(); meter.running--; meter.Unlock() }()
	sum := p.Salt + p.Index
	for _, digest := range p.Inputs {
		list, err := c.Read(digest)
		if err != nil {
			return nil, err
		}
		var part artifacts.Digest
		if err := part.UnmarshalText(list); err != nil {
			return nil, err
		}
		content, err := c.Read(part)
		if err != nil {
			return nil, err
		}
		sum += must(strconv.Atoi(string(content[4:])))
	}
	return Contents{"part": fmt.Append(nil, "sum=", sum%10)}, nil
}

func (p *toy) Cost() Cost {
	return Cost{Memory: float64(p.Memory), Device: strings.TrimPrefix(p.Device, schema.DefaultDevice)}
}

func (p *toy) Run(c *Context) (Result, error) {
	var inputs []artifacts.Digest
	for _, in := range p.From.Instances {
		inputs = append(inputs, c.InputDigest(in, "last"))
	}
	var units []*toyPart
	for i := range p.Parts {
		units = append(units, &toyPart{p.Salt, i, inputs})
	}
	files := make([]artifacts.Files, len(units))
	err := c.Parallel(len(units), func(i int) (err error) {
		files[i], err = c.Do(units[i])
		return err
	})
	if err == nil && p.Fail {
		err = errors.New("as asked")
	}
	if err != nil {
		return Result{}, err
	}
	table := artifacts.NewTable("value")
	table.Add(p.Parts)
	return Result{Tables: map[string]*artifacts.Table{MainTable: table}, Files: Contents{"last": []byte(files[p.Parts-1]["part"].String())}}, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(err error) { must(0, err) }

type testRunner struct {
	Runner
	root string
}

func newTestRunner(t *testing.T) *testRunner {
	meter.pause, meter.mostRunning = 0, 0
	root := t.TempDir()
	return &testRunner{Runner{
		Kinds: []Kind{toyKind}, Store: must(artifacts.Open(filepath.Join(root, "store"))),
		Jobs: 2, Out: filepath.Join(root, "results"), CheckpointEvery: time.Hour, Log: zerolog.Nop(),
	}, root}
}

func (l *testRunner) load(name, stages string) *schema.Spec {
	return must(schema.Load(filepath.Join(l.root, name), []byte("stages: {"+stages+"}"), nil, SchemaKinds(l.Kinds)))
}

func (l *testRunner) try(stages string) (*Run, error) {
	run, err := l.Execute(context.Background(), l.load("toys.yaml", stages))
	if run != nil {
		err = errors.Join(err, run.Err())
	}
	return run, err
}

// run also returns the number of units that were computed.
func (l *testRunner) run(stages string) (*Run, int) {
	before := meter.computed
	run := must(l.try(stages))
	return run, meter.computed - before
}

func digests(run *Run) map[string]artifacts.Digest {
	all := map[string]artifacts.Digest{}
	for _, o := range run.Outcomes {
		all[o.Label()] = o.digest
	}
	return all
}

func sameResults(a, b *Run) bool { return maps.Equal(digests(a), digests(b)) }

func statuses(run *Run) string {
	var all []Status
	for _, o := range run.Outcomes {
		all = append(all, o.Status)
	}
	return fmt.Sprint(all)
}

func filesUnder(root string) (paths []string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, path)
		}
		return err
	})
	slices.Sort(paths)
	return paths
}

func overwrite(path string, content []byte) {
	check(errors.Join(os.Remove(path), os.WriteFile(path, content, 0o666)))
}
