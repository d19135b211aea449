package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages"
)

// checkpointEvery is half of the most work that a kill may lose.
var checkpointEvery = 30 * time.Second

// options are the flags that several commands share.
type options struct {
	store    string
	settings []string
	executorOptions
}

func (o *options) addSet(command *cobra.Command) {
	command.Flags().StringArrayVar(&o.settings, "set", nil, "override a field, as in stages.corpus.size=12 (may be repeated)")
	o.addDevice(command)
}

func (o *options) addStore(command *cobra.Command) {
	command.Flags().StringVar(&o.store, "store", cmp.Or(os.Getenv("BLOCKSPIN_STORE"), ".blockspin"), "the store's directory ($BLOCKSPIN_STORE)")
}

func readSpec(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, schema.MaxBytes+1))
}

// load reads the spec that args[0] names, and finds the stages that the rest name.
func (o *options) load(args []string) (*schema.Spec, []*schema.Stage, error) {
	text, err := readSpec(args[0])
	if err != nil {
		return nil, nil, err
	}
	return o.parse(args, text)
}

func (o *options) parse(args []string, text []byte) (*schema.Spec, []*schema.Stage, error) {
	spec, err := schema.Load(args[0], text, o.settings, runner.SchemaKinds(stages.Kinds()))
	if err != nil {
		return nil, nil, err
	}
	targets, err := findStages(spec, args[1:])
	return spec, targets, err
}

func findStages(spec *schema.Spec, targetNames []string) ([]*schema.Stage, error) {
	var names []string
	for _, stage := range spec.Stages {
		names = append(names, stage.Name)
	}
	var targets []*schema.Stage
	for _, name := range targetNames {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, fmt.Errorf("%s has no stage %q; %s", spec.File, name, schema.Suggest(name, names))
		}
		targets = append(targets, spec.Stages[i])
	}
	return targets, nil
}

func (o *options) runner(command *cobra.Command) (runner.Runner, error) {
	store, err := artifacts.Open(o.store)
	if err != nil {
		return runner.Runner{}, markFailure(err)
	}
	host, _ := os.Hostname() // the record can do without
	r := runner.Runner{
		Kinds: stages.Kinds(), Store: store, Memory: getMachineMemory(), CheckpointEvery: checkpointEvery, Log: logger(command, os.Stderr),
		Program: "blockspin " + getVersion(), Platform: runtime.GOOS + "/" + runtime.GOARCH, Host: host,
		Kernels: stages.Kernels(), OpenDevice: stages.OpenDevice, Jobs: runtime.GOMAXPROCS(0),
	}
	limitMemory(r.Memory)
	err = o.chooseExecutor(command, &r)
	return r, err
}

func (o *options) openExistingStore(command *cobra.Command) (runner.Runner, error) {
	r, err := o.runner(command)
	if err == nil && !r.Store.Exists() {
		err = fmt.Errorf("there is no store at %s; name one with --store", o.store)
	}
	return r, err
}

// plan loads a spec and looks its stages up in the store.
func (o *options) plan(command *cobra.Command, args []string) (*runner.Run, []*schema.Stage, error) {
	return o.lookUp(command, args, runner.Runner.Plan)
}

// findStored is plan, but also takes the results that another version of the program has stored.
func (o *options) findStored(command *cobra.Command, args []string) (*runner.Run, error) {
	r, err := o.runner(command)
	if err != nil {
		return nil, err
	}
	o.fallBackToStoredDevice(r, args[0])
	run, _, err := o.lookUp(command, args, runner.Runner.FindStored)
	return run, err
}

type planner func(runner.Runner, context.Context, *schema.Spec, ...*schema.Stage) *runner.Run

func (o *options) lookUp(command *cobra.Command, args []string, plan planner) (*runner.Run, []*schema.Stage, error) {
	spec, targets, err := o.load(args)
	if err != nil {
		return nil, nil, err
	}
	r, err := o.runner(command)
	if err != nil {
		return nil, nil, err
	}
	return plan(r, command.Context(), spec, targets...), targets, nil
}
