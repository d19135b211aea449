package level

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"blockspin/stages/internal/mode"
	"blockspin/stages/internal/stats"
)

const (
	// minComponentShare is the smallest correlator of a component that counts, relative to the largest of its class.
	minComponentShare = 0.3
	// minClassShare is the same relative to the largest of all classes.
	minClassShare = 0.01
	// minCrossDeviations is the number of errors by which a stronger operator must correlate to be eliminated.
	minCrossDeviations = 4.5
	// minPivotShare is the part of a field's correlator below which it only repeats the fields before it.
	minPivotShare = 1e-4
)

// component is a combination of a multiplet's members whose planes correlate in one direction.
type component struct {
	mode.Field
	// sign is that of its correlator: -1 if it is odd under the reflection of the planes.
	sign float64
	// lower lists the components of stronger multiplets that are eliminated from it, in order of strength.
	lower []*component
}

func listFields(components []*component) (fields []mode.Field) {
	for _, c := range components {
		fields = append(fields, c.Field)
	}
	return fields
}

// solvePencil takes the correlator matrix M of the lower and the target fields, and the projector P on the targets.
// It returns the Schur complement of the lower fields in M, whose eigenvalues are the finite solutions of the
// generalized eigenvalue problem M v = lambda P v. Only the lower triangle is filled. The result is nil if a lower
// field is lost in the noise.
func solvePencil(s Size, direction, window int, lower, targets []mode.Field) [][]stats.Replicas {
	fields := slices.Concat(lower, targets)
	matrix, diagonal := make([][]stats.Replicas, len(fields)), make([]float64, len(fields))
	for i, field := range fields {
		for _, other := range fields[:i+1] {
			matrix[i] = append(matrix[i], s.Correlate(direction, window, field, other))
		}
		diagonal[i] = matrix[i][i][0]
	}
	for pivot := range lower {
		if math.Abs(matrix[pivot][pivot][0]) < minPivotShare*math.Abs(diagonal[pivot]) {
			continue
		}
		if !matrix[pivot][pivot].Significant() {
			return nil
		}
		for i := pivot + 1; i < len(fields); i++ {
			factor := matrix[i][pivot].Over(matrix[pivot][pivot])
			for j := pivot + 1; j <= i; j++ {
				floats.Sub(matrix[i][j], factor.Times(matrix[j][pivot]))
			}
		}
	}
	complement := matrix[len(lower):]
	for i, row := range complement {
		complement[i] = row[len(lower):]
	}
	return complement
}

// findLowerComponents returns the components of stronger levels that correlate with a member of the level in a
// direction, with all that is eliminated from those.
func (a *analysis) findLowerComponents(level *Level, direction int) (lower []*component) {
	isSelected := map[*component]bool{}
	for _, stronger := range slices.Backward(a.levels[:level.index]) {
		for _, candidate := range slices.Backward(stronger.components[direction]) {
			mayMix := !a.basis.IsCovariant || stronger.SharesLabels(level.Multiplet)
			if !isSelected[candidate] && (!mayMix || !a.correlatesWith(level, direction, candidate)) {
				continue
			}
			lower = append(lower, candidate)
			for _, needed := range candidate.lower {
				isSelected[needed] = true
			}
		}
	}
	slices.Reverse(lower)
	return lower
}

func (a *analysis) correlatesWith(level *Level, direction int, other *component) bool {
	for _, s := range a.ladder {
		for _, member := range level.members {
			cross := solvePencil(
				s, direction, mode.MaxHarmonic, listFields(other.lower), []mode.Field{other.Field, member},
			)
			if cross != nil && cross[1][0].Estimate().Deviations(stats.Estimate{}) > minCrossDeviations {
				return true
			}
		}
	}
	return false
}

