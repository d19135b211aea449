package extremal

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/stages/internal/hamiltonian"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/operator"
)

// spinState is one spin of an extremal configuration.
type spinState struct {
	// Spin locates its first field.
	lattice.Spin
	// value is its sign if it has two states, and otherwise the value of its state.
	value float64
	// symbol stands for it in a slice: o or x for a sign, and otherwise the state's index as one digit in base 36.
	symbol byte
}

// decodeSpins returns the states of a block's spins, from the signs of their fields.
func decodeSpins(space hamiltonian.Space, block lattice.Block, signs []int) (spins []spinState) {
	for _, bits := range listSpinBits(block.Spins, space.Width()) {
		spin := spinState{Spin: block.Spins[bits[0]], value: float64(signs[bits[0]]), symbol: "x o"[1+signs[bits[0]]]}
		if len(bits) > 1 {
			state := slices.IndexFunc(bits, func(bit int) bool { return signs[bit] < 0 })
			spin.value, spin.symbol = space.States[state], strconv.FormatInt(int64(state), 36)[0]
		}
		spins = append(spins, spin)
	}
	return spins
}

// formatSpinName returns the name of a spin, which is that of its first field without the index of a state.
func formatSpinName(space hamiltonian.Space, firstField lattice.Field) string {
	if space.Width() > 1 {
		return strings.TrimSuffix(firstField.Name(), "_0")
	}
	return firstField.Name()
}

// buildTables takes the maximum and then the minimum of each operator.
func buildTables(learned *operator.Learned, extrema []extremum) map[string]*artifacts.Table {
	block, space := selectBlock(learned.Outline), learned.Model.Alphabet()
	main := artifacts.NewTable("operator", "extremum", "value", "found_by", "normal", "slice")
	known := artifacts.NewTable("operator", "extremum", "known", "value")
	axisCount, columns := max(3, len(block.Shape)), []string{"operator", "extremum", "field"}
	for axis := range axisCount {
		columns = append(columns, lattice.AxisName(axis))
	}
	spinTable := artifacts.NewTable(append(columns, "spin", "in_slice")...)
	for i, e := range extrema {
		name, which := learned.Names[i/2], [...]string{"maximum", "minimum"}[i%2]
		normal, normalName := sliceNormal(learned.Model, block, extrema[i&^1].Signs, extrema[i|1].Signs), ""
		if normal < len(block.Shape) {
			normalName = lattice.AxisName(normal)
		}
		spins := decodeSpins(space, block, e.Signs)
		main.Add(name, which, e.Value, e.FoundBy, normalName, drawSlice(block, spins, normal))
		for _, spin := range spins {
			row := []any{name, which, formatSpinName(space, block.Fields[spin.Field])}
			for _, coordinate := range spin.At[:axisCount] {
				row = append(row, coordinate)
			}
			var value any = spin.value
			if spin.value == math.Trunc(spin.value) {
				value = int(spin.value)
			}
			spinTable.Add(append(row, value, fmt.Sprint(inSlice(block, spin.Spin, normal)))...)
		}
		for k, o := range learned.Model.Known(block) {
			known.Add(name, which, o.Label(), e.Known[k])
		}
	}
	return map[string]*artifacts.Table{runner.MainTable: main, "spins": spinTable, "known": known}
}
