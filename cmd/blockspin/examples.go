package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"blockspin/runner"
	"blockspin/schema"
	"blockspin/specs"
	"blockspin/stages"
)

func initCommand() *cobra.Command {
	files, _ := fs.Glob(specs.Files, "*.yaml") // the pattern is sound
	names := strings.Fields(strings.ReplaceAll(strings.Join(files, " "), ".yaml", ""))
	return &cobra.Command{
		Use:       "init [EXAMPLE]",
		Short:     "Write a commented example to EXAMPLE.yaml",
		Long:      "Write a commented example to EXAMPLE.yaml, by default spectrum and quickstart.\n\nExamples: " + strings.Join(names, ", "),
		Args:      withUsage(cobra.MaximumNArgs(1)),
		ValidArgs: names,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				args = defaultExamples
			}
			for _, name := range args {
				if err := writeExample(command, strings.TrimSuffix(name, ".yaml"), names); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

// defaultExamples are the one-stage example and the one that spells its stages out.
var defaultExamples = []string{"spectrum", "quickstart"}

// writeExample writes NAME.yaml, unless that file exists. names lists all examples.
func writeExample(command *cobra.Command, name string, names []string) error {
	text, err := specs.Files.ReadFile(name + ".yaml")
	if err != nil {
		return fmt.Errorf("there is no example %q; %s", name, schema.Suggest(name, names))
	}
	file, err := os.OpenFile(name+".yaml", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err == nil {
		command.PrintErrf("wrote %s.yaml; run it with: blockspin run %[1]s.yaml\n", name)
	}
	return markFailure(err)
}

func schemaCommand() *cobra.Command {
	var markdown bool
	command := &cobra.Command{
		Use:   "schema",
		Short: "Print the JSON Schema of specs, which gives editors completion",
		Args:  withUsage(cobra.NoArgs),
		RunE: func(command *cobra.Command, _ []string) error {
			kinds := runner.SchemaKinds(stages.Kinds())
			text, err := schema.JSONSchema(kinds)
			if text = append(text, '\n'); markdown {
				text = schema.Manual(kinds)
			}
			_, writeErr := command.OutOrStdout().Write(text)
			return markFailure(errors.Join(err, writeErr))
		},
	}
	command.Flags().BoolVar(&markdown, "markdown", false, "print the reference page in its place")
	return command
}
