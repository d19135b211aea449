package critical

import (
	"math"
	"testing"

	"blockspin/stages/internal/stagetest"
)

// Two independent Ising magnetizations with the Binder ratio U have <m^4 cos(4 theta)>/<m^4> = (U - 3)/(U + 1). The
// four-state clock model is two such models at half its coupling.
func TestDecoupledIsingModelsHaveTheAnisotropyOfTheirBinderRatio(t *testing.T) {
	const sizes, snapshots = "4, 6, 8", "4e4"
	single, _ := runScan(t, "{name: ising, dim: 3}", snapshots, sizes, "0.221654626")
	binderRatio := single.Rows("point", "crossings", "ratio", "binder_ratio")[0].Estimate("value").Value
	expected := (3 - binderRatio) / (1 + binderRatio)
	for model, beta := range map[string]string{
		"{name: custom, lattice: cubic, cell: 2, terms: [{neighbors: 1, coupling: 1}]}":                        "0.221654626",
		"{name: custom, lattice: cubic, states: 4, terms: [{neighbors: 1, interaction: cosine, coupling: 1}]}": "0.443309252",
	} {
		run, _ := runScan(t, model, snapshots, sizes, beta)
		row := run.Rows("point", "anisotropy", "size", 8, "components", 2)[0]
		if value := row["anisotropy"].(float64); math.Abs(value-expected) > 0.04 {
			t.Errorf("%s: the anisotropy is %.3f, expected %.3f", model, value, expected)
		}
	}
}

// The effective nu of the four-state Potts model is near 0.75 at these sizes.
func TestErrorOfNuCoversLogarithmicCorrections(t *testing.T) {
	const sizes = "4, 6, 8, 12, 16"
	_, point := runScan(t, "{name: potts, q: 4}", "2e5", sizes, "1.0986122887")
	if nu := point.Estimate("nu"); math.Abs(nu.Value-2.0/3) > 2*nu.Error || point["omega"] != 0.0 {
		t.Errorf("four states: nu is %v and omega %v, expected 2/3 and 0", nu, point["omega"])
	}
	const randomBonds = "{name: custom, lattice: square, terms: [{neighbors: 1, coupling: 1, disorder: {values: [1, 0.25], probabilities: [0.5, 0.5]}}]}"
	_, point = runScan(t, randomBonds, "2e4", "6, 8, 12, 16", "0.78, 0.807052, 0.83")
	if nu := point.Estimate("nu"); math.Abs(nu.Value-1) > 2*nu.Error || point["omega"] != 0.0 {
		t.Errorf("random bonds: nu is %v and omega %v, expected 1 and 0", nu, point["omega"])
	}
	_, point = runScan(t, "{name: potts, q: 3}", "2e5", sizes, "1.0050525387")
	stagetest.Agrees(t, "nu of three states", point.Estimate("nu"), 5.0/6, 0.03)
}

// The value of nu is from Hasenbusch, Parisen Toldin, Pelissetto and Vicari 2007.
func TestDisorderInThreeDimensionsHasNoMarginalField(t *testing.T) {
	point := newBench(t).Run(`stages:
  scan:
    kind: sample
    model: {name: custom, lattice: cubic, dilution: 0.2, terms: [{neighbors: 1, coupling: 1}]}
    chains: 4096
    snapshots: 32768
    keep: false
    each: {size: [4, 6, 8], model.beta: [0.275, 0.285, 0.295]}
  point: {kind: critical, from: scan}`).Rows("point", "table")[0]
	stagetest.Agrees(t, "nu", point.Estimate("nu"), 0.683, 0.068)
	if omega := point["omega"].(float64); omega < 0.5 {
		t.Errorf("omega is %g, expected a power", omega)
	}
}
