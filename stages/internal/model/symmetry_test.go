package model

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/symmetry"
)

func formatNeighborModel(latticeName string) string {
	return "{name: custom, lattice: " + latticeName + ", terms: [{neighbors: 1, coupling: 1}]}"
}

const (
	triangularOnSquareCell = `{name: custom, terms: [
		{sites: [[0, 0], [1, 0]], coupling: 1, rotations: true}, {sites: [[0, 0], [1, 1]], coupling: 1}]}`
	honeycombOnSquareCell = `{name: custom, cell: 2, terms: [{sites: [[0, 0, 0], [0, 0, 1]], coupling: 1},
		{sites: [[1, 0, 0], [0, 0, 1]], coupling: 1}, {sites: [[0, 1, 0], [0, 0, 1]], coupling: 1}]}`
	baxterWu = `{name: custom, terms: [
		{sites: [[0, 0], [1, 0], [1, 1]], coupling: 1}, {sites: [[0, 0], [0, 1], [1, 1]], coupling: 1}]}`
	chiralClock = `{name: custom, states: 3, terms: [{sites: [[0, 0], [0, 1]], interaction: delta, coupling: 1},
		{sites: [[0, 0], [1, 0]], interaction: [[1, 0.4, 0], [0, 1, 0.4], [0.4, 0, 1]], coupling: 1}]}`
	z2Gauge = `{name: custom, dim: 3, cell: 3, terms: [
		{sites: [[0, 0, 0, 0], [1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 0, 1]], coupling: 1},
		{sites: [[0, 0, 0, 1], [0, 1, 0, 2], [0, 0, 1, 1], [0, 0, 0, 2]], coupling: 1},
		{sites: [[0, 0, 0, 2], [0, 0, 1, 0], [1, 0, 0, 2], [0, 0, 0, 0]], coupling: 1}]}`
	// Spins 0 and 1 of the cell are links, and spin 2 is matter.
	z3GaugeWithMatter = `{name: custom, states: 3, cell: 3, terms: [
		{sites: [[0, 0, 0], [1, 0, 1], [0, 1, 0], [0, 0, 1]], interaction: cosine, charges: [1, 1, -1, -1], coupling: 1},
		{sites: [[0, 0, 2], [0, 0, 0], [1, 0, 2]], interaction: cosine, charges: [1, 1, -1], coupling: 0.5},
		{sites: [[0, 0, 2], [0, 0, 1], [0, 1, 2]], interaction: cosine, charges: [1, 1, -1], coupling: 0.5}]}`
)

// The representations of each point group, as name:dimension:spin, are those of the standard character tables.
const (
	irrepsOfC2v = "off-diagonal-tensor:1:2 scalar:1:0 vector:1:1 vector:1:1"
	irrepsOfC4v = "diagonal-tensor:1:2 off-diagonal-tensor:1:2 pseudoscalar:1:0 scalar:1:0 vector:2:1"
	irrepsOfC6v = "pseudoscalar:1:0 scalar:1:0 spin-3:1:3 spin-3:1:3 tensor:2:2 vector:2:1"
	irrepsOfOh  = "diagonal-tensor:2:2 octupole:1:3 off-diagonal-tensor:3:2 pseudo-spin-2:2:2 pseudo-spin-2:3:2 " +
		"pseudo-spin-3:1:3 pseudoscalar:1:0 pseudovector:3:1 scalar:1:0 vector:3:1"
)

