package lattice

import (
	"math"
	"slices"
	"testing"
)

// The shells are those of Ashcroft and Mermin's Table 20.2 and of the standard plane tilings. Squared distances are in
// units of the nearest neighbors'. The orders are those of the point groups.
var textbookLattices = map[string]struct {
	cell             Cell
	coordination     []int
	squaredDistances []float64
	groupOrder       int
}{
	"chain":      {Presets["chain"], []int{2, 2, 2}, []float64{1, 4, 9}, 2},
	"square":     {Presets["square"], []int{4, 4, 4, 8, 4}, []float64{1, 2, 4, 5, 8}, 8},
	"triangular": {Presets["triangular"], []int{6, 6, 6, 12, 6}, []float64{1, 3, 4, 7, 9}, 12},
	"honeycomb":  {Presets["honeycomb"], []int{3, 6, 3, 6, 6}, []float64{1, 3, 4, 7, 9}, 12},
	"kagome":     {Presets["kagome"], []int{4, 4, 6, 8}, []float64{1, 3, 4, 7}, 12},
	"cubic":      {Presets["cubic"], []int{6, 12, 8, 6, 24, 24, 12}, []float64{1, 2, 3, 4, 5, 6, 8}, 48},
	"bcc":        {Presets["bcc"], []int{8, 6, 12, 24, 8}, []float64{1, 4.0 / 3, 8.0 / 3, 11.0 / 3, 4}, 48},
	"fcc":        {Presets["fcc"], []int{12, 6, 24, 12, 24, 8}, []float64{1, 2, 3, 4, 5, 6}, 48},
	"diamond":    {Presets["diamond"], []int{4, 12, 12, 6, 12}, []float64{1, 8.0 / 3, 11.0 / 3, 16.0 / 3, 19.0 / 3}, 48},
	// Jacobi's four-square theorem gives these counts.
	"four dimensions": {NewHypercubic(4), []int{8, 24, 32, 24, 48}, []float64{1, 2, 3, 4, 5}, 384},
	"honeycomb to three digits": {
		Cell{[]Point{{1, 0}, {0.5, 0.866}}, []Point{{0.333, 0.333}, {0.667, 0.667}}}, []int{3, 6, 3}, []float64{1, 3, 4}, 12,
	},
	"sheared square": {Cell{[]Point{{1, 0}, {2, 1}}, []Point{{}}}, []int{4, 4, 4, 8}, []float64{1, 2, 4, 5}, 8},
	"rectangular":    {Cell{[]Point{{1, 0}, {0, 1.5}}, []Point{{}}}, []int{2, 2, 4}, []float64{1, 2.25, 3.25}, 4},
}

func TestShellsMatchTextbookValues(t *testing.T) {
	for name, expected := range textbookLattices {
		shells := expected.cell.FindShells(len(expected.coordination))
		for index, shell := range shells {
			counts := make([]int, len(expected.cell.Sites))
			for _, pair := range shell.Pairs {
				counts[pair[0].Field]++
				counts[pair[1].Field]++
			}
			if slices.Min(counts) != expected.coordination[index] || slices.Max(counts) != expected.coordination[index] {
				t.Errorf("%s: shell %d has %v neighbors, expected %d", name, index+1, counts, expected.coordination[index])
			}
			ratio := shell.Distance / shells[0].Distance
			if square := ratio * ratio; math.Abs(square/expected.squaredDistances[index]-1) > Tolerance {
				t.Errorf("%s: shell %d has squared distance %g, expected %g", name, index+1, square,
					expected.squaredDistances[index])
			}
		}
	}
}

func TestEveryPresetIsTestedAndHasBasisVectorsOfLengthOne(t *testing.T) {
	for name, cell := range Presets {
		if textbookLattices[name].groupOrder == 0 {
			t.Errorf("%s has no row in textbookLattices", name)
		}
		for axis, dual := range cell.ComputeReciprocalBasis() {
			for other, vector := range cell.Basis {
				if math.Abs(dual.Dot(vector)-float64(Unit(axis)[other])) > 1e-12 || math.Abs(vector.Dot(vector)-1) > 1e-12 {
					t.Errorf("%s: basis vector %v, reciprocal vector %v", name, vector, dual)
				}
			}
		}
	}
}

func TestAutomorphismsHaveTheTextbookOrderAndPreserveDistances(t *testing.T) {
	for name, expected := range textbookLattices {
		cell := expected.cell
		group := cell.FindAutomorphisms()
		if len(group) != expected.groupOrder || group[0].Matrix != Identity {
			t.Errorf("%s: order %d, expected %d; first element %v", name, len(group), expected.groupOrder, group[0].Matrix)
		}
		for _, shell := range cell.FindShells(3) {
			for _, g := range group {
				first, second := cell.GetPosition(g.Apply(shell.Pairs[0][0])), cell.GetPosition(g.Apply(shell.Pairs[0][1]))
				if distance := cell.ComputeLength(first.Plus(second.Times(-1))); math.Abs(distance/shell.Distance-1) > Tolerance {
					t.Fatalf("%s: %v maps distance %g to %g", name, g, shell.Distance, distance)
				}
			}
		}
	}
}

func TestPositionsAndLocatorAgreeWithIndexInFourDimensions(t *testing.T) {
	shape, corner := Shape{3, 2, 4, 5}, Vector{2, 1, 3, 4}
	block := NewBlock(Shape{2, 2, 2, 2}, make([]Field, 2))
	for index, at := range shape.Positions() {
		if index != at[0]+3*(at[1]+2*(at[2]+4*at[3])) || shape.Position(index) != at {
			t.Fatalf("index %d has position %v", index, at)
		}
	}
	for index, site := range NewLocator(shape).Locate(nil, block.Spins, corner) {
		spin := block.Spins[index]
		if found, _ := block.FindIndex(spin); found != index ||
			int(site) != 120*spin.Field+shape.Index(corner.Plus(spin.At)) {
			t.Errorf("%v: index %d, expected %d; located at %d", spin, found, index, site)
		}
	}
}
