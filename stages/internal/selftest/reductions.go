package selftest

import (
	"errors"
	"fmt"

	"blockspin/stages/internal/device"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/update"
)

// checkReductions compares the device's sums of products with those of the CPU on the same configurations.
func checkReductions(d device.Device, plan *update.Plan) (err error) {
	chains, err := d.NewChains(plan, device.Seed{3})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, chains.Close()) }()
	lastField, lastAxis := plan.FieldCount()+len(plan.Derived)-1, len(plan.Shape)-1
	factors := []lattice.Spin{{}, {Field: lastField, At: lattice.Unit(0)}, {At: lattice.Unit(lastAxis).Times(-1)}}
	layer := plan.Shape.Layer(lastAxis, 1)
	// The first round registers the sums one by one, and the second takes them all from one launch.
	for round := range 2 {
		if err := chains.RunSweeps(round, 1); err != nil {
			return err
		}
		downloaded, err := chains.DownloadBatch()
		if err != nil {
			return err
		}
		batch, err := chains.Batch()
		if err != nil {
			return err
		}
		for k := range 4 * len(factors) {
			product := multispin.Product{Factors: factors[k/4:], IsIndicator: k&1 == 1}
			origins := [][]int32{nil, layer}[k>>1&1]
			var actual, expected simd.Floats
			batch.SumProduct(&actual, product, origins)
			downloaded.SumProduct(&expected, product, origins)
			if actual != expected {
				return fmt.Errorf("the sums of the product %v over %d sites differ from the CPU's", product, len(origins))
			}
		}
	}
	return nil
}
