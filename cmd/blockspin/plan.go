package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
)

func planCommand() *cobra.Command {
	var o options
	var asJSON bool
	var graph string
	command := &cobra.Command{
		Use:   "plan SPEC [STAGE...]",
		Short: "Say what would run, why, and at about what cost",
		Args:  withUsage(cobra.MinimumNArgs(1)),
		RunE: func(command *cobra.Command, args []string) error {
			notation, draws := notations[graph]
			if !draws && graph != "" {
				return fmt.Errorf("--graph takes mermaid or dot, not %q", graph)
			}
			run, _, err := o.plan(command, args)
			if err != nil {
				return err
			}
			switch {
			case draws:
				_, err = io.WriteString(command.OutOrStdout(), notation.draw(run))
			case asJSON:
				err = printReports(command.OutOrStdout(), run)
			default:
				_, err = fmt.Fprintf(command.OutOrStdout(), "%s\n%s\n", formatTable(planTable(run)), countStatuses(run.Outcomes))
			}
			if err == nil {
				err = run.Err()
			}
			return markFailure(err)
		},
	}
	o.addStore(command)
	o.addSet(command)
	command.Flags().BoolVar(&asJSON, "json", false, "print a line of JSON for each stage instance")
	command.Flags().StringVar(&graph, "graph", "", "draw the stages, in mermaid or dot")
	command.MarkFlagsMutuallyExclusive("json", "graph")
	return command
}

func planTable(run *runner.Run) *artifacts.Table {
	table := artifacts.NewTable("stage", "status", "device", "cpu time", "memory", "disk", "why")
	for _, o := range run.Outcomes {
		cost, isKnown := o.Cost()
		var device any // an empty column is not printed
		if isKnown && run.Spec.Device != schema.DefaultDevice || cost.Device != "" {
			device = cmp.Or(cost.Device, schema.DefaultDevice)
		}
		reason := o.Report().Reason
		if cost.DeviceNote != "" {
			reason = strings.TrimPrefix(reason+"; on the CPU: "+cost.DeviceNote, "; ")
		}
		if !isKnown || o.Finished() {
			table.Add(o.Label(), string(o.Status), device, nil, nil, nil, reason)
			continue
		}
		memory, disk := humanize.IBytes(uint64(cost.Memory)), humanize.IBytes(uint64(cost.Disk))
		table.Add(o.Label(), string(o.Status), device, formatSeconds(cost.Seconds), memory, disk, reason)
	}
	return table
}

func formatSeconds(seconds float64) string {
	for _, unit := range []struct {
		name    string
		seconds float64
	}{{"days", 86400}, {"h", 3600}, {"min", 60}} {
		if seconds >= 2*unit.seconds {
			return fmt.Sprintf("~%.0f %s", seconds/unit.seconds, unit.name)
		}
	}
	return fmt.Sprintf("~%.0f s", math.Ceil(seconds))
}

func printReports(out io.Writer, run *runner.Run) error {
	buffered := bufio.NewWriter(out)
	encoder := json.NewEncoder(buffered)
	for _, o := range run.Outcomes {
		if err := encoder.Encode(o.Report()); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

// countStatuses counts instances by status, as in "3 ran, 2 cached".
func countStatuses(outcomes []*runner.Outcome) string {
	counts := map[runner.Status]int{}
	for _, o := range outcomes {
		counts[o.Status]++
	}
	var parts []string
	for _, status := range []runner.Status{runner.Ran, runner.Pending, runner.Undecided, runner.Cached, runner.Failed, runner.Skipped} {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	return strings.Join(parts, ", ")
}
