// Package chain learns the renormalization of the Ising chain from what must stay the same under it.
package chain

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/nn"
)

// Kind is the stage kind chain.
var Kind = runner.Define(runner.Definition[Params, schema.TableOutput]{
	Name: "chain", Doc: "Learns the flow of the Ising chain's coupling by Adam, from its correlation length, its free energy or both.",
	Version: 1,
	Run:     (*Params).Run,
})

var _ schema.Checker = (*Params)(nil)

const (
	byLength, byEnergy = "correlation-length", "free-energy"
	defaultLength      = 1e6
	maxFits            = 10000
)

// Params are the settings of a chain stage.
type Params struct {
	Beta   []float64 `json:"beta" required:"" min:"0.02" max:"8" doc:"the couplings to renormalize"`
	Factor []int     `json:"factor" default:"2" min:"2" max:"200" doc:"the numbers b of spins that become one"`
	Loss   string    `json:"loss" default:"both" enum:"correlation-length,free-energy,both" doc:"what the two chains must agree in"`
	Length int       `json:"length" min:"4" max:"1e12" doc:"spins of the ring whose free energy is taken; by default 1e6"`
	Start  float64   `json:"start" default:"0.2" min:"0.001" max:"8" doc:"the first guess of the new coupling"`
}

// Check implements schema.Checker.
func (p *Params) Check(report schema.Report) {
	if n := len(p.Beta) * len(p.Factor); n == 0 || n > maxFits {
		report("beta", "gives %d fits with factor, and must give from 1 to %d", n, maxFits)
	}
	if p.Loss == byLength && p.Length != 0 {
		report("length", "has no effect on the correlation length, which is that of an endless chain")
	} else if p.Length == 0 {
		p.Length = defaultLength
	}
	for _, b := range p.Factor {
		if 2*b > p.Length {
			report("factor", "%d leaves fewer than two of the ring's %d spins", b, p.Length)
		}
	}
}

// mass is 1/xi = -ln tanh beta. It takes ln beta, since beta' can lie below the smallest float64.
func mass(logBeta float64) float64 {
	switch beta := math.Exp(min(logBeta, 5)); {
	case logBeta < -20:
		return -logBeta
	case beta < 1:
		return -math.Log(math.Tanh(beta))
	default:
		return 2 * math.Atanh(math.Exp(-2*beta))
	}
}

// logZ is ln((2 cosh beta)^n + (2 sinh beta)^n)/n, without either power.
func logZ(logBeta, n float64) float64 {
	beta := math.Exp(min(logBeta, 5))
	return beta + math.Log1p(math.Exp(-2*beta)) + math.Log1p(math.Exp(-n*mass(logBeta)))/n
}

// learn returns ln beta', g and the loss.
func (p *Params) learn(beta, b float64) (logNew, g, loss float64) {
	n, target, whole := float64(p.Length), b*mass(math.Log(beta)), logZ(math.Log(beta), float64(p.Length))
	residuals := func(x []float64) (r []float64) {
		if p.Loss != byEnergy { // the difference guides a small beta', and the ratio a large one
			r = append(r, mass(x[0])-target+math.Log(mass(x[0])/target))
		}
		if p.Loss != byLength {
			r = append(r, whole-x[1]-logZ(x[0], n/b)/b)
		}
		return r
	}
	x, rate := []float64{math.Log(p.Start), 0}, 4.0
	if p.Loss == byEnergy { // a long first step would forget the start, which is all that this loss has to go by
		rate = 0.02
	}
	nn.Fit(x, rate, residuals)
	return x[0], x[1], floats.Dot(residuals(x), residuals(x))
}

// exact is ln atanh(tanh^b beta), and the constant of the decimation, for the table alone.
func exact(beta, b float64) (logNew, g float64) {
	if logNew = b * math.Log(math.Tanh(beta)); logNew > -20 {
		logNew = math.Log(math.Atanh(math.Exp(logNew)))
	}
	return logNew, math.Log(2*math.Cosh(beta)) - math.Log(2*math.Cosh(math.Exp(logNew)))/b
}

// Run implements runner.Definition.Run.
func (p *Params) Run(c *runner.Context) (runner.Result, error) {
	table := artifacts.NewTable("factor", "beta", "beta_prime", "log_beta_prime", "log_deviation", "g", "g_deviation", "final_loss")
	for _, b := range p.Factor {
		for _, beta := range p.Beta {
			if err := c.Err(); err != nil {
				return runner.Result{}, err
			}
			logNew, g, loss := p.learn(beta, float64(b))
			if p.Loss == byLength {
				g = math.NaN()
			}
			exactLog, exactG := exact(beta, float64(b))
			table.Add(b, beta, math.Exp(logNew), logNew, logNew-exactLog, g, g-exactG, loss)
		}
	}
	return runner.Result{Tables: map[string]*artifacts.Table{runner.MainTable: table}}, nil
}
