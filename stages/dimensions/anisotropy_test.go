package dimensions

import (
	"strings"
	"testing"

	"blockspin/stages/internal/stagetest"
	"blockspin/stages/internal/stats"
)

// With j_at = 0.3 the flow to the XY point is so slow that its tensor is split by 0.16 at every size in reach.
func TestErrorsOfTensorsCoverTheAnisotropy(t *testing.T) {
	run := newBench(t).Run(`stages:
  ladder: {kind: sample, model: {name: ashkin-teller, j_at: 0.3, h: 2.861}, snapshots: 6e4, keep: false, each: {size: [6, 8, 12]}}
  correlators: {kind: correlate, from: ladder, block: [2, 2, 4], stride: [2, 2, 4]}
  spectrum: {kind: dimensions, from: correlators}`)
	row := run.Rows("spectrum", "table", "match", "st")[0]
	tensor, note := row.Estimate("delta"), row["note"].(string)
	if tensor.Deviations(stats.Estimate{Value: 1.23629}) > 2 || !strings.Contains(note, "anisotropy of 0.3") {
		t.Errorf("st is %v with the note %q, expected 1.236 and the anisotropy", tensor, note)
	}
	stagetest.Agrees(t, "sigma", run.Rows("spectrum", "table", "match", "sigma")[0].Estimate("delta"), 0.519088, 0.05)
}
