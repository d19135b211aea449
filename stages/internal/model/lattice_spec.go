package model

import (
	"maps"
	"math"
	"slices"
	"strings"

	"blockspin/stages/internal/lattice"
)

const (
	defaultDim   = 2
	maxCellSites = 32
	// maxSkew bounds the length of a basis vector in units of the distance between planes of cells, and the ratio of
	// two lengths. Searches for neighbors take time in proportion to its power.
	maxSkew = 10
	// anyDimPreset is the name of the preset whose dimension is the model's dim.
	anyDimPreset = "hypercubic"
)

// LatticeSpec is a unit cell as a user writes it: the name of a preset, or a basis and sites.
type LatticeSpec struct {
	Name        string      `json:"name,omitempty" doc:"a preset, as listed in methods/models.md. It may be written as the value of lattice"`
	Basis       [][]float64 `json:"basis,omitempty" min:"-1000" max:"1000" doc:"in place of a name, one Cartesian vector for each dimension"`
	Sites       [][]float64 `json:"sites,omitempty" min:"-1000" max:"1000" doc:"the position of each site of the cell; by default one, at the origin"`
	Coordinates string      `json:"coordinates,omitempty" enum:"cartesian,fractional" doc:"whether sites are Cartesian, or multiples of the basis vectors. The default is cartesian, unless only fractional gives a more symmetric lattice"`
}

// IsZero reports whether no lattice is given.
func (l LatticeSpec) IsZero() bool {
	return l.Name == "" && l.Basis == nil && l.Sites == nil && l.Coordinates == ""
}

// resolve validates the lattice against dim, which is 0 if it is not given. It fills in defaults, and returns the
// number of dimensions.
func (l *LatticeSpec) resolve(dim int) (int, *fieldError) {
	l.Name = strings.ToLower(l.Name)
	preset, isPreset := lattice.Presets[l.Name]
	ownDim := len(l.Basis)
	switch {
	case l.Name != "" && (l.Basis != nil || l.Sites != nil || l.Coordinates != ""):
		return 0, newFieldError("", "takes a name, or a basis and sites, but not both")
	case l.IsZero() || l.Name == anyDimPreset:
		ownDim = dim
		if dim == 0 {
			ownDim = defaultDim
		}
	case isPreset:
		ownDim = preset.Dim()
	case l.Name != "":
		names := strings.Join(slices.Sorted(maps.Keys(lattice.Presets)), ", ")
		return 0, newFieldError("", "unknown lattice %q; use %s or %s, or give basis and sites", l.Name, names, anyDimPreset)
	default:
		if err := l.resolveCell(); err != nil {
			return 0, err
		}
	}
	if dim != 0 && dim != ownDim {
		return 0, newFieldError("", "has %d dimensions, but dim is %d; remove dim", ownDim, dim)
	}
	return ownDim, nil
}

func (l *LatticeSpec) resolveCell() *fieldError {
	dim := len(l.Basis)
	hasOtherLength := func(vector []float64) bool { return len(vector) != dim }
	switch {
	case dim < 1 || dim > lattice.MaxDim:
		return newFieldError("basis", "has %d vectors, and needs from 1 to %d", dim, lattice.MaxDim)
	case slices.ContainsFunc(l.Basis, hasOtherLength):
		return newFieldError("basis", "has %d vectors, so each needs %[1]d coordinates", dim)
	case slices.ContainsFunc(l.Sites, hasOtherLength):
		return newFieldError("sites", "needs %d coordinates for each site", dim)
	case l.Sites != nil && (len(l.Sites) == 0 || len(l.Sites) > maxCellSites):
		return newFieldError("sites", "has %d sites, and needs from 1 to %d", len(l.Sites), maxCellSites)
	}
	if err := checkBasis(lattice.Cell{Basis: toPoints(l.Basis)}); err != nil {
		return err
	}
	if l.Coordinates != "" {
		return checkSites(l.build(dim))
	}
	// Both conventions are common. The wrong reading of a lattice distorts it, and so loses symmetries.
	l.Coordinates = "fractional"
	fractional := l.build(dim)
	l.Coordinates = "cartesian"
	cartesian := l.build(dim)
	err := checkSites(cartesian)
	if checkSites(fractional) == nil &&
		(err != nil || len(fractional.FindAutomorphisms()) > len(cartesian.FindAutomorphisms())) {
		l.Coordinates = "fractional"
		return nil
	}
	return err
}

func checkBasis(cell lattice.Cell) *fieldError {
	reciprocal := cell.ComputeReciprocalBasis()
	if reciprocal == nil {
		return newFieldError("basis", "has linearly dependent vectors")
	}
	for _, vector := range cell.Basis {
		for _, dual := range reciprocal {
			if ratio := math.Sqrt(vector.Dot(vector) * dual.Dot(dual)); !(ratio <= maxSkew) {
				return newFieldError("basis",
					"has a vector %.3g times as long as the distance between two planes of cells, and the limit is %d; "+
						"use shorter or more nearly orthogonal vectors", ratio, maxSkew)
			}
		}
	}
	return nil
}

func checkSites(cell lattice.Cell) *fieldError {
	const maxCoordinate = 2
	for index, site := range cell.Sites {
		if same, found := (lattice.Cell{Sites: cell.Sites[:index]}).FindSite(site); found {
			return newFieldError("sites",
				"sites %d and %d coincide, up to a basis vector; for several spins on a site, use cell", same.Field, index)
		}
		if slices.Max(site[:]) > maxCoordinate || slices.Min(site[:]) < -maxCoordinate {
			return newFieldError("sites", "site %d lies more than %d cells from the origin", index, maxCoordinate)
		}
	}
	return nil
}

// checkShellIsDistinct refuses a shell that may be one part of a larger one, split by rounded coordinates.
func checkShellIsDistinct(cell lattice.Cell, shell int) *fieldError {
	minGap, shells := 0.05/float64(shell), cell.FindShells(shell+1)
	for index := range shell {
		if inner, outer := shells[index].Distance, shells[index+1].Distance; outer < inner*(1+minGap) {
			return newFieldError("neighbors", "shells %d and %d have nearly the same distance, %.4g and %.4g; "+
				"give the lattice's coordinates with more digits or, if the shells do differ, list "+
				"sites", index+1, index+2, inner, outer)
		}
	}
	return nil
}

func toPoints(vectors [][]float64) []lattice.Point {
	points := make([]lattice.Point, len(vectors))
	for index, vector := range vectors {
		copy(points[index][:], vector)
	}
	return points
}

// build returns the cell of a resolved lattice.
func (l LatticeSpec) build(dim int) lattice.Cell {
	if preset, ok := lattice.Presets[l.Name]; ok {
		return preset
	}
	cell := lattice.NewHypercubic(dim)
	if l.Basis != nil {
		cell.Basis = toPoints(l.Basis)
	}
	if l.Sites != nil {
		cell.Sites = toPoints(l.Sites)
	}
	if l.Coordinates == "cartesian" {
		reciprocal := cell.ComputeReciprocalBasis()
		for index, site := range cell.Sites {
			for axis, dual := range reciprocal {
				cell.Sites[index][axis] = dual.Dot(site)
			}
		}
	}
	return cell
}
