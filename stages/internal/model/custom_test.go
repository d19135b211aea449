package model

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"blockspin/schema"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/multispin"
)

// modelSettings is the part of a stage that these tests decode.
type modelSettings struct {
	Model Spec    `json:"model"`
	Known Written `json:"known"`
}

func decodeSettings(text string) (settings modelSettings, err error) {
	err = schema.Decode("test.yaml", []byte(text), &settings)
	return settings, err
}

// decodeModel reads YAML, and then the JSON that a corpus would store.
func decodeModel(t *testing.T, text string) (stored Spec) {
	t.Helper()
	settings, err := decodeSettings("model: " + text)
	if err == nil {
		err = stored.UnmarshalJSON([]byte(settings.Model.String()))
	}
	if err != nil {
		t.Fatal(err)
	}
	return stored
}

// configuration is random states of a discrete model, which lane 0 of batch holds.
type configuration struct {
	batch *multispin.Batch
	// states is indexed by the spin of the cell and then by the cell.
	states []int
}

func newConfiguration(m Spec, shape lattice.Shape, seed uint64) configuration {
	space, random := m.Alphabet(), rand.New(rand.NewPCG(seed, 1))
	c := configuration{m.NewBatch(shape), make([]int, space.Spins*shape.Volume())}
	for index := range c.states {
		spin, cell, state := index/shape.Volume(), index%shape.Volume(), random.IntN(len(space.States))
		c.states[index] = state
		if !space.Signs() {
			c.batch.Field(spin*space.Width() + state)[cell].Set(0)
		} else if space.States[state] == slices.Min(space.States) {
			c.batch.Field(spin)[cell].Set(0)
		}
	}
	m.Derive(c.batch)
	return c
}

// stateLookup returns the state index of a spin of the cell, some steps from a cell.
type stateLookup func(spin int, steps ...int) int

func (c configuration) newLookup(cell lattice.Vector) stateLookup {
	return func(spin int, steps ...int) int {
		var offset lattice.Vector
		copy(offset[:], steps)
		return c.states[spin*c.batch.Shape.Volume()+c.batch.Shape.Index(cell.Plus(offset))]
	}
}

// evaluateKnown returns an operator on the block at the origin.
func (c configuration) evaluateKnown(known Known, block lattice.Block) float64 {
	at := lattice.NewLocator(c.batch.Shape).Locate(nil, block.Spins, lattice.Vector{})
	sumTerms := func(terms []Term) (sum float64) {
		for _, term := range terms {
			for _, index := range term.Spins {
				term.Weight *= c.batch.Array().At(int(at[index]), 0)
			}
			sum += term.Weight
		}
		return sum
	}
	value := sumTerms(known.Terms)
	for _, product := range known.Products {
		for _, factor := range product.Factors {
			product.Weight *= sumTerms(factor)
		}
		value += product.Weight
	}
	return value
}

func countEqual(state int, others ...int) float64 {
	return float64(len(slices.DeleteFunc(others, func(other int) bool { return other != state })))
}

// sumBonds returns the sum of the products of a spin of -1 or 1 with some others.
func sumBonds(state int, others ...int) float64 {
	count := float64(len(others))
	return 2*countEqual(state, others...) - count
}

