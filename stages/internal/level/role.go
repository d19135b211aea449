package level

import (
	"fmt"
	"math"
	"slices"

	"blockspin/stages/internal/mode"
	"blockspin/stages/internal/stats"
)

// The roles of a level.
const (
	Primary      = "primary"
	Descendant   = "descendant"
	Current      = "current"
	StressTensor = "stress-tensor"
	Undecided    = "undecided"
)

const (
	maxDerivativeOrder = 3
	// A level lies in the span of a derivative if that leaves less than inSpanResidual of its correlator, and outside
	// it if that leaves more than outOfSpanResidual.
	inSpanResidual, outOfSpanResidual = 0.15, 0.3
	// maxResidualError is the error up to which the largest size is preferred for the residual.
	maxResidualError = 0.03
	// maxDeviations is the number of errors within which a dimension agrees with a value.
	maxDeviations = 3.5
	// minResidualSide is the smallest side at which the contact terms of a first derivative are negligible.
	minResidualSide = 12
)

// Classification is a level's role, with the evidence for it.
type Classification struct {
	Role string
	// Derivatives holds the test against each derivative of a stronger level, and Parent is the one that passed.
	Derivatives []DerivativeTest
	Parent      *DerivativeTest
	// FluxVariation is the relative difference between the flux's correlators in two windows, or nil if not tested.
	FluxVariation *stats.Estimate
}

// DerivativeTest compares a level with a lattice derivative of another.
type DerivativeTest struct {
	*Level
	Order int
	// Residual is the part of the level's correlator that is left when the derivative is eliminated.
	Residual stats.Estimate
	// Gap is the difference of the two dimensions, which is Order for a descendant.
	Gap stats.Estimate
	// side is that of the size of Residual.
	side int
}

func (t DerivativeTest) isPassed() bool {
	isInSpan := math.Abs(t.Residual.Value)+2*t.Residual.Error < inSpanResidual
	return t.Role != Undecided && isInSpan &&
		!(t.Gap.Deviations(stats.Estimate{Value: float64(t.Order)}) > maxDeviations)
}

// isExcluded reports whether the level lies too low to be the derivative, or else outside its span. Where the
// dimensions would agree, the contact terms of a high derivative can imitate the latter, so it then needs a large size
// or a correlation of nearly zero.
func (t DerivativeTest) isExcluded() bool {
	const zeroTolerance = 0.02
	if t.Gap.Value+maxDeviations*t.Gap.Error < float64(t.Order) {
		return true
	}
	isOutOfSpan := math.Abs(t.Residual.Value)-2*t.Residual.Error > outOfSpanResidual
	isReliable := t.side >= minResidualSide*t.Order || math.Abs(t.Residual.Value-1) < zeroTolerance
	return isOutOfSpan && (isReliable || t.Gap.Deviations(stats.Estimate{Value: float64(t.Order)}) > maxDeviations)
}

// classify sets the level's Classification, after that of all stronger levels.
func (a *analysis) classify(level *Level) {
	level.Role = Undecided
	if level.fluxes == nil {
		a.testDerivatives(level)
	}
	if index := slices.IndexFunc(level.Derivatives, DerivativeTest.isPassed); index >= 0 {
		level.Role, level.Parent = Descendant, &level.Derivatives[index]
		return
	}
	if math.IsNaN(level.Fit.Value) {
		return
	}
	bound := a.ladder.getDimension() - 2 + float64(level.Spin)
	switch index := slices.IndexFunc(level.Derivatives, func(t DerivativeTest) bool { return !t.isExcluded() }); {
	case index >= 0:
		test := level.Derivatives[index]
		level.addNote("it may be the derivative of order %d of %s", test.Order, test.Name)
	case a.classifyConserved(level):
	case level.Spin < 0:
		level.addNote("it has no definite spin")
	case level.Spin > 0 && level.Fit.Value+maxDeviations*level.Fit.Error < bound:
		level.addNote("it lies below the unitarity bound %g of a primary of this spin", bound)
	default:
		level.Role = Primary
	}
}

func (level *Level) addNote(format string, args ...any) {
	if level.Note != "" {
		level.Note += "; "
	}
	level.Note += fmt.Sprintf(format, args...)
}

// testDerivatives tests the level against the derivatives of each stronger one of the same charges. Those of a
// descendant are among those of its primary.
func (a *analysis) testDerivatives(level *Level) {
	for _, parent := range a.levels[:level.index] {
		if !parent.SharesCharges(level.Multiplet) || parent.Role == Descendant {
			continue
		}
		for order := 1; order <= maxDerivativeOrder; order++ {
			// A derivative of order n changes the spin by at most n, and a scalar's has a spin of the parity of n.
			if level.Spin >= 0 && parent.Spin == 0 && (level.Spin > order || (order-level.Spin)%2 == 1) {
				continue
			}
			test := DerivativeTest{Level: parent, Order: order}
			test.Gap.Value = level.Fit.Value - parent.Fit.Value
			test.Gap.Error = math.Hypot(level.Fit.Error, parent.Fit.Error)
			test.Residual, test.side = a.ladder.findMostPrecise(maxResidualError, func(s Size) stats.Estimate {
				return level.computeResidual(s, parent, order).Estimate()
			})
			level.Derivatives = append(level.Derivatives, test)
		}
	}
}

// computeResidual returns the part of the level's correlator that a derivative of parent does not explain, or nil.
func (level *Level) computeResidual(s Size, parent *Level, order int) stats.Replicas {
	if s.GetSide() < minResidualSide {
		return nil
	}
	whole := level.correlate(s, anyClass, mode.MaxHarmonic)
	residual := level.sumComponents(s, anyClass, func(direction int, c *component) stats.Replicas {
		derivatives := listFields(parent.components[direction])
		for i := range derivatives {
			derivatives[i].Order = order
		}
		return c.correlate(s, direction, mode.MaxHarmonic, derivatives...)
	})
	if !whole.Significant() || residual == nil {
		return nil
	}
	return residual.Over(whole)
}
