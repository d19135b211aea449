package selftest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"blockspin/stages/internal/device"
	"blockspin/stages/internal/exact"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/update"
)

// minTimedDuration is the shortest run that gives a rate.
const minTimedDuration = 300 * time.Millisecond

// Rate is the speed of one model's sweeps.
type Rate struct {
	Name string
	// SpinsPerNanosecond counts each spin of each chain once in a sweep.
	SpinsPerNanosecond float64
}

// rateCase is a model near its critical point.
type rateCase struct {
	name  string
	model string
	shape lattice.Shape
	// spinsPerCell includes the matter spin of the gauge model, which its bonds absorb.
	spinsPerCell int
}

func listRateCases() (cases []rateCase) {
	for _, side := range []int{8, 16, 32, 64} {
		cases = append(cases, rateCase{"gauge", "ising-higgs, tanh_k: 0.6367", lattice.Shape{side, side, side}, 4})
	}
	hardSquares := "custom, states: [0, 1], terms: [{sites: [[0, 0]], coupling: 1.334}, {neighbors: 1, forbid: true}]"
	return append(cases,
		rateCase{"2D Ising", "ising, beta: 0.44", lattice.Shape{64, 64}, 1},
		rateCase{"3D Ising", "ising, dim: 3, beta: 0.2216", lattice.Shape{32, 32, 32}, 1},
		rateCase{"three-state Potts", "potts, beta: 1.005", lattice.Shape{64, 64}, 1},
		rateCase{"hard squares", hardSquares, lattice.Shape{64, 64}, 1})
}

// MeasureRates times the sweeps of some models, with batchCount batches of chains running at once.
func MeasureRates(ctx context.Context, d device.Device, batchCount int) (rates []Rate, _ error) {
	for _, c := range listRateCases() {
		m, err := exact.Case{Model: "name: " + c.model}.DecodeModel()
		if err != nil {
			return nil, err
		}
		plan := update.CompilePlan(m.Hamiltonian(), c.shape, update.Options{MaxGroupSize: 16})
		sweepsPerSecond, err := measureSweepRate(ctx, d, plan, batchCount)
		if err != nil {
			return nil, err
		}
		spinCount := batchCount * device.ChainCount * c.spinsPerCell * c.shape.Volume()
		name := fmt.Sprintf("%s, size %v: %s", c.name, c.shape, plan.Describe())
		rates = append(rates, Rate{name, sweepsPerSecond * float64(spinCount) / 1e9})
	}
	return rates, nil
}

// measureSweepRate doubles the number of sweeps until they take minTimedDuration. It runs whole periods of all steps.
func measureSweepRate(ctx context.Context, d device.Device, plan *update.Plan, batchCount int) (_ float64, err error) {
	batches := make([]device.Chains, batchCount)
	for i := range batches {
		if batches[i], err = d.NewChains(plan, device.Seed{byte(i)}); err != nil {
			return 0, err
		}
		defer func() { err = errors.Join(err, batches[i].Close()) }()
	}
	count := 1
	for _, step := range plan.Steps {
		count = max(count, step.Period)
	}
	// The first run holds the start-up, so it is never the timed one.
	for first := 0; ctx.Err() == nil; {
		start := time.Now()
		var group errgroup.Group
		for _, chains := range batches {
			group.Go(func() error { return runAndWait(chains, first, count) })
		}
		if err := group.Wait(); err != nil {
			return 0, err
		}
		elapsed := time.Since(start)
		if first > 0 && elapsed >= minTimedDuration {
			return float64(count) / elapsed.Seconds(), nil
		}
		first += count
		if elapsed < minTimedDuration {
			count *= 2
		}
	}
	return 0, ctx.Err()
}

// runAndWait ends with a measurement, which returns only when the sweeps have run.
func runAndWait(chains device.Chains, firstSweep, count int) error {
	if err := chains.RunSweeps(firstSweep, count); err != nil {
		return err
	}
	batch, err := chains.Batch()
	if err != nil {
		return err
	}
	batch.FieldMean(0)
	_, err = chains.Batch()
	return err
}
