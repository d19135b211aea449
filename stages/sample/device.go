package sample

import (
	"blockspin/schema"
	"blockspin/stages/internal/simulation"
)

// resolveDevice replaces the requested device by the one that runs the chains, which is "" for the CPU. A corpus that
// stays on the CPU therefore has the same key whichever device was requested.
func (p *Params) resolveDevice() {
	if p.Device == schema.DefaultDevice || p.Device == "" {
		p.Device = ""
		return
	}
	backend, err := simulation.FindBackend(p.Device)
	switch {
	case err != nil:
		p.deviceNote = err.Error()
	case p.Tempering != nil:
		p.deviceNote = "tempering has no GPU kernel"
	default:
		if err := backend.CheckPlan(p.getSource().CompilePlan(p.Model)); err != nil {
			p.deviceNote = err.Error()
		}
	}
	if p.deviceNote != "" {
		p.Device = ""
	}
}
