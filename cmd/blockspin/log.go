package main

import (
	"io"
	"os"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
)

func addLogFlags(root *cobra.Command) {
	root.PersistentFlags().Bool("log-json", false, "write logs as lines of JSON, without progress bars")
	root.PersistentFlags().BoolP("verbose", "v", false, "log each unit of work too")
}

func logsJSON(command *cobra.Command) bool {
	asJSON, _ := command.Flags().GetBool("log-json")
	return asJSON
}

func logger(command *cobra.Command, out io.Writer) zerolog.Logger {
	level := zerolog.InfoLevel
	if verbose, _ := command.Flags().GetBool("verbose"); verbose {
		level = zerolog.DebugLevel
	}
	if out = zerolog.SyncWriter(out); !logsJSON(command) {
		out = zerolog.ConsoleWriter{Out: out, NoColor: !isTerminal(), TimeFormat: "15:04:05", FieldsExclude: []string{"stage", "seconds"}}
	}
	return zerolog.New(out).Level(level).With().Timestamp().Logger()
}

// logError prints the error that ends a command.
func logError(command *cobra.Command, err error) {
	if log := logger(command, os.Stderr); logsJSON(command) {
		log.Error().Msg(err.Error())
	} else {
		command.PrintErrln(err)
	}
}
