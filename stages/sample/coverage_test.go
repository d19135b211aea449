package sample_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// The chains of a group share random masks. Over many seeds, the energy must still miss its mean by one error in the
// root mean square, and so must the two starts miss each other.
func TestErrorsCoverWithSharedMasks(t *testing.T) {
	const seedCount = 64
	for updates, test := range map[string]struct {
		fields string
		// exactEnergy is 0 where the mean over the seeds is used instead.
		exactEnergy float64
	}{
		// The energy is Kaufman's.
		"cluster + local": {critical + "size: 4, warmup: 40, sweeps_between: 1", -1.565623788},
		"gauge + twist":   {fields: multicritical + "size: 4, warmup: 200, sweeps_between: 4"},
		"local": {fields: "model: {name: custom, dim: 2, beta: 0.3, terms: [{sites: [[0, 0], [1, 0]], coupling: 1}, " +
			"{sites: [[0, 0], [0, 1]], coupling: 1}, {sites: [[0, 0]], coupling: 0.3}]}, size: 4, warmup: 100, sweeps_between: 1"},
	} {
		const format = "%s, chains: 2048, snapshots: 8192, keep: false, each: {seed: {from: 1, to: %d, step: 1}}"
		run := newBench(t).Run(spec(fmt.Sprintf(format, test.fields, seedCount)))
		run.Rows("c", "table", "updates", updates)
		var energies, standardErrors []float64
		for _, row := range run.Rows("o", "table", "observable", "energy") {
			energy := row.Estimate("value")
			energies = append(energies, energy.Value)
			standardErrors = append(standardErrors, energy.Error)
		}
		expected := test.exactEnergy
		if expected == 0 {
			expected = stat.Mean(energies, nil)
		}
		meanSquares := map[string]float64{}
		for i, energy := range energies {
			deviations := (energy - expected) / standardErrors[i]
			meanSquares["the energy"] += deviations * deviations / seedCount
		}
		for _, row := range run.Rows("c", "equilibrium", "observable", "energy") {
			deviations := row["deviations"].(float64)
			meanSquares["the starts"] += deviations * deviations / seedCount
		}
		for name, meanSquare := range meanSquares {
			t.Logf("%s, %s: %.3f", updates, name, meanSquare)
			if math.Abs(meanSquare-1) > 3*math.Sqrt(2.0/seedCount) {
				t.Errorf("%s: the mean squared deviation of %s is %.2f errors, expected 1", updates, name, meanSquare)
			}
		}
	}
}
