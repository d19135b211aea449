package scaling

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"blockspin/stages/internal/stats"
)

// truth defines two correlated estimators of C = L^(-2 delta) (1 + b L^-omega + c L^-2), and two ratios
// with corrections of the same form. Their noise grows with the size.
type truth struct {
	omega, noise float64
	b, c         [4]float64
	// kink is added to ln C at size 4 alone.
	kink float64
	// offset is the distance to the critical coupling, in units in which the slopes are (L/10)^1.5.
	offset   float64
	binCount int
}

const delta = 1.2

// fitGroup fits one group at an exact coupling, without ratios.
func fitGroup(group []Point) Fit { return FitJoint(Reference{}, [][]Point{group}).Results[0] }

func (x truth) draw(random *rand.Rand, sizes ...int) (ratios, group []Point) {
	binCount := x.binCount
	if binCount == 0 {
		binCount = 127
	}
	for _, size := range sizes {
		bins, l := stats.NewBins(binCount, 4), float64(size)
		slope := math.Pow(l/10, 1.5)
		for bin := range bins.Len() {
			shared, sums := random.NormFloat64(), bins.Count(bin, 1)
			for k := range sums {
				own := []float64{1, 0.2, 0.5, 0.5}[k] * random.NormFloat64()
				scatter := math.Sqrt(float64(binCount)) * x.noise * l / 10 * (shared + own)
				sums[k] = x.b[k]*math.Pow(l, -x.omega) + x.c[k]/l/l + scatter - slope*x.offset
				if k < 2 {
					sums[k] -= 2 * delta * math.Log(l)
				}
				if k < 2 && size == 4 {
					sums[k] += x.kink
				}
			}
		}
		for k, replicas := range bins.Means() {
			if k < 2 {
				group = append(
					group,
					Point{Series: k, Size: size, Value: replicas, Regressor: -2 * math.Log(l), Slope: slope},
				)
			} else {
				ratios = append(ratios, Point{Series: k, Size: size, Value: replicas, Slope: slope})
			}
		}
	}
	return ratios, group
}

func TestErrorsCoverTheTruth(t *testing.T) {
	const trialCount = 30
	for name, test := range map[string]struct {
		truth
		prior CouplingPrior
	}{
		"low statistics":              {truth{noise: 0.01}, Unknown},
		"few bins":                    {truth{noise: 0.003, binCount: 24}, Unknown},
		"competing corrections":       {truth{noise: 0.0005, c: [4]float64{2, -2, 1, -1}}, Unknown},
		"a smallest size that is off": {truth{noise: 0.001, kink: 0.1}, Exact},
		"a claim that is off":         {truth{noise: 0.002, offset: 0.01}, Claimed},
	} {
		random, x := rand.New(rand.NewPCG(1, 2)), test.truth
		var pulls []float64
		for range trialCount {
			x.omega = 0.7 * math.Pow(2/0.7, random.Float64())
			x.offset = test.offset * random.NormFloat64()
			common := 0.5 * random.NormFloat64()
			for k := range x.b {
				x.b[k] = 0.5 * random.NormFloat64()
				if k < 2 {
					x.b[k] = common + 0.4*x.b[k]
				}
			}
			ratios, group := x.draw(random, 4, 6, 8, 12, 16, 24)
			fit := FitJoint(Reference{Prior: test.prior, Ratios: ratios}, [][]Point{group})
			pulls = append(pulls, fit.Results[0].Deviations(stats.Estimate{Value: delta}))
			if test.prior != Exact {
				pulls = append(pulls, fit.Coupling.Deviations(stats.Estimate{Value: x.offset}))
			}
		}
		var squares, worst float64
		for _, pull := range pulls {
			squares += pull * pull
			worst = max(worst, pull)
		}
		rms := math.Sqrt(squares / float64(len(pulls)))
		t.Logf("%s: the pulls have an rms of %.2f, and the worst is %.1f", name, rms, worst)
		if !(rms > 0.6 && rms < 1.3 && worst < 4) {
			t.Fail()
		}
	}
}

// A fast correction masks a slow one, so that the local exponents have a plateau 0.05 above the dimension. The ratios
// show neither correction.
func TestErrorCoversAFalsePlateauWithoutAnOrderParameter(t *testing.T) {
	x := truth{omega: 0.6, noise: 0.003, b: [4]float64{0.7, 0.7}, c: [4]float64{-1, -1}}
	ratios, group := x.draw(rand.New(rand.NewPCG(1, 2)), 6, 8, 12, 16)
	reference := Reference{Ratios: ratios}
	computePull := func() float64 {
		return FitJoint(reference, [][]Point{group}).Results[0].Deviations(stats.Estimate{Value: delta})
	}
	if pull := computePull(); pull < 2.5 {
		t.Errorf("the usual prior is off by only %.1f errors, so the data have no false plateau", pull)
	}
	reference.LacksOrderParameter = true
	if pull := computePull(); pull > 2 {
		t.Errorf("the result is off by %.1f errors, expected under 2", pull)
	}
}

