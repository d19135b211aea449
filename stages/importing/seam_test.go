package importing

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"blockspin/stages/internal/stagetest"
	"blockspin/stages/observe"
)

const seamSampleCount, seamRowCount, seamColumnCount = 400, 6, 8

// sampleIsingStrips returns heat-bath samples at beta = 0.35, whose columns may have open ends, and their mean energy.
func sampleIsingStrips(areColumnsOpen bool) (samples []int8, energy float64) {
	const siteCount = seamRowCount * seamColumnCount
	random, spins := rand.New(rand.NewPCG(3, 4)), make([]int8, siteCount)
	getSpin := func(row, column int) float64 {
		if areColumnsOpen && (row < 0 || row == seamRowCount) {
			return 0
		}
		return float64(spins[(row+seamRowCount)%seamRowCount*seamColumnCount+(column+seamColumnCount)%seamColumnCount])
	}
	for range seamSampleCount {
		for step := range 10 * siteCount {
			row, column := step%siteCount/seamColumnCount, step%seamColumnCount
			field := getSpin(row-1, column) + getSpin(row+1, column) + getSpin(row, column-1) + getSpin(row, column+1)
			spins[step%siteCount] = int8(math.Copysign(1, math.Tanh(0.35*field)+1-2*random.Float64()))
		}
		for site := range spins {
			row, column := site/seamColumnCount, site%seamColumnCount
			energy -= getSpin(row, column) * (getSpin(row+1, column) + getSpin(row, column+1)) / (seamSampleCount * siteCount)
		}
		samples = append(samples, spins...)
	}
	return samples, energy
}

func TestBoundaryIsTestedAgainstTheSeams(t *testing.T) {
	for _, c := range []struct {
		areColumnsOpen     bool
		boundary, expected string
	}{
		{false, "periodic", ""},
		{true, "[open, periodic]", ""},
		{true, "periodic", "boundary: axis 1 of a sample is not periodic"},
		{true, "open", "boundary: axis 2 of a sample is periodic"},
		{true, "[open, open, open]", "boundary: has 3 values"},
	} {
		bench := stagetest.New(t, Kind, observe.Kind)
		bench.File = filepath.Join(t.TempDir(), "test.yaml")
		samples, energy := sampleIsingStrips(c.areColumnsOpen)
		content := encodeArray("|i1", false, func(i int) int8 {
			return samples[i]
		}, seamSampleCount, seamRowCount, seamColumnCount)
		if err := os.WriteFile(filepath.Join(filepath.Dir(bench.File), "strips.npy"), content, 0o600); err != nil {
			t.Fatal(err)
		}
		spec := "stages: {data: {kind: import, path: strips.npy, dim: 2, fields: 1, boundary: " + c.boundary + "}, means: " +
			"{kind: observe, from: data}}"
		if c.expected != "" {
			if _, err := bench.Load(spec); !strings.Contains(fmt.Sprint(err), c.expected) {
				t.Errorf("boundary %s: got %v, expected %q", c.boundary, err, c.expected)
			}
			continue
		}
		if actual := bench.Run(spec).Rows("means", "table", "observable",
			"energy")[0].Estimate("value").Value; math.Abs(actual-energy) > 1e-9 {
			t.Errorf("boundary %s: energy %g, expected %g", c.boundary, actual, energy)
		}
	}
}
