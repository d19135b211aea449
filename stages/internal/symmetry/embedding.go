package symmetry

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"blockspin/stages/internal/hamiltonian"
	"blockspin/stages/internal/lattice"
)

// findEquilibriumCell returns an embedding in which every symmetry of the terms is an isometry, whatever the cell that
// they were written on. Each spin lies at the mean position of those that it interacts with, and the basis makes the
// covariance of the bond vectors isotropic. given and the result have one site for each spin. found is false if the
// bonds do not span every dimension.
func findEquilibriumCell(h *hamiltonian.Hamiltonian, given lattice.Cell) (cell lattice.Cell, found bool) {
	bonds, dim := listBonds(h), given.Dim()
	if cell = (lattice.Cell{Basis: given.Basis, Sites: solvePositions(bonds, given.Sites)}); cell.Sites == nil {
		return cell, false
	}
	covariance := mat.NewSymDense(dim, nil)
	for _, bond := range bonds {
		vector := cell.ToCartesian(cell.GetPosition(bond[1]).Plus(cell.GetPosition(bond[0]).Times(-1)))
		covariance.SymRankOne(covariance, 1, mat.NewVecDense(dim, vector[:dim]))
	}
	var whitening mat.SymDense
	if mat.Cond(covariance, 2) > 1e4 || whitening.PowPSD(covariance, -0.5) != nil {
		return cell, false
	}
	cell.Basis = make([]lattice.Point, dim)
	for axis, vector := range given.Basis {
		mat.NewVecDense(dim, cell.Basis[axis][:dim]).MulVec(&whitening, mat.NewVecDense(dim, vector[:dim]))
	}
	length := math.Sqrt(cell.Basis[0].Dot(cell.Basis[0]))
	for axis, vector := range cell.Basis {
		cell.Basis[axis] = vector.Times(1 / length)
	}
	return cell, true
}

// listBonds returns each ordered pair of spins that share a term once, with the first in cell 0.
func listBonds(h *hamiltonian.Hamiltonian) (bonds [][2]lattice.Spin) {
	seen := map[[2]lattice.Spin]bool{}
	for _, term := range h.Terms {
		if term.Coupling == 0 && !term.Forbid {
			continue
		}
		for _, support := range term.Supports {
			for _, first := range support.Spins {
				for _, second := range support.Spins {
					bond := [2]lattice.Spin{{Field: first.Field}, {Field: second.Field, At: second.At.Minus(first.At)}}
					if !seen[bond] {
						seen[bond] = true
						bonds = append(bonds, bond)
					}
				}
			}
		}
	}
	return bonds
}

// solvePositions minimizes the sum of the squared lengths of bonds. A weak attraction to the given positions fixes
// the origin of each connected component.
func solvePositions(bonds [][2]lattice.Spin, given []lattice.Point) []lattice.Point {
	const attraction = 1e-7
	count := len(given)
	laplacian, forces := mat.NewDense(count, count, nil), mat.NewDense(count, lattice.MaxDim, nil)
	for spin, position := range given {
		laplacian.Set(spin, spin, attraction)
		force := position.Times(attraction)
		forces.SetRow(spin, force[:])
	}
	for _, bond := range bonds {
		first, second := bond[0].Field, bond[1].Field
		if first != second {
			laplacian.RawRowView(first)[first]++
			laplacian.RawRowView(first)[second]--
			for axis, offset := range bond[1].At {
				forces.RawRowView(first)[axis] += float64(offset)
			}
		}
	}
	var solution mat.Dense
	if solution.Solve(laplacian, forces) != nil {
		return nil
	}
	positions := make([]lattice.Point, count)
	for spin := range positions {
		copy(positions[spin][:], solution.RawRowView(spin))
	}
	return positions
}
