package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/stages"
)

// zenodoBytes is what Zenodo takes in one record.
const zenodoBytes = 50e9

type archiveOptions struct {
	options
	to, out   string
	noCorpora bool
}

func archiveCommand() *cobra.Command {
	var o archiveOptions
	command := &cobra.Command{
		Use:   "archive SPEC --to FILE",
		Short: "Pack a finished experiment for publication, as a zip or a directory",
		Args:  withUsage(cobra.ExactArgs(1)),
		RunE:  o.archive,
	}
	o.addStore(command)
	o.addSet(command)
	command.Flags().StringVar(&o.to, "to", "", "the archive: one zip if it ends in .zip, and otherwise a directory")
	command.Flags().StringVar(&o.out, "out", "results", "the run's --out, where its record lies")
	command.Flags().BoolVar(&o.noCorpora, "no-corpora", false, "leave out the snapshots, which a run can sample again")
	return command
}

func (o *archiveOptions) archive(command *cobra.Command, args []string) error {
	if o.to == "" {
		return usageError(command, errors.New("name the archive with --to"))
	} else if _, err := os.Lstat(o.to); err == nil {
		return fmt.Errorf("%s exists already; remove it or choose another name", o.to)
	}
	run, err := o.requireResults(command, args)
	if err != nil {
		return err
	}
	run.Out = o.out
	needsShutdown.Store(true)
	archived, err := run.Archive(o.to, stages.Report, func(kind runner.Kind) bool { return o.noCorpora && stages.GivesCorpus(kind) })
	if err != nil {
		return markFailure(fmt.Errorf("%w\nno archive was written; if a stored file is damaged, run the spec again", err))
	}
	if run.Spec.License == "" {
		run.Log.Warn().Msg("the spec has no license, so others may not reuse these results; add one, as in license: CC-BY-4.0")
	}
	if archived.Bytes > zenodoBytes {
		run.Log.Warn().Msg("Zenodo takes at most 50 GB a record; see --no-corpora")
	}
	if !artifacts.IsZip(o.to) {
		run.Log.Warn().Msg("Zenodo keeps no directories; to publish there, give --to a name that ends in .zip")
	}
	if getVersion() == unknownVersion {
		run.Log.Warn().Msg("this build does not know its commit, so the archive cannot tell readers which version to use; " +
			"build with make install, or with go install -buildvcs=true")
	}
	summary := fmt.Sprintf("%s holds %s", o.to, formatFileCount(archived.FileCount))
	if archived.Omitted > 0 {
		summary += fmt.Sprintf(", and leaves out %d that a run can make again", archived.Omitted)
	}
	_, err = fmt.Fprintln(command.OutOrStdout(), summary)
	return markFailure(err)
}

// openArchive checks every file of an archive.
func openArchive(command *cobra.Command, location string) (*artifacts.Archive, error) {
	if _, err := os.Stat(location); err != nil {
		return nil, err
	}
	archive, err := artifacts.OpenArchive(command.Context(), location)
	if err != nil {
		return nil, markFailure(fmt.Errorf("%s is refused:\n%w", location, err))
	}
	return archive, nil
}