func TestTermsGiveTheActionOfARandomConfiguration(t *testing.T) {
	const nearest = ", terms: [{neighbors: 1, coupling: 1}]}"
	cosine := func(phase, q int) float64 { return math.Cos(2 * math.Pi * float64(phase) / float64(q)) }
	honeycomb := func(s stateLookup) float64 { return sumBonds(s(1), s(0), s(0, 1), s(0, 0, 1)) }
	for text, getAction := range map[string]func(s stateLookup) float64{
		"{name: ising, dim: 4, beta: 0.3}": func(s stateLookup) float64 {
			return 0.3 * sumBonds(s(0), s(0, 1), s(0, 0, 1), s(0, 0, 0, 1), s(0, 0, 0, 0, 1))
		},
		"{name: potts, q: 32, beta: -2}": func(s stateLookup) float64 { return -2 * countEqual(s(0), s(0, 1), s(0, 0, 1)) },
		"{name: blume-capel, dim: 1, beta: 2, d: 0.7}": func(s stateLookup) float64 {
			return 2 * float64(s(0)-1) * (float64(s(0, 1)-1) - 0.7*float64(s(0)-1))
		},
		"{name: custom, lattice: Triangular" + nearest: func(s stateLookup) float64 {
			return sumBonds(s(0), s(0, 1), s(0, 0, 1), s(0, 1, -1))
		},
		"{name: custom, lattice: honeycomb" + nearest: honeycomb,
		"{name: custom, lattice: {basis: [[1, 0], [0.5, 0.866]], sites: [[0, 0], [0.5, " +
			"0.2887]]}" + nearest: honeycomb,
		"{name: custom, lattice: {basis: [[1, 0], [0.5, 0.866]], sites: [[0, 0], [0.333, " +
			"0.333]]}" + nearest: honeycomb,
		"{name: custom, lattice: honeycomb, terms: [{sites: [[0, 0, 0], [0, 0, 1]], coupling: 1, rotations: yes}]}": honeycomb,
		"{name: custom, lattice: kagome" + nearest: func(s stateLookup) float64 {
			return sumBonds(s(0), s(1), s(2), s(1, -1), s(2, 0, -1)) + sumBonds(s(1), s(2), s(2, 1, -1))
		},
		"{name: custom, lattice: bcc" + nearest: func(s stateLookup) float64 {
			return sumBonds(s(0), s(0, 1), s(0, 0, 1), s(0, 0, 0, 1), s(0, 1, 1, 1))
		},
		"{name: custom, lattice: diamond" + nearest: func(s stateLookup) float64 {
			return sumBonds(s(1), s(0), s(0, 1), s(0, 0, 1), s(0, 0, 0, 1))
		},
		"{name: custom, lattice: chain, cell: 2" + nearest: func(s stateLookup) float64 {
			return sumBonds(s(0), s(0, 1)) + sumBonds(s(1), s(1, 1))
		},
		"{name: custom, states: 6, beta: 2, terms: [{neighbors: 2, weight: 0.5, interaction: cosine}]}": func(s stateLookup) float64 {
			return cosine(s(0)-s(0, 1, 1), 6) + cosine(s(0)-s(0, 1, -1), 6)
		},
		"{name: custom, states: 3, cell: 2, terms: [{sites: [[0, 0, 0], [1, 0, 1], [0, 1, 0], [0, 0, 1]], " +
			"interaction: cosine, charges: [1, 1, -1, -1], coupling: 1}]}": func(s stateLookup) float64 {
			return cosine(s(0)+s(1, 1)-s(0, 0, 1)-s(1), 3)
		},
		"{name: custom, dim: 1, states: [1, 0], terms: [{sites: [[0], [1]], interaction: [[0, 2], [5, 1]], coupling: 1}]}": func(s stateLookup) float64 {
			return [][]float64{{0, 2}, {5, 1}}[s(0)][s(0, 1)]
		},
		"{name: custom, dim: 1, states: 3, terms: [{product: [{field: spin, at: 0}, {field: spin_1, at: 2}], weight: 3}]}": func(s stateLookup) float64 {
			return -3 * float64(s(0)) * sumBonds(1, s(0, 2))
		},
		// The images of s s'^2 are four, as it is not symmetric.
		"{name: custom, states: 3, terms: [{sites: [[0, 0], [1, 0], [1, 0]], coupling: 1, rotations: true}]}": func(s stateLookup) float64 {
			return float64(s(0) * (s(0, 1)*(s(0)+s(0, 1)) + s(0, 0, 1)*(s(0)+s(0, 0, 1))))
		},
	} {
		m := decodeModel(t, text)
		shape := lattice.Shape{5, 4, 3, 3}[:m.Dimension()]
		c, expected := newConfiguration(m, shape, 1), 0.0
		for _, cell := range shape.Positions() {
			expected += getAction(c.newLookup(cell))
		}
		if actual := Weighted(m.Couplings(),
			m.Terms(c.batch))[0] * float64(shape.Volume()); math.Abs(actual-expected) > 1e-9 {
			t.Errorf("%s: the action is %g, expected %g", text, actual, expected)
		}
	}
}

