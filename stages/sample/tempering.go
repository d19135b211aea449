package sample

import (
	"slices"

	"blockspin/artifacts"
	"blockspin/schema"
	"blockspin/stages/internal/model"
	"blockspin/stages/internal/simulation"
	"blockspin/stages/internal/stats"
)

const maxRungs = 128

// checkTempering also normalizes the coupling's name, and sorts its values.
func checkTempering(t *simulation.Tempering, m model.Spec, report schema.Report) {
	own, ok := m.Parameter(t.Coupling)
	if !ok {
		report("tempering.coupling", "the model has no such coupling; %s",
			schema.Suggest(t.Coupling, m.ParameterNames()))
		return
	}
	t.Coupling, t.Values = own.Name, slices.Compact(slices.Sorted(slices.Values(t.Values)))
	for _, value := range t.Values {
		if err := m.With(own.Name, value).CheckParameters(schema.CheckNumber); err != nil {
			report("tempering.values", "at %v, %v", value, err)
		}
	}
	if len(t.Values) < 2 || len(t.Values) > maxRungs {
		report("tempering.values", "has %d different values, and needs from 2 to %d", len(t.Values), maxRungs)
	} else if !slices.Contains(t.Values, own.Value) {
		report("tempering.values", "lack the model's own %s of %v; add it, or sweep model.%[1]s over the same list",
			own.Name, own.Value)
	}
}

// buildSwapTable has a row for each two neighboring rungs.
func buildSwapTable(source simulation.Source, sums *monitorSums) *artifacts.Table {
	values := source.Tempering.Values
	quantityCount, binSize := simulation.CountSwapQuantities(len(values)), source.GetPairedSize()
	bins := stats.NewBins(sums.Early.Len(), quantityCount)
	for chain := range bins.Len() * binSize {
		row := bins.Count(chain/binSize, 1)
		for q := range row {
			i := chain*quantityCount + q
			row[q] += float64(sums.LastSwapCounts[i] - sums.FirstSwapCounts[i])
		}
	}
	table := artifacts.NewTable("value", "next_value", "swap_rate", "error", "round_trips", "round_trips_error")
	roundTrips := bins.Mean(0)
	for i, next := range values[1:] {
		rate := bins.Estimate(func(mean []float64) float64 { return mean[2+2*i] / mean[1+2*i] })
		table.Add(values[i], next, rate.Value, rate.Error, roundTrips.Value, roundTrips.Error)
	}
	return table
}
