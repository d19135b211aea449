package stages

import (
	"fmt"
	"math"
	"regexp"
	"testing"

	"blockspin/specs"
	"blockspin/stages/internal/stagetest"
	"blockspin/stages/internal/stats"
	"blockspin/stages/observe"
	"blockspin/stages/sample"
)

// Fourier transforming both weights exchanges links and plaquettes, on any torus. The identity is the derivative of
// that equation between partition functions by x = exp(-3K/2).
func TestShippedZ3GaugeModelSatisfiesItsDualityIdentity(t *testing.T) {
	text, err := specs.Files.ReadFile("z3-gauge.yaml")
	if err != nil {
		t.Fatal(err)
	}
	// The two larger couplings mix too slowly for a quick test.
	spec := regexp.MustCompile(`.*model.beta: 0.[78].*\n`).ReplaceAllString(string(text), "")
	run := stagetest.New(t, sample.Kind, observe.Kind).Run(spec, "stages.line.size=2", "stages.line.snapshots=5e4")
	for index := range 2 {
		x := math.Exp(-1.5 * (0.5 + 0.1*float64(index)))
		// Adding the errors bounds that of the sum, whatever the correlations.
		sum := stats.Estimate{Value: 1 + 2*x + 3*x/(1-x)}
		for term, weight := range []float64{1 + 2*x, 1 + 2*x, 1 + 2*x, 3 * x / (1 - x)} {
			mean := run.Rows("means", "table", "observable", fmt.Sprint("term_", term))[index].Estimate("value")
			sum = stats.Estimate{Value: sum.Value - weight*mean.Value, Error: sum.Error + weight*mean.Error}
		}
		stagetest.Agrees(t, fmt.Sprint("the identity at x = ", x), sum, 3*x, 0.01)
	}
}
