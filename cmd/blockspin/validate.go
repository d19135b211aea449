package main

import (
	"fmt"

	"github.com/spf13/cobra"
)

func validateCommand() *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:   "validate SPEC",
		Short: "List every error of a spec, without running it",
		Args:  withUsage(cobra.ExactArgs(1)),
		RunE: func(command *cobra.Command, args []string) error {
			spec, _, err := o.load(args)
			if err != nil {
				return err
			}
			instances := 0
			for _, stage := range spec.Stages {
				instances += len(stage.Instances)
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "%s is valid: %d stages, %d instances\n", args[0], len(spec.Stages), instances)
			return markFailure(err)
		},
	}
	o.addSet(command)
	return command
}
