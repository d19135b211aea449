package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"blockspin/artifacts"
)

type gcOptions struct {
	options
	yes, overridden bool
	forget          []string
}

func gcCommand() *cobra.Command {
	var o gcOptions
	command := &cobra.Command{
		Use:   "gc",
		Short: "Show what no spec's last run needs, and with --yes remove it from the store",
		Args:  withUsage(cobra.NoArgs),
		RunE:  o.gc,
	}
	o.addStore(command)
	command.Flags().BoolVarP(&o.yes, "yes", "y", false, "remove what is shown")
	command.Flags().StringArrayVar(&o.forget, "forget", nil, "give up this spec's results too (may be repeated)")
	command.Flags().BoolVar(&o.overridden, "forget-overridden", false, "give up the results of runs with --set too")
	return command
}

func (o *gcOptions) gc(command *cobra.Command, _ []string) error {
	r, err := o.openExistingStore(command)
	if err != nil {
		return err
	}
	unlock, err := r.Store.LockExclusive()
	if err != nil {
		return markFailure(fmt.Errorf("nothing was removed: %w", err))
	}
	defer unlock()
	unmatched := slices.Clone(o.forget)
	garbage, err := r.Store.FindGarbage(func(id artifacts.Identity) bool {
		named := func(spec string) bool { return r.Identity(spec, nil).Spec == id.Spec }
		unmatched = slices.DeleteFunc(unmatched, named)
		return slices.ContainsFunc(o.forget, named) || o.overridden && len(id.Overrides) > 0
	})
	if err != nil {
		return markFailure(fmt.Errorf("%w\nnothing was removed; run the specs again to repair the store, "+
			"or give them up with --forget or by deleting their damaged files under experiments/", err))
	} else if len(unmatched) > 0 {
		return fmt.Errorf("%s has not run on this store", unmatched[0])
	}
	var report strings.Builder
	for _, e := range garbage.Kept {
		fmt.Fprintf(&report, "keeping %s", r.Store.DescribeIdentity(e.Identity))
		if !e.Unfinished.IsZero() {
			fmt.Fprintf(&report, ", and all that was written since its unfinished run of %s", e.Unfinished.Local().Format("2006-01-02 15:04"))
		}
		report.WriteString("\n")
	}
	action := map[bool]string{false: "would free %s in %d files; add --yes to do so\n", true: "freeing %s in %d files\n"}[o.yes]
	fmt.Fprintf(&report, action, humanize.IBytes(uint64(garbage.Bytes)), garbage.Files)
	if _, err = fmt.Fprint(command.OutOrStdout(), report.String()); err == nil && o.yes {
		err = garbage.Remove()
	}
	return markFailure(err)
}
