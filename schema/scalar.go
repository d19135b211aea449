package schema

import (
	"encoding"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

var (
	decimal      = compileLazily(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	commaDecimal = compileLazily(`^[-+]?[\d.]+,[\d,.eE+-]+$`)
)

// booleanWords alternate between false and true.
var booleanWords = []string{"false", "true", "no", "yes", "off", "on"}

// parseNumber reads decimals only, so 010 is ten and not YAML's eight.
func parseNumber(text string) (float64, error) {
	plain := strings.ReplaceAll(strings.TrimSpace(text), "_", "")
	if !decimal().MatchString(plain) {
		if commaDecimal().MatchString(plain) {
			return 0, fmt.Errorf("%q has a comma; write a decimal point, and nothing or _ between thousands", text)
		}
		return 0, fmt.Errorf("%q is not a finite decimal number", text)
	}
	x, err := strconv.ParseFloat(plain, 64)
	if err != nil {
		return 0, fmt.Errorf("%s is too large", text)
	}
	return x + 0, nil // -0 + 0 is 0, so that both give one key
}

// setScalar stores text in v, within the tag's min, max, above, below or enum.
func setScalar(v reflect.Value, text string, tag reflect.StructTag) error {
	switch own := v.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return own.UnmarshalText([]byte(text))
	case *time.Duration:
		least, _ := time.ParseDuration(tag.Get("min")) // tags are the program's own
		var err error
		if *own, err = time.ParseDuration(text); err != nil || *own < least || *own > 365*24*time.Hour {
			return fmt.Errorf("expected a time such as 90s, 10m or 48h, from %v to a year, not %q", least, text)
		}
		return nil
	}
	switch v.Kind() {
	case reflect.String:
		if enum := tag.Get("enum"); enum != "" {
			choices := strings.Split(enum, ",")
			i := findWord(text, choices)
			if i < 0 {
				return fmt.Errorf("unknown value %q; %s", text, Suggest(text, choices))
			}
			text = choices[i]
		}
		v.SetString(text)
		return nil
	case reflect.Bool:
		i := findWord(text, booleanWords)
		if i < 0 {
			return fmt.Errorf("%q is neither true nor false", text)
		}
		v.SetBool(i%2 == 1)
		return nil
	}
	x, err := parseNumber(text)
	if err != nil {
		return err
	}
	if err := checkRange(x, text, tag); err != nil {
		return err
	}
	switch {
	case v.CanFloat():
		v.SetFloat(x)
	case x != math.Trunc(x):
		return fmt.Errorf("%s is not a whole number", text)
	case math.Abs(x) >= 1<<53:
		return fmt.Errorf("%s is too large; whole numbers must be below 2^53", text)
	default:
		v.SetInt(int64(x))
	}
	return nil
}

// bounds are the tags that limit a number, with their names in messages and in JSON Schema.
var bounds = []struct {
	tag, words, keyword string
	holds               func(x, limit float64) bool
}{
	{"min", "at least", "minimum", func(x, limit float64) bool { return x >= limit }},
	{"above", "above", "exclusiveMinimum", func(x, limit float64) bool { return x > limit }},
	{"max", "at most", "maximum", func(x, limit float64) bool { return x <= limit }},
	{"below", "below", "exclusiveMaximum", func(x, limit float64) bool { return x < limit }},
}

func checkRange(x float64, text string, tag reflect.StructTag) error {
	for _, b := range bounds {
		if limit, err := strconv.ParseFloat(tag.Get(b.tag), 64); err == nil && !b.holds(x, limit) {
			return fmt.Errorf("must be %s %s, not %s", b.words, tag.Get(b.tag), text)
		}
	}
	return nil
}

// compileLazily is compiled when it is first used, so that a run with nothing to do does not wait for it.
func compileLazily(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

// CheckNumber says why a field with the given tags could not be set to x.
func CheckNumber(x float64, tag reflect.StructTag) error {
	return setScalar(reflect.ValueOf(new(float64)).Elem(), Text(x), tag)
}
