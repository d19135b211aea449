package symmetry

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"blockspin/stages/internal/lattice"
)

// Names of representations that other packages refer to.
const (
	Scalar  = "scalar"
	Vector  = "vector"
	Singlet = "singlet"
	// Mixed labels an operator that is in no one representation.
	Mixed = "mixed"

	diagonalTensor    = "diagonal-tensor"
	offDiagonalTensor = "off-diagonal-tensor"
	// tensor is a representation that holds both of those, as on a hexagonal lattice.
	tensor = "tensor"
)

// tensorSpace is a set of Cartesian tensors. getTrace is the sum of their overlaps with their images under an
// orthogonal matrix, so a representation occurs among them exactly if its character overlaps with that function.
type tensorSpace struct {
	name     string
	spin     int
	getTrace func(r *mat.Dense) float64
}

// tensorSpaces lists the spaces that name representations. The first in which one occurs names it.
var tensorSpaces = []tensorSpace{
	{Scalar, 0, func(*mat.Dense) float64 { return 1 }},
	{Vector, 1, func(r *mat.Dense) float64 { return r.Trace() }},
	{diagonalTensor, 2, traceDiagonalTensors},
	{
		offDiagonalTensor,
		2,
		func(r *mat.Dense) float64 { return computeHarmonicCharacter(r, 2) + 1 - traceDiagonalTensors(r) },
	},
	{"pseudoscalar", 0, func(r *mat.Dense) float64 { return mat.Det(r) }},
	{"pseudovector", 1, func(r *mat.Dense) float64 { return mat.Det(r) * r.Trace() }},
	{"octupole", 3, traceOctupole},
}

func traceDiagonalTensors(r *mat.Dense) (trace float64) {
	for axis := range r.RawMatrix().Rows {
		trace += r.At(axis, axis) * r.At(axis, axis)
	}
	return trace
}

// traceOctupole is the coefficient of xyz in the image of xyz, which is the permanent, or 0 unless the dimension is 3.
func traceOctupole(r *mat.Dense) (trace float64) {
	for column := 0; column < 3 && r.RawMatrix().Rows == 3; column++ {
		second, third := (column+1)%3, (column+2)%3
		trace += r.At(0, column) * (r.At(1, second)*r.At(2, third) + r.At(1, third)*r.At(2, second))
	}
	return trace
}

// computeHarmonicCharacter returns the character of the traceless symmetric tensors of a rank. That of all symmetric
// tensors follows from the traces of the powers of r, by Newton's identities.
func computeHarmonicCharacter(r *mat.Dense, rank int) float64 {
	symmetric, traces := []float64{1}, []float64{0}
	power := mat.DenseCopyOf(r)
	for n := 1; n <= rank; n++ {
		traces, symmetric = append(traces, power.Trace()), append(symmetric, 0)
		for k := 1; k <= n; k++ {
			symmetric[n] += traces[k] * symmetric[n-k] / float64(n)
		}
		power.Mul(mat.DenseCopyOf(power), r)
	}
	if rank < 2 {
		return symmetric[rank]
	}
	return symmetric[rank] - symmetric[rank-2]
}

// maxSpin exceeds the lowest angular momentum of every representation of a crystallographic point group.
const maxSpin = 24

// toCartesian returns a matrix that acts on fractional coordinates as one that acts on Cartesian ones.
func (g *Group) toCartesian(matrix lattice.Matrix) *mat.Dense {
	cell, cartesian := lattice.Cell{Basis: g.Basis}, mat.NewDense(g.Dim(), g.Dim(), nil)
	for axis, dual := range cell.ComputeReciprocalBasis() {
		image := cell.ToCartesian(matrix.Apply(lattice.Unit(axis)).ToPoint())
		cartesian.RankOne(cartesian, 1, mat.NewVecDense(g.Dim(), image[:g.Dim()]), mat.NewVecDense(g.Dim(), dual[:g.Dim()]))
	}
	return cartesian
}

// FindSpaceIrreps returns the representations of a group of matrices, the identity first, with their names and spins.
// Several share a name where the group splits that space of tensors.
func (g *Group) FindSpaceIrreps(matrices []lattice.Matrix) []Irrep {
	irreps := findIrreps(tabulateProducts(matrices, multiplyMatrices, func(m lattice.Matrix) lattice.Matrix { return m }))
	cartesian := make([]*mat.Dense, len(matrices))
	for i, matrix := range matrices {
		cartesian[i] = g.toCartesian(matrix)
	}
	spaces := slices.Clone(tensorSpaces)
	for spin := 2; spin <= maxSpin; spin++ {
		spaces = append(
			spaces,
			tensorSpace{
				fmt.Sprint("spin-", spin),
				spin,
				func(r *mat.Dense) float64 { return computeHarmonicCharacter(r, spin) },
			},
			tensorSpace{
				fmt.Sprint("pseudo-spin-", spin),
				spin,
				func(r *mat.Dense) float64 { return mat.Det(r) * computeHarmonicCharacter(r, spin) },
			},
		)
	}
	nameIrreps(irreps, spaces, cartesian)
	return irreps
}

