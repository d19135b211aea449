package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages"
)

type runOptions struct {
	options
	out, memory string
	jobs        int
	json        bool
}

func runCommand() *cobra.Command {
	var o runOptions
	command := &cobra.Command{
		Use:   "run SPEC [STAGE...]",
		Short: "Compute what the store lacks of an experiment, and print its results",
		Args:  withUsage(cobra.MinimumNArgs(1)),
		RunE:  o.run,
	}
	o.addStore(command)
	o.addSet(command)
	o.addExecutor(command)
	command.Flags().StringVar(&o.out, "out", "results", "the directory in which the results' directory NAME/ is made")
	command.Flags().IntVarP(&o.jobs, "jobs", "j", runtime.GOMAXPROCS(0), "how many cores to use")
	command.Flags().StringVar(&o.memory, "memory", "", "the memory that all jobs together may use, as in 4GiB (default: the machine's)")
	command.Flags().BoolVar(&o.json, "json", false, "print a line of JSON for each stage instance, in place of the results")
	return command
}

func (o *runOptions) run(command *cobra.Command, args []string) error {
	if o.jobs < 1 || o.jobs > 1<<16 {
		return errors.New("--jobs must be from 1 to 65536")
	}
	if err := o.applyProfileDevice(); err != nil {
		return err
	}
	text, err := readSpec(args[0])
	if err != nil {
		return err
	}
	r, err := o.runner(command)
	if err != nil {
		return err
	}
	if r.Jobs, r.Out = o.jobs, filepath.Clean(o.out); o.memory != "" {
		budget, err := humanize.ParseBytes(o.memory)
		if err != nil || budget < 1<<20 || budget > 1<<60 {
			return fmt.Errorf("--memory %s: expected a size such as 4GiB", o.memory)
		}
		r.Memory = float64(budget)
		debug.SetMemoryLimit(int64(budget))
	}
	started, call := time.Now(), o.hashInvocation(args, text)
	conclude := func(summary, directory string) {
		r.Log.Info().Msgf("%s in %v; results are in %s", summary, time.Since(started).Round(10*time.Millisecond), directory)
	}
	if answer, ok := r.LoadRunCache(args[0], o.settings, call); ok {
		_, err := command.OutOrStdout().Write(answer.Output)
		conclude(answer.Summary, answer.Directory)
		return markFailure(err)
	}
	spec, targets, err := o.parse(args, text)
	if err != nil {
		return err
	}
	if err := r.CheckMemory(command.Context(), spec, targets...); err != nil {
		return err
	}
	run, err := execute(command, r, spec, targets...)
	if run == nil {
		return markFailure(err)
	}
	if err = errors.Join(err, o.print(command.OutOrStdout(), run, targets), run.Present(stages.Report)); err == nil {
		conclude(countStatuses(run.Outcomes), run.Directory)
		err = run.SaveRunCache(call, func() (runner.CachedOutput, error) {
			var output bytes.Buffer
			err := o.print(&output, run, targets)
			return runner.CachedOutput{Output: output.Bytes(), Summary: countStatuses(run.Outcomes),
				Directory: run.Directory}, err
		})
	}
	if err = errors.Join(run.Err(), err); command.Context().Err() != nil {
		err = errors.Join(err, errors.New("interrupted; run again to go on from here"))
	}
	return markFailure(err)
}

// hashInvocation stands for the spec, the command line and this very build of the program.
func (o *runOptions) hashInvocation(args []string, spec []byte) artifacts.Digest {
	program, _ := os.Executable()
	directory, _ := os.Getwd()
	return artifacts.DigestOf(fmt.Appendf(nil, "%q %q %q %v %s %s", args, []string{directory, o.out, o.store}, program,
		o.json, runner.HashFileStats(program), spec))
}

func (o *runOptions) print(out io.Writer, run *runner.Run, targets []*schema.Stage) error {
	if o.json {
		return printReports(out, run)
	}
	return printAnswers(out, run, targets)
}

// execute runs a spec with its progress on display.
func execute(command *cobra.Command, r runner.Runner, spec *schema.Spec, targets ...*schema.Stage) (*runner.Run, error) {
	needsShutdown.Store(true)
	display := newDisplay(command)
	defer display.close()
	r.Observer, r.Log = display, display.log
	return r.Execute(command.Context(), spec, targets...)
}

// maxPrinted is the number of instances past which results are left to show.
const maxPrinted = 200

// printAnswers prints the tables of the targets or, without any, of the stages that no other needs.
func printAnswers(out io.Writer, run *runner.Run, targets []*schema.Stage) error {
	needed := map[*schema.Stage]bool{}
	for _, stage := range run.Spec.Stages {
		for _, need := range stage.Needs {
			needed[need] = true
		}
	}
	if len(targets) == 0 {
		targets = slices.DeleteFunc(slices.Clone(run.Spec.Stages), func(stage *schema.Stage) bool {
			return needed[stage] || stage.Parent != nil
		})
	}
	instances := 0
	for _, stage := range targets {
		instances += len(stage.Instances)
	}
	if instances > maxPrinted {
		_, err := fmt.Fprintf(out, "%d results are too many to print; see blockspin show, or %s\n", instances, run.Directory)
		return err
	}
	for _, stage := range targets {
		table, err := run.Table(stage, runner.MainTable)
		if err == nil && len(table.Rows) > 0 {
			_, err = fmt.Fprintf(out, "%s\n%s\n", stage.Name, formatTable(table))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
