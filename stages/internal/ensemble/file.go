package ensemble

import (
	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/measure"
)

// MomentsFile is the name of an Ensemble in the result of a stage.
const MomentsFile = "moments.safetensors"

// header describes the bins of a MomentsFile.
type header struct {
	Outline corpus.Outline `json:"corpus"`
	Definition
	Centers []float64 `json:"centers"`
}

// Collect measures a corpus. The calling kind lists measure.Unit[Definition] in its units.
func Collect(c *runner.Context, from *schema.Instance, definition Definition) (*Ensemble, error) {
	measured, err := measure.Collect(c, from, measure.NewUnit(definition))
	if err != nil {
		return nil, err
	}
	return newEnsemble(measured.Outline, definition, measured.Bins, measured.Centers), nil
}

// Encode writes a MomentsFile.
func (e *Ensemble) Encode() ([]byte, error) {
	return corpus.EncodeBins(e.bins, header{e.Outline, e.definition, e.centers})
}

// Read reads a MomentsFile.
func Read(r artifacts.Reader, digest artifacts.Digest) (*Ensemble, error) {
	var h header
	bins, err := corpus.ReadBins(r, digest, &h)
	if err != nil {
		return nil, err
	}
	return newEnsemble(h.Outline, h.Definition, bins, h.Centers), nil
}

// GetCoupling returns the parameter whose response was measured. Its name is "" if there is none.
func (e *Ensemble) GetCoupling() (name string, value float64) {
	return e.coupling.Name, e.coupling.Value
}
