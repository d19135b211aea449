// Package current asks whether any of the measured operators is a conserved current.
package current

import (
	"math"
	"slices"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/correlator"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/stats"
)

// Kind is the stage kind current.
var Kind = runner.Define(runner.Definition[Params, schema.TableOutput]{
	Name: "current", Doc: "Says whether one of the vector operators is a conserved current.",
	Version:  3,
	Validate: (*Params).Validate,
	Run:      (*Params).Run,
})

// The thresholds, the same for every model.
const (
	allowedErrors = 3
	// slack allows for what is left of other operators at a finite size. A gradient's ratio is above 2.
	slack = 0.1
	// A yes needs errors below these.
	vagueRatio, vagueDelta = 0.15, 0.15
)

const yes, no, undecided = "yes", "no", "undecided"

// Params are the settings of a current stage.
type Params struct {
	From schema.Input[correlator.DimensionsMetadata] `json:"from" required:"" doc:"the stage that measured the dimensions"`
}

// getConservedDimension is a current's dimension.
func (p *Params) getConservedDimension() float64 {
	return float64(len(p.From.Metadata().Size) - 1)
}

// Validate checks the parameters against their inputs.
func (p *Params) Validate(report schema.Report) schema.TableOutput {
	if err := p.From.Metadata().CheckPeriodic(); err != nil {
		report("from", "%v", err)
	}
	if err := p.From.Metadata().Model.CheckClean("this test is calibrated on clean models only"); err != nil {
		report("from", "%v", err)
	}
	if p.getConservedDimension() == 0 {
		report("from", "is of a chain, which has no planes to sum a current over")
	}
	return schema.TableOutput{}
}

// Run implements runner.Definition.Run.
func (p *Params) Run(c *runner.Context) (runner.Result, error) {
	vectors, err := c.InputTable(p.From.Instances[0], correlator.VectorsTable)
	if err != nil {
		return runner.Result{}, err
	}
	table := artifacts.NewTable(
		"operator", "current", "match", "axis", "delta", "error", "excess", "excess_error", "size", "ratio",
		"ratio_error", "strength_limit", "reason",
	)
	verdicts, limit := map[string]bool{}, any(nil)
	for row := range vectors.Rows {
		cell := func(column string) any { return vectors.Cell(row, column) }
		if cell("operator") == nil {
			limit = cell("strength_limit")
			continue
		}
		excess := stats.Estimate{Value: vectors.Float(row, "delta") - p.getConservedDimension(), Error: vectors.Float(row, "error")}
		verdict, reason := judgeCandidate(candidate{
			excess: excess, ratio: stats.Estimate{Value: vectors.Float(row, "ratio"), Error: vectors.Float(row, "ratio_error")},
			isGradient: cell("gradient") == "true", isTensor: vectors.Float(row, "spin") > 1, mayBeOblique: p.isOblique(),
		})
		verdicts[verdict] = true
		table.Add(
			cell("operator"), verdict, cell("match"), cell("axis"), cell("delta"), cell("error"), excess.Value,
			excess.Error, cell("size"), cell("ratio"), cell("ratio_error"), nil, reason,
		)
	}
	verdict, reason := combineVerdicts(verdicts, limit != nil)
	if verdict == yes {
		limit = nil
	}
	table.Add("any", verdict, nil, nil, nil, nil, nil, nil, nil, nil, nil, limit, reason)
	return runner.Result{Tables: map[string]*artifacts.Table{runner.MainTable: table}}, nil
}

// isOblique reports whether the planes' normals are not orthogonal, so that they cannot all be Cartesian axes.
func (p *Params) isOblique() bool {
	basis := p.From.Metadata().Model.FindGroup().Basis
	for axis, vector := range basis {
		if slices.ContainsFunc(
			basis[:axis],
			func(other lattice.Point) bool { return math.Abs(other.Dot(vector)) > lattice.Tolerance },
		) {
			return true
		}
	}
	return false
}

// candidate is an operator that is odd along the normal of some planes.
type candidate struct {
	// excess is its dimension minus that of a current. ratio is that of its correlators between planes a quarter and
	// half of the lattice apart, which is 1 for a conserved flux.
	excess, ratio stats.Estimate
	// isTensor marks a spin of 2 or more. mayBeOblique marks a component that may have a part along the planes.
	isGradient, isTensor, mayBeOblique bool
}

func judgeCandidate(c candidate) (verdict, reason string) {
	excess, ratio := c.excess, c.ratio
	hasVaryingFlux := math.Abs(ratio.Value-1) > allowedErrors*ratio.Error+slack
	hasOtherDimension := math.Abs(excess.Value) > allowedErrors*excess.Error
	switch {
	case c.isTensor:
		return no, "a component of a tensor, not of a vector"
	case !hasVaryingFlux && !hasOtherDimension && ratio.Error < vagueRatio && excess.Error < vagueDelta:
		return yes, "conserved, with the dimension of a current"
	case c.isGradient:
		return no, "a gradient"
	case hasVaryingFlux && c.mayBeOblique && !hasOtherDimension:
		return undecided, "its flux varies, but it may not point along the normal of the planes"
	case hasVaryingFlux:
		return no, "not conserved"
	case hasOtherDimension:
		return no, "not the dimension of a current"
	case math.IsNaN(ratio.Value):
		return undecided, "needs a signal at a size that is a multiple of four and at least four blocks"
	}
	return undecided, "needs more snapshots"
}

func combineVerdicts(verdicts map[string]bool, limited bool) (verdict, reason string) {
	switch {
	case verdicts[yes]:
		return yes, ""
	case verdicts[undecided]:
		return undecided, ""
	case limited:
		return no, "any other vector in the block and the sectors that were searched is weaker than the limit"
	case len(verdicts) == 0:
		return undecided, "no vector was measured or searched for"
	}
	return no, "among these operators; to bound the strength of any other, use the spectral method " +
		"with more operators than it finds"
}
