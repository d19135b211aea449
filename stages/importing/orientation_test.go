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

func TestSamplesInColumnsAreNoticedWhenBothLengthsAreSquares(t *testing.T) {
	const side, siteCount, sampleCount = 8, 64, 400
	random, spins := rand.New(rand.NewPCG(5, 6)), make([]int8, siteCount)
	var samples []int8
	var energy float64
	getSpin := func(site, dx, dy int) float64 {
		return float64(spins[(site/side+dy+side)%side*side+(site+dx+side)%side])
	}
	for range sampleCount {
		for site := range 3 * siteCount {
			field := getSpin(site, 1, 0) + getSpin(site, -1, 0) + getSpin(site, 0, 1) + getSpin(site, 0, -1)
			spins[site%siteCount] = int8(math.Copysign(1, math.Tanh(0.35*field)+1-2*random.Float64()))
		}
		for site := range spins {
			energy -= getSpin(site, 0, 0) * (getSpin(site, 1, 0) + getSpin(site, 0, 1)) / (sampleCount * siteCount)
		}
		samples = append(samples, spins...)
	}
	bench := stagetest.New(t, Kind, observe.Kind)
	bench.File = filepath.Join(t.TempDir(), "test.yaml")
	getTransposed := func(i int) int8 { return samples[i%sampleCount*siteCount+i/sampleCount] }
	for name, content := range map[string][]byte{
		"rows.npy":    encodeArray("|i1", false, func(i int) int8 { return samples[i] }, sampleCount, siteCount),
		"columns.npy": encodeArray("|i1", false, getTransposed, siteCount, sampleCount),
	} {
		if err := os.WriteFile(filepath.Join(filepath.Dir(bench.File), name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const spec = "stages: {data: {kind: import, dim: 2, path: %s}, means: {kind: observe, from: data}}"
	if _, err := bench.Load(fmt.Sprintf(spec, "columns.npy")); !strings.Contains(fmt.Sprint(err), "set size to 8 if") {
		t.Errorf("got the error %v", err)
	}
	for _, fields := range []string{"rows.npy", "columns.npy, size: 8"} {
		actual := bench.Run(fmt.Sprintf(spec, fields)).Rows("means", "table", "observable", "energy")[0].Estimate("value")
		if math.Abs(actual.Value-energy) > 1e-9 {
			t.Errorf("%s: the energy is %g, expected %g", fields, actual.Value, energy)
		}
	}
}