func TestPointGroupsMatchTheCharacterTables(t *testing.T) {
	for _, c := range []struct {
		model  string
		order  int
		irreps string
		// blockOrder and blockSites describe the block of 3 cells a side.
		blockOrder, blockSites int
	}{
		{formatNeighborModel("chain"), 2, "scalar:1:0 vector:1:1", 2, 3},
		{formatNeighborModel("square"), 8, irrepsOfC4v, 8, 9},
		{formatNeighborModel("triangular"), 12, irrepsOfC6v, 12, 7},
		{formatNeighborModel("honeycomb"), 12, irrepsOfC6v, 12, 12},
		{formatNeighborModel("kagome"), 12, irrepsOfC6v, 12, 12},
		{formatNeighborModel("cubic"), 48, irrepsOfOh, 48, 27},
		{formatNeighborModel("bcc"), 48, irrepsOfOh, 48, 15},
		{formatNeighborModel("fcc"), 48, irrepsOfOh, 48, 19},
		{formatNeighborModel("diamond"), 48, irrepsOfOh, 24, 35}, // no point has more than Td
		{formatNeighborModel("hypercubic, dim: 4"), 384, "", 384, 81},
		{triangularOnSquareCell, 12, irrepsOfC6v, 12, 7},
		{honeycombOnSquareCell, 12, irrepsOfC6v, 12, 12},
		{baxterWu, 12, irrepsOfC6v, 12, 7},
		{"{name: transverse-ising, dim: 1, h: 1}", 4, irrepsOfC2v, 4, 9},
		{chiralClock, 4, irrepsOfC2v, 4, 27}, // reversing x takes a conjugation of the states
		{"{name: ising-higgs, tanh_k: 0.6}", 48, irrepsOfOh, 48, 90},
		{z2Gauge, 48, irrepsOfOh, 48, 36},
		{z3GaugeWithMatter, 8, irrepsOfC4v, 8, 48},
	} {
		m := decodeModel(t, c.model)
		group := m.FindGroup()
		var irreps []string
		sumOfSquares := 0
		for _, irrep := range group.FindSpaceIrreps(group.ListMatrices()) {
			irreps = append(irreps, fmt.Sprintf("%s:%d:%d", irrep.Name, irrep.Dimension, irrep.Spin))
			sumOfSquares += irrep.Dimension * irrep.Dimension
		}
		slices.Sort(irreps)
		if order := len(group.ListMatrices()); order != c.order || sumOfSquares != order ||
			c.irreps != "" && strings.Join(irreps, " ") != c.irreps {
			t.Errorf("%s has order %d and the representations %v", c.model, order, irreps)
		}
		block := group.GetInputs(m.SelectBlock(slices.Repeat(lattice.Shape{3}, m.Dimension())).Block)
		if order := len(group.FindStabilizer(block.Spins).ListMatrices()); order != c.blockOrder ||
			len(block.Spins) != c.blockSites {
			t.Errorf("%s has a block of %d spins and order %d", c.model, len(block.Spins), order)
		}
	}
}

func TestInternalGroupsMatchTheCharacterTables(t *testing.T) {
	const clock = "{name: custom, states: 6, terms: [{neighbors: 1, interaction: cosine, coupling: 1}]}"
	for text, expected := range map[string]string{
		"{name: ising, beta: 1}":             "2: singlet:1 odd:1",
		"{name: blume-capel, beta: 1, d: 1}": "2: singlet:1 odd:1",
		"{name: potts, beta: 1}":             "6: singlet:1 odd:1 doublet:2",
		"{name: potts, q: 4, beta: 1}":       "24: singlet:1 odd:1 doublet:2 triplet:3 triplet-2:3",
		"{name: potts, q: 32, beta: 1}":      "0:",
		clock:                                "12: singlet:1 odd:1 odd-2:1 odd-3:1 doublet:2 doublet-2:2",
		chiralClock:                          "3: singlet:1 doublet:2",
		baxterWu:                             "4: singlet:1 triplet:3",
		"{name: ashkin-teller, h: 2}":        "4: singlet:1 odd:1 doublet:2",
		"{name: xy, beta: 1}":                "16: singlet:1 odd:1 charge-1:2 charge-2:2 charge-3:2 charge-4:2",
		z2Gauge:                              "0:",
		z3GaugeWithMatter:                    "2: singlet:1 odd:1",
		"{name: custom, terms: [{neighbors: 1, coupling: 1}, {sites: [[0, 0]], coupling: 0.1}]}": "0:",
	} {
		m := decodeModel(t, text)
		block := m.FindGroup().GetInputs(m.SelectBlock(slices.Repeat(lattice.Shape{3}, m.Dimension())).Block)
		charge, _ := m.FindGroup().FindStabilizer(block.Spins).FindInternalCharge()
		actual := fmt.Sprint(len(charge.Actions), ":")
		for _, irrep := range charge.Irreps {
			actual += fmt.Sprintf(" %s:%d", irrep.Name, irrep.Dimension)
		}
		if actual != expected {
			t.Errorf("%s has %q, expected %q", text, actual, expected)
		}
	}
}

