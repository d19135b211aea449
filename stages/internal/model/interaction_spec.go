package model

import (
	"fmt"
	"math"
	"strings"

	"blockspin/stages/internal/hamiltonian"
)

var interactionKinds = map[string]hamiltonian.InteractionKind{
	"product": hamiltonian.Product,
	"delta":   hamiltonian.Delta,
	"cosine":  hamiltonian.Cosine,
}

// maxTableValue keeps a table's entries in the range of a product of two states.
const maxTableValue = 1e6

// parseInteraction reads Interaction and Charges, for a term of siteCount arguments.
func (t TermSpec) parseInteraction(space Alphabet, siteCount int) (hamiltonian.Interaction, *fieldError) {
	var f hamiltonian.Interaction
	isValid := true
	switch written := t.Interaction.(type) {
	case nil:
	case string:
		f.Kind, isValid = interactionKinds[strings.ToLower(written)]
	case []any:
		f.Kind = hamiltonian.Table
	default:
		isValid = false
	}
	switch {
	case !isValid:
		return f, newFieldError("interaction", "must be product, delta, cosine or a table such as [[1, 0], [0, 1]], not %v",
			t.Interaction)
	case space.Real() && f.Kind != hamiltonian.Product:
		return f, newFieldError("interaction", "must be product for continuous spins")
	case t.Charges != nil && f.Kind != hamiltonian.Cosine:
		return f, newFieldError("charges", "has no effect unless interaction is cosine")
	case f.Kind == hamiltonian.Delta && siteCount < 2:
		return f, newFieldError("interaction",
			"delta is always 1 on one site; to favor a state, give a table such as [1, 0, 0]")
	case f.Kind == hamiltonian.Cosine:
		if f.Charges = t.Charges; t.Charges == nil && siteCount <= 2 {
			f.Charges = []int{1, -1}[:siteCount]
		}
		if len(f.Charges) != siteCount {
			return f, newFieldError("charges",
				"needs one number for each of the %d sites, as in [1, 1, -1, -1] around a plaquette", siteCount)
		}
	case f.Kind == hamiltonian.Table:
		var err error
		if f.Values, err = flattenTable(t.Interaction, len(space.States), siteCount); err != nil {
			return f, newFieldError("interaction", "needs %d levels of lists, each with one entry for each of the %d states: %v",
				siteCount, len(space.States), err)
		}
	}
	if t.Neighbors > 0 && !isSymmetric(f, space) {
		return f, newFieldError("interaction",
			"changes when its two sites are exchanged, and neighbors gives them in no order; list sites instead")
	}
	return f, nil
}

// flattenTable returns the numbers in depth levels of lists of the given length, the last index fastest.
func flattenTable(table any, length, depth int) (values []float64, _ error) {
	if depth == 0 {
		value, ok := table.(float64)
		if !ok || !(math.Abs(value) <= maxTableValue) {
			return nil, fmt.Errorf("%v is not a number from %g to %g", table, -maxTableValue, maxTableValue)
		}
		return []float64{value}, nil
	}
	rows, ok := table.([]any)
	if !ok || len(rows) != length {
		return nil, fmt.Errorf("%v is not a list of %d entries", table, length)
	}
	for _, row := range rows {
		rowValues, err := flattenTable(row, length, depth-1)
		if err != nil {
			return nil, err
		}
		values = append(values, rowValues...)
	}
	return values, nil
}

// isSymmetric reports whether an interaction of two spins is unchanged by their exchange.
func isSymmetric(f hamiltonian.Interaction, space Alphabet) bool {
	for first := range space.States {
		for second := range first {
			if f.Evaluate(space, []int{first, second}) != f.Evaluate(space, []int{second, first}) {
				return false
			}
		}
	}
	return true
}
