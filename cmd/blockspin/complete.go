package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// addCompletions lets the shell complete specs and their stages, as each command's usage line says.
func addCompletions(root *cobra.Command) {
	for _, command := range root.Commands() {
		if strings.Contains(command.Use, "SPEC") {
			command.ValidArgsFunction = completeSpec
		}
	}
}

func completeSpec(command *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		return []string{"yaml", "yml"}, cobra.ShellCompDirectiveFilterFileExt
	}
	if strings.Contains(command.Use, "STAGE...") || strings.Contains(command.Use, "STAGE") && len(args) == 1 {
		if spec, _, err := new(options).load(args[:1]); err == nil {
			for _, stage := range spec.Stages {
				if !slices.Contains(args[1:], stage.Name) {
					names = append(names, stage.Name)
				}
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
