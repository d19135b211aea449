package ensemble

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"blockspin/stages/internal/model"
	"blockspin/stages/internal/scaling"
	"blockspin/stages/internal/stats"
)

// Family is the ensembles of one model at several sizes and couplings, with the probes that they show
// to be of use.
type Family struct {
	// sizes is in ascending order.
	sizes  [][]*Ensemble
	probes []model.Probe
	// isInactive is set if the only probe is an order parameter whose susceptibility does not grow.
	isInactive bool
}

// NewFamily takes the names of the probes, or selects them if probeNames is nil.
func NewFamily(ensembles []*Ensemble, probeNames []string) *Family {
	ensembles = slices.Clone(ensembles)
	slices.SortStableFunc(ensembles, func(a, b *Ensemble) int {
		return cmp.Or(cmp.Compare(a.Size[0], b.Size[0]), cmp.Compare(a.coupling.Value, b.coupling.Value))
	})
	f := &Family{}
	for i, e := range ensembles {
		if i == 0 || e.Size[0] != ensembles[i-1].Size[0] {
			f.sizes = append(f.sizes, nil)
		}
		f.sizes[len(f.sizes)-1] = append(f.sizes[len(f.sizes)-1], e)
	}
	if probeNames == nil {
		f.selectProbes()
	}
	for _, name := range probeNames {
		if k := ensembles[0].findProbe(name); k >= 0 {
			f.probes = append(f.probes, ensembles[0].probes[k])
		}
	}
	return f
}

// selectProbes takes the candidate order parameter that fluctuates most at the largest size, if its peak persists as
// the size grows. Unless that is magnetic, it adds the densities that are not candidates.
func (f *Family) selectProbes() {
	smallest, largest := f.sizes[0], f.sizes[len(f.sizes)-1]
	var candidates, others []model.Probe
	for _, e := range largest {
		for _, probe := range e.probes {
			isListed := slices.ContainsFunc(candidates, func(other model.Probe) bool { return other.Name == probe.Name })
			if probe.IsCandidate && !isListed {
				candidates = append(candidates, probe)
			} else if !probe.IsCandidate && e == largest[0] {
				others = append(others, probe)
			}
		}
	}
	if candidates == nil {
		f.probes = others
		return
	}
	best := candidates[model.SelectCandidate(candidates, func(index int) []model.Fluctuation {
		return listFluctuations(largest, candidates[index].Name)
	})]
	small, large := findMaxSusceptibility(smallest, best.Name), findMaxSusceptibility(largest, best.Name)
	persists := isPeakPersistent(small, large, float64(largest[0].Size[0])/float64(smallest[0].Size[0]))
	if persists || large.Peak > 0 && others == nil {
		f.probes, f.isInactive = []model.Probe{best}, !persists
	}
	if f.probes == nil || !best.Magnetic {
		f.probes = append(f.probes, others...)
	}
}

// isPeakPersistent reports whether a susceptibility grows as a power of the size, or else keeps its height above the
// nearest wavevectors, as the logarithmic one of free dimers does. In a disordered phase that height falls as L^-2.
func isPeakPersistent(small, large model.Fluctuation, sizeRatio float64) bool {
	const minGrowthExponent, minSizeRatio, minKeptShare, minPeakShare = 0.25, 2, 0.7, 0.1
	height := large.Peak - large.Nearby
	return large.Peak > small.Peak*math.Pow(sizeRatio, minGrowthExponent) ||
		sizeRatio >= minSizeRatio && height > max(minKeptShare*(small.Peak-small.Nearby), minPeakShare*large.Peak)
}

// listFluctuations returns that of a probe in each ensemble that has it.
func listFluctuations(ensembles []*Ensemble, probeName string) (fluctuations []model.Fluctuation) {
	for _, e := range ensembles {
		if k := e.findProbe(probeName); k >= 0 {
			fluctuations = append(fluctuations, e.computeFluctuation(k))
		}
	}
	return fluctuations
}

// findMaxSusceptibility returns the fluctuation with the highest peak among ensembles of one size, times the volume.
func findMaxSusceptibility(ensembles []*Ensemble, probeName string) (highest model.Fluctuation) {
	volume := float64(ensembles[0].Size.Volume())
	for _, f := range listFluctuations(ensembles, probeName) {
		if volume*f.Peak > highest.Peak {
			highest = model.Fluctuation{Peak: volume * f.Peak, Nearby: volume * f.Nearby}
		}
	}
	return highest
}

// HasActiveProbe is false if the data are of a disordered phase, or order in a way that no probe shows.
func (f *Family) HasActiveProbe() bool { return f.probes != nil && !f.isInactive }

// GetTraits returns what selects the prior of the corrections to scaling.
func (f *Family) GetTraits() scaling.Traits {
	if len(f.probes) == 0 {
		return scaling.Traits{}
	}
	return scaling.Traits{LacksOrderParameter: !f.probes[0].Magnetic, HasMarginalField: f.hasMarginalField()}
}

// CheckSizes returns an error that names the sizes that fit, if a size does not fit the order that was found.
func (f *Family) CheckSizes() error {
	if !f.HasActiveProbe() {
		return nil
	}
	for _, ensembles := range f.sizes {
		if err := f.probes[0].CheckSize(ensembles[0].Size); err != nil {
			return err
		}
	}
	return nil
}

// ListProbeNames returns the names of the probes in use. It is never nil.
func (f *Family) ListProbeNames() []string {
	names := []string{}
	for _, probe := range f.probes {
		names = append(names, probe.Name)
	}
	return names
}

// ListRatioNames names the ratios of the curves.
func (f *Family) ListRatioNames() (names []string) {
	for _, probe := range f.probes {
		names = append(names, listRatioNames(probe)...)
	}
	return names
}

