package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/stages"
)

type verifyOptions struct {
	options
	again, runScripts bool
}

func verifyCommand() *cobra.Command {
	var o verifyOptions
	command := &cobra.Command{
		Use:   "verify [ARCHIVE]",
		Short: "Check every digest in the store, or in an archive",
		Args:  withUsage(cobra.MaximumNArgs(1)),
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case o.runScripts && (!o.again || len(args) == 0):
				return errors.New("--run-scripts has no effect without an archive and --recompute")
			case len(args) == 0:
				return o.verifyStore(command)
			}
			return o.verifyArchive(command, args[0])
		},
	}
	o.addStore(command)
	command.Flags().BoolVar(&o.again, "recompute", false, "also run the specs again from nothing, and compare; a store's scripts run too")
	command.Flags().BoolVar(&o.runScripts, "run-scripts", false, "let --recompute run an archive's scripts, which can do all that you can")
	return command
}

func formatFileCount(t artifacts.FileCount) string {
	return fmt.Sprintf("%d files of %s", t.Files, humanize.IBytes(uint64(t.Bytes)))
}

func (o *verifyOptions) verifyStore(command *cobra.Command) error {
	r, err := o.openExistingStore(command)
	if err != nil {
		return err
	}
	checked, err := r.Store.Verify()
	if err != nil {
		return markFailure(fmt.Errorf("%w\nthe next run of each spec repairs what it needs of these, and removes the rest",
			err))
	}
	_, err = fmt.Fprintf(command.OutOrStdout(), "%s are sound\n", formatFileCount(checked))
	if err == nil && o.again {
		err = recomputeAll(command, r)
	}
	return markFailure(err)
}

func (o *verifyOptions) verifyArchive(command *cobra.Command, location string) error {
	archive, err := openArchive(command, location)
	if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }()
	_, err = fmt.Fprintf(command.OutOrStdout(), "%s are sound\n", formatFileCount(archive.Payload))
	if err == nil && command.Flags().Changed("store") {
		var store *artifacts.Store
		if store, err = artifacts.Open(o.store); err == nil {
			err = archive.CheckConsistent(store)
		}
	}
	if err != nil || !o.again {
		return markFailure(err)
	}
	return o.recomputeArchive(command, archive, location)
}

func (o *verifyOptions) recomputeArchive(command *cobra.Command, archive *artifacts.Archive, location string) error {
	needsShutdown.Store(true)
	scratch, err := os.MkdirTemp("", "blockspin-")
	if err != nil {
		return markFailure(err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	restored := options{store: filepath.Join(scratch, "store"), settings: archive.Overrides}
	if err := restored.restore(command, archive, scratch); err != nil {
		return markFailure(err)
	}
	plan, err := restored.findStored(command, []string{filepath.Join(scratch, archive.Spec)})
	if err != nil {
		return markFailure(err)
	}
	for _, outcome := range plan.Outcomes {
		if stages.RunsCommands(outcome.Stage) && !o.runScripts {
			return fmt.Errorf("the stage %q is a script; read it in the archive's data/%s, and add --run-scripts if you trust it", outcome.Stage.Name, archive.Spec)
		}
	}
	return markFailure(inFreshStore(command, plan.Runner,
		func(fresh runner.Runner) error { return recompute(command, plan, fresh, location) }))
}
