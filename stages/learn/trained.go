package learn

import (
	"errors"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/stats"
)

const (
	criticFile   = "critic.safetensors"
	criticFormat = "critic 1"
)

// trained describes a finished training. It is stored with the critic's weights.
type trained struct {
	// Outputs is the critic's number of outputs.
	Outputs int     `json:"outputs"`
	Pairs   int     `json:"pairs"`
	Curve   []round `json:"curve"`
	// For a bit: its gamma, and the information that it adds on the chains of each role.
	Gamma       float64           `json:"gamma"`
	Information [3]stats.Estimate `json:"information"`
}

func (t *trainer) contents(encoder *operator.Learned, about trained) (runner.Contents, error) {
	checkpoint, err := encoder.Encode()
	critic, criticErr := artifacts.Tensors{"weights": artifacts.NewTensor(t.weights[:t.criticSize])}.Safetensors(criticFormat, about)
	return runner.Contents{operator.FileName: checkpoint, criticFile: critic}, errors.Join(err, criticErr)
}

func readTrained(r artifacts.Reader, files artifacts.Files) (about trained, critic artifacts.Tensors, err error) {
	content, err := r.Read(files[criticFile])
	if err == nil {
		critic, err = artifacts.ReadSafetensors(content, criticFormat, &about)
	}
	return about, critic, err
}

// informative reports whether a bit adds information, by 3.6 errors on the chains set aside for
// choosing: three standard deviations, given their 16 bins. A saturating step ends at the first bit that does not.
func (t trained) informative() bool {
	gained := t.Information[corpus.Choose]
	return gained.Value > 3.6*gained.Error
}
