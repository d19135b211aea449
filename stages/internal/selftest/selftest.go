// Package selftest checks a device against exact results, and times it.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"blockspin/stages/internal/device"
	"blockspin/stages/internal/exact"
	"blockspin/stages/internal/update"
)

// Result is the outcome of one check. Err is nil if it passed.
type Result struct {
	Name string
	Err  error
}

// CheckExactness compares every kind of update, on every preset lattice and kind of term, with exact enumeration.
func CheckExactness(ctx context.Context, d device.Device) ([]Result, error) {
	cases := exact.ListCases()
	results := make([]Result, len(cases))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, c := range cases {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			m, err := c.DecodeModel()
			if err != nil {
				return err
			}
			options := update.Options{MaxGroupSize: 16 >> (i % 5)}
			plan := update.CompilePlan(m.Hamiltonian(), c.Shape, options)
			oracle := exact.NewOracle(m.Hamiltonian(), c.Shape, options.OpenAxes)
			results[i] = Result{
				Name: fmt.Sprintf("%s on %v: %s", m.Name(), c.Shape, plan.Describe()),
				Err:  errors.Join(oracle.Verify(d, plan), checkReductions(d, plan)),
			}
			return nil
		})
	}
	return results, group.Wait()
}
