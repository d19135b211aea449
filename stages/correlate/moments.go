package correlate

import (
	"blockspin/runner"
	"blockspin/stages/internal/ensemble"
)

// defineMoments defines the dimensionless ratios and their response to the coupling, with which a later
// stage tests the correlators for scale invariance.
func (p *Params) defineMoments() ensemble.Definition {
	spec := p.corpus().Model
	return ensemble.NewDefinition(spec, ensemble.ChooseCoupling(spec), nil)
}

// measureMoments returns the content of ensemble.MomentsFile.
func (p *Params) measureMoments(c *runner.Context) ([]byte, error) {
	moments, err := ensemble.Collect(c, p.From.Instances[0], p.defineMoments())
	if err != nil {
		return nil, err
	}
	return moments.Encode()
}
