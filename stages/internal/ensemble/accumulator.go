// Package ensemble measures the moments that test a corpus for scale invariance, and reweights them
// along one coupling.
package ensemble

import (
	"context"
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"blockspin/artifacts"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/measure"
	"blockspin/stages/internal/model"
)

// D is the derivative of the action by the coupling. A bin holds the powers of D, a histogram of D, and
// a table for each probe. The table's rows are the powers 1 to 4 of the probe's value and then its two
// long waves, each multiplied by the first powers of D, which are the Taylor coefficients of reweighting.
// The tensor moments of tensor.go follow the last table.
const (
	taylorTermCount = 13
	maxPower        = 4
	// actionPowerCount leaves all Taylor terms to each cumulant of D.
	actionPowerCount = taylorTermCount + maxPower
	nodeCount        = 96
	// nodesPerDeviation makes the histogram span six standard deviations to either side.
	nodesPerDeviation = 8
	firstProbeIndex   = actionPowerCount + nodeCount
	probeRowCount     = maxPower + 2
	probeLength       = probeRowCount * taylorTermCount
)

// Indices in the centers. Those of D and of the probes are subtracted, or high powers would be all rounding.
const (
	actionCenter = iota
	nodeSpacing
	firstProbeCenter
)

// Definition defines the measurement of the moments.
type Definition struct {
	// Coupling names a parameter of the model, or is "" to measure no response.
	Coupling string `json:"coupling"`
	// Wavevector is that of the order parameter if the user declares it, and has passed model.Spec.ProbeAt.
	Wavevector []float64 `json:"wavevector,omitempty"`
	// HasTensors adds the tensor moments of each probe that needsTensors selects.
	HasTensors bool `json:"tensors,omitzero"`
}

// NewDefinition returns the Definition for a model. wavevector may be nil.
func NewDefinition(spec model.Spec, coupling string, wavevector []float64) Definition {
	d := Definition{Coupling: coupling, Wavevector: wavevector}
	d.HasTensors = slices.ContainsFunc(d.listProbes(spec), func(probe model.Probe) bool { return needsTensors(spec, probe) })
	return d
}

// CheckWavevector returns why a corpus cannot have the declared order. wavevector may be nil.
func CheckWavevector(layout corpus.Layout, wavevector []float64) error {
	if wavevector == nil {
		return nil
	}
	if layout.Model.Probes(nil) == nil {
		return errors.New("a gauge model has no local order parameter")
	}
	probe, err := layout.Model.ProbeAt(wavevector)
	if err != nil {
		return err
	}
	return probe.CheckSize(layout.Size)
}

func (d Definition) listProbes(spec model.Spec) []model.Probe {
	if d.Wavevector == nil {
		return spec.Probes(getSlopes(spec, d.Coupling))
	}
	probe, _ := spec.ProbeAt(d.Wavevector)
	return []model.Probe{probe}
}

type accumulator struct {
	model model.Spec
	// slopes gives D from the model's terms.
	slopes []float64
	meters []*model.Meter
	// tensorOffsets is that of Definition.listTensorOffsets.
	tensorOffsets []int
}

// getSlopes returns the derivatives of the model's couplings, or nil for the coupling "".
func getSlopes(spec model.Spec, coupling string) []float64 {
	if coupling == "" {
		return nil
	}
	return spec.Slopes(coupling)
}

// ChooseCoupling returns the parameter that stands for the temperature: beta, else h, else the first. It
// returns "" for a model without couplings.
func ChooseCoupling(spec model.Spec) string {
	if len(spec.Couplings()) == 0 {
		return ""
	}
	for _, name := range append([]string{"beta", "h"}, spec.ParameterNames()...) {
		if _, found := spec.Parameter(name); found {
			return name
		}
	}
	return ""
}

// NewAccumulator implements measure.Definition.
func (d Definition) NewAccumulator(_ artifacts.Reader, layout corpus.Layout) (measure.Accumulator, error) {
	a := &accumulator{model: layout.Model, slopes: getSlopes(layout.Model, d.Coupling)}
	probes := d.listProbes(layout.Model)
	a.tensorOffsets = d.listTensorOffsets(layout.Model, probes)
	for _, probe := range probes {
		a.meters = append(a.meters, layout.Model.NewMeter(probe, layout.Size))
	}
	floats.Scale(float64(layout.Size.Volume()), a.slopes)
	if layout.Model.IsDisordered() {
		return disorderedAccumulator{a}, nil
	}
	return a, nil
}