// transformBatch applies an element to the first fieldCount fields.
func transformBatch(element symmetry.Element, from *multispin.Batch, fieldCount int) *multispin.Batch {
	to := multispin.NewBatch(from.Shape, len(from.Spins)/from.Shape.Volume())
	for field := range fieldCount {
		for site, cell := range from.Shape.Positions() {
			image, negate := element.Apply(lattice.Spin{Field: field, At: cell})
			if (from.Field(image.Field)[from.Shape.Index(image.At)].Bit(0) == 1) != negate {
				to.Field(field)[site].Set(0)
			}
		}
	}
	return to
}

func TestEveryElementPreservesTheActionAndCommutesWithDerivedFields(t *testing.T) {
	for _, text := range []string{
		formatNeighborModel("kagome"), formatNeighborModel("diamond"), honeycombOnSquareCell, baxterWu, chiralClock, z2Gauge,
		z3GaugeWithMatter, "{name: ising-higgs, tanh_k: 0.6}",
		"{name: ashkin-teller, h: 2, j_tau: 0.5}", "{name: potts, q: 7, beta: 1}",
	} {
		m := decodeModel(t, text)
		group := m.FindGroup()
		before := newConfiguration(m, slices.Repeat(lattice.Shape{6}, m.Dimension()), 1).batch
		inputs := group.DeriveInputs(before, new(*multispin.Batch))
		for _, element := range slices.Concat(group.Space, group.Internal) {
			after := transformBatch(element, before, m.Hamiltonian().CountSampledFields())
			m.Derive(after)
			change := Weighted(m.Couplings(), m.Terms(after))[0] - Weighted(m.Couplings(), m.Terms(before))[0]
			if math.Abs(change) > 1e-9 {
				t.Fatalf("%s: %v changes the action by %g", text, element, change)
			}
			expected := transformBatch(element, inputs, len(group.Fields))
			for index, lanes := range group.DeriveInputs(after, new(*multispin.Batch)).Spins {
				if lanes.Bit(0) != expected.Spins[index].Bit(0) {
					t.Fatalf("%s: %v maps field %d wrongly", text, element, index/before.Shape.Volume())
				}
			}
		}
	}
}

func TestInputsOfAGaugeModelAreGaugeInvariant(t *testing.T) {
	m, shape := decodeModel(t, z3GaugeWithMatter), lattice.Shape{4, 4}
	group, before, after := m.FindGroup(), newConfiguration(m, shape, 2), m.NewBatch(shape)
	// The transformation at cell (1, 1) raises its matter spin and its incoming links, and lowers its outgoing ones.
	shifts := map[lattice.Spin]int{{Field: 2, At: lattice.Vector{1, 1}}: 1}
	for axis := range 2 {
		shifts[lattice.Spin{Field: axis, At: lattice.Vector{1, 1}}] = 2
		shifts[lattice.Spin{Field: axis, At: lattice.Vector{1, 1}.Minus(lattice.Unit(axis))}] = 1
	}
	for index, state := range before.states {
		spin, site := index/shape.Volume(), index%shape.Volume()
		after.Field(3*spin + (state+shifts[lattice.Spin{Field: spin, At: shape.Position(site)}])%3)[site].Set(0)
	}
	first := group.FirstInput * shape.Volume()
	expected, actual := group.DeriveInputs(before.batch, new(*multispin.Batch)).Spins, group.DeriveInputs(
		after,
		new(*multispin.Batch),
	).Spins
	if len(group.Fields) != 18 || slices.Equal(expected[:first], actual[:first]) ||
		!slices.Equal(expected[first:], actual[first:]) {
		t.Errorf("the fields %v are not a plaquette and two bonds that are invariant", group.Fields[group.FirstInput:])
	}
	const plaquetteIsing = "{name: custom, terms: [{sites: [[0, 0], [1, 0], [0, 1], [1, 1]], coupling: 1}]}"
	for _, text := range []string{baxterWu, chiralClock, plaquetteIsing} {
		if decodeModel(t, text).FindGroup().HasGaugeSymmetry() {
			t.Errorf("%s has no local symmetry", text)
		}
	}
}

