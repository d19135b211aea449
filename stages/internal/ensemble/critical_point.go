package ensemble

import (
	"encoding/json"

	"blockspin/artifacts"
	"blockspin/stages/internal/model"
	"blockspin/stages/internal/scaling"
)

// CriticalFile is the name of a CriticalPoint in the result of a stage.
const CriticalFile = "critical.json"

const criticalFormat = 2

// Line is what is known of a critical point before it is found: the parameter that is tuned.
type Line struct {
	Model    model.Spec
	Coupling string
}

// DescribeOutput implements schema.Metadata.
func (Line) DescribeOutput() string { return "a critical point" }

// CriticalPoint is what a fit of scaling dimensions needs of a transition.
type CriticalPoint struct {
	Format  int             `json:"format"`
	Verdict scaling.Verdict `json:"verdict"`
	// Note gives the reason for a verdict other than continuous.
	Note string `json:"note"`
	// Value and Error are those of the coupling. They are 0 if there is none.
	Value float64 `json:"value"`
	Error float64 `json:"error"`
	// Ratios are at Value, and empty unless the verdict is continuous. ProbeNames lists their probes.
	Ratios     []scaling.RatioPoint `json:"ratios"`
	ProbeNames []string             `json:"probes"`
	scaling.Traits
	// Anisotropy is that of scaling.Reference.
	Anisotropy float64 `json:"anisotropy,omitzero"`
}

// GetReference returns what scaling.FitJoint needs, for groups that have been reweighted to Value.
func (c CriticalPoint) GetReference() scaling.Reference {
	return scaling.Reference{
		Coupling: c.Value, Prior: scaling.Unknown, Ratios: scaling.NormalizeRatios(c.Ratios),
		Traits: c.Traits, Anisotropy: c.Anisotropy,
	}
}

// Encode writes a CriticalFile.
func (c CriticalPoint) Encode() ([]byte, error) {
	c.Format = criticalFormat
	return json.Marshal(c)
}

// ReadCriticalPoint reads a CriticalFile.
func ReadCriticalPoint(r artifacts.Reader, digest artifacts.Digest) (c CriticalPoint, err error) {
	err = artifacts.ReadVersioned(r, digest, "the critical point", &c, &c.Format, criticalFormat)
	return c, err
}
