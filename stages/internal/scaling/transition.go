package scaling

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"blockspin/stages/internal/stats"
)

// Verdict is the kind of a transition.
type Verdict string

// The verdicts. CriticalPhase is a range of couplings with power laws.
const (
	Continuous    Verdict = "continuous"
	FirstOrder    Verdict = "first-order"
	CriticalPhase Verdict = "critical-phase"
	NoTransition  Verdict = "none"
	Undecided     Verdict = "undecided"
)

// minResponse is the least effective 1/nu of a critical point. Marginal flows show less.
const minResponse = 0.5

// minGlassResponse replaces it for a spin glass, whose 1/nu is 0.4 in three dimensions.
const minGlassResponse = 0.2

// Transition is the result of AnalyzeTransition.
type Transition struct {
	Verdict Verdict
	// Note gives the reason for the verdict, unless that is Continuous with a good fit.
	Note string
	// Coupling is where the transition is, or where the critical phase ends. It is empty unless the data
	// reach it. InverseNu and Omega are empty unless the verdict is Continuous.
	Coupling, InverseNu Fit
	Omega               stats.Estimate
	// Guess is where to sample next. It is NaN if the verdict is NoTransition.
	Guess float64
	// Peaks, Flows and Evidence are what the verdict rests on.
	Peaks    []Peak
	Flows    []Flow
	Evidence []Evidence
}

// Evidence is one test, from Size and LargerSize. Size is 0 for a test of one size.
type Evidence struct {
	Test             string
	Size, LargerSize int
	stats.Estimate
	// Expected says what each kind of transition gives.
	Expected string
}

// AnalyzeTransition takes one curve for each size, in ascending order, and the dimension of space.
func AnalyzeTransition(curves []Curve, dimension int) Transition {
	t := Transition{Coupling: NewEmptyFit(""), InverseNu: NewEmptyFit(""), Guess: math.NaN()}
	t.Omega = t.Coupling.Estimate
	if len(curves) < 2 {
		t.Verdict, t.Note = Undecided, "fewer than two sizes have a result"
		return t
	}
	t.Peaks, t.Flows = listPeaks(curves), listFlows(curves, dimension)
	heat := analyzeHeat(t.Peaks, dimension)
	t.Evidence = heat.listEvidence()
	if heat.isFirstOrder() {
		t.setFirstOrder(curves, heat)
		return t
	}
	starts := t.listStarts(curves)
	found, ok := searchCrossing(curves, starts)
	var test fixedPointTest
	if ok {
		test = testFixedPoint(found.curves, found.Coupling.Value, dimension)
		t.Evidence = append(t.Evidence, test.listEvidence()...)
		if test.isRelevant() {
			t.setCrossing(found, test, heat)
			return t
		}
	}
	switch {
	// The ratios of a spin glass barely separate below its transition, which would pass for a critical phase.
	case !curves[0].IsGlassy && t.setCriticalPhase(curves, dimension):
	case ok && test.response.Value > test.minResponse:
		t.Verdict, t.Coupling, t.Guess = Undecided, found.Coupling, found.Coupling.Value
		t.Note = fmt.Sprintf("the ratios cross, but their effective 1/nu of %v does not show a critical point; "+
			"more snapshots and sizes up to %d would settle it", test.response, 2*test.largerSize)
	default:
		t.setUnlocated(curves, starts[0])
	}
	return t
}

// listFlows returns the flow at each coupling that some size was sampled at.
func listFlows(curves []Curve, dimension int) (flows []Flow) {
	var couplings []float64
	for _, curve := range curves {
		couplings = append(couplings, curve.Couplings...)
	}
	slices.Sort(couplings)
	// Closer couplings than this would repeat the same samples.
	minSpacing := curves[len(curves)-1].Width / 2
	for _, coupling := range slices.Compact(couplings) {
		isSampled := slices.Contains(curves[len(curves)-1].Couplings, coupling)
		if !isSampled && len(flows) > 0 && coupling-flows[len(flows)-1].Coupling < minSpacing {
			continue
		}
		if flow, ok := measureFlow(curves, coupling, dimension); ok {
			flows = append(flows, flow)
		}
	}
	return flows
}

// getSign is 0 unless the rate is three errors from zero.
func (f Flow) getSign() float64 {
	if math.Abs(f.Rate.Value) <= 3*f.Rate.Error {
		return 0
	}
	return math.Copysign(1, f.Rate.Value)
}

// findSignChange returns the two flows with opposite signs that have no other sign between them.
func findSignChange(flows []Flow) (before, after Flow, ok bool) {
	signed := slices.DeleteFunc(slices.Clone(flows), func(f Flow) bool { return f.getSign() == 0 })
	for i := 1; i < len(signed); i++ {
		if signed[i-1].getSign() != signed[i].getSign() {
			return signed[i-1], signed[i], true
		}
	}
	return before, after, false
}