// nameIrreps gives each representation the name and the spin of the first of spaces in which it occurs.
func nameIrreps(irreps []Irrep, spaces []tensorSpace, matrices []*mat.Dense) {
	traces := make([]float64, len(matrices))
	for _, space := range spaces {
		if space.name != offDiagonalTensor && !slices.ContainsFunc(irreps, func(r Irrep) bool { return r.Name == "" }) {
			return
		}
		for i, matrix := range matrices {
			traces[i] = space.getTrace(matrix)
		}
		for i, irrep := range irreps {
			switch {
			case floats.Norm(traces, 2) < 0.1 || !irrep.isContainedIn(traces):
			case irrep.Name == "":
				irreps[i].Name, irreps[i].Spin = space.name, space.spin
			case irrep.Name == diagonalTensor && space.name == offDiagonalTensor:
				irreps[i].Name = tensor
			}
		}
	}
}

// FormatMultiplet names a representation of an internal group that is not trivial by its dimension.
func FormatMultiplet(dimension int) string {
	return cmp.Or(
		map[int]string{1: "odd", 2: "doublet", 3: "triplet", 4: "quartet"}[dimension],
		fmt.Sprint(dimension, "-plet"),
	)
}

// nameByDimension names the unnamed representations of an internal group, of which the first is the trivial one.
// Those of one dimension are numbered from the second on.
func nameByDimension(irreps []Irrep) {
	irreps[0].Name = Singlet
	counts := map[int]int{}
	for i, irrep := range irreps {
		if irrep.Name != "" {
			continue
		}
		irreps[i].Name = FormatMultiplet(irrep.Dimension)
		if counts[irrep.Dimension]++; counts[irrep.Dimension] > 1 {
			irreps[i].Name += fmt.Sprint("-", counts[irrep.Dimension])
		}
	}
}

// componentSpaces names the representations of the signed permutations of a vector's components by those of O(N).
var componentSpaces = []tensorSpace{
	{Singlet, 0, func(*mat.Dense) float64 { return 1 }},
	{Vector, 0, func(r *mat.Dense) float64 { return r.Trace() }},
	{tensor, 0, func(r *mat.Dense) float64 { return computeHarmonicCharacter(r, 2) }},
	{"antisymmetric", 0, func(r *mat.Dense) float64 { return r.Trace()*r.Trace() - computeHarmonicCharacter(r, 2) - 1 }},
}

// rotationCount is the order of the rotations that stand for O(2). They distinguish the charges up to 4.
const rotationCount = 8

// newCircleCharge returns the representations of O(2), for a block that holds all first components and then all second.
func newCircleCharge(spinCount int) Charge {
	charge := Charge{Name: InternalName}
	for element := range 2 * rotationCount {
		action := newIdentity(spinCount)
		action.Angle = 2 * math.Pi * float64(element%rotationCount) / rotationCount
		action.SiteCount = spinCount / 2
		for i := action.SiteCount; i < spinCount; i++ {
			action.Negate[i] = element >= rotationCount
		}
		charge.Actions = append(charge.Actions, action)
	}
	even := slices.Repeat([]float64{0.5 / rotationCount}, 2*rotationCount)
	odd := slices.Clone(even)
	floats.Scale(-1, odd[rotationCount:])
	charge.Irreps = []Irrep{
		{Name: Singlet, Dimension: 1, Weights: even},
		{Name: FormatMultiplet(1), Dimension: 1, Weights: odd},
	}
	for k := 1; 2*k <= rotationCount; k++ {
		irrep := Irrep{Name: fmt.Sprint("charge-", k), Dimension: 2, Weights: make([]float64, 2*rotationCount)}
		for element, action := range charge.Actions[:rotationCount] {
			irrep.Weights[element] = 2 * math.Cos(float64(k)*action.Angle) / rotationCount
		}
		if 2*k == rotationCount {
			floats.Scale(0.5, irrep.Weights)
		}
		charge.Irreps = append(charge.Irreps, irrep)
	}
	return charge
}
