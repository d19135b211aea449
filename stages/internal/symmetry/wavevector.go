package symmetry

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"blockspin/stages/internal/lattice"
)

// Resolution is the common denominator of the components of a Wavevector.
const Resolution = 840

// maxPeriod is the largest denominator that a user's wavevector may have.
const maxPeriod = 8

// Wavevector holds components in units of the reciprocal basis divided by Resolution, each from 0 to Resolution - 1.
type Wavevector [lattice.MaxDim]int

// NewWavevector takes components in units of the reciprocal basis. Each must be within 0.005 of a fraction from
// -1 to 1 whose denominator is at most maxPeriod.
func NewWavevector(components []float64, dim int) (q Wavevector, err error) {
	if len(components) != dim {
		return q, fmt.Errorf("has %d components, but the lattice has %d dimensions", len(components), dim)
	}
	for axis, component := range components {
		period := 1
		for period <= maxPeriod && !(math.Abs(math.Remainder(component, 1/float64(period))) < 0.005) {
			period++
		}
		if period > maxPeriod || math.Abs(component) > 1 {
			return q, fmt.Errorf(
				"%g is not a fraction from -1 to 1 with a denominator of at most %d; components are in units of "+
					"the reciprocal basis, so pi is 0.5 and 2 pi/3 is 0.333",
				component,
				maxPeriod,
			)
		}
		q[axis] = reduceModulo(int(math.Round(component*float64(period))), period) * (Resolution / period)
	}
	return q, nil
}

// IsZero reports whether q is the center of the Brillouin zone.
func (q Wavevector) IsZero() bool { return q == Wavevector{} }

// IsReal reports whether q is equivalent to -q, so that all its phase factors are 1 or -1.
func (q Wavevector) IsReal() bool { return q == q.Negate() }

// Negate returns -q.
func (q Wavevector) Negate() Wavevector { return reduceWavevector(lattice.Vector(q).Times(-1)) }

// Plus adds two wavevectors.
func (q Wavevector) Plus(other Wavevector) Wavevector {
	return reduceWavevector(lattice.Vector(q).Plus(lattice.Vector(other)))
}

// Canonicalize returns the one of q and -q that stands for both. A real operator holds the two alike.
func (q Wavevector) Canonicalize() Wavevector {
	return slices.MinFunc([]Wavevector{q, q.Negate()}, compareWavevectors)
}

func reduceWavevector(components lattice.Vector) (q Wavevector) {
	for axis, component := range components {
		q[axis] = reduceModulo(component, Resolution)
	}
	return q
}

// compareWavevectors orders by the last component first, so that (1/2, 0) precedes (0, 1/2).
func compareWavevectors(a, b Wavevector) int {
	return lattice.CompareSpins(lattice.Spin{At: lattice.Vector(a)}, lattice.Spin{At: lattice.Vector(b)})
}

// GetPhaseIndex returns q . cell in units of 2 pi/Resolution, from 0 to Resolution - 1.
func (q Wavevector) GetPhaseIndex(cell lattice.Vector) int {
	return reduceModulo(q[0]*cell[0]+q[1]*cell[1]+q[2]*cell[2]+q[3]*cell[3], Resolution)
}

// GetPhase returns q . cell in radians.
func (q Wavevector) GetPhase(cell lattice.Vector) float64 {
	return 2 * math.Pi * float64(q.GetPhaseIndex(cell)) / Resolution
}

// Transform returns the wavevector whose phase in cell r is that of q in cell matrix r.
func (q Wavevector) Transform(matrix lattice.Matrix) (image Wavevector) {
	for axis := range image {
		image[axis] = q.GetPhaseIndex(matrix.Apply(lattice.Unit(axis)))
	}
	return image
}

// Format returns the components as fractions, as in (1/2, 0).
func (q Wavevector) Format(dim int) string {
	components := make([]string, dim)
	for axis := range components {
		components[axis] = big.NewRat(int64(q[axis]), Resolution).RatString()
	}
	return "(" + strings.Join(components, ", ") + ")"
}

// GetPeriod returns the smallest number of cells along each axis that all of wavevectors fit.
func GetPeriod(dim int, wavevectors ...Wavevector) lattice.Shape {
	period := make(lattice.Shape, dim)
	for axis := range period {
		divisor := Resolution
		for _, q := range wavevectors {
			divisor = findGreatestCommonDivisor(divisor, q[axis])
		}
		period[axis] = Resolution / divisor
	}
	return period
}

// Fits reports whether a wave of this wavevector is periodic on a torus.
func (q Wavevector) Fits(size lattice.Shape) bool {
	return slices.EqualFunc(size, q[:len(size)], func(side, component int) bool { return side*component%Resolution == 0 })
}

