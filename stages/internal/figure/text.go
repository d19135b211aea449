package figure

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Marks of style within a label are characters for private use, so that nobody's text is taken for
// markup. Each holds until the next.
const (
	upright, italic, raised, lowered = '\ue000', '\ue001', '\ue002', '\ue003'
)

// Italic marks a variable in a label.
func Italic(s string) string { return string(italic) + s + string(upright) }

// Sup marks a superscript.
func Sup(s string) string { return string(raised) + s + string(upright) }

// Sub marks a subscript.
func Sub(s string) string { return string(lowered) + s + string(upright) }

// Plain spells a label without its marks.
func Plain(label string) string {
	var plain strings.Builder
	for _, r := range runs(label) {
		switch r.mark {
		case raised:
			r.text = "^(" + r.text + ")"
		case lowered:
			r.text = "_" + r.text
		}
		plain.WriteString(r.text)
	}
	return plain.String()
}

// Symbol is what physicists write for a column or a field.
func Symbol(name string) string {
	name = strings.TrimPrefix(name, "model.")
	symbol, ok := map[string]string{
		"size": Italic("L"), "beta": Italic("β"), "h": Italic("h"), "tanh_k": "tanh " + Italic("K"), "tanh_j": "tanh " + Italic("J"),
		"j_at": Italic("J") + Sub("AT"), "xi_over_l": Italic("ξ") + "/" + Italic("L"), "binder_ratio": "Binder ratio",
	}[name]
	if ok {
		return symbol
	}
	return strings.ReplaceAll(name, "_", " ")
}

// Times adds a degeneracy above one to a label.
func Times(label string, degeneracy int) string {
	if degeneracy > 1 {
		return label + " ×" + strconv.Itoa(degeneracy)
	}
	return label
}

// shorten typesets a label, and keeps it to one line of at most n characters.
func shorten(label string, n int) string {
	label = TypesetOperators(label)
	runes := []rune(label)
	for i, r := range runes {
		if r < upright || r > lowered {
			if n--; n == 0 && i+1 < len(runes) {
				return string(runes[:i]) + "…"
			}
		}
	}
	return label
}

func shortened(labels []string, n int) (short []string) {
	for _, label := range labels {
		short = append(short, shorten(label, n))
	}
	return short
}

type run struct {
	mark rune
	text string
}

func runs(label string) []run {
	all := []run{{mark: upright}}
	for _, r := range label {
		switch {
		case r >= upright && r <= lowered:
			all = append(all, run{mark: r})
		case unicode.IsGraphic(r):
			all[len(all)-1].text += string(r)
		default: // which XML may not allow
			all[len(all)-1].text += " "
		}
	}
	return slices.DeleteFunc(all, func(r run) bool { return r.text == "" })
}
