// Package operator evaluates learned and known operators on blocks, and stores the learned ones.
package operator

import (
	"errors"
	"fmt"
	"slices"

	"blockspin/artifacts"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/model"
	"blockspin/stages/internal/nn"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/symmetry"
)

// Names in the result of a stage that gives operators.
const (
	FileName = "operators.safetensors"
)

// checkpointFormat is the format that Encode writes. Read also takes boxFormat, whose blocks are boxes and whose sectors
// are stored by name only.
const checkpointFormat, boxFormat = "operators 2", "operators 1"

// Geometry places a block and its environment.
type Geometry struct {
	Block     lattice.Shape `json:"block"`
	Buffer    lattice.Shape `json:"buffer"`
	Thickness lattice.Shape `json:"thickness"`
}

// Outline is what is known of operators before they are learned.
type Outline struct {
	corpus.Layout
	Geometry
	// Origin is that of the corpus that they were trained on.
	Origin artifacts.Digest `json:"origin"`
}

// Spins lists the inputs of the operators.
func (o Outline) Spins() lattice.Block {
	return o.Model.FindGroup().GetInputs(o.Model.SelectBlock(o.Block).Block)
}

// Fits says why the operators cannot be evaluated on a corpus. A model that has no name of its own
// goes with any that has the same fields.
func (o Outline) Fits(other corpus.Layout) error {
	own, _ := o.Model.Fields()
	theirs, _ := other.Model.Fields()
	named := o.Model.Couplings() != nil && other.Model.Couplings() != nil
	if named && o.Model.Name() != other.Model.Name() || !slices.Equal(own, theirs) || len(o.Size) != len(other.Size) ||
		o.Model.Alphabet().Real() != other.Model.Alphabet().Real() || o.Model.Cut() != other.Model.Cut() || o.Model.Corners() != other.Model.Corners() {
		return fmt.Errorf("were learned on %v, and cannot be measured on %v", o.Model, other.Model)
	}
	for axis, side := range other.Size {
		if o.Block[axis] > side {
			return fmt.Errorf("have a block of %v, which does not fit in size %v", o.Block, other.Size)
		}
	}
	return nil
}

// ErrOnlyNoise is for those who need a learned operator.
var ErrOnlyNoise = errors.New("no learned operator stands out from the noise; learn with more snapshots or a smaller buffer")

// FindStabilizer returns the symmetries that the geometry and the lattice leave.
func (o Outline) FindStabilizer() *symmetry.Stabilizer {
	return o.Model.FindGroup().FindStabilizer(o.Spins().Spins, o.Block, o.Buffer, o.Thickness, o.Size)
}

// Learned is a set of operators. Their features are the encoders' outputs, followed by the inputs themselves if Direct
// is set. The operators are Offset plus Mix times the features, summed over the images of the block under Projector.
type Learned struct {
	Outline
	Names []string `json:"operators"`
	// Inputs lists the spins that the encoders read, counted from the block's corner.
	Inputs []lattice.Spin `json:"inputs"`
	// Widths gives each encoder's layers, from its inputs to its outputs.
	Widths [][]int `json:"encoders"`
	// Quadratic encoders square their first layer, in place of a ReLU.
	Quadratic bool               `json:"quadratic"`
	Direct    bool               `json:"direct"`
	Sector    symmetry.Sector    `json:"sector"`
	Projector symmetry.Projector `json:"projector"`
	// Symmetrized gives each action of Projector columns of its own in Mix, in place of a weight.
	Symmetrized bool `json:"symmetrized,omitempty"`
	// Ceiling is an upper limit on the strength of the first operator that was lost in the noise, or else of the last
	// one. It is 0 if the method gives none. See GetStrengthLimit.
	Ceiling float64 `json:"ceiling"`
	// Order is that of the training corpus, and Labels holds the quantum numbers of each operator.
	Order  symmetry.Order    `json:"order,omitzero"`
	Labels []symmetry.Labels `json:"labels,omitempty"`

	Encoders []nn.MLP    `json:"-"`
	Weights  []float32   `json:"-"`
	Mix      simd.Matrix `json:"-"`
	Offset   []float32   `json:"-"`
}

// NewLearned returns a set without encoders that is not projected on any sector.
func NewLearned(outline Outline) *Learned {
	inputs := outline.Spins().Spins
	return &Learned{Outline: outline, Inputs: inputs, Projector: symmetry.NewIdentityProjector(len(inputs))}
}

// GetStrengthLimit returns Ceiling if some output of the encoder was lost in the noise, and otherwise 0. With every
// output in use, training can miss one member of a multiplet in favor of a weaker operator. Symmetrized multiplets are
// complete, so they need no spare output.
func (l *Learned) GetStrengthLimit() float64 {
	if l.Symmetrized || len(l.Encoders) > 0 && len(l.Names) < l.Encoders[0].Outputs() {
		return l.Ceiling
	}
	return 0
}

// Spins returns Inputs as a block.
func (l *Learned) Spins() lattice.Block {
	block := l.Model.SelectBlock(l.Block).Block
	block.Spins = l.Inputs
	return block
}

// Name is that of the learned operator with this index.
func Name(index int) string { return fmt.Sprintf("O%d", index+1) }

