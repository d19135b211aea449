package dimensions

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"blockspin/runner"
	"blockspin/stages/internal/ensemble"
	"blockspin/stages/internal/hamiltonian"
	"blockspin/stages/internal/scaling"
)

// secondOrderCoefficient times the squared reach is about what first-order reweighting leaves out of ln C.
const secondOrderCoefficient = 0.3

// disorderCoefficient times the reach is about what the derivative of ln C from two replicas leaves out.
const disorderCoefficient = 0.15

// estimateReweightingBias returns the typical error in ln C after a change of the coupling with the given reach.
func (r rung) estimateReweightingBias(reach float64) float64 {
	bias := secondOrderCoefficient * reach * reach
	if r.Model.IsDisordered() {
		bias += disorderCoefficient * math.Abs(reach)
	}
	return bias
}

// isGlassy reports whether the model orders only in the overlap of two replicas.
func (l *ladder) isGlassy() bool {
	if !l.rungs[0].Model.IsDisordered() {
		return false
	}
	if l.critical != nil {
		return l.newFamily(l.critical.ProbeNames).IsGlassy()
	}
	return l.newFamily(nil).IsGlassy()
}

// analyze tests the ladder for scale invariance, and fits all operators if it passes. With a critical point
// it may sample again.
func (l *ladder) analyze(c *runner.Context) ([]row, error) {
	l.refusal = ""
	switch {
	case l.isGlassy():
		l.refusal = "the order is that of a spin glass, in the overlap of two replicas, and these operators read only one"
		return l.fitRows(l.buildRows(), scaling.Reference{}), nil
	case l.critical == nil || l.critical.Verdict == scaling.CriticalPhase:
		return l.analyzeAsSampled(), nil
	case l.critical.Verdict != scaling.Continuous:
		l.refusal = fmt.Sprintf("not critical: the verdict is %s (%s)", l.critical.Verdict, l.critical.Note)
		return l.fitRows(l.buildRows(), scaling.Reference{}), nil
	}
	reference, err := l.moveToCriticalPoint(c)
	if err != nil {
		return nil, err
	}
	rows := l.buildRows()
	l.setBiases(rows, func(r rung) float64 { return r.estimateReweightingBias(r.reach) })
	return l.fitRows(rows, reference), nil
}

func (l *ladder) newFamily(probeNames []string) *ensemble.Family {
	var ensembles []*ensemble.Ensemble
	for _, r := range l.rungs {
		ensembles = append(ensembles, r.moments)
	}
	return ensemble.NewFamily(ensembles, probeNames)
}

// analyzeAsSampled takes the sampled coupling as a claim, which the ladder's own ratios test and refine.
func (l *ladder) analyzeAsSampled() []row {
	first := l.rungs[0]
	if slices.ContainsFunc(l.rungs, func(r rung) bool { return r.Model.String() != first.Model.String() }) {
		l.refusal = "not scale-invariant: the sizes differ in their coupling, and a critical phase has no one value to reweight to"
		return l.fitRows(l.buildRows(), scaling.Reference{})
	}
	name, value := first.moments.GetCoupling()
	l.line.Coupling = name
	if name != "" {
		l.reweight(value)
	}
	if first.Unweighted {
		name = ""
	}
	family := l.newFamily(nil)
	curves := family.BuildCurves()
	test, rows := scaling.CheckInvariance(curves, name, value, len(first.Size)), l.buildRows()
	l.refusal, test.Reference.Traits = test.Refusal, family.GetTraits()
	test.Reference.Anisotropy = family.EstimateAnisotropy(value).GetMagnitude()
	if err := family.CheckSizes(); err != nil {
		l.refusal = "not scale-invariant: " + err.Error()
	}
	if !test.IsTested || !family.HasActiveProbe() {
		if !family.HasActiveProbe() {
			test.Reference = scaling.Reference{Coupling: value}
		}
		if scaling.HasPowerLaw(listGroups(rows), len(first.Size)) {
			l.refusal = ""
			return l.fitRows(rows, test.Reference)
		}
		if l.refusal == "" {
			l.refusal = "not scale-invariant: no ratios cross, and no correlator is a slow power law over three sizes"
		}
	}
	l.setBiases(rows, func(r rung) float64 {
		bias := test.Drift * math.Log(float64(r.getSide())/float64(first.getSide()))
		if math.Abs(test.Offset.Value) > 2*test.Offset.Error {
			reach := test.Offset.Value / curves[slices.IndexFunc(curves, func(c scaling.Curve) bool { return c.Size == r.getSide() })].Width
			bias += r.estimateReweightingBias(reach)
		}
		return bias
	})
	return l.fitRows(rows, test.Reference)
}

