package main

import (
	"slices"

	"github.com/spf13/cobra"

	"blockspin/runner"
	"blockspin/schema"
)

const (
	onCPU  = "device=" + schema.DefaultDevice
	onCUDA = "device=cuda"
)

// addDevice adds --device, which acts as the last --set.
func (o *options) addDevice(command *cobra.Command) {
	device := command.Flags().String("device", "", "where to sample: cpu or cuda (default: the spec's device, or cpu)")
	command.PreRun = func(*cobra.Command, []string) {
		if *device != "" {
			o.settings = append(o.settings, "device="+*device)
		}
	}
}

// fallBackToStoredDevice adds --device cuda if the spec has run only with that.
func (o *options) fallBackToStoredDevice(r runner.Runner, specPath string) {
	withDevice := append(slices.Clip(o.settings), onCUDA)
	// A damaged entry counts as none.
	plain, _ := r.Store.Experiment(r.Identity(specPath, o.settings))
	accelerated, _ := r.Store.Experiment(r.Identity(specPath, withDevice))
	if plain == nil && accelerated != nil {
		o.settings = withDevice
	}
}

// chooseRecomputedSpec returns the spec of stored results, or that spec on the CPU if one of its devices is absent.
func chooseRecomputedSpec(stored *runner.Run) (*schema.Spec, error) {
	i := slices.IndexFunc(stored.Outcomes, func(o *runner.Outcome) bool {
		cost, _ := o.Cost()
		return cost.Device != ""
	})
	if i < 0 {
		return stored.Spec, nil
	}
	if stored.OpenDevice != nil {
		cost, _ := stored.Outcomes[i].Cost()
		_, err := stored.OpenDevice(cost.Device)
		if err == nil {
			return stored.Spec, nil
		}
		stored.Log.Warn().Msgf("recomputing on the CPU, and comparing within errors: %v", err)
	}
	overrides := append(slices.Clip(stored.Spec.Overrides), onCPU)
	for _, stage := range stored.Spec.WithoutExpansions().Stages {
		if stage.Instances[0].GetField("device") != nil {
			overrides = append(overrides, "stages."+stage.Name+"."+onCPU)
		}
	}
	return schema.Load(stored.Spec.File, stored.Spec.Source, overrides, runner.SchemaKinds(stored.Kinds))
}
