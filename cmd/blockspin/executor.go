package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"blockspin/runner"
	"blockspin/runner/slurm"
)

// executorOptions say where a run computes.
type executorOptions struct {
	executor, profile string
	detach            bool
}

func (o *executorOptions) addExecutor(command *cobra.Command) {
	command.Flags().StringVar(&o.executor, "executor", "local", "where stages are computed: local or slurm")
	command.Flags().StringVar(&o.profile, "profile", os.Getenv("BLOCKSPIN_PROFILE"), "for slurm, the file that describes the site ($BLOCKSPIN_PROFILE)")
	command.Flags().BoolVar(&o.detach, "detach", false, "for slurm, submit what can start and leave it running")
}

func (o *executorOptions) chooseExecutor(command *cobra.Command, r *runner.Runner) error {
	flags := command.Flags()
	switch {
	case flags.Lookup("executor") == nil:
		return nil
	case o.executor == "local" && (flags.Changed("profile") || o.detach):
		return errors.New("--profile and --detach have no effect without --executor slurm")
	case o.executor == "local":
		return nil
	case o.executor != "slurm":
		return fmt.Errorf("--executor takes local or slurm, not %q", o.executor)
	case flags.Changed("memory"):
		return errors.New("--memory has no effect on Slurm's jobs; set memory in the --profile")
	}
	profile, err := o.readProfile()
	if err != nil {
		return err
	}
	program, err := os.Executable()
	if err = errors.Join(err, slurm.Available()); err != nil {
		return err
	}
	work := []string{program, "work"}
	if verbose, _ := flags.GetBool("verbose"); verbose {
		work = append(work, "--verbose")
	}
	r.Executor, r.Memory = &slurm.Executor{Profile: profile, Command: work, Detach: o.detach}, float64(profile.Memory)
	return nil
}

// applyProfileDevice makes the profile's device act as --device, unless the command line sets one.
func (o *options) applyProfileDevice() error {
	isDevice := func(setting string) bool { return strings.HasPrefix(setting, "device=") }
	if o.executor != "slurm" || slices.ContainsFunc(o.settings, isDevice) {
		return nil
	}
	profile, err := o.readProfile()
	if profile.Device != "" {
		o.settings = append(o.settings, "device="+profile.Device)
	}
	return err
}

func (o *executorOptions) readProfile() (slurm.Profile, error) {
	if o.profile == "" {
		return slurm.ParseProfile("", nil)
	}
	text, err := readSpec(o.profile)
	if err != nil {
		return slurm.Profile{}, err
	}
	return slurm.ParseProfile(o.profile, text)
}
