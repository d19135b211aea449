package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/runner/slurm"
)

// maxFailuresShown keeps a sweep that fails all over from filling the screen.
const maxFailuresShown = 5

func statusCommand() *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:   "status SPEC [STAGE...]",
		Short: "Say where a run on Slurm stands",
		Args:  withUsage(cobra.MinimumNArgs(1)),
		RunE: func(command *cobra.Command, args []string) error {
			if r, err := o.runner(command); err == nil { // plan reports the error
				o.fallBackToStoredDevice(r, args[0])
			}
			plan, _, err := o.plan(command, args)
			if err != nil {
				return err
			}
			status, err := slurm.Look(command.Context(), plan)
			if err != nil {
				return markFailure(err)
			}
			if status.Doubt != nil {
				plan.Log.Warn().Msgf("jobs that show no sign of life count as queued: %v", status.Doubt)
			}
			if _, err = fmt.Fprint(command.OutOrStdout(), describeStatus(plan, status)); err == nil {
				err = plan.Err()
			}
			return markFailure(err)
		},
	}
	o.addStore(command)
	o.addSet(command)
	return command
}

func describeStatus(plan *runner.Run, status slurm.Status) string {
	const done, waiting slurm.Standing = "done", "waiting"
	var stages, failures []string
	counts, finished := map[string]map[slurm.Standing]int{}, 0
	for _, o := range plan.Outcomes {
		standing, known := status.Standings[o.Key]
		switch {
		case o.Finished():
			standing, finished = done, finished+1
		case !known:
			standing = waiting
		case standing == slurm.Failed && len(failures) < maxFailuresShown:
			failures = append(failures, fmt.Sprintf("%s failed: %v\n\n", o.Label(), status.Failures[o.Key]))
		}
		if counts[o.Stage.Name] == nil {
			stages, counts[o.Stage.Name] = append(stages, o.Stage.Name), map[slurm.Standing]int{}
		}
		counts[o.Stage.Name][standing]++
	}
	table := artifacts.NewTable("stage", "done", "running", "queued", "waiting", "failed")
	for _, stage := range stages {
		c := counts[stage]
		table.Add(stage, c[done], c[slurm.Running], c[slurm.Queued], c[waiting], c[slurm.Failed])
	}
	text := fmt.Sprintf("%s\n", formatTable(table))
	if len(status.Arrays.Rows) > 0 {
		text += fmt.Sprintf("%s\n", formatTable(status.Arrays))
	}
	next := "no driver is at work; run --executor slurm goes on from here"
	if status.Driven {
		next = "a driver is at work"
	} else if finished == len(plan.Outcomes) {
		next = "run writes the results directory"
	}
	return fmt.Sprintf("%s%s%d of %d done; %s\n", text, strings.Join(failures, ""), finished, len(plan.Outcomes), next)
}
