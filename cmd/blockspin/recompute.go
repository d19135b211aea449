package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages"
	"blockspin/stages/report"
)

// inFreshStore lends a runner whose store is empty, and lies in the scratch space of another.
func inFreshStore(command *cobra.Command, stored runner.Runner, use func(fresh runner.Runner) error) error {
	unlock, err := stored.Store.LockShared(command.Context())
	if err != nil {
		return err
	}
	defer unlock()
	needsShutdown.Store(true)
	scratch, err := stored.Store.Scratch()
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }() // or gc does
	fresh := stored
	if fresh.Store, err = artifacts.Open(scratch); err != nil {
		return err
	}
	return use(fresh)
}

func recomputeAll(command *cobra.Command, stored runner.Runner) error {
	return inFreshStore(command, stored, func(fresh runner.Runner) error {
		all, err := stored.Store.Experiments()
		for _, e := range all {
			spec, _, failure := (&options{settings: e.Overrides}).load([]string{stored.Store.SpecPath(e.Identity)})
			if failure == nil {
				failure = recompute(command, stored.FindStored(command.Context(), spec), fresh,
					stored.Store.DescribeIdentity(e.Identity))
			}
			if failure != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", stored.Store.DescribeIdentity(e.Identity), failure))
			}
		}
		return err
	})
}

// recompute runs a plan's spec from nothing, and prints how each result compares.
func recompute(command *cobra.Command, before *runner.Run, fresh runner.Runner, title string) error {
	spec, err := chooseRecomputedSpec(before)
	if err != nil {
		return err
	}
	after, err := execute(command, fresh, spec)
	if err = errors.Join(err, command.Context().Err()); err != nil {
		return err
	}
	c := comparison{before: before, after: after, isOutdated: map[*schema.Instance]bool{}}
	recomputed := map[string]*runner.Outcome{}
	for _, outcome := range after.Outcomes {
		recomputed[outcome.Label()] = outcome
	}
	table, differing := artifacts.NewTable("stage", "recomputed"), 0
	for _, stored := range before.Outcomes {
		verdict, isFailure := c.compareOutcomes(stored, recomputed[stored.Label()])
		table.Add(stored.Label(), verdict)
		if isFailure {
			differing++
		}
	}
	_, err = fmt.Fprintf(command.OutOrStdout(), "\n%s\n%s", title, formatTable(table))
	if differing > 0 {
		err = errors.Join(err, fmt.Errorf("%d results were not reproduced", differing))
	}
	return errors.Join(err, after.Err())
}

// comparison compares the stored results of a spec with recomputed ones, in the order of the spec.
type comparison struct {
	before, after *runner.Run
	// otherKernels is set once two results come from different kernel families, and isRounded once that has mattered.
	otherKernels, isRounded bool
	// isOutdated marks the instances that another version has computed, and those that rest on them.
	isOutdated map[*schema.Instance]bool
}

// compareOutcomes returns the verdict on one instance. recomputed is nil if the new run has no such instance.
func (c *comparison) compareOutcomes(stored, recomputed *runner.Outcome) (verdict string, isFailure bool) {
	isOutdated := stored.Outdated || slices.ContainsFunc(stored.Needs(), func(in *schema.Instance) bool {
		return c.isOutdated[in]
	})
	c.isOutdated[stored.Instance] = isOutdated
	if stored.Finished() && recomputed != nil {
		c.otherKernels = c.otherKernels || stored.Kernels != recomputed.Kernels
		// The CPU draws other random numbers than an accelerator, so even portable stages differ.
		if (stored.Device == "") != (recomputed.Device == "") {
			c.otherKernels, c.isRounded = true, true
		}
	}
	switch {
	case !stored.Finished():
		return "has no stored result to compare", false
	case recomputed == nil:
		return "is not among the stages that were added this time", false
	case !recomputed.Finished():
		return string(recomputed.Status), true
	case stored.Files.Digest() == recomputed.Files.Digest():
		return "same bytes", false
	case c.haveSameValues(stored, recomputed):
		return "same values, in another encoding", false
	}
	isComparable, agrees := c.compareWithinErrors(stored, recomputed)
	switch {
	case isOutdated && !isComparable:
		return "not comparable, since another version computed it", false
	case isOutdated && agrees:
		return "agrees within errors with another version", false
	case isOutdated:
		return "differs from another version by more than the errors", false
	case !c.otherKernels || !c.isRounded && stages.Portable(stored.Instance):
		return "differs", true
	}
	c.isRounded = true
	switch {
	case !agrees:
		return "differs", true
	case !isComparable:
		return "has no errors to compare by, on other kernels", false
	}
	return "agrees within errors, on other kernels", false
}

// haveSameValues reports whether two results differ at most in the Parquet encoding of their tables.
func (c *comparison) haveSameValues(stored, recomputed *runner.Outcome) bool {
	a, errA := c.before.GetContentDigest(stored)
	b, errB := c.after.GetContentDigest(recomputed)
	return errA == nil && errB == nil && a == b
}

// compareWithinErrors compares the values of two main tables that have errors, within four of their joint error. The
// sign of a learned operator is free, so magnitudes are compared. Rows are matched by position, so tables are
// comparable only if their first columns are equal.
func (c *comparison) compareWithinErrors(stored, recomputed *runner.Outcome) (isComparable, agrees bool) {
	a, errA := c.before.OwnTable(stored)
	b, errB := c.after.OwnTable(recomputed)
	if errA != nil || errB != nil || len(a.Rows) != len(b.Rows) {
		return false, false
	}
	nameColumn := a.Columns[min(len(stored.Stage.Axes), len(a.Columns)-1)]
	for row := range a.Rows {
		if name, isText := a.Cell(row, nameColumn).(string); isText && name != b.Cell(row, nameColumn) {
			return false, false
		}
	}
	agrees = true
	for column := range a.Columns {
		for row := 0; row < len(a.Rows) && report.IsError(a, column); row++ {
			valueColumn, errorColumn := a.Columns[column-1], a.Columns[column]
			difference := math.Abs(a.Float(row, valueColumn)) - math.Abs(b.Float(row, valueColumn))
			jointError := math.Hypot(a.Float(row, errorColumn), b.Float(row, errorColumn))
			if !math.IsNaN(difference + jointError) {
				isComparable = true
				agrees = agrees && math.Abs(difference) <= 4*jointError
			}
		}
	}
	return isComparable, agrees
}
