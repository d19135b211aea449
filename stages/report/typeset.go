package report

import (
	"cmp"
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"blockspin/stages/internal/figure"
)

// operatorColumns may hold the names of operators.
var operatorColumns = []string{"operator", "match", "parent", "known", "note"}

var columnSymbols = map[string]string{
	"delta": "Δ", "nu": figure.Italic("ν"), "omega": figure.Italic("ω"), "chi2": figure.Italic("χ") + figure.Sup("2"),
}

// typesetTable returns a copy of a table's lines with symbols for operators and for some column names.
func typesetTable(lines [][]Cell) [][]Cell {
	typeset := make([][]Cell, len(lines))
	for row, line := range lines {
		typeset[row] = slices.Clone(line)
		for column, cell := range line {
			if symbol, ok := columnSymbols[cell.Text]; ok && row == 0 {
				typeset[row][column].Text = symbol
			} else if row > 0 && slices.Contains(operatorColumns, lines[0][column].Text) {
				typeset[row][column].Text = figure.TypesetOperators(cell.Text)
			}
		}
	}
	return typeset
}

// renderLabel converts a label's style marks to HTML elements.
func renderLabel(label string) g.Node {
	return g.Map(figure.SplitSpans(label), func(span figure.Span) g.Node {
		switch text := g.Text(span.Text); span.Style {
		case figure.ItalicStyle:
			return h.Var(text)
		case figure.SuperscriptStyle:
			return h.Sup(text)
		case figure.SubscriptStyle:
			return h.Sub(text)
		default:
			return text
		}
	})
}

var latexSymbols = map[rune]string{
	'σ': `\sigma `, 'ε': `\epsilon `, 'τ': `\tau `, 'φ': `\phi `, 'Φ': `\Phi `, 'Δ': `\Delta `, 'ν': `\nu `,
	'ω': `\omega `, 'χ': `\chi `, '∂': `\partial `, '′': `'`, '″': `''`, '−': `-`, '+': `+`,
}

// formatLaTeXLabel sets a label's styled spans and mathematical symbols in math mode, and escapes the rest.
func formatLaTeXLabel(label string) string {
	var out, formula strings.Builder
	var text []rune
	flushParts := func() {
		if formula.Len() > 0 {
			out.WriteString("$" + strings.TrimSpace(formula.String()) + "$")
		}
		out.WriteString(latexEscaper().Replace(string(text)))
		formula.Reset()
		text = nil
	}
	appendFormula := func(code string) {
		if text != nil {
			flushParts()
		}
		formula.WriteString(code)
	}
	for _, span := range figure.SplitSpans(label) {
		// Only letters, digits and commas enter a formula unchanged, so that no user's text becomes a command.
		isFormula := span.Style != figure.UprightStyle && !strings.ContainsFunc(span.Text, func(r rune) bool {
			return latexSymbols[r] == "" && r != ',' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z')
		})
		opening := map[figure.Style]string{figure.SuperscriptStyle: "^{", figure.SubscriptStyle: "_{"}[span.Style]
		if isFormula && opening != "" {
			appendFormula(opening + span.Text + "}")
			continue
		}
		for _, r := range span.Text {
			if symbol := latexSymbols[r]; isFormula || symbol != "" && (r != '+' || formula.Len() > 0) {
				appendFormula(cmp.Or(symbol, string(r)))
			} else {
				text = append(text, r)
			}
		}
	}
	flushParts()
	return out.String()
}
