package sample

import (
	"slices"

	"blockspin/stages/internal/corpus"
)

var _ corpus.Retuner = (*Params)(nil)

// Retune implements corpus.Retuner. The values of tempering in that coupling move along.
func (p *Params) Retune(coupling string, value float64) {
	current, _ := p.Model.Parameter(coupling)
	if current.Value == value {
		return
	}
	p.Model = p.Model.With(coupling, value)
	if p.Tempering == nil {
		return
	}
	if tempered, _ := p.Model.Parameter(p.Tempering.Coupling); tempered.Name == current.Name {
		tempering := *p.Tempering
		tempering.Values = slices.Clone(tempering.Values)
		for i, old := range tempering.Values {
			tempering.Values[i] = value + (old - current.Value)
		}
		p.Tempering = &tempering
	}
}
