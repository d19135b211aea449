package symmetry

import "slices"

// linearSystem is homogeneous linear equations in size unknowns modulo a prime, in reduced row echelon form.
type linearSystem struct {
	modulus, size int
	rows          [][]int
	// pivots holds the column of each row's leading 1.
	pivots []int
}

// addEquation takes ownership of row.
func (s *linearSystem) addEquation(row []int) {
	for column := range row {
		row[column] = reduceModulo(row[column], s.modulus)
	}
	for i, pivot := range s.pivots {
		s.eliminate(row, s.rows[i], pivot)
	}
	pivot := slices.IndexFunc(row, func(coefficient int) bool { return coefficient != 0 })
	if pivot < 0 {
		return
	}
	inverse := invertModulo(row[pivot], s.modulus)
	for column := range row {
		row[column] = row[column] * inverse % s.modulus
	}
	for _, earlier := range s.rows {
		s.eliminate(earlier, row, pivot)
	}
	s.rows, s.pivots = append(s.rows, row), append(s.pivots, pivot)
}

// eliminate subtracts from row the multiple of other that makes its column pivot zero.
func (s *linearSystem) eliminate(row, other []int, pivot int) {
	if row[pivot] == 0 {
		return
	}
	factor := s.modulus - row[pivot]
	for column, coefficient := range other {
		if coefficient != 0 {
			row[column] = (row[column] + factor*coefficient) % s.modulus
		}
	}
}

// solve returns a basis of the solutions.
func (s *linearSystem) solve() (basis [][]int) {
	for free := range s.size {
		if slices.Contains(s.pivots, free) {
			continue
		}
		solution := make([]int, s.size)
		solution[free] = 1
		for i, pivot := range s.pivots {
			solution[pivot] = reduceModulo(-s.rows[i][free], s.modulus)
		}
		basis = append(basis, solution)
	}
	return basis
}

// reduceModulo returns x modulo modulus, from 0 to modulus - 1.
func reduceModulo(x, modulus int) int { return (x%modulus + modulus) % modulus }

// invertModulo returns the multiplicative inverse of x, or 0 if it has none.
func invertModulo(x, modulus int) int {
	for inverse := range modulus {
		if reduceModulo(x*inverse, modulus) == 1 {
			return inverse
		}
	}
	return 0
}

// AreCoprime reports whether two positive integers have no common factor.
func AreCoprime(a, b int) bool { return findGreatestCommonDivisor(a, b) == 1 }

func findGreatestCommonDivisor(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
