package sample

import (
	"context"
	"errors"
	"fmt"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/stages/internal/device"
	"blockspin/stages/internal/measure"
	"blockspin/stages/internal/model"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/simulation"
	"blockspin/stages/internal/stats"
)

const (
	monitorsFile   = "monitors.safetensors"
	monitorsFormat = "monitors 1"
)

// monitorSums holds the monitors of all rungs, with a bin for each group of chains (for each two chains if they are
// independent). A bin has the sum of each monitor and of its square over the chains that started ordered, and then the
// same over those that started random. Its count is the number of samples of either start. With quenched disorder the
// squares are those of addThermalMoments.
type monitorSums struct {
	// Early covers the first rounds and Late the rest, so its bins may be empty.
	Early, Late stats.Bins
	// FirstSwapCounts and LastSwapCounts hold the swap counts of tempering at the first round and at the last one.
	// If those are the same round, the first are zero.
	FirstSwapCounts, LastSwapCounts []uint64
}

// listRungMonitors returns the names of the monitors of one rung.
func listRungMonitors(m model.Spec) []string {
	if m.IsDisordered() {
		return append(m.Monitors(), memoryName)
	}
	return m.Monitors()
}

// listMonitors returns the names of those of each rung in turn.
func listMonitors(source simulation.Source) (names []string) {
	if source.Tempering == nil {
		return listRungMonitors(source.Model)
	}
	for _, value := range source.Tempering.Values {
		for _, name := range listRungMonitors(source.Model) {
			names = append(names, fmt.Sprintf("%s at %s = %v", name, source.Tempering.Coupling, value))
		}
	}
	return names
}

// newMonitorSums returns zero sums for one batch.
func newMonitorSums(source simulation.Source) *monitorSums {
	binCount, quantityCount := device.ChainCount/source.GetPairedSize(), 4*len(listMonitors(source))
	sums := &monitorSums{Early: stats.NewBins(binCount, quantityCount), Late: stats.NewBins(binCount, quantityCount)}
	if source.Tempering != nil {
		length := device.ChainCount * simulation.CountSwapQuantities(len(source.Tempering.Values))
		sums.FirstSwapCounts, sums.LastSwapCounts = make([]uint64, length), make([]uint64, length)
	}
	return sums
}

// read overwrites the sums of one batch with those in the files of a monitorUnit.
func (s *monitorSums) read(r artifacts.Reader, files artifacts.Files) error {
	content, err := r.Read(files[monitorsFile])
	if err != nil {
		return err
	}
	tensors, err := artifacts.ReadSafetensors(content, monitorsFormat, new(any))
	if err != nil {
		return err
	}
	return errors.Join(
		artifacts.Fill(s.Early.Data, tensors, "early"), artifacts.Fill(s.Late.Data, tensors, "late"),
		artifacts.Fill(s.FirstSwapCounts, tensors, "first_swap_counts"),
		artifacts.Fill(s.LastSwapCounts, tensors, "last_swap_counts"),
	)
}

// readMonitorSums concatenates the sums of all batches. The first unit of each batch must be a monitorUnit.
func readMonitorSums(r artifacts.Reader, source simulation.Source, batches [][]artifacts.Files) (*monitorSums, error) {
	all, batch := &monitorSums{}, newMonitorSums(source)
	all.Early.Quantities, all.Late.Quantities = batch.Early.Quantities, batch.Late.Quantities
	for _, units := range batches {
		if err := batch.read(r, units[0]); err != nil {
			return nil, err
		}
		all.Early.Data = append(all.Early.Data, batch.Early.Data...)
		all.Late.Data = append(all.Late.Data, batch.Late.Data...)
		all.FirstSwapCounts = append(all.FirstSwapCounts, batch.FirstSwapCounts...)
		all.LastSwapCounts = append(all.LastSwapCounts, batch.LastSwapCounts...)
	}
	return all, nil
}

// monitorUnit sums the monitors over a segment. It takes all lanes of each round, since all have been run.
type monitorUnit struct {
	Segment         simulation.Segment `json:"segment"`
	EarlyRoundCount int                `json:"early_rounds"`
}

// Compute implements runner.Unit.
func (u *monitorUnit) Compute(c *runner.Context) (runner.Contents, error) {
	return simulation.Compute(c, u.Segment, u)
}

// WithSegment implements simulation.Unit.
func (u *monitorUnit) WithSegment(segment simulation.Segment) simulation.Unit {
	return &monitorUnit{segment, u.EarlyRoundCount}
}

// NewRecorder implements simulation.Unit.
func (u *monitorUnit) NewRecorder(c *runner.Context) (simulation.Recorder, error) {
	source := u.Segment.Source
	return &monitorRecorder{unit: u, reader: c, models: source.ListModels(), sums: newMonitorSums(source)}, nil
}

type monitorRecorder struct {
	unit   *monitorUnit
	reader artifacts.Reader
	models []model.Spec
	sums   *monitorSums
}

// Record implements simulation.Recorder.
func (r *monitorRecorder) Record(_ context.Context, round *simulation.Round) error {
	var values []multispin.Values
	addMoments, isDisordered := measure.AddMoments, r.models[0].IsDisordered()
	if isDisordered {
		addMoments = addThermalMoments
	}
	for rung, m := range r.models {
		batch, err := round.GetBatch(rung)
		if err != nil {
			return err
		}
		values = append(values, m.Measure(batch)...)
		if isDisordered {
			memory, err := measureMemory(round, rung)
			if err != nil {
				return err
			}
			values = append(values, memory)
		}
	}
	bins := r.sums.Late
	if round.Index < r.unit.EarlyRoundCount {
		bins = r.sums.Early
	}
	binSize := device.ChainCount / bins.Len()
	for bin := range bins.Len() {
		row := bins.Count(bin, float64(binSize/2))
		for lane := bin * binSize; lane < (bin+1)*binSize; lane++ {
			addMoments(row[lane%2*2*len(values):], values, lane)
		}
	}
	if round.Index == 1 {
		copy(r.sums.FirstSwapCounts, r.sums.LastSwapCounts)
	}
	copy(r.sums.LastSwapCounts, round.GetSwapCounts())
	return nil
}

// EndShard implements simulation.Recorder.
func (*monitorRecorder) EndShard() error { return nil }

// Encode implements simulation.Recorder.
func (r *monitorRecorder) Encode() (runner.Contents, artifacts.Files, error) {
	s := r.sums
	tensors := artifacts.Tensors{
		"early":             artifacts.NewTensor(s.Early.Data, s.Early.Len(), 1+s.Early.Quantities),
		"late":              artifacts.NewTensor(s.Late.Data, s.Late.Len(), 1+s.Late.Quantities),
		"first_swap_counts": artifacts.NewTensor(s.FirstSwapCounts),
		"last_swap_counts":  artifacts.NewTensor(s.LastSwapCounts),
	}
	content, err := tensors.Safetensors(monitorsFormat, listMonitors(r.unit.Segment.Source))
	return runner.Contents{monitorsFile: content}, nil, err
}

// Restore implements simulation.Recorder.
func (r *monitorRecorder) Restore(files artifacts.Files) error { return r.sums.read(r.reader, files) }

// GetState implements simulation.Recorder.
func (r *monitorRecorder) GetState() any { return r.sums }