// moveToCriticalPoint reweights the ladder to where its own ratios and those of the critical stage put the
// critical point, and samples again at the sizes that are too far from there.
func (l *ladder) moveToCriticalPoint(c *runner.Context) (scaling.Reference, error) {
	const maxRounds = 4
	value := l.critical.Value
	for range maxRounds {
		// The ladder's own ratios come first, since they may show that no new samples are needed.
		value = scaling.RefineCoupling(value, l.buildReference)
		l.reweight(value)
		isResampled := false
		for i, r := range l.rungs {
			if r.reach <= scaling.MaxLinearReach {
				continue
			}
			if err := l.resample(c, i, r.Snapshots, value); err != nil {
				return scaling.Reference{}, fmt.Errorf(
					"sampling again at the critical %s of %.7g: %w", l.line.Coupling, value, err,
				)
			}
			isResampled = true
		}
		if !isResampled {
			break
		}
	}
	l.reweight(value)
	if l.hasOwnRatios() {
		l.refusal = scaling.CheckContinuity(
			l.newFamily(l.critical.ProbeNames).BuildCurves(),
			value,
			len(l.rungs[0].Size),
		)
	}
	return l.buildReference(value), nil
}

// hasOwnRatios reports whether the ladder's ratios can be reweighted along the critical stage's coupling.
func (l *ladder) hasOwnRatios() bool {
	name, _ := l.rungs[0].moments.GetCoupling()
	return name == l.line.Coupling &&
		slices.Equal(l.newFamily(l.critical.ProbeNames).ListProbeNames(), l.critical.ProbeNames)
}

// buildReference joins the ladder's ratios with those of the critical stage, at a value of the coupling.
// Of two that share their chains it keeps the one with more snapshots.
func (l *ladder) buildReference(value float64) scaling.Reference {
	var ratios []scaling.RatioPoint
	if l.hasOwnRatios() {
		ratios = scaling.ListRatios(l.newFamily(l.critical.ProbeNames).BuildCurves(), value)
	}
	for _, p := range scaling.ShiftRatios(l.critical.Ratios, value-l.critical.Value) {
		for _, r := range l.rungs {
			if r.getSide() == p.Size && strings.Contains(p.Sample, r.moments.GetSample()) {
				p.Sample = r.moments.GetSample()
			}
		}
		i := slices.IndexFunc(ratios, func(own scaling.RatioPoint) bool {
			return own.Series == p.Series && own.Size == p.Size && own.Sample == p.Sample
		})
		if i < 0 {
			ratios = append(ratios, p)
		} else if p.SnapshotCount > ratios[i].SnapshotCount {
			ratios[i] = p
		}
	}
	point := *l.critical
	point.Value, point.Ratios = value, ratios
	return point.GetReference()
}

func (l *ladder) setBiases(rows []row, getBias func(rung) float64) {
	biases := map[int]float64{}
	for _, r := range l.rungs {
		biases[r.getSide()] = getBias(r)
	}
	for _, r := range rows {
		for i := range r.points {
			r.points[i].Bias = biases[r.points[i].Size]
		}
	}
}

func listGroups(rows []row) (groups [][]scaling.Point) {
	for _, r := range rows {
		groups = append(groups, r.points)
	}
	return groups
}

// fitRows sets each row's fit, which is empty after a refusal.
func (l *ladder) fitRows(rows []row, reference scaling.Reference) []row {
	if l.refusal != "" {
		empty := scaling.NewEmptyFit(l.refusal)
		l.shared = scaling.JointFit{
			Coupling: empty,
			Omega:    empty.Estimate,
			Results:  slices.Repeat([]scaling.Fit{empty}, len(rows)),
		}
	} else {
		l.shared = scaling.FitJoint(reference, listGroups(rows))
	}
	for i := range rows {
		rows[i].fit = l.shared.Results[i]
		if reference.Anisotropy > 0 {
			rows[i].fit.AddAnisotropyError(reference.Anisotropy, l.maySplit(rows[i]))
		}
	}
	return rows
}

// maySplit is false if an operator matches one of the model's own that is not a tensor, or its gradient.
func (l *ladder) maySplit(r row) bool {
	return !slices.ContainsFunc(l.line.Model.Hamiltonian().Operators, func(known hamiltonian.Operator) bool {
		return !known.IsTensor && (r.match == known.Name || r.match == "d"+known.Name)
	})
}
