package dataset

import (
	"math"
	"strconv"
	"strings"
)

// numberSpellings normalizes a decimal comma, a typographic minus, a Fortran exponent and digit grouping.
var numberSpellings = strings.NewReplacer(",", ".", "\u2212", "-", "d", "e", "\u00a0", "", "'", "", "(", "-", ")", "")

// ParseNumber returns the value of a number or a boolean, and NaN for any other text.
func ParseNumber(text string) float64 {
	if value, err := strconv.ParseFloat(text, 64); err == nil {
		return value
	}
	text = strings.ToLower(strings.Trim(text, " \t[]{}"))
	switch text {
	case "true", ".true.":
		return 1
	case "false", ".false.":
		return 0
	}
	// Spreadsheets write -1 as (1). An unmatched parenthesis is part of a tuple, and no sign.
	value, err := strconv.ParseFloat(numberSpellings.Replace(text), 64)
	if err != nil || strings.HasPrefix(text, "(") != strings.HasSuffix(text, ")") {
		return math.NaN()
	}
	return value
}

func isDigit(c byte) bool { return c-'0' < 10 }

// parseDecimal is ParseNumber at the precision of a float32. It parses the form -d.ddde+dd in half of strconv's time.
func parseDecimal(text string) float32 {
	rest, isNegative := strings.CutPrefix(text, "-")
	var digits uint64
	end, point := 0, -1
	for ; end < len(rest); end++ {
		if isDigit(rest[end]) {
			digits = 10*digits + uint64(rest[end]-'0')
			continue
		}
		if rest[end] != '.' || point >= 0 {
			break
		}
		point = end
	}
	digitCount, scale := end, 0
	if point >= 0 {
		digitCount, scale = end-1, end-1-point
	}
	if e := rest[end:]; len(e) == 4 && e[0]|0x20 == 'e' && (e[1] == '+' || e[1] == '-') && isDigit(e[2]) &&
		isDigit(e[3]) {
		scale += (int(e[1]) - ',') * int(10*(e[2]-'0')+e[3]-'0') // the comma lies between the two signs
		end += len(e)
	}
	if end < len(rest) || digitCount == 0 || digitCount > 19 {
		return float32(ParseNumber(text))
	}
	if isNegative {
		return float32(-float64(digits) / math.Pow10(scale))
	}
	return float32(float64(digits) / math.Pow10(scale))
}