// GetSample returns the name of the ensemble's chains, for scaling.Point.
func (e *Ensemble) GetSample() string { return e.Origin.String() }

// BuildCurves returns one curve for each size. A corpus that lacks one of the probes is left out.
func (f *Family) BuildCurves() (curves []scaling.Curve) {
	traits := f.GetTraits()
	for _, ensembles := range f.sizes {
		ensembles = slices.DeleteFunc(slices.Clone(ensembles), func(e *Ensemble) bool {
			return slices.ContainsFunc(f.probes, func(p model.Probe) bool { return e.findProbe(p.Name) < 0 })
		})
		if len(ensembles) == 0 {
			continue
		}
		curve := scaling.Curve{Size: ensembles[0].Size[0], Width: math.Inf(1), Traits: traits}
		var samples []string
		for _, e := range ensembles {
			curve.Couplings = append(curve.Couplings, e.coupling.Value)
			curve.Width = min(curve.Width, 1/e.deviation)
			curve.SnapshotCount += int(e.sampleCount)
			samples = append(samples, e.GetSample())
		}
		curve.Couplings, curve.Sample = slices.Compact(curve.Couplings), strings.Join(slices.Compact(samples), " ")
		curve.Evaluate = func(value float64) *scaling.Observables { return f.evaluate(ensembles, value) }
		if ensembles[0].Model.IsDisordered() {
			setDisorderedCurve(&curve, ensembles, f.probes[0])
		}
		curves = append(curves, curve)
	}
	return curves
}

// evaluate averages the corpora that reach a value of the coupling. It does so bin by bin, which is right
// for the replicas of tempering too.
func (f *Family) evaluate(ensembles []*Ensemble, value float64) *scaling.Observables {
	weights, replicaCount := make([]float64, len(ensembles)), 0
	for i, e := range ensembles {
		weights[i] = e.computeWeight(value)
		if weights[i] > 0 {
			replicaCount = max(replicaCount, len(e.means))
		}
	}
	if replicaCount == 0 {
		return nil
	}
	floats.Scale(1/floats.Sum(weights), weights)
	var sums []stats.Replicas
	for i, e := range ensembles {
		if weights[i] == 0 {
			continue
		}
		for q, replicas := range f.computeReplicas(e, value) {
			if q == len(sums) {
				sums = append(sums, make(stats.Replicas, replicaCount))
			}
			floats.AddScaled(sums[q], weights[i], padReplicas(replicas, replicaCount))
		}
	}
	count := (len(sums) - scalarCount) / 3
	o := &scaling.Observables{Variance: sums[0], Bimodality: sums[1]}
	o.Ratios, o.Slopes = sums[scalarCount:][:count], sums[scalarCount+count:][:count]
	for _, background := range sums[scalarCount+2*count:] {
		o.Backgrounds = append(o.Backgrounds, background[0])
	}
	if len(f.probes) > 0 && f.probes[0].Magnetic {
		o.Order, o.Length, o.LengthSlope = sums[2], o.Ratios[1], o.Slopes[1]
	}
	return o
}

// scalarCount is the number of quantities that computeReplicas puts before the ratios.
const scalarCount = 3

// computeReplicas returns the variance and the bimodality of D, the first probe's mean, and then the
// ratios, their slopes and their backgrounds.
func (f *Family) computeReplicas(e *Ensemble, value float64) (replicas []stats.Replicas) {
	step, increment, shiftedStep := e.computeStep(value), 1.0, 0.0
	if e.deviation > 0 {
		increment = 1e-4 / e.deviation
		shiftedStep = e.computeStep(value + increment)
	}
	series, shiftedSeries := newTaylorSeries(step), newTaylorSeries(shiftedStep)
	var values, slopes, backgrounds []float64
	for r, mean := range e.means {
		d := e.reweightAction(mean, &series)
		bimodality := (d.fourth - d.third*d.third/d.second) / (d.second * d.second)
		values, slopes, backgrounds = append(values[:0], d.second, bimodality, 0), slopes[:0], backgrounds[:0]
		for i := range f.probes {
			probe := &f.probes[i]
			k := e.findProbe(probe.Name)
			m := e.reweightProbe(k, mean, &series)
			if i == 0 {
				values[2] = m.mean
			}
			values = e.appendRatios(values, probe, m)
			slopes = e.appendRatios(slopes, probe, e.reweightProbe(k, mean, &shiftedSeries))
			backgrounds = e.appendBackgrounds(backgrounds, probe, m)
		}
		floats.Sub(slopes, values[scalarCount:])
		floats.Scale(1/increment, slopes)
		values = append(append(values, slopes...), backgrounds...)
		for q, x := range values {
			if r == 0 {
				replicas = append(replicas, make(stats.Replicas, len(e.means)))
			}
			replicas[q][r] = x
		}
	}
	return replicas
}

// padReplicas returns count replicas with nearly the same error, for a corpus with fewer bins than another.
func padReplicas(replicas stats.Replicas, count int) stats.Replicas {
	for len(replicas) < count {
		replicas = append(replicas, replicas[0])
	}
	return replicas
}

// ComputeHistogram returns the distribution of D per site at one size and a value of the coupling, from
// the corpus with the most weight there. It is nil if none reaches, and with quenched disorder.
func (f *Family) ComputeHistogram(size int, value float64) []HistogramNode {
	if f.sizes[0][0].Model.IsDisordered() {
		return nil
	}
	for _, ensembles := range f.sizes {
		e := selectNearest(ensembles, value)
		if e.Size[0] == size && e.computeWeight(value) > 0 && e.deviation > 0 {
			return e.computeHistogram(value)
		}
	}
	return nil
}
