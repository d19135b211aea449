package scaling

import (
	"fmt"
	"math"
)

// In three dimensions a quartic anisotropy of the order parameter is nearly marginal. It shifts a dimension by nearly
// the same amount at every size, which no series reveals. These are the typical relative shifts, per power of the
// anisotropy. The dimensions of two decoupled Ising models differ from those of the XY point by this much.
const firstOrderShift, secondOrderShift = 0.3, 0.2

// AddAnisotropyError adds the typical shift by Reference.Anisotropy to the Extrapolation. maySplit is false for the
// operators that rotations of the order parameter protect from a shift at first order: itself, the leading singlet,
// conserved currents, and their derivatives. If the shift dominates the error, it sets an empty Note.
func (fit *Fit) AddAnisotropyError(anisotropy float64, maySplit bool) {
	relativeShift := secondOrderShift * anisotropy * anisotropy
	if maySplit {
		relativeShift = firstOrderShift * anisotropy
	}
	shift := relativeShift * fit.Value
	if shift > fit.Error && fit.Note == "" {
		fit.Note = fmt.Sprintf("most of the error is from the order parameter's anisotropy of %.2g", anisotropy)
	}
	fit.Extrapolation = math.Hypot(fit.Extrapolation, shift)
	fit.Error = math.Hypot(fit.Error, shift)
}