func TestCouplingsAreThoseOfTheHamiltonian(t *testing.T) {
	for _, text := range []string{
		"ising, beta: 0.3", "potts, beta: 2", "xy, beta: -1", "blume-capel, beta: 2, d: 3", "ising-higgs, tanh_k: 0.6",
		"ashkin-teller, h: 2, j_tau: 3", "transverse-ising, h: 2", "custom, beta: 3, terms: [{neighbors: 1, coupling: 2}]",
	} {
		m := decodeModel(t, "{name: "+text+"}")
		var expected []float64
		for _, term := range m.Hamiltonian().Terms {
			expected = append(expected, m.Hamiltonian().Beta*term.Coupling)
		}
		if !slices.Equal(m.Couplings(), expected) {
			t.Errorf("%s: couplings %v, expected %v", text, m.Couplings(), expected)
		}
	}
}

func TestCustomPottsHasTheObservablesOfThePreset(t *testing.T) {
	preset := decodeModel(t, "{name: potts, q: 3, beta: 1}")
	block, c := preset.Block(lattice.Shape{3, 3}), newConfiguration(preset, lattice.Shape{4, 4}, 1)
	for _, interaction := range []string{"delta", "[[1, 0, 0], [0, 1, 0], [0, 0, 1]]"} {
		m := decodeModel(t, "{name: custom, states: 3, terms: [{neighbors: 1, coupling: 1, interaction: "+interaction+"}]}")
		if !reflect.DeepEqual(m.Hamiltonian().OrderParameter, preset.Hamiltonian().OrderParameter) ||
			!reflect.DeepEqual(m.Known(block), preset.Known(block)) ||
			!slices.Equal(m.Measure(c.batch)[:2], preset.Measure(c.batch)) {
			t.Errorf("interaction %s differs from the preset", interaction)
		}
	}
}

func TestStatesAreClassifiedByTheTerms(t *testing.T) {
	for terms, expected := range map[string][2]bool{
		"3, terms: [{neighbors: 1, coupling: 1, interaction: cosine}]":                                                    {true, false},
		"5, terms: [{neighbors: 1, coupling: 1, interaction: cosine}]":                                                    {false, true},
		"3, terms: [{sites: [[0], [1]], coupling: 1, interaction: [[0, 1, 0], [0, 0, 1], [1, 0, 0]]}]":                    {false, true},
		"4, terms: [{neighbors: 1, coupling: 1, interaction: delta}, {sites: 0, coupling: 1, interaction: [1, 0, 0, 0]}]": {true, false},
		"[-1, 0, 1], terms: [{neighbors: 1, coupling: 1}]":                                                                {false, false},
	} {
		space := decodeModel(t, "{name: custom, dim: 1, states: "+terms+"}").Alphabet()
		if actual := [2]bool{space.Potts, space.Clock}; actual != expected {
			t.Errorf("%s: Potts and Clock are %v, expected %v", terms, actual, expected)
		}
	}
}

