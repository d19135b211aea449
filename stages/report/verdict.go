package report

import (
	"fmt"
	"math"
	"strings"
	"unicode"

	"blockspin/runner"
	"blockspin/stages/internal/figure"
	"blockspin/stages/internal/scaling"
	"blockspin/stages/internal/stats"
)

var verdictPhrases = map[scaling.Verdict]string{
	scaling.Continuous:    "The transition is continuous",
	scaling.FirstOrder:    "The transition is first order",
	scaling.CriticalPhase: "There is a critical phase",
	scaling.NoTransition:  "There is no transition in the sampled range",
	scaling.Undecided:     "The data do not decide the nature of the transition",
}

// describeTransition returns the verdict in a result's main table or its table "transition" as a sentence, or "".
func describeTransition(result figure.Result) (sentence string, verdict scaling.Verdict) {
	for _, row := range append(result.Rows("transition"), result.Rows(runner.MainTable)...) {
		verdict = scaling.Verdict(row.Text("verdict"))
		if sentence = verdictPhrases[verdict]; sentence == "" {
			continue
		}
		coupling := stats.Estimate{Value: row.Number("value"), Error: row.Number("error")}
		if !math.IsNaN(coupling.Value) && (verdict == scaling.Continuous || verdict == scaling.FirstOrder) {
			sentence += fmt.Sprintf(", at %s = %v", figure.Symbol(row.Text("coupling")), coupling)
		}
		if nu := (stats.Estimate{Value: row.Number("nu"), Error: row.Number("nu_error")}); !math.IsNaN(nu.Value) {
			sentence += fmt.Sprintf(", with %s = %v", figure.Italic("ν"), nu)
		}
		if len(result.Rows(runner.MainTable)) == 0 && verdict != scaling.Continuous {
			sentence += ", so no spectrum is given"
		}
		if note := []rune(strings.TrimPrefix(row.Text("note"), string(verdict)+": ")); len(note) > 0 {
			note[0] = unicode.ToUpper(note[0])
			sentence += ". " + strings.TrimSuffix(string(note), ".")
		}
		return sentence + ".", verdict
	}
	return "", ""
}
