package mcrg

import (
	"fmt"
	"strings"
	"testing"

	"blockspin/stages/internal/stagetest"
	"blockspin/stages/sample"
)

func runIsing(t *testing.T, beta float64, snapshots string) stagetest.Run {
	return stagetest.New(t, sample.Kind, Kind).Run(fmt.Sprintf(`stages:
  c: {kind: sample, model: {name: ising, beta: %v}, size: 32, snapshots: %s, chains: 512, keep: false}
  m: {kind: mcrg, from: c}`, beta, snapshots))
}

func TestCorpusThatIsNotCriticalHasNoExponents(t *testing.T) {
	for beta, expected := range map[float64]string{
		0.3:  "disordered phase; the critical beta is above 0.3",
		0.43: "disordered phase; the critical beta is above 0.43, near 0.44",
		0.46: "an ordered phase; the critical beta is below 0.46, near 0.4",
	} {
		run := runIsing(t, beta, "4e3")
		for _, row := range run.Rows("m", "table") {
			if row["value"] != nil || !strings.Contains(fmt.Sprint(row["note"]), expected) {
				t.Errorf("beta = %v: got %v", beta, row)
			}
		}
		stagetest.Agrees(
			t, "the corpus's own coupling", run.Rows("m", "score", "y_t", nil)[0].Estimate("nearest"), beta, 0.005,
		)
	}
}

func TestSmallOffsetIsReweightedAway(t *testing.T) {
	// As sampled, y_h would be 0.012 too low.
	row := runIsing(t, 0.4382, "4e4").Rows("m", "table", "step", 3, "exponent", "y_h")[0]
	stagetest.Agrees(t, "y_h", row.Estimate("value"), 1.875, 0.004)
}