func TestKnownOperatorsMatchTheirFormulasUpToAConstant(t *testing.T) {
	const potts = "model: {name: potts, dim: 1, q: 4, beta: 1}"
	const honeycomb = "model: {name: custom, lattice: honeycomb, terms: [{neighbors: 1, coupling: 2}]}"
	sign := func(state int) float64 { return float64(2*state - 1) }
	for _, c := range []struct {
		settings, label string
		block           lattice.Shape
		getValue        func(s stateLookup) float64
	}{
		{potts, "sigma_1", lattice.Shape{3}, func(s stateLookup) float64 {
			return countEqual(1, s(0), s(0, 1), s(0, 2)) / 3
		}},
		{potts, "epsilon", lattice.Shape{3}, func(s stateLookup) float64 { return countEqual(s(0, 1), s(0), s(0, 2)) / 2 }},
		{potts, "depsilon_x", lattice.Shape{3}, func(s stateLookup) float64 {
			return (countEqual(s(0, 1), s(0, 2)) - countEqual(s(0, 1), s(0))) / 2
		}},
		{potts + "\nknown: {own: [{neighbors: 2, interaction: cosine, coupling: 3}, {product: [{field: spin, at: 1}], " +
			"weight: 2}]}",
			"own", lattice.Shape{3}, func(s stateLookup) float64 {
				return 3*math.Cos(math.Pi/2*float64(s(0)-s(0, 2))) + 2*float64(s(0, 1))
			}},
		{"model: {name: custom, dim: 1, states: 5, terms: [{neighbors: 1, coupling: 1, interaction: cosine}]}",
			"sigma_1", lattice.Shape{1}, func(s stateLookup) float64 { return math.Sin(2 * math.Pi * float64(s(0)) / 5) }},
		{honeycomb, "sigma", lattice.Shape{1, 1}, func(s stateLookup) float64 { return (sign(s(0)) + sign(s(1))) / 2 }},
		{honeycomb, "dsigma_y", lattice.Shape{1, 1}, func(s stateLookup) float64 { return (sign(s(1)) - sign(s(0))) / 6 }},
		{"model: {name: ashkin-teller, h: 1}", "current_x", lattice.Shape{2, 1, 2}, func(s stateLookup) float64 {
			return (sign(s(0)) + sign(s(0, 0, 0, 1))) * (sign(s(0, 1)) + sign(s(0, 1, 0, 1))) / 2
		}},
	} {
		settings, err := decodeSettings(c.settings)
		if err != nil {
			t.Fatal(err)
		}
		m := settings.Model
		block := m.Block(c.block)
		operators := append(m.Known(block),
			settings.Known.Known(m, block, func(_, format string, args ...any) { t.Errorf(format, args...) })...)
		index := slices.IndexFunc(operators, func(known Known) bool { return known.Label() == c.label })
		if index < 0 {
			t.Fatalf("%s has no operator %s", c.settings, c.label)
		}
		var offsets []float64
		for seed := range uint64(20) {
			sample := newConfiguration(m, lattice.Shape{4, 4, 4}[:len(c.block)], seed)
			offsets = append(offsets,
				sample.evaluateKnown(operators[index], block)-c.getValue(sample.newLookup(lattice.Vector{})))
		}
		if slices.Max(offsets)-slices.Min(offsets) > 1e-8 {
			t.Errorf("%s of %s differs from its formula by %v", c.label, c.settings, offsets)
		}
	}
}

const validTerms = "terms: [{neighbors: 1, coupling: 1}]"

var invalidCustomModels = map[string]string{
	"lattice: hexagon, " + validTerms: `unknown lattice "hexagon"; use bcc, chain`,
	"lattice: fcc, dim: 2, " + validTerms: "has 3 dimensions, but dim " +
		"is 2",
	"lattice: {name: fcc, sites: [[0]]}, " + validTerms:                                     "not both",
	"lattice: {basis: [[1, 0], [2, 0]]}, " + validTerms:                                     "linearly dependent",
	"lattice: {basis: [[1, 0], [1, 0.001]]}, " + validTerms:                                 "more nearly orthogonal",
	"lattice: {basis: [[1, 0], [0, 1, 0]]}, " + validTerms:                                  "each needs 2 coordinates",
	"lattice: {basis: [[1]], sites: [[0], [1]]}, " + validTerms:                             "sites 0 and 1 coincide",
	"lattice: {basis: [[1, 0], [0.5, 0.87]], sites: [[0, 0], [0.33, 0.33]]}, " + validTerms: "with more digits",
	"lattice: kagome, cell: 30, " + validTerms:                                              "gives 90 spins",
	"states: 33, " + validTerms:                                                             "from 2 to 32",
	"terms: [{coupling: 1}]":                                                                "exactly one of sites, neighbors and product",
	"terms: [{neighbors: 1}]":                                                               `missing field "coupling"`,
	"terms: [{neighbors: 1, coupling: 1, weight: 2}]":                                       "give only one",
	"terms: [{neighbors: 1, coupling: 1, rotations: true}]":                                 "rotations: has no effect",
	"terms: [{neighbors: 1, coupling: 1, charges: [1, 1]}]":                                 "unless interaction is cosine",
	"terms: [{neighbors: 1, coupling: 1, interaction: sine}]":                               "must be product, delta, cosine",
	"terms: [{neighbors: 1, coupling: 1, interaction: [[1, 2], [3, 4]]}]":                   "in no order",
	"terms: [{neighbors: 1, coupling: 1, interaction: [[1, 2], [2]]}]":                      "[2] is not a list of 2 entries",
	"terms: [{neighbors: 1, coupling: 1, interaction: [[1, 2], [2, x]]}]":                   "x is not a number",
	"terms: [{sites: [[0, 0]], coupling: 1, interaction: delta}]":                           "always 1",
	"terms: [{product: [{field: spin}], coupling: 1}]":                                      "at needs 2 numbers",
	"lattice: honeycomb, terms: [{sites: [[0, 0], [1, 0]], coupling: 1}]":                   "and then a spin of the cell, from 0 to 1",
	"dim: 1, terms: [{sites: [0, 1, 2], coupling: 1, interaction: cosine}]":                 "one number for each of the 3 sites",
	"dim: 1, states: 32, terms: [{sites: [0, 1, 2, 3, 4, 5, 6], coupling: 1}]":              "and the limit is 65536",
}

