package report

import (
	"strings"
	"testing"

	"blockspin/artifacts"
	"blockspin/stages/internal/figure"
)

func TestLaTeXJoinsErrorsAndEscapesText(t *testing.T) {
	table := artifacts.NewTable("name_1", "delta", "error", "empty")
	table.Add(`[50% & \x]`, 1.2241, 0.0123)
	table.Add("$", -5.04e-6, 1.1e-7)
	const want = `\begin{tabular}{lr}
\hline
name\_1 & $\Delta$ \\
\hline
{[}50\% \& \textbackslash{}x] & $1.224(12)$ \\
\$ & $-5.04(11)\times10^{-6}$ \\
\hline
\end{tabular}
`
	if got := string(latex(Readable(table))); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestSpectrumIsSortedAndTypesetInLaTeX(t *testing.T) {
	table := artifacts.NewTable("seed", "operator", "match", "delta")
	table.Add(1, "O4", "ds2-t2_x", nil)
	table.Add(1, "O3", "epsilon'", 3.8)
	table.Add(1, "O2", "dd sigma", 2.5)
	table.Add(2, "O1", "dsigma_x", 1.5)
	const expected = `seed & operator & match & $\Delta$ \\
\hline
$1$ & $O_{2}$ & $\partial ^{2}\sigma$ & $2.5$ \\
$1$ & $O_{3}$ & $\epsilon '$ & $3.8$ \\
$1$ & $O_{4}$ & $\partial _{x}$($s^{2}-t^{2}$) &  \\
$2$ & $O_{1}$ & $\partial _{x}\sigma$ & $1.5$ \\
`
	if actual := string(latex(Readable(table))); !strings.Contains(actual, expected) {
		t.Errorf("got\n%s", actual)
	}
}

func TestVerdictNamesTheCouplingAndTheExponent(t *testing.T) {
	table := artifacts.NewTable("coupling", "verdict", "value", "error", "nu", "nu_error", "note")
	table.Add("beta", "continuous", 0.44071, 0.00012, 1.003, 0.021)
	sentence, _ := describeTransition(figure.Result{Tables: map[string]*artifacts.Table{"transition": table}})
	if actual := figure.Plain(sentence); actual != "The transition is continuous, at β = 0.44071(12), with ν = 1.003(21)." {
		t.Errorf("got %q", actual)
	}
}
