package cpu

import (
	"maps"
	"slices"
	"testing"

	"blockspin/stages/internal/device"
	"blockspin/stages/internal/exact"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/model"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/update"
)

func decodeModel(t testing.TB, text string) model.Spec {
	t.Helper()
	m, err := exact.Case{Model: text}.DecodeModel()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func newChains(plan *update.Plan, seed byte) *chains {
	c, _ := Device{}.NewChains(plan, device.Seed{seed})
	return c.(*chains)
}

func mustRun(t testing.TB, c *chains, firstSweep, count int) *multispin.Batch {
	t.Helper()
	if err := c.RunSweeps(firstSweep, count); err != nil {
		t.Fatal(err)
	}
	batch, err := c.DownloadBatch()
	if err != nil {
		t.Fatal(err)
	}
	return batch
}

// listLargerPlans has whole and partial tiles, and every group size.
func listLargerPlans(t *testing.T) (plans []*update.Plan) {
	for i, c := range []exact.Case{
		{Model: "name: ising-higgs, tanh_k: 0.6367", Shape: lattice.Shape{5, 7, 6}},
		{Model: "name: ising-higgs, tanh_k: 0.6367", Shape: lattice.Shape{4, 4, 2}},
		{Model: "name: ising-higgs, tanh_k: 0.6, tanh_j: 0", Shape: lattice.Shape{3, 4, 5}},
		{Model: "name: blume-capel, beta: 1.6, d: 1.9", Shape: lattice.Shape{9, 7}},
		{Model: "name: custom, lattice: kagome, terms: [{neighbors: 1, coupling: 0.47}]", Shape: lattice.Shape{7, 5}},
		{Model: "name: ashkin-teller, h: 2.6", Shape: lattice.Shape{4, 6, 9}},
		{Model: "name: potts, q: 5, beta: 1.2", Shape: lattice.Shape{11, 6}},
	} {
		options := update.Options{MaxGroupSize: 16 >> (i % 5)}
		plans = append(plans, update.CompilePlan(decodeModel(t, c.Model).Hamiltonian(), c.Shape, options))
	}
	return plans
}

func TestEveryKernelFamilyGivesTheSameBits(t *testing.T) {
	families := simd.Families()
	defer func() { _ = simd.Use(families[0]) }()
	for i, plan := range listLargerPlans(t) {
		var expected []simd.Lanes
		for _, family := range slices.Backward(families) {
			if err := simd.Use(family); err != nil {
				t.Fatal(err)
			}
			spins := mustRun(t, newChains(plan, 1), 0, 30).Spins
			if expected == nil {
				expected = spins
			} else if !slices.Equal(spins, expected) {
				t.Errorf("plan %d: the %s kernels differ from plain Go", i, family)
			}
		}
	}
}

func TestSplitRunEqualsUninterruptedRun(t *testing.T) {
	const sweepCount = 30
	h := decodeModel(t, "name: xy, beta: 0.45").Hamiltonian()
	xy := update.CompilePlan(h, lattice.Shape{3, 2, 4}, update.Options{})
	for i, plan := range append(listLargerPlans(t), xy) {
		expected := mustRun(t, newChains(plan, 1), 0, sweepCount)
		state := NewStartState(plan, device.Seed{1})
		var actual *multispin.Batch
		for sweep, count := 0, 1; sweep < sweepCount; sweep, count = sweep+count, count%3+1 {
			c := newChains(plan, 1)
			if err := c.Load(state); err != nil {
				t.Fatal(err)
			}
			actual = mustRun(t, c, sweep, count)
			state, _ = c.Save()
		}
		if !slices.Equal(actual.Spins, expected.Spins) || !slices.Equal(actual.Reals, expected.Reals) {
			t.Errorf("plan %d: the split run differs", i)
		}
		if slices.Equal(mustRun(t, newChains(plan, 2), 0, sweepCount).Spins, expected.Spins) {
			t.Errorf("plan %d: another seed gives the same bits", i)
		}
	}
}

func TestEvenChainsStartOrderedAndOddChainsUniform(t *testing.T) {
	const stateCount = 5
	shape := lattice.Shape{20, 20}
	plan := update.CompilePlan(decodeModel(t, "name: potts, q: 5, beta: 1").Hamiltonian(), shape, update.Options{})
	batch := mustRun(t, newChains(plan, 1), 0, 0)
	for state := range stateCount {
		var shares [2]float64
		for lane, sign := range batch.FieldMean(state) {
			shares[lane%2] += (1 - sign) / device.ChainCount
		}
		if (shares[0] > 0.999999) != (state == 0) || shares[1] < 0.195 || shares[1] > 0.205 {
			t.Errorf("state %d has the shares %v in even and odd chains", state, shares)
		}
	}
}

func TestSwapLanesExchangesOnlyTheSelectedChains(t *testing.T) {
	plan := listLargerPlans(t)[0]
	pair, mask := [2]*chains{newChains(plan, 1), newChains(plan, 2)}, simd.Lanes{0b110, 7: 1 << 63}
	before := [2][]simd.Lanes{slices.Clone(mustRun(t, pair[0], 0, 2).Spins), slices.Clone(mustRun(t, pair[1], 0, 2).Spins)}
	if err := pair[0].SwapLanes(pair[1], mask); err != nil {
		t.Fatal(err)
	}
	for k, c := range pair {
		for i, spin := range mustRun(t, c, 2, 0).Spins {
			for lane := range simd.Width {
				if spin.Bit(lane) != before[k^int(mask.Bit(lane))][i].Bit(lane) {
					t.Fatalf("chains %d: element %d of lane %d is wrong", k, i, lane)
				}
			}
		}
	}
}

func TestLoadRefusesAStateOfAnotherShape(t *testing.T) {
	plans := listLargerPlans(t)
	if err := newChains(plans[0], 1).Load(NewStartState(plans[1], device.Seed{})); err == nil {
		t.Error("the state was accepted")
	}
}

func TestFloodMatchesDepthFirstSearch(t *testing.T) {
	generator := new(simd.Generator)
	seedGenerator(generator, device.Seed{}, 0)
	// At the percolation threshold, the clusters of this lattice wind through several slabs.
	large := exact.Case{Model: "name: ising, beta: 0.4", Shape: lattice.Shape{64, 200}}
	for _, c := range append(exact.ListCases(), large) {
		shape := slices.Clone(c.Shape)
		shape[0] *= 2
		plan := update.CompilePlan(decodeModel(t, c.Model).Hamiltonian(), shape, update.Options{})
		move := plan.Steps[0].Cluster
		if move == nil {
			continue
		}
		type edge struct {
			to     lattice.Spin
			frozen simd.Lanes
		}
		graph, edges := newClusterGraph(plan, move), map[lattice.Spin][]edge{}
		for b, bond := range move.Bonds {
			for i, cell := range bond.Cells {
				ends, frozen := bond.Ends, generator.NextBits()
				for k := range ends {
					ends[k].At = shape.Position(shape.Index(shape.Position(int(cell)).Plus(ends[k].At)))
				}
				graph.Frozen[graph.bonds[b][i]] = frozen
				edges[ends[0]] = append(edges[ends[0]], edge{ends[1], frozen})
				edges[ends[1]] = append(edges[ends[1]], edge{ends[0], frozen})
			}
		}
		graph.Inside[graph.nodes[0][0]] = simd.Repeat(^uint64(0))
		graph.Flood()
		for lane := 0; lane < simd.Width; lane += 37 {
			expected, actual := map[lattice.Spin]bool{}, map[lattice.Spin]bool{}
			var visit func(spin lattice.Spin)
			visit = func(spin lattice.Spin) {
				expected[spin] = true
				for _, e := range edges[spin] {
					if e.frozen.Bit(lane) == 1 && !expected[e.to] {
						visit(e.to)
					}
				}
			}
			visit(lattice.Spin{Field: move.Members[0].Spin, At: shape.Position(int(move.Members[0].Cells[0]))})
			for m, member := range move.Members {
				for i, cell := range member.Cells {
					if graph.Inside[graph.nodes[m][i]].Bit(lane) == 1 {
						actual[lattice.Spin{Field: member.Spin, At: shape.Position(int(cell))}] = true
					}
				}
			}
			if !maps.Equal(actual, expected) {
				t.Fatalf("%s: lane %d has a cluster of %d spins, expected %d", c.Model, lane, len(actual), len(expected))
			}
		}
	}
}