// AddEncoder appends an encoder whose weights are zero.
func (l *Learned) AddEncoder(widths []int) nn.MLP {
	layout := nn.Layout{Size: len(l.Weights)}
	encoder := nn.NewMLP(&layout, widths...)
	encoder[0].Squared = l.Quadratic
	l.Widths, l.Encoders = append(l.Widths, widths), append(l.Encoders, encoder)
	l.Weights = append(l.Weights, make([]float32, layout.Size-len(l.Weights))...)
	return encoder
}

// Features is the number of features of one image of the block.
func (l *Learned) Features() (n int) {
	for _, encoder := range l.Encoders {
		n += encoder.Outputs()
	}
	if l.Direct {
		n += len(l.Inputs)
	}
	return n
}

// Select returns a set with only the listed operators. It shares the encoders, and has no labels.
func (l *Learned) Select(indexes []int) *Learned {
	selected := *l
	selected.Names, selected.Labels, selected.Offset = nil, nil, nil
	selected.Mix = simd.NewMatrix(len(indexes), l.Mix.Cols)
	for row, index := range indexes {
		selected.Names = append(selected.Names, l.Names[index])
		selected.Offset = append(selected.Offset, l.Offset[index])
		copy(selected.Mix.Row(row), l.Mix.Row(index))
	}
	return &selected
}

// Unmix makes each feature an operator of its own.
func (l *Learned) Unmix() {
	n := l.Features()
	l.Names, l.Mix, l.Offset = make([]string, n), identity(n), make([]float32, n)
}

func identity(n int) simd.Matrix {
	m := simd.NewMatrix(n, n)
	for i := range n {
		m.Row(i)[i] = 1
	}
	return m
}

func row(values []float32) simd.Matrix {
	return simd.Matrix{Rows: 1, Cols: len(values), Stride: len(values), Data: values}
}

// eachTensor visits the stored tensors, as views.
func (l *Learned) eachTensor(visit func(name string, m simd.Matrix, shape ...int)) {
	for e, encoder := range l.Encoders {
		for k, layer := range encoder {
			visit(fmt.Sprintf("encoder.%d.%d.weight", e, k), layer.Matrix(l.Weights), layer.In, layer.Out)
			visit(fmt.Sprintf("encoder.%d.%d.bias", e, k), row(layer.Bias(l.Weights)), layer.Out)
		}
	}
	visit("mix", l.Mix, l.Mix.Rows, l.Mix.Cols)
	visit("offset", row(l.Offset), len(l.Offset))
}

// Encode writes the checkpoint.
func (l *Learned) Encode() ([]byte, error) {
	tensors := artifacts.Tensors{}
	l.eachTensor(func(name string, m simd.Matrix, shape ...int) {
		var values []float32
		for i := range m.Rows {
			values = append(values, m.Row(i)...)
		}
		tensors[name] = artifacts.NewTensor(values, shape...)
	})
	return tensors.Safetensors(checkpointFormat, l)
}

// Read reads a checkpoint.
func Read(r artifacts.Reader, digest artifacts.Digest) (*Learned, error) {
	content, err := r.Read(digest)
	if err != nil {
		return nil, err
	}
	l := &Learned{}
	tensors, err := artifacts.ReadSafetensors(content, checkpointFormat, l)
	if err != nil {
		formatErr := err
		if tensors, err = artifacts.ReadSafetensors(content, boxFormat, l); err != nil {
			return nil, formatErr
		}
		l.migrateBoxFormat()
	}
	encoders := l.Widths
	l.Widths = nil
	for _, widths := range encoders {
		l.AddEncoder(widths)
	}
	columnCount := l.Features()
	if l.Symmetrized {
		columnCount *= len(l.Projector.Actions)
	}
	l.Mix, l.Offset = simd.NewMatrix(len(l.Names), columnCount), make([]float32, len(l.Names))
	l.eachTensor(func(name string, m simd.Matrix, _ ...int) {
		values := make([]float32, m.Rows*m.Cols)
		err = errors.Join(err, artifacts.Fill(values, tensors, name))
		m.CopyFrom(simd.Matrix{Rows: m.Rows, Cols: m.Cols, Stride: m.Cols, Data: values})
	})
	return l, err
}

// migrateBoxFormat fills in what boxFormat lacks. Its point groups held only signed permutations of the axes that kept
// each spin of a custom model's cell in place, and for imported samples only the identity.
func (l *Learned) migrateBoxFormat() {
	l.Inputs = l.Model.Block(l.Block).Spins
	l.Order = symmetry.NewOrder(len(l.Size), nil)
	l.Labels = slices.Repeat([]symmetry.Labels{{Spin: -1}}, len(l.Names))
	_, isCustom := l.Model.Model.(*model.Custom)
	stabilizer := l.Model.FindGroup().FindStabilizer(l.Inputs, l.Block, l.Buffer, l.Thickness, l.Size)
	l.Projector = stabilizer.SelectSubgroup(func(element symmetry.Element) bool {
		for field, image := range element.Images {
			if isCustom && (image != lattice.Spin{Field: field, At: element.Images[0].At} || element.Negate[field]) {
				return false
			}
		}
		return len(l.Model.Couplings()) > 0 || element.Matrix == lattice.Identity
	}).NewProjector(l.Sector, l.Order)
}
