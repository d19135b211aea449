package ensemble

import (
	"math"
	"testing"

	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/measure"
	"blockspin/stages/internal/stagetest"
	"blockspin/stages/sample"
)

// exactValues are those of the 4 x 4 Ising model.
type exactValues struct{ binderRatio, meanAction, variance, bimodality float64 }

func enumerate(beta float64) exactValues {
	var action [5]float64
	var second, fourth float64
	for state := range 1 << 16 {
		getSpin := func(x, y int) float64 { return float64(1 - state>>(y%4*4+x%4)&1*2) }
		var bonds, m float64
		for site := range 16 {
			x, y := site%4, site/4
			bonds += getSpin(x, y) * (getSpin(x+1, y) + getSpin(x, y+1))
			m += getSpin(x, y)
		}
		weight := math.Exp(beta * bonds)
		second += weight * m * m
		fourth += weight * m * m * m * m
		for n := range action {
			action[n] += weight
			weight *= bonds
		}
	}
	mean := func(n int) float64 { return action[n] / action[0] }
	variance := mean(2) - mean(1)*mean(1)
	third := mean(3) - 3*mean(1)*variance - math.Pow(mean(1), 3)
	kurtosis := (mean(4) - 4*mean(1)*third - 6*mean(1)*mean(1)*variance - math.Pow(mean(1), 4)) / (variance * variance)
	return exactValues{
		fourth * action[0] / (second * second),
		mean(1),
		variance,
		kurtosis - third*third/(variance*variance*variance),
	}
}

type testParams struct {
	From schema.Input[corpus.Outline] `json:"from"`
}

func TestReweightingMatchesEnumeration(t *testing.T) {
	var measured *Ensemble
	kind := runner.Define(runner.Definition[testParams, schema.TableOutput]{
		Name: "moments", Units: runner.Units{"moments": &measure.Unit[Definition]{}},
		Run: func(p *testParams, c *runner.Context) (_ runner.Result, err error) {
			measured, err = Collect(c, p.From.Instances[0], Definition{Coupling: "beta"})
			return runner.Result{}, err
		},
	})
	stagetest.New(t, sample.Kind, kind).Run(`stages:
  c: {kind: sample, model: {name: ising, beta: 0.4}, size: 4, snapshots: 3e5}
  m: {kind: moments, from: c}`)
	family := NewFamily([]*Ensemble{measured}, nil)
	curve := family.BuildCurves()[0]
	for _, beta := range []float64{0.32, 0.4, 0.48} {
		o, exact := curve.Evaluate(beta), enumerate(beta)
		stagetest.Agrees(t, "Binder ratio", o.Ratios[0].Estimate(), exact.binderRatio, 0.01)
		stagetest.Agrees(
			t, "its slope", o.Slopes[0].Estimate(), (enumerate(beta+1e-5).binderRatio-exact.binderRatio)/1e-5, 0.1,
		)
		stagetest.Agrees(t, "variance", o.Variance.Estimate(), exact.variance, 0.5)
		stagetest.Agrees(t, "bimodality", o.Bimodality.Estimate(), exact.bimodality, 0.02)
		nodes := family.ComputeHistogram(4, beta)
		var mean float64
		for _, node := range nodes {
			mean += node.Value * node.Density * (nodes[1].Value - nodes[0].Value)
		}
		if math.Abs(mean-exact.meanAction/16) > 0.01 {
			t.Errorf("at beta = %v the histogram's mean is %v, expected %v", beta, mean, exact.meanAction/16)
		}
	}
	if curve.Evaluate(0.6) != nil {
		t.Error("beta = 0.6 is two standard deviations away, and was reached")
	}
}
