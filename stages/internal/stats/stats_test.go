package stats

import (
	"math"
	"math/rand/v2"
	"testing"
)

// An AR(1) process with coefficient a has tau = (1 + a)/(2 (1 - a)).
func TestErrorsCoverTheTruthOnAnAR1Process(t *testing.T) {
	const a, chains, length, trials = 0.9, 64, 400, 600
	random := rand.New(rand.NewPCG(1, 2))
	var meanCovered, varianceCovered, tau float64
	for range trials {
		bins := NewBins(chains, 2)
		for chain := range chains {
			x := random.NormFloat64()
			for range length {
				x = a*x + math.Sqrt(1-a*a)*random.NormFloat64()
				sums := bins.Count(chain, 1)
				sums[0], sums[1] = sums[0]+x+3, sums[1]+(x+3)*(x+3)
			}
		}
		if bins.Mean(0).Deviations(Estimate{Value: 3}) < 1 {
			meanCovered++
		}
		if bins.Estimate(func(m []float64) float64 { return m[1] - m[0]*m[0] }).Deviations(Estimate{Value: 1}) < 1 {
			varianceCovered++
		}
		tau += bins.Tau(0) / trials
	}
	for name, covered := range map[string]float64{"mean": meanCovered, "variance": varianceCovered} {
		if math.Abs(covered/trials-0.683) > 3*math.Sqrt(0.683*0.317/trials) {
			t.Errorf("one error covers the %s in %.0f%% of trials", name, 100*covered/trials)
		}
	}
	if want := (1 + a) / (2 * (1 - a)); math.Abs(tau/want-1) > 0.05 {
		t.Errorf("tau is %g, want %g", tau, want)
	}
}

func TestOneBinGivesNoError(t *testing.T) {
	bins := NewBins(3, 1)
	bins.Count(1, 2)[0] = 5
	if e := bins.Mean(0); e.Value != 2.5 || !math.IsNaN(e.Error) {
		t.Errorf("got %v", e)
	}
}

func TestBracketNotation(t *testing.T) {
	for want, e := range map[string]Estimate{
		"1.224(12)": {1.2241, 0.0123}, "-0.50(10)": {-0.5, 0.0999}, "1586.9(4.3)": {1586.94, 4.3}, "120(25)": {120.2, 25},
		"5.04(11)e-06": {5.04e-6, 1.1e-7}, "1.23(15)e+04": {12300, 1500}, "0.0(2.0)e-05": {0, 2e-5}, "2.5": {2.5, 0},
	} {
		if got := e.String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestJoinedRunsCoverTheTruthWhereTheyAreShorterThanTheCorrelation(t *testing.T) {
	const trials, runs, length, memory = 300, 32, 50, 0.98 // which gives tau = 50
	random := rand.New(rand.NewPCG(3, 4))
	var plain, joined float64
	for range trials {
		bins, x := NewBins(127, 1), random.NormFloat64()
		for n := range runs * length {
			x = memory*x + math.Sqrt(1-memory*memory)*random.NormFloat64()
			bins.Count(n/length, 1)[0] += x
		}
		decorrelated, _ := bins.Decorrelated(0)
		plain, joined = plain+bins.Mean(0).Error/trials, joined+decorrelated.Mean(0).Error/trials
	}
	exact := math.Sqrt((1 + memory) / (1 - memory) / (runs * length))
	if t.Logf("errors are %.2f of the exact one, and %.2f once joined", plain/exact, joined/exact); plain > 0.65*exact || joined < 0.75*exact || joined > exact {
		t.Fail()
	}
}
