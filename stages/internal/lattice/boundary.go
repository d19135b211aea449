package lattice

import (
	"fmt"
	"slices"
	"strings"
)

// The boundary conditions of an axis.
const (
	Periodic = "periodic"
	Open     = "open"
)

// Boundary holds the boundary condition of each axis. In a spec, one stands for all axes. nil is periodic.
type Boundary []string

// In returns the canonical form for a number of dimensions: nil if all axes are periodic, and otherwise one element
// for each axis.
func (b Boundary) In(dim int) (Boundary, error) {
	switch {
	case len(b) > 1 && len(b) != dim:
		return nil, fmt.Errorf("has %d values, but the lattice has %d dimensions; give one value, or one for each axis",
			len(b), dim)
	case b.IsPeriodic():
		return nil, nil
	case len(b) == 1:
		return slices.Repeat(b, dim), nil
	}
	return b, nil
}

// IsPeriodic reports whether no axis is open.
func (b Boundary) IsPeriodic() bool { return !slices.Contains(b, Open) }

// GetOpenAxes marks the open axes of a boundary in canonical form.
func (b Boundary) GetOpenAxes() (isOpen [MaxDim]bool) {
	for axis, condition := range b {
		isOpen[axis] = condition == Open
	}
	return isOpen
}

// String returns one condition if all axes have it, and otherwise a list as in a spec.
func (b Boundary) String() string {
	switch {
	case b.IsPeriodic():
		return Periodic
	case !slices.Contains(b, Periodic):
		return Open
	}
	return "[" + strings.Join(b, ", ") + "]"
}
