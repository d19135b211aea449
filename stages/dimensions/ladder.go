package dimensions

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/correlator"
	"blockspin/stages/internal/ensemble"
	"blockspin/stages/internal/scaling"
)

// ladder is correlators in order of size, with what is known of their critical point.
type ladder struct {
	rungs []rung
	// line has no Coupling if the model has none.
	line ensemble.Line
	// critical is nil unless the stage has that input.
	critical *ensemble.CriticalPoint

	// refusal says why there are no dimensions, or is "". shared has the parameters of the last fit.
	refusal string
	shared  scaling.JointFit
}

// rung is one size.
type rung struct {
	// Correlators have been reweighted by reach standard deviations of the action, and shifted to a coupling
	// that is higher by increment.
	correlator.Correlators
	shifted          correlator.Correlators
	reach, increment float64

	measured correlator.Correlators
	moments  *ensemble.Ensemble
	input    *schema.Instance
}

func (r rung) getSide() int { return r.Size[0] }

func (p *Params) readLadder(c *runner.Context) (*ladder, error) {
	l := &ladder{}
	for _, in := range p.From.Instances {
		files := artifacts.Files{}
		for _, name := range []string{corpus.BinsFile, correlator.SlopesFile, ensemble.MomentsFile} {
			files[name] = c.InputDigest(in, name)
		}
		r, err := readRung(c, in, files)
		if err != nil {
			return nil, err
		}
		l.rungs = append(l.rungs, r)
	}
	slices.SortFunc(l.rungs, func(a, b rung) int { return cmp.Compare(a.getSide(), b.getSide()) })
	line, given := p.getLine()
	l.line = line
	if !given {
		l.line.Coupling, _ = l.rungs[0].moments.GetCoupling()
		return l, nil
	}
	critical, err := ensemble.ReadCriticalPoint(c, c.InputDigest(p.Critical.Instances[0], ensemble.CriticalFile))
	l.critical = &critical
	return l, err
}

func readRung(c *runner.Context, in *schema.Instance, files artifacts.Files) (rung, error) {
	var layout correlator.Layout
	bins, binsErr := corpus.ReadBins(c, files[corpus.BinsFile], &layout)
	slopes, slopesErr := corpus.ReadBins(c, files[correlator.SlopesFile], new(any))
	moments, momentsErr := ensemble.Read(c, files[ensemble.MomentsFile])
	if err := errors.Join(binsErr, slopesErr, momentsErr); err != nil {
		return rung{}, err
	}
	measured := correlator.New(layout, bins, slopes)
	return rung{
		Correlators: measured,
		shifted:     measured,
		increment:   1,
		measured:    measured,
		moments:     moments,
		input:       in,
	}, nil
}

// getSampledCoupling is NaN if the model has no coupling.
func (l *ladder) getSampledCoupling(r rung) float64 {
	if parameter, found := r.Model.Parameter(l.line.Coupling); found {
		return parameter.Value
	}
	return math.NaN()
}

// reweight moves all rungs to a value of the coupling.
func (l *ladder) reweight(value float64) {
	// The first-order change is linear in the increment, so it only has to be small and above rounding.
	increment := 1e-7 * max(1, math.Abs(value))
	for i := range l.rungs {
		r := &l.rungs[i]
		r.Correlators, r.reach = r.measured.At(r.Model.With(l.line.Coupling, value).Couplings())
		r.shifted, _ = r.measured.At(r.Model.With(l.line.Coupling, value+increment).Couplings())
		r.increment = increment
	}
}

// resample replaces a rung by one with the given number of snapshots, at a value of the coupling.
func (l *ladder) resample(c *runner.Context, index, snapshotCount int, value float64) error {
	input := l.rungs[index].input
	files, err := c.Extend(input, snapshotCount, func(params any) {
		params.(corpus.Retuner).Retune(l.line.Coupling, value)
	})
	if err == nil {
		l.rungs[index], err = readRung(c, input, files)
	}
	return err
}
