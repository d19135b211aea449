package update_test

import (
	"strings"
	"testing"

	"blockspin/stages/internal/exact"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/update"
)

func TestZeroTemperaturePottsAntiferromagnetsAreRefusedUnlessTheMovesAreErgodic(t *testing.T) {
	const bonds = "beta: 15, terms: [{neighbors: 1, interaction: delta, coupling: -1}]"
	for _, c := range []struct {
		model     string
		shape     lattice.Shape
		isRefused bool
	}{
		{"potts, q: 3, beta: -15", lattice.Shape{4, 3}, true},
		{"potts, q: 3, beta: -15", lattice.Shape{4, 6}, false},
		{"potts, q: 3, beta: -2", lattice.Shape{4, 3}, false},
		{"potts, q: 5, beta: -15", lattice.Shape{5, 5}, false},
		{"custom, lattice: triangular, states: 4, " + bonds, lattice.Shape{6, 6}, true},
		{"custom, lattice: kagome, states: 3, " + bonds, lattice.Shape{6, 6}, true},
		{"custom, lattice: honeycomb, states: 3, " + bonds, lattice.Shape{3, 5}, false},
	} {
		m, err := exact.Case{Model: "name: " + c.model}.DecodeModel()
		if err != nil {
			t.Fatal(err)
		}
		err = update.CheckConstraints(m.Hamiltonian(), c.shape, update.Options{})
		if c.isRefused != (err != nil) || err != nil && !strings.Contains(err.Error(), "not bipartite") {
			t.Errorf("%s on %v: got the error %v", c.model, c.shape, err)
		}
	}
}
