package ensemble

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"blockspin/stages/internal/multispin"
)

func listPolygonVertices(vertexCount int) (vertices [][]float64) {
	for i := range vertexCount {
		sine, cosine := math.Sincos(0.3 + 2*math.Pi*float64(i)/float64(vertexCount))
		vertices = append(vertices, []float64{2 * cosine, 2 * sine})
	}
	return vertices
}

// For unit vectors, the squared anisotropy is the mean over pairs of the Gegenbauer polynomial of degree 4 in their
// product: cos(4 theta) for two components, and Legendre's for three.
func TestAnisotropyOfRegularPolytopes(t *testing.T) {
	phi := math.Phi
	for name, test := range map[string]struct {
		vertices       [][]float64
		componentCount int
		expected       float64
	}{
		"square":      {listPolygonVertices(4), 2, 1},
		"hexagon":     {listPolygonVertices(6), 2, 0},
		"octahedron":  {[][]float64{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, 3, (1 + 2*3.0/8) / 3},
		"icosahedron": {[][]float64{{0, 1, phi}, {0, -1, phi}, {1, phi, 0}, {-1, phi, 0}, {phi, 0, 1}, {phi, 0, -1}}, 3, 0},
		"tetrahedron in four redundant components": {
			[][]float64{{3, -1, -1, -1}, {-1, 3, -1, -1}, {-1, -1, 3, -1}, {-1, -1, -1, 3}}, 3, 7.0 / 27,
		},
		"square with a weak third component": {[][]float64{{1, 0, 0.2}, {-1, 0, 0.2}, {0, 1, 0.2}, {0, -1, 0.2}}, 2, 1},
	} {
		components := make([]multispin.Values, len(test.vertices[0]))
		pairCount := countPairs(len(components))
		moments := make([]float64, pairCount+countPairs(pairCount))
		for lane, vertex := range test.vertices {
			for i, value := range vertex {
				components[i][lane] = value
			}
			addTensorMoments(moments, components, lane)
		}
		floats.Scale(1/float64(len(test.vertices)), moments)
		basis := selectPrincipalComponents(moments, len(components))
		if _, count := basis.Dims(); count != test.componentCount {
			t.Errorf("%s: %d critical components, expected %d", name, count, test.componentCount)
		}
		if square := computeSquaredAnisotropy(moments, basis); math.Abs(square-test.expected) > 1e-12 {
			t.Errorf("%s: the squared anisotropy is %g, expected %g", name, square, test.expected)
		}
	}
}