func TestNamedGroupsHaveTheirOrders(t *testing.T) {
	const gauge, ising = "{name: ising-higgs, tanh_k: 0.6}", "{name: ising, beta: 1}"
	const unequalSpecies = "{name: ashkin-teller, h: 2, j_tau: 0.5}"
	for _, c := range []struct {
		model string
		shape lattice.Shape
		names []string
		order int
	}{
		{gauge, lattice.Shape{2, 2, 2}, []string{"cubic"}, 48},
		{gauge, lattice.Shape{3, 3, 3}, []string{"rotations"}, 24},
		{gauge, lattice.Shape{2, 2, 2}, []string{"rotations", "inversion"}, 48},
		{gauge, lattice.Shape{2, 2, 2}, []string{"reflections"}, 8},
		{gauge, lattice.Shape{2, 2, 3}, []string{"cubic"}, 16},
		{ising, lattice.Shape{4, 4}, []string{"cubic", "flip"}, 16},
		{ising, lattice.Shape{4, 4}, []string{"inversion"}, 2},
		{"{name: ashkin-teller, h: 2}", lattice.Shape{4, 4, 4}, []string{"cubic", "flip_sigma"}, 64},
		{unequalSpecies, lattice.Shape{4, 4, 4}, []string{"cubic"}, 8},
		{unequalSpecies, lattice.Shape{3, 3, 3}, []string{"cubic"}, 16},
		{"{name: potts, q: 4, beta: 1}", lattice.Shape{1, 1}, []string{"cycle", "exchange"}, 24},
		{"{name: heisenberg, beta: 1}", lattice.Shape{1, 1, 1}, []string{"cycle", "exchange", "flip_0"}, 48},
		{triangularOnSquareCell, lattice.Shape{2, 2}, []string{"cubic"}, 6},
		{formatNeighborModel("bcc"), lattice.Shape{2, 2, 2}, []string{"cubic"}, 12},
	} {
		m := decodeModel(t, c.model)
		if order := len(m.Group(m.SelectBlock(c.shape).Block, c.names)); order != c.order {
			t.Errorf("%v of %s on %v has order %d, expected %d", c.names, c.model, c.shape, order, c.order)
		}
	}
}

// A cube's 12 edges carry A1g + Eg + T1u + T2g + T2u, and its 6 faces A1g + Eg + T1u.
func TestSectorsOfACubeHaveTheDimensionsOfGroupTheory(t *testing.T) {
	m := decodeModel(t, "{name: ising-higgs, tanh_k: 0.6}")
	stabilizer := m.FindGroup().FindStabilizer(m.Block(lattice.Shape{2, 2, 2}).Spins)
	expected := map[string]float64{
		"scalar":              2,
		"diagonal-tensor":     4,
		"vector":              6,
		"off-diagonal-tensor": 3,
		"pseudo-spin-2":       3,
	}
	for _, name := range stabilizer.ListCharges()[0].ListValues() {
		projector, trace := stabilizer.NewProjector(symmetry.Sector{"space": name}, symmetry.NewOrder(3, nil)), 0.0
		for g, action := range projector.Actions {
			for i, from := range action.From {
				if i == from {
					trace += projector.Weights[g]
				}
			}
		}
		if math.Abs(trace-expected[name]) > 1e-9 {
			t.Errorf("%s has dimension %g, expected %g", name, trace, expected[name])
		}
	}
}

func TestCustomSymmetriesAreFoundAndChecked(t *testing.T) {
	const bond = "terms: [{neighbors: 1, coupling: 0.4}"
	const layers = `cell: 2, symmetries: {swap: {cell: [1, 0]}},
		terms: [{sites: [[0, 0, 0], [1, 0, 0]], coupling: 1}, {sites: [[0, 0, 1], [1, 0, 1]], coupling: %v}]`
	for fields, expected := range map[string]string{
		bond + "]": "[flip] 8",
		bond + ", {sites: [[0, 0]], coupling: 0.1}]":                           "[] 8",
		bond + ", {sites: [[0, 0], [1, 1]], coupling: 0.2}]":                   "[flip] 4",
		bond + ", {sites: [[0, 0]], coupling: -0.8}], states: [0, 1]":          "[flip] 8",
		bond + "], states: [-1, 0, 1], symmetries: {up: {states: [0, 1, -1]}}": "symmetries.up: is no symmetry",
		bond + "], symmetries: {internal: {states: [1, -1]}}":                  "symmetries.internal: needs a name",
		"states: 3, terms: [{neighbors: 1, interaction: delta, coupling: 1}]":  "[cycle exchange flip] 8",
		fmt.Sprintf(layers, 1): "[flip swap] 4",
		fmt.Sprintf(layers, 2): "symmetries.swap: is no symmetry",
	} {
		settings, err := decodeSettings("model: {name: custom, " + fields + "}")
		actual := fmt.Sprint(err)
		if err == nil {
			stabilizer := settings.Model.FindGroup().FindStabilizer(settings.Model.Block(lattice.Shape{3, 3}).Spins)
			actual = fmt.Sprint(
				stabilizer.ListGroupNames()[len(symmetry.LatticeGroupNames):],
				" ",
				len(stabilizer.ListMatrices()),
			)
		}
		if !strings.Contains(actual, expected) {
			t.Errorf("%s gives %q, expected %q", fields, actual, expected)
		}
	}
}

