package main

import (
	"slices"

	"github.com/spf13/cobra"

	"blockspin/runner"
)

func expandCommand() *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:   "expand SPEC",
		Short: "Print a spec with the stages that its spectrum stages have chosen so far",
		Args:  withUsage(cobra.ExactArgs(1)),
		RunE: func(command *cobra.Command, args []string) error {
			plan, _, err := o.plan(command, args)
			if err != nil {
				return err
			}
			if slices.ContainsFunc(plan.Outcomes, func(o *runner.Outcome) bool { return o.Expands() && !o.Finished() }) {
				plan.Log.Warn().Msg("more stages may follow from results that the store lacks; run the spec first")
			}
			text, err := plan.FormatSpec()
			if err == nil {
				_, err = command.OutOrStdout().Write(text)
			}
			return markFailure(err)
		},
	}
	o.addStore(command)
	o.addSet(command)
	return command
}