// listStarts returns where to search for a crossing, the best guess first.
func (t *Transition) listStarts(curves []Curve) (starts []float64) {
	before, after, changes := findSignChange(t.Flows)
	if changes {
		share := before.Rate.Value / (before.Rate.Value - after.Rate.Value)
		starts = append(starts, before.Coupling+share*(after.Coupling-before.Coupling))
	}
	if len(t.Peaks) > 0 {
		starts = append(starts, t.Peaks[len(t.Peaks)-1].Coupling)
	}
	largest := curves[len(curves)-1]
	starts = append(starts, slices.MaxFunc(largest.Couplings, func(a, b float64) int {
		return cmp.Compare(largest.Evaluate(a).Variance[0], largest.Evaluate(b).Variance[0])
	}))
	if changes {
		starts = append(starts, before.Coupling, after.Coupling)
	}
	// Without an order parameter, nothing shows on which side of the transition a coupling is.
	if len(t.Flows) == 0 {
		starts = append(starts, largest.Couplings...)
	}
	return starts
}

// setFirstOrder extrapolates the last two peaks in the inverse volume. A quarter of that step is the error.
func (t *Transition) setFirstOrder(curves []Curve, heat heatAnalysis) {
	small, large := t.Peaks[len(t.Peaks)-2], t.Peaks[len(t.Peaks)-1]
	volumeRatio := math.Pow(float64(large.Size)/float64(small.Size), float64(heat.dimension))
	step := (large.Coupling - small.Coupling) / (volumeRatio - 1)
	t.Verdict, t.Guess = FirstOrder, large.Coupling+step
	t.Note = heat.describe()
	if len(selectReaching(curves, t.Guess)) >= 2 {
		t.Coupling.Estimate = stats.Estimate{Value: t.Guess, Error: math.Hypot(step/4, large.Width/10)}
		t.Coupling.Sizes = []int{small.Size, large.Size}
	}
}

func (t *Transition) setCrossing(found crossing, test fixedPointTest, heat heatAnalysis) {
	t.Coupling, t.Guess = found.Coupling, found.Coupling.Value
	t.Verdict = Undecided
	switch {
	case test.mayBeFirstOrder(heat) && !heat.isConverging() && !test.hasAgreeingRatios():
		t.Note = test.describeWeakFirstOrder(heat)
	case test.isCrossover(found.Coupling):
		t.Coupling.widenExtrapolation(max(t.Coupling.Error, test.mismatch.Value*test.width))
		t.Note = fmt.Sprintf("the ratios of sizes %d and %d cross %.2g apart, as in a crossover; "+
			"sizes of %d and more would settle it", test.size, test.largerSize, test.mismatch.Value*test.width, 2*test.largerSize)
	default:
		t.Verdict, t.InverseNu, t.Omega = Continuous, found.Results[0], found.Omega
		t.Note = t.Coupling.Note
		if t.Note == "" && t.InverseNu.Note != "" {
			t.Note = "for nu, " + t.InverseNu.Note
		}
	}
}

// setUnlocated decides between NoTransition and Undecided when there is no crossing.
func (t *Transition) setUnlocated(curves []Curve, guess float64) {
	largest := curves[len(curves)-1]
	t.Verdict, t.Guess = Undecided, guess
	if before, after, changes := findSignChange(t.Flows); changes {
		t.Note = fmt.Sprintf("there is a transition between %.6g and %.6g, where the data do not locate it; "+
			"sample there at values %.2g apart", before.Coupling, after.Coupling, largest.Width)
		return
	}
	isUnsigned := func(f Flow) bool { return f.getSign() == 0 }
	hasPeak := len(t.Peaks) >= 2 && t.Peaks[len(t.Peaks)-1].Size == largest.Size
	switch {
	case len(t.Flows) > 0 && !slices.ContainsFunc(t.Flows, isUnsigned):
		t.Verdict, t.Guess = NoTransition, math.NaN()
		t.Note = "no transition in this range: " + describePhase(t.Flows)
	case len(t.Flows) == 0 && !hasPeak && largest.isCovering():
		t.Verdict, t.Guess = NoTransition, math.NaN()
		t.Note = "no transition in this range: no ratios cross, and the specific heat has no peak"
	default:
		if i := slices.IndexFunc(t.Flows, isUnsigned); i >= 0 {
			t.Guess = t.Flows[i].Coupling
		}
		t.Note = fmt.Sprintf("the ratios cross nowhere within reach; sample around %.6g at values %.2g apart, "+
			"with more snapshots and sizes up to %d", t.Guess, largest.Width, 2*largest.Size)
	}
}

// isCovering reports whether the curve reaches all between its couplings.
func (c Curve) isCovering() bool {
	for i := 1; i < len(c.Couplings); i++ {
		if c.Evaluate((c.Couplings[i-1]+c.Couplings[i])/2) == nil {
			return false
		}
	}
	return true
}

// describePhase takes flows of one sign.
func describePhase(flows []Flow) string {
	first, last := flows[0], flows[len(flows)-1]
	text := "xi/L falls with the size at every coupling, as in a disordered phase"
	if first.getSign() > 0 {
		text = "xi/L rises with the size at every coupling, as in an ordered phase"
	}
	switch rise := (last.Length - first.Length) * first.getSign(); {
	case rise < 0:
		text += "; any transition is at larger values"
	case rise > 0:
		text += "; any transition is at smaller values"
	}
	return text
}
