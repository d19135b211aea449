package figure

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"
)

// Axis is one of a chart's two.
type Axis struct {
	Label string
	// Log leaves out what is not positive.
	Log bool
	// FromZero keeps zero on the axis.
	FromZero bool
	// Names makes it a list, with a name at each of 0, 1, ...
	Names []string
	// At replaces the ticks.
	At []float64
}

func (a Axis) shows(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) && (!a.Log || x > 0) }

// span covers the values, and a little more.
func (a Axis) span(values []float64) (low, high float64) {
	if a.Names != nil {
		return -0.6, float64(len(a.Names)) - 0.4
	}
	low, high = slices.Min(values), slices.Max(values)
	if a.Log {
		margin := max(math.Pow(high/low, 0.06), 1.08)
		return low / margin, high * margin
	}
	if a.FromZero {
		low = min(low, 0)
	}
	margin := 0.06 * (high - low)
	if margin <= 1e-12*math.Abs(high) {
		margin = 0.1 * max(math.Abs(high), 1e-3)
	}
	return low - margin, high + margin
}

// tick has no label if it is a minor one.
type tick struct {
	value float64
	label string
}

// ruler is an axis that has been fitted to its values.
type ruler struct {
	Axis
	low, high float64
	ticks     []tick
}

func (a Axis) fit(values []float64) ruler {
	r := ruler{Axis: a}
	switch r.low, r.high = a.span(values); {
	case a.Names != nil:
		for i, name := range shortened(a.Names, 24) {
			r.ticks = append(r.ticks, tick{float64(i), name})
		}
	case a.At != nil:
		for _, x := range slices.Sorted(slices.Values(a.At)) {
			r.ticks = append(r.ticks, tick{x, spell(x, -1)})
		}
	case a.Log:
		r.ticks = logTicks(r.low, r.high)
	default:
		r.ticks = linearTicks(r.low, r.high)
	}
	return r
}

// share is how far along the axis a value lies. What is beyond an end lies at it.
func (r ruler) share(x float64) vg.Length {
	if !(x > r.low) {
		return 0
	} else if x = min(x, r.high); r.Log {
		return vg.Length(math.Log(x/r.low) / math.Log(r.high/r.low))
	}
	return vg.Length((x - r.low) / (r.high - r.low))
}

// thin drops the labels that would touch the one before, along an axis of this length.
func (r ruler) thin(length vg.Length) {
	free := -length
	for i, t := range r.ticks {
		if at, half := r.share(t.value)*length, widest(t.label)/2; at-half < free {
			r.ticks[i].label = ""
		} else if t.label != "" {
			free = at + half + 3
		}
	}
}

func (r ruler) widestLabel() (width vg.Length) {
	for _, t := range r.ticks {
		width = max(width, widest(t.label))
	}
	return width
}

func spell(x float64, decimals int) string {
	return strings.Replace(strconv.FormatFloat(x+0, 'f', decimals, 64), "-", "−", 1)
}

func scientific(mantissa string, exponent int) string {
	return strings.TrimPrefix(mantissa+"×", "1×") + "10" + Sup(spell(float64(exponent), 0))
}

// linearTicks are three to seven multiples of 1, 2 or 5 times a power of ten.
func linearTicks(low, high float64) (ticks []tick) {
	exponent := int(math.Floor(math.Log10((high - low) / 3)))
	step := math.Pow10(exponent)
	for _, factor := range []float64{5, 2, 1} {
		if factor*step <= (high-low)/3 {
			step *= factor
			break
		}
	}
	size := int(math.Floor(math.Log10(max(-low, high))))
	for k := math.Ceil(low / step); k*step <= high; k++ {
		label := spell(k*step, max(-exponent, 0))
		if size < -4 || size > 4 {
			if label = scientific(spell(k*step/math.Pow10(size), max(size-exponent, 0)), size); k == 0 {
				label = "0"
			}
		}
		ticks = append(ticks, tick{k * step, label})
	}
	return ticks
}

func logTicks(low, high float64) (ticks []tick) {
	decades := math.Log10(high / low)
	if decades < 0.8 {
		return linearTicks(low, high)
	}
	for exponent := int(math.Floor(math.Log10(low))); math.Pow10(exponent) <= high; exponent++ {
		for digit := 1; digit < 10 && (digit == 1 || decades < 7); digit++ {
			t := tick{value: float64(digit) * math.Pow10(exponent)}
			if digit == 1 && exponent%int(1+decades/8) == 0 || decades < 2 && (digit == 2 || digit == 5) {
				if t.label = scientific(strconv.Itoa(digit), exponent); low > 1e-3 && high < 1e4 {
					t.label = spell(t.value, max(-exponent, 0))
				}
			}
			if t.value >= low && t.value <= high {
				ticks = append(ticks, t)
			}
		}
	}
	return ticks
}
