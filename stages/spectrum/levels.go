package spectrum

import (
	"fmt"
	"math"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/ensemble"
	"blockspin/stages/internal/level"
	"blockspin/stages/internal/mode"
	"blockspin/stages/internal/scaling"
)

// LevelsKind is the stage kind levels.
var LevelsKind = runner.Define(runner.Definition[LevelsParams, Metadata]{
	Name:     "levels",
	Doc:      "Gives the dimension, labels and role of each multiplet, from modes that it gathers `over` size.",
	Version:  5,
	Validate: (*LevelsParams).validate,
	Run:      (*LevelsParams).run,
})

// LevelsParams are the settings of a levels stage.
type LevelsParams struct {
	From     schema.Input[mode.Metadata] `json:"from" required:"" over:"size" tolerant:"" doc:"modes of the same operators at three sizes or more"`
	Diagonal schema.Input[mode.Metadata] `json:"diagonal" over:"size" tolerant:"" doc:"modes of the same operators with diagonal planes, for the multiplets that from leaves out"`
	Critical schema.Input[ensemble.Line] `json:"critical" doc:"the critical point to reweight to, whose error then enters every dimension; without it the corpora must be critical as they are"`
}

// maxDrift is the change of ln R for each doubling of the size from which corpora are not scale-invariant.
const maxDrift = 0.1

func (p *LevelsParams) validate(report schema.Report) Metadata {
	p.validateModes("from", p.From.Instances, report)
	if len(p.Diagonal.Instances) > 0 {
		p.validateModes("diagonal", p.Diagonal.Instances, report)
	}
	return Metadata{p.From.Metadata().Model}
}

// validateModes checks the instances of the input field.
func (p *LevelsParams) validateModes(field string, instances []*schema.Instance, report schema.Report) {
	first := p.From.Instances[0]
	var outlines []corpus.Outline
	for _, in := range instances {
		metadata := schema.MetadataOf[mode.Metadata](in)
		outlines = append(outlines, metadata.Outline)
		isSameModel := p.From.Metadata().Model.String() == metadata.Model.String()
		switch {
		case in.Inputs["operators"][0] != first.Inputs["operators"][0]:
			report(field, "%s and %s measure different operators", first.Label(), in.Label())
		case field == "diagonal" && !metadata.IsDiagonal:
			report(field, "%s needs diagonal: true", in.Label())
		case field == "from" && metadata.IsDiagonal != p.From.Metadata().IsDiagonal:
			report(field, "%s and %s measure different planes", first.Label(), in.Label())
		case len(p.Critical.Instances) == 0 && !isSameModel:
			report(field, "%s and %s differ in their couplings; give critical", first.Label(), in.Label())
		case len(p.Critical.Instances) == 0:
		case p.Critical.Metadata().Coupling != metadata.Coupling:
			report("critical", "tunes %s, so %s needs that as its coupling", p.Critical.Metadata().Coupling, in.Label())
		case !p.Critical.Metadata().Model.SameBut(metadata.Coupling, metadata.Model):
			report("critical", "is of another model than %s", in.Label())
		}
	}
	validateSizes(field, outlines, report)
}

// validateSizes checks that the corpora of the input field form a ladder.
func validateSizes(field string, outlines []corpus.Outline, report schema.Report) {
	isSeen := map[int]bool{}
	for _, outline := range outlines {
		if !outline.Size.Similar(outlines[0].Size) {
			report(field, "the sizes %v and %v differ in aspect ratio", outlines[0].Size, outline.Size)
		} else if isSeen[outline.Size[0]] {
			report(field, "has size %v twice; select one corpus for each size with where", outline.Size)
		}
		isSeen[outline.Size[0]] = true
	}
	if len(isSeen) < level.MinSizeCount {
		report(field, "has %d sizes, and needs at least %d", len(isSeen), level.MinSizeCount)
	}
}

// readLadder returns the modes of those instances that have a result.
func readLadder(c *runner.Context, instances []*schema.Instance) (level.Ladder, error) {
	var spectra []*mode.Spectra
	for _, in := range instances {
		if c.InputError(in) != nil {
			continue
		}
		s, err := mode.Read(c, func(name string) artifacts.Digest { return c.InputDigest(in, name) })
		if err != nil {
			return nil, err
		}
		spectra = append(spectra, s)
	}
	return level.NewLadder(spectra), nil
}

func (p *LevelsParams) run(c *runner.Context) (runner.Result, error) {
	ladder, err := readLadder(c, p.From.Instances)
	if err != nil {
		return runner.Result{}, err
	}
	if len(ladder) < level.MinSizeCount {
		return runner.Result{}, runner.MarkTolerable(fmt.Errorf("only %d sizes have found equilibrium", len(ladder)))
	}
	diagonal, err := readLadder(c, p.Diagonal.Instances)
	if err != nil {
		return runner.Result{}, err
	}
	critical := ensemble.CriticalPoint{Verdict: scaling.CriticalPhase}
	if len(p.Critical.Instances) > 0 {
		critical, err = ensemble.ReadCriticalPoint(c, c.InputDigest(p.Critical.Instances[0], ensemble.CriticalFile))
		if err != nil {
			return runner.Result{}, err
		}
	}
	return runner.Result{Tables: analyzeLadder(ladder, diagonal, critical)}, nil
}

// analyzeLadder returns the tables of a levels stage. diagonal may be empty. Within a critical phase the sizes are
// taken as they are.
func analyzeLadder(ladder, diagonal level.Ladder, critical ensemble.CriticalPoint) map[string]*artifacts.Table {
	var conditions level.Conditions
	switch critical.Verdict {
	case scaling.Continuous:
		moved := ladder.Reweight(critical.Value)
		if len(moved) < level.MinSizeCount {
			const format = "only %d sizes were sampled close enough to the critical coupling %.7g to be reweighted"
			return buildRefusal(ladder, format, len(moved), critical.Value)
		}
		ladder, diagonal = moved, diagonal.Reweight(critical.Value)
		conditions = level.Conditions{Reference: critical.GetReference()}
	case scaling.CriticalPhase:
		drift := ladder.MeasureDrift()
		if !(math.Abs(drift.Value)-3*drift.Error < maxDrift) {
			const format = "not scale-invariant: ln R of the strongest scalar changes by %v as the size doubles"
			return buildRefusal(ladder, format, drift)
		}
		conditions.Drift = max(0, math.Abs(drift.Value)-drift.Error)
	default:
		return buildRefusal(ladder, "not critical: the verdict is %s (%s)", critical.Verdict, critical.Note)
	}
	levels := level.Analyze(ladder, conditions)
	if len(diagonal) >= level.MinSizeCount {
		level.FillUnmeasured(levels, level.Analyze(diagonal, conditions))
	}
	return buildLevelTables(ladder, levels)
}

// buildRefusal returns tables in which no multiplet has a dimension.
func buildRefusal(ladder level.Ladder, format string, args ...any) map[string]*artifacts.Table {
	var levels []*level.Level
	note := fmt.Sprintf(format, args...)
	for _, multiplet := range ladder[0].Basis.Multiplets {
		levels = append(
			levels,
			&level.Level{Multiplet: multiplet, Fit: scaling.NewEmptyFit(note), Note: note, Role: level.Undecided},
		)
	}
	return buildLevelTables(ladder, levels)
}
