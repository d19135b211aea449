package report

import (
	"bytes"
	"slices"
	"strings"
	"sync"
)

// Brackets and stars are braced because a row may start with one, after \\. Hyphens and quotes are
// kept from joining into other signs.
var latexEscapes = []string{
	`\`, `\textbackslash{}`, `{`, `\{`, `}`, `\}`, `$`, `\$`, `&`, `\&`, `#`, `\#`, `%`, `\%`, `_`, `\_`,
	`^`, `\textasciicircum{}`, `~`, `\textasciitilde{}`, `<`, `\textless{}`, `>`, `\textgreater{}`, `|`, `\textbar{}`,
	`[`, `{[}`, `*`, `{*}`, `--`, `-{}-{}`, "`", "{}`",
}

var latexEscaper = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer(latexEscapes...) })

// latex is a tabular environment that needs no package.
func latex(lines [][]Cell) []byte {
	lines = typesetTable(lines)
	out := bytes.NewBufferString(`\begin{tabular}{`)
	for i := range lines[0] {
		out.WriteString(map[bool]string{false: "l", true: "r"}[holdsNumbers(lines, i)])
	}
	out.WriteString("}\n\\hline\n")
	for r, line := range lines {
		cells := make([]string, len(line))
		for i, cell := range line {
			cells[i] = formatLaTeXLabel(cell.Text)
			if mantissa, exponent := cell.power(); cell.IsNumber && exponent != "" {
				cells[i] = "$" + mantissa + `\times10^{` + exponent + "}$"
			} else if cell.IsNumber {
				cells[i] = "$" + cell.Text + "$"
			}
		}
		if out.WriteString(strings.Join(cells, " & ") + " \\\\\n"); r == 0 || r == len(lines)-1 {
			out.WriteString("\\hline\n")
		}
	}
	out.WriteString("\\end{tabular}\n")
	return out.Bytes()
}

func holdsNumbers(lines [][]Cell, column int) bool {
	return slices.ContainsFunc(lines, func(line []Cell) bool { return line[column].IsNumber })
}