// CheckSize returns an error that names the sizes that fit, unless all of wavevectors fit size. The sizes that it
// suggests are multiples of multiple too.
func CheckSize(size lattice.Shape, multiple int, wavevectors ...Wavevector) error {
	i := slices.IndexFunc(wavevectors, func(q Wavevector) bool { return !q.Fits(size) })
	if i < 0 {
		return nil
	}
	step := GetPeriod(
		len(size),
		append(slices.Clip(wavevectors), Wavevector(lattice.Vector{1, 1, 1, 1}.Times(Resolution/multiple)))...)
	below, above := slices.Clone(size), slices.Clone(size)
	for axis, side := range size {
		below[axis] = max(side/step[axis], 1) * step[axis]
		above[axis] = max((side+step[axis]-1)/step[axis]*step[axis], below[axis]+step[axis]*min(side%step[axis], 1))
	}
	return fmt.Errorf("size %v does not fit the order at wavevector %s; use multiples of %v, such as %v or %v",
		size, wavevectors[i].Format(len(size)), step, below, above)
}

// ListStar returns the canonical images of q under matrices, which must be a group, in a fixed order.
func ListStar(q Wavevector, matrices []lattice.Matrix) (star []Wavevector) {
	for _, matrix := range matrices {
		star = append(star, q.Transform(matrix).Canonicalize())
	}
	slices.SortFunc(star, compareWavevectors)
	return slices.Compact(star)
}

// maxCandidateStar bounds the canonical wavevectors in a star of period 3 or 4 that is searched for order. That keeps
// all in two dimensions, and those on lines of high symmetry in more.
const maxCandidateStar = 6

// ListCandidateStars returns the stars at which order is searched for: those of period 1, 2, 3 and 4, in that order.
func (g *Group) ListCandidateStars() (stars [][]Wavevector) {
	seen, matrices := map[Wavevector]bool{}, g.ListMatrices()
	for period := 1; period <= 4; period++ {
		for _, numerators := range slices.Repeat(lattice.Shape{period}, g.Dim()).Positions() {
			q := Wavevector(numerators.Times(Resolution / period)).Canonicalize()
			if seen[q] {
				continue
			}
			star := ListStar(q, matrices)
			for _, member := range star {
				seen[member] = true
			}
			if period <= 2 || len(star) <= maxCandidateStar && (g.Dim() <= 2 || len(matrices) > 2*len(star) || isAxial(q)) {
				stars = append(stars, star)
			}
		}
	}
	return stars
}

// isAxial reports whether at most one component is not zero.
func isAxial(q Wavevector) bool { return q[0]+q[1]+q[2]+q[3] == slices.Max(q[:]) }

// generateWavevectors returns all sums of multiples of generators, zero first.
func generateWavevectors(generators []Wavevector) []Wavevector {
	all := []Wavevector{{}}
	for i := 0; i < len(all); i++ {
		for _, generator := range generators {
			if sum := all[i].Plus(generator); !slices.Contains(all, sum) {
				all = append(all, sum)
			}
		}
	}
	return all
}

// Displacement is a translation by whole cells, with its weight in a sum over translations.
type Displacement struct {
	Offset lattice.Vector
	Weight float64
}

// listDisplacements returns the shortest translations to each sublattice of order, the zero one first. Every sublattice
// has the same total weight, so that the weighted sum of exp(i q . offset) is 1 for q = 0 and 0 for the order's others.
func (g *Group) listDisplacements(order Order) (displacements []Displacement) {
	cell, period := lattice.Cell{Basis: g.Basis}, order.GetPeriod()
	box, center := make(lattice.Shape, g.Dim()), lattice.Vector{}
	for axis := range box {
		center[axis] = slices.Max(period)
		box[axis] = 2*center[axis] + 1
	}
	var offsets []lattice.Vector
	for _, position := range box.Positions() {
		offsets = append(offsets, position.Minus(center))
	}
	getLength := func(offset lattice.Vector) float64 { return cell.ComputeLength(offset.ToPoint()) }
	slices.SortStableFunc(offsets, func(a, b lattice.Vector) int { return cmp.Compare(getLength(a), getLength(b)) })
	shortest := make([][]lattice.Vector, len(order.Harmonics))
	for _, offset := range offsets {
		own := &shortest[order.GetSublattice(offset)]
		if len(*own) == 0 || getLength(offset) < getLength((*own)[0])*(1+lattice.Tolerance) {
			*own = append(*own, offset)
		}
	}
	for _, offsets := range shortest {
		for _, offset := range offsets {
			displacements = append(displacements, Displacement{offset, 1 / float64(len(offsets)*len(shortest))})
		}
	}
	return displacements
}
