package main

import (
	"fmt"
	"os"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"blockspin/artifacts"
	"blockspin/runner"
)

func restoreCommand() *cobra.Command {
	var o options
	var to string
	command := &cobra.Command{
		Use:   "restore ARCHIVE",
		Short: "Unpack an archive, so that show and run find its results",
		Args:  withUsage(cobra.ExactArgs(1)),
		RunE: func(command *cobra.Command, args []string) error {
			archive, err := openArchive(command, args[0])
			if err != nil {
				return err
			}
			defer func() { _ = archive.Close() }()
			next := archive.Command()
			if !command.Flags().Changed("store") && os.Getenv("BLOCKSPIN_STORE") == "" {
				o.store = filepath.Join(to, o.store)
			} else if o.store, err = filepath.Abs(o.store); err != nil {
				return err
			} else {
				next += " --store " + shellescape.Quote(o.store)
			}
			if filepath.Clean(to) != "." {
				next = "cd " + shellescape.Quote(to) + " && " + next
			}
			if err = o.restore(command, archive, to); err == nil {
				_, err = fmt.Fprintf(command.OutOrStdout(), "restored %d results, %s:\n%s\n",
					len(archive.Keys), o.describeNextRun(command, archive, to), shellescape.StripUnsafe(next))
			}
			return markFailure(err)
		},
	}
	o.addStore(command)
	command.Flags().StringVar(&to, "to", ".", "the directory that gets spec/, results/ and, unless one is named, the store")
	return command
}

func (o *options) restore(command *cobra.Command, archive *artifacts.Archive, directory string) error {
	r, err := o.runner(command)
	if err != nil {
		return err
	}
	defer needsShutdown.Store(needsShutdown.Swap(true))
	return archive.Restore(directory, r.Store, r.Identity(filepath.Join(directory, archive.Spec), archive.Overrides))
}

// describeNextRun says how many of a restored archive's results a run of this program would find cached.
func (o *options) describeNextRun(command *cobra.Command, archive *artifacts.Archive, directory string) string {
	restored := options{store: o.store, settings: archive.Overrides}
	plan, _, err := restored.plan(command, []string{filepath.Join(directory, archive.Spec)})
	if err != nil {
		return fmt.Sprintf("but this program refuses the spec (%s); with the version that the archive's README names",
			shellescape.StripUnsafe(err.Error()))
	}
	cachedCount := 0
	for _, outcome := range plan.Outcomes {
		if outcome.IsComplete() && outcome.Status != runner.Skipped {
			cachedCount++
		}
	}
	if cachedCount >= len(archive.Keys) {
		return "which this finds cached"
	}
	return fmt.Sprintf("which show prints. This version of blockspin computes %d of them again in",
		len(archive.Keys)-cachedCount)
}
