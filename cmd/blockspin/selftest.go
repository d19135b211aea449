package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"blockspin/schema"
	"blockspin/stages"
)

func newSelftestCommand() *cobra.Command {
	var deviceName string
	command := &cobra.Command{
		Use:   "selftest",
		Short: "Check a device against exact results, and print its rates",
		Args:  withUsage(cobra.NoArgs),
		RunE: func(command *cobra.Command, _ []string) error {
			if deviceName != schema.DefaultDevice && deviceName != "cuda" {
				return fmt.Errorf("--device takes cpu or cuda, not %q", deviceName)
			}
			return markFailure(stages.TestDevice(command.Context(), deviceName, command.OutOrStdout()))
		},
	}
	command.Flags().StringVar(&deviceName, "device", schema.DefaultDevice, "the device to test: cpu or cuda")
	return command
}
