// Package extremal finds the configurations of a block on which learned operators are largest and smallest.
package extremal

import (
	"fmt"
	"slices"
	"strings"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/hamiltonian"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/simd"
)

// Kind is the stage kind extremal.
var Kind = runner.Define(runner.Definition[Params, schema.TableOutput]{
	Name: "extremal", Doc: "Finds the configurations on which each learned operator is largest and smallest.",
	Version:      2,
	Units:        runner.Units{"search": &search{}},
	Validate:     (*Params).Validate,
	Run:          (*Params).Run,
	EstimateCost: (*Params).Cost,
})

// Params are the settings of an extremal stage.
type Params struct {
	From     schema.Input[operator.Outline] `json:"from" required:"" doc:"the stage that learned the operators"`
	Symmetry []string                       `json:"symmetry" default:"[]" doc:"symmetries that the configurations keep: cubic, rotations, reflections or inversion"`
	Seed     int64                          `json:"seed" default:"seed" min:"0" doc:"seed of the starts and of the order in which spins are changed"`
}

func (p *Params) learned() operator.Outline { return p.From.Metadata() }

// Validate checks the parameters against their inputs.
func (p *Params) Validate(report schema.Report) schema.TableOutput {
	o := p.learned()
	if o.Model.Alphabet().Real() {
		report("from", "the search tries each state of a spin, and those of %s are continuous", o.Model.Name())
		return schema.TableOutput{}
	}
	if slices.ContainsFunc(o.Model.Hamiltonian().Terms, func(term hamiltonian.Term) bool { return term.Forbid }) {
		report("from", "the search changes one spin at a time, which would break the hard constraints of %s", o.Model.Name())
	}
	for k, name := range p.Symmetry {
		field := fmt.Sprintf("symmetry[%d]", k)
		p.Symmetry[k] = strings.ToLower(name)
		if err := o.Model.CheckGroup(o.Spins(), name, schema.Suggest); err != nil {
			report(field, "%v", err)
			break
		}
		if _, err := listOrbits(o.Model, selectBlock(o), p.Symmetry[:k+1]); err != nil {
			report(field, "%s: %v", name, err)
			break
		}
	}
	slices.Sort(p.Symmetry)
	p.Symmetry = slices.Compact(p.Symmetry)
	return schema.TableOutput{}
}

// Cost implements runner.Definition.EstimateCost.
func (p *Params) Cost() runner.Cost {
	spins := float64(len(p.learned().Spins().Spins)) // each state of a spin of more than two counts
	return runner.Cost{Seconds: 2e-4 * spins * (40 + spins) * simd.Slowdown(), Memory: 1e7 + 8e3*spins, Disk: 1e3 * spins}
}

// Run implements runner.Definition.Run.
func (p *Params) Run(c *runner.Context) (runner.Result, error) {
	digest := c.InputDigest(p.From.Instances[0], operator.FileName)
	learned, err := operator.Read(c, digest)
	if err != nil {
		return runner.Result{}, err
	}
	found := make([]extremum, 2*len(learned.Names))
	units, err := c.DoAll("searching", len(found), func(i int) runner.Unit { return &search{digest, i / 2, float32(1 - i%2*2), p.Symmetry, p.Seed} })
	for i := 0; i < len(units) && err == nil; i++ {
		err = artifacts.ReadJSON(c, units[i][extremumFile], &found[i])
	}
	if err != nil {
		return runner.Result{}, err
	}
	return runner.Result{Tables: buildTables(learned, found)}, nil
}
