// Package lengths fits correlation lengths, and nu from their growth, as the second paper does.
package lengths

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/measure"
	"blockspin/stages/internal/stats"
)

// Kind is the stage kind lengths.
var Kind = runner.Define(runner.Definition[Params, schema.TableOutput]{
	Name: "lengths", Doc: "Fits G(r) = A r^-power exp(-r/xi) to corpora, which it gathers `over` model.beta, and xi = a |T - T_c|^-nu to those lengths.",
	Version:          2,
	Units:            runner.Units{"measure": &measure.Unit[definition]{}},
	Validate:         (*Params).Validate,
	Run:              (*Params).Run,
	EstimateCost:     (*Params).Cost,
	ListMeasurements: (*Params).listMeasurements,
})

// Params are the settings of a lengths stage.
type Params struct {
	From         schema.Input[corpus.Outline] `json:"from" required:"" over:"model.beta" doc:"corpora of one spin of +-1 a site, on the disordered side"`
	CriticalBeta float64                      `json:"critical_beta" required:"" above:"0" doc:"1/T_c, which a critical stage can give"`
	Power        float64                      `json:"power" default:"0.25" min:"0" max:"4" doc:"the power of the distance in the fit"`
}

func outlineOf(in *schema.Instance) corpus.Outline { return schema.MetadataOf[corpus.Outline](in) }

func betaOf(in *schema.Instance) float64 { return outlineOf(in).Model.Beta() }

// Validate checks the parameters against their inputs.
func (p *Params) Validate(report schema.Report) schema.TableOutput {
	seen := map[float64]bool{}
	for _, in := range p.From.Instances {
		o := outlineOf(in)
		if seen[betaOf(in)] || !slices.Equal(o.Size, outlineOf(p.From.Instances[0]).Size) {
			report("from", "%s must have the size of the others and a beta of its own", in.Label())
		}
		seen[betaOf(in)] = true
		if err := o.CheckCoarsening(1, 0); err != nil {
			report("from", "%v", err)
		} else if beta := betaOf(in); beta <= 0 || beta >= p.CriticalBeta {
			report("from", "%s needs a model with a beta between 0 and critical_beta, where correlations decay", in.Label())
		} else if slices.Min(o.Size) < 4 {
			report("from", "%s is too small to fit; use sizes of at least 4", in.Label())
		}
	}
	return schema.TableOutput{}
}

// Cost implements runner.Definition.EstimateCost.
func (p *Params) Cost() (cost runner.Cost) {
	for _, in := range p.From.Instances {
		o := outlineOf(in)
		cost.Seconds += 2e-11 * o.Pairs() * float64(len(o.Size)*reach(o.Size))
		cost.Memory, cost.Disk = max(cost.Memory, 2*o.BatchBytes()+3*o.ShardBytes()), cost.Disk+1e6
	}
	return cost
}

// reach is the largest distance in a fit: a quarter of the side, beyond which the way round the lattice matters.
func reach(size lattice.Shape) int { return min(max(slices.Min(size)/4, 2), 256) }

// listMeasurements implements runner.Definition.ListMeasurements.
func (*Params) listMeasurements(*runner.Context, *schema.Instance) ([]runner.Unit, error) {
	return []runner.Unit{measure.NewUnit(definition{})}, nil
}

// fit returns ln A and 1/xi. Weights of G^2 make it the least-squares fit of G itself.
func (p *Params) fit(bins stats.Bins) (correlations, line []stats.Replicas) {
	connected := func(mean []float64) (g []float64) {
		for _, product := range mean[1:] {
			g = append(g, product-mean[0]*mean[0])
		}
		return g
	}
	correlations = bins.Jackknife(connected)
	var distances, weights []float64
	for r := 0; r < len(correlations) && correlations[r].Significant() && correlations[r][0] > 0; r++ {
		distances, weights = append(distances, float64(r+1)), append(weights, correlations[r][0]*correlations[r][0])
	}
	return correlations, bins.Jackknife(func(mean []float64) []float64 {
		logs := connected(mean)[:len(distances)]
		for i, r := range distances {
			logs[i] = math.Log(logs[i]) + p.Power*math.Log(r)
		}
		if len(logs) < 2 {
			return []float64{math.NaN(), math.NaN()}
		}
		intercept, slope := stat.LinearRegression(distances, logs, weights, false)
		return []float64{intercept, -slope}
	})
}

// Run implements runner.Definition.Run.
func (p *Params) Run(c *runner.Context) (runner.Result, error) {
	lengths, curves := artifacts.NewTable("beta", "distance_to_critical", "xi", "error", "note"), artifacts.NewTable("beta", "distance", "value", "error", "fit")
	var x, y, errs []float64
	for _, in := range slices.SortedFunc(slices.Values(p.From.Instances), func(a, b *schema.Instance) int { return cmp.Compare(betaOf(a), betaOf(b)) }) {
		measured, err := measure.Collect(c, in, measure.NewUnit(definition{}))
		if err != nil {
			return runner.Result{}, err
		}
		correlations, line := p.fit(measured.Bins)
		for i, g := range correlations {
			r := float64(i + 1)
			curves.Add(betaOf(in), i+1, g[0], g.Estimate().Error, math.Exp(line[0][0]-r*line[1][0])*math.Pow(r, -p.Power))
		}
		gap, mass := 1/betaOf(in)-1/p.CriticalBeta, line[1].Estimate()
		if !(mass.Value > 2*mass.Error) {
			lengths.Add(betaOf(in), gap, nil, nil, "no decay stands out from the noise")
			continue
		}
		lengths.Add(betaOf(in), gap, 1/mass.Value, mass.Error/(mass.Value*mass.Value))
		x, y, errs = append(x, math.Log(gap)), append(y, math.Log(mass.Value)), append(errs, mass.Error/mass.Value)
	}
	return runner.Result{Tables: map[string]*artifacts.Table{runner.MainTable: powerLaw(x, y, errs), "lengths": lengths, "correlation": curves}}, nil
}

// powerLaw fits ln(1/xi) against ln(T - T_c). Where the points scatter by more than their errors, the
// scatter sets the error.
func powerLaw(x, y, errs []float64) *artifacts.Table {
	table := artifacts.NewTable("nu", "error", "statistical", "amplitude", "corpora", "note")
	if len(x) < 3 {
		table.Add(nil, nil, nil, nil, len(x), "needs three correlation lengths")
		return table
	}
	intercept, nu := stat.LinearRegression(x, y, nil, false)
	mean, spread := stat.Mean(x, nil), stat.Variance(x, nil)*float64(len(x)-1)
	var statistical, scatter float64
	for i := range x {
		pull, residual := (x[i]-mean)/spread*errs[i], y[i]-intercept-nu*x[i]
		statistical, scatter = statistical+pull*pull, scatter+residual*residual/(spread*float64(len(x)-2))
	}
	note := ""
	if scatter > 4*statistical {
		note = "the lengths stray from a power law by more than their errors"
	}
	table.Add(nu, math.Sqrt(max(statistical, scatter)), math.Sqrt(statistical), math.Exp(-intercept), len(x), note)
	return table
}
