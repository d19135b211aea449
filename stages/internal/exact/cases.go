package exact

import (
	"blockspin/schema"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/model"
)

// Case is a model on a lattice that is small enough to enumerate.
type Case struct {
	// Model is the YAML of a spec's model field, without the braces.
	Model string
	Shape lattice.Shape
	// Updates is what update.Plan.Describe should return.
	Updates string
}

// DecodeModel parses the case's model.
func (c Case) DecodeModel() (model.Spec, error) {
	var settings struct {
		Model model.Spec `json:"model"`
	}
	err := schema.Decode("case", []byte("model: {"+c.Model+"}"), &settings)
	return settings.Model, err
}

// ListCases covers every discrete model, preset lattice, kind of term and kind of embedding.
func ListCases() []Case {
	const both, local = "cluster + local", "local"
	const bond = "{sites: [[0, 0], [1, 0]], rotations: true, "
	nearest := func(name, coupling string, shape ...int) Case {
		return Case{"name: custom, lattice: " + name + ", terms: [{neighbors: 1, coupling: " + coupling + "}]", shape, both}
	}
	newCase := func(updates, model string, shape ...int) Case { return Case{"name: " + model, shape, updates} }
	return []Case{
		nearest("chain", "0.8", 9),
		nearest("square", "0.44", 4, 4),
		nearest("triangular", "0.27", 4, 3),
		nearest("triangular", "-0.6", 3, 4),
		nearest("honeycomb", "-0.66", 2, 3),
		nearest("kagome", "0.47", 3, 2),
		nearest("cubic", "0.22", 2, 3, 3),
		nearest("bcc", "0.16", 2, 2, 4),
		nearest("fcc", "0.1", 2, 3, 2),
		nearest("diamond", "0.37", 2, 2, 2),
		nearest("hypercubic, dim: 4", "0.15", 2, 2, 2, 2),

		newCase(both, "ising, beta: -0.5", 3, 4),
		newCase(local, "ising, beta: 0", 2, 3),
		newCase(both, "transverse-ising, h: 3, dtau: 0.2", 2, 2, 4),
		newCase(both, "ashkin-teller, h: 2.6458", 2, 2, 4),
		newCase(both, "ashkin-teller, h: 1, j_sigma: 0.3, j_tau: -0.5, j_at: 0.9, dtau: 0.4", 4, 2, 2),
		newCase(both, "potts, q: 3, beta: 1", 3, 3),
		newCase(both, "potts, q: 3, beta: -20", 4, 2),
		newCase(both, "potts, q: 8, beta: 1.3", 2, 3),
		newCase(both, "blume-capel, beta: 0.9, d: 1.7", 3, 3),
		newCase("gauge + twist", "ising-higgs, tanh_k: 0.6367", 2, 2, 2),
		newCase("local + twist", "ising-higgs, tanh_k: 0.4, tanh_j: -0.3", 2, 2, 2),

		// Baxter-Wu, J1-J2, hard squares, and a lattice gas at half filling.
		newCase(both, "custom, beta: 0.4, terms: [{sites: [[0, 0], [1, 0], [1, 1]], coupling: 1}, "+
			"{sites: [[0, 0], [0, 1], [1, 1]], coupling: 1}]", 6, 3),
		newCase(both, "custom, beta: 0.3, terms: [{neighbors: 1, coupling: 1}, {neighbors: 2, coupling: -1}]", 4, 4),
		newCase(local, "custom, states: [0, 1], terms: [{sites: [[0, 0]], coupling: 1.3}, "+bond+"coupling: -39}]", 4, 4),
		newCase(both, "custom, states: [1, 0], terms: [{sites: [[0, 0]], coupling: -3}, "+bond+"coupling: 1.5}]", 3, 4),
		// So many couplings take more than one decision.
		newCase(local, "custom, beta: 0.5, terms: [{sites: [[0, 0]], coupling: 0.2}, {neighbors: 2, coupling: -0.37}, "+
			"{sites: [[0, 0], [1, 0], [0, 1]], coupling: 0.511}, {sites: [[0, 0], [2, 0]], coupling: 0.2937}, "+
			"{sites: [[0, 0], [0, 1]], coupling: 0.1319}, {sites: [[0, 0], [1, 0]], coupling: 0.0713}]", 4, 3),
		// Two species, of which each is an Ising model given the other.
		newCase(both, "custom, cell: 2, terms: [{neighbors: 1, coupling: 0.3}, "+
			"{sites: [[0, 0, 0], [1, 0, 0], [0, 0, 1], [1, 0, 1]], coupling: -0.5}]", 3, 2),
		newCase(local, "custom, dim: 1, cell: 2, states: 3, terms: [{sites: [[0, 0], [1, 0], [0, 1], [1, 1]], "+
			"interaction: cosine, charges: [1, -1, 1, -1], coupling: 0.7}, {sites: [[0, 0], [1, 0], [0, 1]], "+
			"interaction: [[[1, 0, 2], [0, 0, 0], [0, 0, 0]], [[0, 0, 0], [1, 0, 2], [0, 0, 0]], "+
			"[[0, 0, 0], [0, 0, 0], [1, 0, 2]]], coupling: 0.4}]", 4),
		newCase(both, "custom, dim: 1, cell: 2, states: 3, terms: [{sites: [[0, 0], [1, 0], [0, 1]], "+
			"interaction: [[[1, 0, 2], [0, 0, 0], [0, 0, 0]], [[0, 0, 0], [1, 0, 2], [0, 0, 0]], "+
			"[[0, 0, 0], [0, 0, 0], [1, 0, 2]]], coupling: 0.6}]", 4),
		newCase(both, "custom, states: 6, terms: [{neighbors: 1, interaction: cosine, coupling: 0.9}]", 2, 3),
		newCase(both, "custom, lattice: honeycomb, states: 4, "+
			"terms: [{neighbors: 1, interaction: delta, coupling: -1}]", 2, 2),
		newCase(local, "custom, dim: 1, states: [-1.5, -0.5, 0.5, 1.5], terms: [{sites: [[0], [1]], coupling: 0.4}, "+
			"{sites: [[0], [0], [2]], coupling: -0.2}]", 6),
	}
}