// newPattern returns a batch of signs in which spin s of a cell is -1 where isDown holds.
func newPattern(m Spec, shape lattice.Shape, isDown func(spin int, cell lattice.Vector) bool) *multispin.Batch {
	batch := m.NewBatch(shape)
	for spin := range m.Alphabet().Spins {
		for site, cell := range shape.Positions() {
			if isDown(spin, cell) {
				batch.Field(spin)[site].Set(0)
			}
		}
	}
	return batch
}

func TestProbeOfAnOrderedStateIsTheLargest(t *testing.T) {
	for _, c := range []struct {
		lattice, probe string
		square         float64
		isDown         func(spin int, cell lattice.Vector) bool
	}{
		{"square", "magnetization at (1/2, 1/2)", 1, func(_ int, r lattice.Vector) bool { return (r[0]+r[1])%2 == 0 }},
		{"square", "magnetization at (1/2, 0)", 1, func(_ int, r lattice.Vector) bool { return r[1]%2 == 0 }},
		{"square", "magnetization at (1/4, 0)", 1, func(_ int, r lattice.Vector) bool { return r[0]%4 < 2 }},
		{"triangular", "magnetization at (2/3, 1/3)", 8.0 / 9,
			func(_ int, r lattice.Vector) bool { return (r[0]+2*r[1])%3 == 0 }},
		{"honeycomb", "staggered magnetization", 1, func(spin int, _ lattice.Vector) bool { return spin == 0 }},
	} {
		m := decodeModel(t, "{name: custom, beta: -1, lattice: "+c.lattice+", terms: [{neighbors: 1, coupling: 1}]}")
		shape := lattice.Shape{12, 12}
		var largest Modes
		name := ""
		for _, probe := range m.Probes(nil) {
			if modes := m.NewMeter(probe, shape).Measure(newPattern(m, shape, c.isDown)); modes.Square[0] > largest.Square[0] {
				largest, name = modes, probe.Name
			}
		}
		if name != c.probe || math.Abs(largest.Square[0]-c.square) > 1e-6 || largest.Power[0][0] > 1e-10 {
			t.Errorf(
				"%s: %s has the square %g and the power %g, expected %s", c.lattice, name, largest.Square[0],
				largest.Power[0][0], c.probe,
			)
		}
	}
}

// Changing the sign of one sublattice turns the staggered magnetization into the uniform one.
func TestLongWavesAreMeasuredAboutTheWavevector(t *testing.T) {
	m, shape := decodeModel(t, "{name: ising, beta: 1}"), lattice.Shape{8, 8}
	random := newConfiguration(m, shape, 3)
	staggered := newPattern(
		m,
		shape,
		func(_ int, r lattice.Vector) bool { return (random.states[shape.Index(r)]+r[0]+r[1])%2 == 0 },
	)
	probe, err := m.ProbeAt([]float64{0.5, 0.5})
	if err != nil {
		t.Fatal(err)
	}
	expected, actual := m.NewMeter(m.Probes(nil)[0], shape).Measure(random.batch), m.NewMeter(probe, shape).Measure(
		staggered,
	)
	if math.Abs(actual.Square[0]-expected.Square[0])+math.Abs(actual.Power[1][0]-expected.Power[1][0]) > 1e-9 ||
		expected.Power[1][0] == 0 {
		t.Errorf(
			"got %g and %g, expected %g and %g", actual.Square[0], actual.Power[1][0], expected.Square[0],
			expected.Power[1][0],
		)
	}
	if err := probe.CheckSize(lattice.Shape{7, 7}); !strings.Contains(
		fmt.Sprint(err),
		"use multiples of 2, such as 6 or 8",
	) {
		t.Errorf("got %v", err)
	}
}