func TestWiderCouplingWithoutAnOrderParameterEntersEachResult(t *testing.T) {
	ratios, group := truth{omega: 1, noise: 0.003}.draw(rand.New(rand.NewPCG(1, 2)), 6, 8, 12, 16)
	reference := Reference{Prior: Unknown, Ratios: ratios}
	usualError := FitJoint(reference, nil).Coupling.Error
	reference.LacksOrderParameter = true
	if ratio := FitJoint(reference, nil).Coupling.Error / usualError; math.Abs(ratio-1.5) > 1e-9 {
		t.Errorf("the coupling's error grows by a factor of %g, expected 1.5", ratio)
	}
	// For a group from other chains, the coupling's part of the error is the change over one error of the coupling.
	for i := range group {
		group[i].Sample = "other"
	}
	fit := FitJoint(reference, [][]Point{group})
	for i, p := range group {
		group[i].Value = p.Value.Map(func(x float64) float64 { return x + p.Slope*fit.Coupling.Error })
	}
	change := math.Abs(FitJoint(reference, [][]Point{group}).Results[0].Value - fit.Results[0].Value)
	if part := fit.Results[0].Coupling; math.Abs(part/change-1) > 0.25 {
		t.Errorf("the coupling's part of the error is %g, expected %g", part, change)
	}
}

func TestStatisticalErrorIsTheScatter(t *testing.T) {
	random, x := rand.New(rand.NewPCG(1, 2)), truth{omega: 1, noise: 0.003, b: [4]float64{0.2, 0.8}}
	var values, errors, jackknives []float64
	for range 60 {
		_, group := x.draw(random, 4, 6, 8, 12, 16)
		fit := fitGroup(group)
		values, errors = append(values, fit.Value), append(errors, fit.Statistical)
		jackknives = append(jackknives, fit.Replicas.Estimate().Error)
	}
	for _, quoted := range [][]float64{errors, jackknives} {
		if ratio := stat.StdDev(values, nil) / stat.Mean(quoted, nil); !(ratio > 0.75 && ratio < 1.3) {
			t.Errorf("the scatter is %.2f errors", ratio)
		}
	}
}

func TestOmegaIsMeasuredFromAllSeries(t *testing.T) {
	for _, omega := range []float64{0.7, 0.9, 1.4} {
		x := truth{omega: omega, noise: 2e-5, b: [4]float64{1, 0.7, -1, 0.5}}
		ratios, group := x.draw(rand.New(rand.NewPCG(1, 2)), 4, 6, 8, 12, 16, 24, 32, 48)
		fit := FitJoint(Reference{Prior: Unknown, Ratios: ratios}, [][]Point{group})
		if distance := math.Abs(fit.Omega.Value - omega); distance > min(0.15, 2*fit.Omega.Error) {
			t.Errorf("omega is %v, expected %v", fit.Omega, omega)
		}
	}
}

func TestTwoSizesHaveANoteAndAnErrorThatCoversCorrections(t *testing.T) {
	_, group := truth{omega: 1, noise: 0.0003, b: [4]float64{0.5, 0.5}}.draw(rand.New(rand.NewPCG(1, 2)), 8, 16)
	fit := fitGroup(group)
	if !strings.HasPrefix(fit.Note, "not extrapolated") || !(fit.Deviations(stats.Estimate{Value: delta}) < 3) {
		t.Errorf("got %v: %s", fit.Estimate, fit.Note)
	}
}

func TestSeriesThatAreNoCommonPowerLawHaveNoResult(t *testing.T) {
	for expected, getChange := range map[string]func(p Point) float64{
		"share no limit":      func(p Point) float64 { return p.Regressor * ([]float64{0.16, 0.7}[p.Series] - delta) },
		"not scale-invariant": func(p Point) float64 { return -float64(p.Size) / 3 },
	} {
		_, group := truth{omega: 1, noise: 0.003}.draw(rand.New(rand.NewPCG(1, 2)), 4, 6, 8, 12, 16)
		for i, p := range group {
			group[i].Value = p.Value.Map(func(x float64) float64 { return x + getChange(p) })
		}
		if fit := fitGroup(group); !math.IsNaN(fit.Value) || !strings.Contains(fit.Note, expected) {
			t.Errorf("got %v: %q, expected %q", fit.Estimate, fit.Note, expected)
		}
	}
}

func TestFitPassesThroughItsPointsAndLevelsOff(t *testing.T) {
	x := truth{omega: 1, noise: 0.0005, b: [4]float64{0.2, 0.8}, c: [4]float64{2, -2}}
	_, group := x.draw(rand.New(rand.NewPCG(1, 2)), 4, 6, 8, 12, 16, 24)
	fit := fitGroup(group)
	for _, p := range group {
		remainder, _ := fit.PredictRemainder(p.Series, float64(p.Size))
		predicted := remainder + fit.Value*p.Regressor
		if math.Abs(predicted-p.Value[0]) > 3*p.Value.Estimate().Error+0.3*fit.Error {
			t.Errorf("series %d at size %d: the fit has %v for %v", p.Series, p.Size, predicted, p.Value.Estimate())
		}
	}
	// The amplitude of the truth is 1.
	if constant, _ := fit.PredictRemainder(0, math.Inf(1)); !(math.Abs(constant) < 0.15) {
		t.Errorf("the constant is %v", constant)
	}
}