// findComponents diagonalizes, at the reference size, the multiplet's correlator matrix in each direction, and keeps
// the eigenvectors that have a signal. The same ones then serve at every size, so that noise averages to zero.
func (a *analysis) findComponents(level *Level) {
	reference := a.ladder.getReference()
	magnitudes, largestByClass := map[*component]float64{}, map[int]float64{}
	for index, direction := range reference.Directions {
		lower := a.findLowerComponents(level, index)
		matrix := solvePencil(reference, index, mode.MaxHarmonic, listFields(lower), level.members)
		for _, field := range diagonalize(matrix, level.members) {
			c := &component{Field: field, sign: 1, lower: lower}
			if value := c.correlate(reference, index, mode.MaxHarmonic); value.Significant() {
				c.sign, magnitudes[c] = math.Copysign(1, value[0]), math.Abs(value[0])
				largestByClass[direction.Class] = max(largestByClass[direction.Class], magnitudes[c])
				level.components[index] = append(level.components[index], c)
			}
		}
	}
	largest := 0.0
	for _, magnitude := range largestByClass {
		largest = max(largest, magnitude)
	}
	sumBySign := map[float64]float64{}
	for index, direction := range reference.Directions {
		level.components[index] = slices.DeleteFunc(level.components[index], func(c *component) bool {
			return magnitudes[c] < max(minComponentShare*largestByClass[direction.Class], minClassShare*largest)
		})
		for _, c := range level.components[index] {
			sumBySign[c.sign] += magnitudes[c]
		}
	}
	level.sign = 1
	if sumBySign[-1] > sumBySign[1] || level.Spin == 1 && sumBySign[-1] > 0 {
		level.sign = -1
	}
}

// diagonalize returns the combinations of fields that are the eigenvectors of a symmetric matrix, which may be nil.
func diagonalize(lowerTriangle [][]stats.Replicas, fields []mode.Field) (eigenfields []mode.Field) {
	if lowerTriangle == nil {
		return nil
	}
	matrix := mat.NewSymDense(len(fields), nil)
	for i, row := range lowerTriangle {
		for j, element := range row {
			matrix.SetSym(j, i, element[0])
		}
	}
	var eigen mat.EigenSym
	if !eigen.Factorize(matrix, true) {
		return nil
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	for k := range fields {
		eigenfields = append(eigenfields, combineFields(fields, mat.Col(nil, k, &vectors)))
	}
	return eigenfields
}

// combineFields returns the sum of coefficients times fields without derivatives.
func combineFields(fields []mode.Field, coefficients []float64) mode.Field {
	sum := mode.Field{Weights: make([]float64, len(fields[0].Weights))}
	for i, field := range fields {
		floats.AddScaled(sum.Weights, coefficients[i], field.Weights)
	}
	return sum
}

// correlate returns the component's correlator times its sign, after its lower components and any further fields are
// eliminated, or nil.
func (c *component) correlate(s Size, direction, window int, further ...mode.Field) stats.Replicas {
	matrix := solvePencil(s, direction, window, append(listFields(c.lower), further...), []mode.Field{c.Field})
	if matrix == nil {
		return nil
	}
	return matrix[0][0].Scale(c.sign)
}

// anyClass selects the directions of all classes.
const anyClass = -1

// sumComponents sums a quantity over the level's components of the leading sign in the directions of a class. It
// returns nil if there is none, or if quantity does.
func (level *Level) sumComponents(s Size, class int, quantity func(int, *component) stats.Replicas) stats.Replicas {
	var sum stats.Replicas
	for index, direction := range s.Directions {
		for _, c := range level.components[index] {
			if c.sign != level.sign || class != anyClass && direction.Class != class {
				continue
			}
			value := quantity(index, c)
			if value == nil {
				return nil
			}
			if sum == nil {
				sum = s.NewConstant(0)
			}
			floats.Add(sum, value)
		}
	}
	return sum
}

// correlate returns the correlator of the level, summed over its multiplet and the directions of a class, or nil.
func (level *Level) correlate(s Size, class, window int) stats.Replicas {
	return level.sumComponents(s, class, func(direction int, c *component) stats.Replicas {
		return c.correlate(s, direction, window)
	})
}
