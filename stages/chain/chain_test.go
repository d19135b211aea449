package chain

import (
	"math"
	"testing"
)

func TestLearnedFlowIsTheDecimation(t *testing.T) {
	for _, loss := range []string{byLength, "both"} {
		p := Params{Loss: loss, Length: defaultLength, Start: 0.2}
		for _, beta := range []float64{0.05, 0.7, 2} {
			// These are the textbook forms for two spins, and the limit of weak coupling for a hundred.
			logNew, g, _ := p.learn(beta, 2)
			if want := math.Log(math.Log(math.Cosh(2*beta)) / 2); !(math.Abs(logNew-want) < 1e-7) {
				t.Errorf("%s at %v: ln beta' is %v, want %v", loss, beta, logNew, want)
			}
			if want := math.Ln2/2 + math.Log(math.Cosh(2*beta))/4; loss == "both" && !(math.Abs(g-want) < 1e-7) {
				t.Errorf("at %v: g is %v, want %v", beta, g, want)
			}
			logNew, _, _ = p.learn(beta, 100)
			if want := 100 * math.Log(math.Tanh(beta)); !(math.Abs(math.Log(math.Tanh(math.Exp(logNew)))-want) < 1e-7) {
				t.Errorf("%s at %v: ln beta' of 100 spins is %v, want about %v", loss, beta, logNew, want)
			}
		}
	}
}

func TestFreeEnergyAloneLeavesTheCouplingOpen(t *testing.T) {
	low, _, lowLoss := (&Params{Loss: byEnergy, Length: 512, Start: 0.1}).learn(1, 2)
	high, _, highLoss := (&Params{Loss: byEnergy, Length: 512, Start: 1}).learn(1, 2)
	if !(high-low > 0.5 && lowLoss+highLoss < 1e-18) {
		t.Errorf("two starts end at ln beta' = %v and %v, with losses of %v and %v", low, high, lowLoss, highLoss)
	}
}
