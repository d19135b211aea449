package receptive

import (
	"fmt"
	"slices"

	"blockspin/artifacts"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/machine"
	"blockspin/stages/internal/simd"
)

const fieldsShown = 6

// gallery is the pictures of a stack, each with a number from -1 to 1 at every site.
type gallery struct {
	// Figures names the one that each picture belongs to.
	Figures []string `json:"figures"`
	Titles  []string `json:"titles"`
	values  []float32
}

func (g *gallery) add(figure, title string, values []float32) {
	g.Figures, g.Titles, g.values = append(g.Figures, figure), append(g.Titles, title), append(g.values, values...)
}

func (g *gallery) addFields(level int, fields simd.Matrix) {
	for k := range fieldsShown {
		field := slices.Clone(fields.Row(k % fields.Rows))
		simd.Affine(field, field, 1/max(slices.Max(field), -slices.Min(field)), 0)
		g.add("fields", fmt.Sprintf("layer %d, unit %d", level, k%fields.Rows+1), field)
	}
}

// addSnapshot takes the first column of probabilities.
func (g *gallery) addSnapshot(title string, p simd.Matrix) {
	values := make([]float32, p.Rows)
	for site := range values {
		values[site] = 2*p.Row(site)[0] - 1
	}
	g.add("reconstructions", title, values)
}

// addCounterpart draws, for some of the top block spins, how often each spin of its block agrees with it.
func (g *gallery) addCounterpart(o machine.Outline, spins, blocks simd.Matrix, lanes int) {
	coarse := o.Shape(o.Layers)
	for k := range fieldsShown {
		field, block := make([]float32, spins.Rows), k*(coarse.Volume()-1)/(fieldsShown-1)
		for site := range field {
			if o.Size.BlockOf(site, coarse) == block {
				spin, vote := spins.Row(site)[:lanes], blocks.Row(site)[:lanes]
				field[site] = 1 - (simd.Sum(spin)+simd.Sum(vote)-2*simd.Dot(spin, vote))/float32(lanes)
			}
		}
		g.add("fields", fmt.Sprintf("block spin %d", block+1), field)
	}
}

func (g *gallery) encode(size lattice.Shape) ([]byte, error) {
	return artifacts.Tensors{"pictures": artifacts.NewTensor(g.values, len(g.Titles), size.Volume())}.Safetensors(picturesFormat, g)
}

func readGallery(content []byte, size lattice.Shape) (g gallery, _ error) {
	tensors, err := artifacts.ReadSafetensors(content, picturesFormat, &g)
	if err != nil {
		return g, err
	}
	g.values = make([]float32, len(g.Titles)*size.Volume())
	return g, artifacts.Fill(g.values, tensors, "pictures")
}