// NewSums implements measure.Accumulator.
func (a *accumulator) NewSums() *measure.Sums {
	return measure.NewSums(a.tensorOffsets[len(a.meters)])
}

// Add implements measure.Accumulator.
func (a *accumulator) Add(_ context.Context, frame *measure.Frame, total *measure.Sums) error {
	batch, laneCount := frame.Batch, len(frame.Bins)
	action := model.Weighted(a.slopes, a.model.Terms(batch))
	modes := make([]model.Modes, len(a.meters))
	for k, meter := range a.meters {
		modes[k] = meter.Measure(batch)
		if meter.Magnetic {
			modes[k].Mean = modes[k].Square
		}
	}
	if len(total.Centers) == 0 {
		mean, deviation := stat.PopMeanStdDev(action[:laneCount], nil)
		if !(deviation > 0) {
			deviation = 1
		}
		total.Centers = []float64{mean, deviation / nodesPerDeviation}
		for k := range modes {
			total.Centers = append(total.Centers, stat.Mean(modes[k].Mean[:laneCount], nil))
		}
	}
	center := total.Centers
	for lane, bin := range frame.Bins {
		sums, d := total.Bins.Count(bin, 0), action[lane]-center[actionCenter]
		var powers [actionPowerCount]float64
		power := 1.0
		for n := range powers {
			powers[n] = power
			sums[n] += power
			power *= d
		}
		addToHistogram(sums[actionPowerCount:firstProbeIndex], d/center[nodeSpacing], 1)
		for k := range modes {
			x := modes[k].Mean[lane] - center[firstProbeCenter+k]
			values := [probeRowCount]float64{
				x,
				x * x,
				x * x * x,
				x * x * x * x,
				modes[k].Power[0][lane],
				modes[k].Power[1][lane],
			}
			for row, value := range values {
				terms := (*[taylorTermCount]float64)(sums[firstProbeIndex+k*probeLength+row*taylorTermCount:])
				for n := range terms {
					terms[n] += float64(value * powers[n])
				}
			}
			if tensors := sums[a.tensorOffsets[k]:a.tensorOffsets[k+1]]; len(tensors) > 0 {
				addTensorMoments(tensors, modes[k].Parts, lane)
			}
		}
	}
	return nil
}

// addToHistogram splits a weight between the two nodes around a position, which counts from the middle one.
func addToHistogram(nodes []float64, position, weight float64) {
	position = min(max(position+nodeCount/2, 0), nodeCount-1)
	index := min(int(position), nodeCount-2)
	upper := float64(weight * (position - float64(index)))
	nodes[index] += weight - upper
	nodes[index+1] += upper
}

var _ measure.Recenterer = (*accumulator)(nil)

// Recenter implements measure.Recenterer.
func (*accumulator) Recenter(total *measure.Sums, to []float64) {
	from := total.Centers
	actionShift := from[actionCenter] - to[actionCenter]
	total.Bins.Rewrite(func(_ float64, sums []float64) {
		shiftMoments(sums[:actionPowerCount], actionShift)
		var nodes [nodeCount]float64
		for index, weight := range sums[actionPowerCount:firstProbeIndex] {
			d := float64(float64(index-nodeCount/2)*from[nodeSpacing]) + actionShift
			addToHistogram(nodes[:], d/to[nodeSpacing], weight)
		}
		copy(sums[actionPowerCount:], nodes[:])
		for k := range len(from) - firstProbeCenter {
			table := sums[firstProbeIndex+k*probeLength:]
			for row := range probeRowCount {
				shiftMoments(table[row*taylorTermCount:][:taylorTermCount], actionShift)
			}
			for n := range taylorTermCount {
				moments := [1 + maxPower]float64{sums[n]}
				for row := range maxPower {
					moments[1+row] = table[row*taylorTermCount+n]
				}
				shiftMoments(moments[:], from[firstProbeCenter+k]-to[firstProbeCenter+k])
				for row := range maxPower {
					table[row*taylorTermCount+n] = moments[1+row]
				}
			}
		}
	})
}

// shiftMoments turns the moments 0, 1, 2, ... of x into those of x + shift.
func shiftMoments(moments []float64, shift float64) {
	for first := 1; first < len(moments); first++ {
		for n := len(moments) - 1; n >= first; n-- {
			moments[n] += float64(shift * moments[n-1])
		}
	}
}
