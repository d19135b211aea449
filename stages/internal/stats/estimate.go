// Package stats gives numbers their error bars. Errors come from comparing independent chains,
// so they allow for autocorrelation of any length.
package stats

import (
	"fmt"
	"math"
	"strconv"
)

// Estimate is a value and its standard error. Whatever cannot be estimated is NaN.
type Estimate struct{ Value, Error float64 }

// Deviations is the distance between two independent estimates, in their joint error.
func (e Estimate) Deviations(other Estimate) float64 {
	if e.Value == other.Value {
		return 0
	}
	return math.Abs(e.Value-other.Value) / math.Sqrt(float64(e.Error*e.Error)+float64(other.Error*other.Error))
}

// String writes two digits of the error in brackets, as in 1.224(12) and 5.04(11)e-06.
func (e Estimate) String() string {
	if !(e.Error > 0) || math.IsInf(e.Error, 0) {
		return strconv.FormatFloat(e.Value, 'g', 6, 64)
	}
	if size := max(math.Abs(e.Value), e.Error); size < 1e-3 || e.Error >= 99.5 {
		exponent := math.Floor(math.Log10(size))
		scale := math.Pow(10, -exponent)
		return fmt.Sprintf("%ve%+03.0f", Estimate{e.Value * scale, e.Error * scale}, exponent)
	}
	decimals := 1 - int(math.Floor(math.Log10(e.Error/0.995)))
	if e.Error >= 0.995 {
		return fmt.Sprintf("%.*f(%.*f)", decimals, e.Value, decimals, e.Error)
	}
	return fmt.Sprintf("%.*f(%.0f)", decimals, e.Value, e.Error*math.Pow(10, float64(decimals)))
}
