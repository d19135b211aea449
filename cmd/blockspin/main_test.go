package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"go/build"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"blockspin/runner"
	"blockspin/schema"
	"blockspin/specs"
	"blockspin/stages"
)

var kills = flag.Int("kills", 25, "how often TestKillsLoseNothing kills a run")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"blockspin": func() {
		checkpointEvery = 10 * time.Millisecond // so that tiny units are killed between checkpoints too
		main()
	}})
}

func TestCommands(t *testing.T) {
	fixtures := must(filepath.Abs("../../stages/testdata"))
	testscript.Run(t, testscript.Params{Dir: "testdata", Setup: func(env *testscript.Env) error {
		env.Setenv("FIXTURES", fixtures)
		return nil
	}})
}

func TestKillsLoseNothing(t *testing.T) {
	spec := must(filepath.Abs("../../stages/testdata/pipeline.yaml"))
	command := func(directory string, args ...string) *exec.Cmd {
		c := exec.Command("blockspin", args...)
		c.Dir = directory
		return c
	}
	run := []string{"run", spec, "--set", "stages.bits.max_pairs=2e5", "--set", "stages.ladder.sweeps_between=200"}
	results := func(directory string) map[string]string {
		must(command(directory, run...).Output())
		must(command(directory, "verify").Output())
		all, root := map[string]string{}, os.DirFS(filepath.Join(directory, "results/pipeline"))
		_ = fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
			if !entry.IsDir() && name != runner.RecordName && name != ".written.json" { // which hold times
				all[name] = string(must(fs.ReadFile(root, name)))
			}
			return err
		})
		return all
	}
	start := time.Now()
	expected := results(t.TempDir())
	longest, random, pipelines := time.Since(start)/6, rand.New(rand.NewPCG(1, 2)), 0
	for killed := 0; killed < *kills; pipelines++ {
		directory := t.TempDir()
		for ; killed < *kills; killed++ {
			c := command(directory, run...)
			must(0, c.Start())
			timer := time.AfterFunc(time.Duration(random.Float64()*float64(longest)), func() { _ = c.Process.Kill() })
			err := c.Wait()
			if timer.Stop(); err == nil {
				break
			} else if c.ProcessState.Exited() {
				t.Fatalf("after %d kills a run failed: %v", killed, err)
			}
		}
		if !bytes.Equal(must(json.Marshal(results(directory))), must(json.Marshal(expected))) {
			t.Fatalf("after %d kills the results differ", killed)
		}
	}
	t.Logf("%d kills over %d pipelines", *kills, pipelines)
}

// compileJSONSchema returns a function that validates a YAML document against the JSON Schema of specs.
func compileJSONSchema() func(text []byte) error {
	compiler := jsonschema.NewCompiler()
	text := must(schema.JSONSchema(runner.SchemaKinds(stages.Kinds())))
	must(0, compiler.AddResource("schema.json", must(jsonschema.UnmarshalJSON(bytes.NewReader(text)))))
	compiled := compiler.MustCompile("schema.json")
	return func(text []byte) error {
		var document any
		if err := yaml.Unmarshal(text, &document); err != nil {
			return err
		}
		return compiled.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(must(json.Marshal(document))))))
	}
}

func TestShippedSpecsPassTheLoaderAndTheJSONSchema(t *testing.T) {
	kinds, validate := runner.SchemaKinds(stages.Kinds()), compileJSONSchema()
	for _, name := range must(fs.Glob(specs.Files, "*.yaml")) {
		text := must(specs.Files.ReadFile(name))
		if _, err := schema.Load(name, text, nil, kinds); err != nil {
			t.Error(err)
		}
		if err := validate(text); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
	const respelled = `{Device: CPU, STAGES: {a: {Kind: Sample, sweeps-between: 2, size: 4, snapshots: "1e3", keep: "No",
		Model: {NAME: ising_higgs, tanh-k: 0.5}}, b: {kind: observe, FROM: {Stage: a}}}}`
	_, err := schema.Load("respelled.yaml", []byte(respelled), nil, kinds)
	if err = errors.Join(err, validate([]byte(respelled))); err != nil {
		t.Errorf("other spellings: %v", err)
	}
	for _, stage := range []string{
		"size: 4", "Kind: Sample, Size: 1", "kind: sampler", "kind: sample, sise: 4",
		"kind: sample, size: 1", "kind: learn, method: magic", "kind: sample, model: {name: ising, tanh_k: 1}",
	} {
		if validate([]byte("stages: {a: {"+stage+"}}")) == nil {
			t.Errorf("the schema accepts %s", stage)
		}
	}
}

func TestReferencePageIsCurrent(t *testing.T) {
	if !bytes.Equal(must(os.ReadFile("../../docs/reference.md")), schema.Manual(runner.SchemaKinds(stages.Kinds()))) {
		t.Error("run make docs")
	}
}

func TestImportRules(t *testing.T) {
	rules := [][2]string{
		{`^(specs|schema|artifacts)$`, `^$`},
		{`^runner$`, `^(schema|artifacts)$`},
		{`^stages/internal/stagetest$`, ``},
		{`^stages/internal/(ensemble|measure|simulation)$`, `^(schema|artifacts|runner|stages/internal/.*)$`},
		{`^stages/internal/exact$`, `^(schema|stages/internal/.*)$`},
		{`^stages/internal/`, `^(artifacts|stages/internal/.*)$`},
		{`^stages/`, `^(schema|artifacts|runner|stages/internal/.*)$`},
		{``, ``},
	}
	_ = fs.WalkDir(os.DirFS("../.."), ".", func(directory string, entry fs.DirEntry, err error) error {
		if !entry.IsDir() {
			return err
		}
		rule := rules[slices.IndexFunc(rules,
			func(r [2]string) bool { return regexp.MustCompile(r[0]).MatchString(directory) })]
		pkg, _ := build.ImportDir(filepath.Join("../..", directory), 0) // most directories hold no Go
		for _, path := range pkg.Imports {
			own, isOwn := strings.CutPrefix(path, "blockspin/")
			if isOwn && !regexp.MustCompile(rule[1]).MatchString(own) || strings.Contains(path, "apache/arrow") &&
				directory != "artifacts" {
				t.Errorf("%s imports %s", directory, path)
			}
		}
		return err
	})
}
