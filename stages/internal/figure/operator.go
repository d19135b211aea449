package figure

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// operatorPattern matches an operator's name within text: derivatives, a base, primes, and components.
var operatorPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b(d{1,3} ?)?(sigma|epsilon|tau|[Pp]hi|s2[-+]t2|st|current|tensor|[ASJT]|O\d+)` +
		`('*)((?:_[a-z0-9]{1,3})*)(\w*)`)
})

var operatorSymbols = map[string]string{
	"sigma": Italic("σ"), "epsilon": Italic("ε"), "tau": Italic("τ"), "phi": Italic("φ"), "Phi": "Φ",
	"current": Italic("J"), "tensor": Italic("t"),
	"s2-t2": Italic("s") + Sup("2") + "−" + Italic("t") + Sup("2"),
	"s2+t2": Italic("s") + Sup("2") + "+" + Italic("t") + Sup("2"),
}

// TypesetOperators replaces the names of operators in a label by their symbols, as dsigma_x by ∂_x σ and O2 by O_2.
// Names that are also words or single letters are replaced only if they start the label or have a derivative or an
// index.
func TypesetOperators(label string) string {
	return operatorPattern().ReplaceAllStringFunc(label, func(name string) string {
		match := operatorPattern().FindStringSubmatch(name)
		order, base, primes := len(strings.TrimSpace(match[1])), match[2], len(match[3])
		indices := strings.Split(match[4], "_")[1:]
		isWord := base == "current" || base == "tensor" || base == "st" || len(base) == 1
		rest, startsLabel := strings.CutPrefix(label, name)
		isAlone := startsLabel && (rest == "" || strings.HasPrefix(rest, " ×")) || strings.Contains(label, "("+name+")")
		// dtau is the Ashkin-Teller model's time step.
		if match[5] != "" || match[1]+base == "dtau" || isWord && order == 0 && len(indices) == 0 && !isAlone {
			return name
		}
		symbol, isListed := operatorSymbols[base]
		if number, isLearned := strings.CutPrefix(base, "O"); isLearned {
			symbol, indices = Italic("O"), append([]string{number}, indices...)
		} else if !isListed {
			symbol = Italic(base)
		}
		symbol += strings.Repeat("″", primes/2) + strings.Repeat("′", primes%2)
		derivative := [...]string{"", "∂", "∂" + Sup("2"), "∂" + Sup("3")}[order]
		last := len(indices) - 1
		if order == 1 && last >= 0 && slices.Contains([]string{"x", "y", "z", "w"}, indices[last]) {
			derivative, indices = derivative+Sub(indices[last]), indices[:last]
		}
		if order > 0 && (base == "st" || strings.HasPrefix(base, "s2")) {
			symbol = "(" + symbol + ")"
		}
		if len(indices) > 0 {
			symbol += Sub(strings.Join(indices, ","))
		}
		return derivative + symbol
	})
}

// Style is how a Span is set.
type Style rune

// The styles of a label's spans.
const (
	UprightStyle     Style = upright
	ItalicStyle      Style = italic
	SuperscriptStyle Style = raised
	SubscriptStyle   Style = lowered
)

// Span is a part of a label in one style.
type Span struct {
	Style Style
	Text  string
}

// SplitSpans divides a label at its style marks, for output formats other than figures.
func SplitSpans(label string) (spans []Span) {
	for _, r := range runs(label) {
		spans = append(spans, Span{Style(r.mark), r.text})
	}
	return spans
}