func TestInvalidCustomModelsAreRefusedWithTheCause(t *testing.T) {
	for fields, expected := range invalidCustomModels {
		if _, err := decodeSettings("model: {name: custom, " + fields + "}"); !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("%s: got %v, expected %q", fields, err, expected)
		}
	}
	m := decodeModel(t, "{name: custom, lattice: triangular, terms: [{neighbors: 2, coupling: 1}]}")
	if _, err := m.Lattice(lattice.Shape{2}); !strings.Contains(fmt.Sprint(err), "wrap around") {
		t.Errorf("second neighbors on a torus of 2 cells: got %v", err)
	}
}

func FuzzCustomModel(f *testing.F) {
	for fields := range invalidCustomModels {
		f.Add(fields)
	}
	f.Add("lattice: {basis: [[1, 0], [0.5, 0.866]], sites: [[0, 0], [0.5, 0.289]]}, states: 3, " + validTerms)
	f.Add("states: 4, terms: [{sites: [[0, 0], [1, 1]], coupling: 1, interaction: cosine, charges: [2, 1], rotations: " +
		"true}]")
	f.Fuzz(func(t *testing.T, fields string) {
		settings, err := decodeSettings("model: {name: custom, " + fields + "}")
		if err != nil {
			return
		}
		m := settings.Model
		shape, _ := lattice.Shape{2}.In(m.Dimension())
		m.Known(m.Block(shape))
		for _, values := range m.Measure(m.NewBatch(shape)) {
			if math.IsNaN(values[0]) {
				t.Errorf("%v has a monitor that is not a number", m)
			}
		}
	})
}

func TestOpenBoundariesLeaveOutWholeSupports(t *testing.T) {
	m := decodeModel(t, "{name: custom, states: [0, 1], terms: [{sites: [[0, 0], [-1, 1]], coupling: 2}, {sites: [[1, "+
		"1]], coupling: 3}]}")
	shape := lattice.Shape{5, 4}
	c := newConfiguration(m, shape, 1)
	c.batch.OpenAxes[0] = true
	var pairCount, particleCount, correlation float64
	for _, cell := range shape.Positions() {
		s := c.newLookup(cell)
		particleCount += float64(s(0))
		if cell[0] > 0 {
			pairCount += float64(s(0) * s(0, -1, 1))
		}
		if cell[0] > 1 {
			correlation += sumBonds(s(0), s(0, -2)) / 24
		}
		correlation += sumBonds(s(0), s(0, 0, 2)) / 40
	}
	terms := m.Terms(c.batch)
	actual := []float64{terms[0][0], terms[1][0], m.Measure(c.batch)[0][0], c.batch.MeanCorrelation(0, 2)[0]}
	expected := []float64{pairCount / 20, particleCount / 20, -(pairCount + 1.5*particleCount) / 20, correlation}
	if !floats.EqualApprox(actual, expected, 1e-12) {
		t.Errorf("terms, energy and correlation are %v, expected %v", actual, expected)
	}
}
