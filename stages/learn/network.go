package learn

import (
	"cmp"
	"slices"

	"blockspin/stages/internal/nn"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/simd"
)

// network is an encoder and a critic. An objective may reserve weights of its own after theirs.
type network struct {
	layout  nn.Layout
	critic  nn.Network
	encoder nn.MLP
	widths  []int
	// criticSize is the number of the leading weights that are the critic's.
	criticSize int
}

func layerWidths(inputs, hidden, outputs, layers int) []int {
	return slices.Concat([]int{inputs}, slices.Repeat([]int{hidden}, layers-1), []int{outputs})
}

func (e Encoder) widths(inputs, outputs int) []int {
	return layerWidths(inputs, cmp.Or(e.Width, e.WidthFactor*inputs), outputs, max(e.Layers, map[string]int{"linear": 1, quadratic: 2}[e.Architecture]))
}

func (c Critic) network(l *nn.Layout, e environment, outputs int) nn.Network {
	mlp := func(inputs, outputs int) nn.MLP {
		return nn.NewMLP(l, layerWidths(inputs, cmp.Or(c.Width, c.WidthFactor*inputs), outputs, c.Layers)...)
	}
	if e.faces == nil {
		return mlp(len(e.ends), outputs)
	}
	var branched nn.Branched
	for _, inputs := range e.faces {
		branched.Branches = append(branched.Branches, mlp(inputs, inputs))
	}
	branched.Trunk = mlp(len(e.ends), outputs)
	return branched
}

func newNetwork(encoder Encoder, critic Critic, spins int, e environment, codes, answers int) *network {
	n := &network{widths: encoder.widths(spins, codes)}
	n.critic = critic.network(&n.layout, e, answers)
	n.criticSize = n.layout.Size
	n.encoder = nn.NewMLP(&n.layout, n.widths...)
	n.encoder[0].Squared = encoder.Architecture == quadratic
	return n
}

func (w *pairSampler) newNetwork(codes, answers int) *network {
	return newNetwork(w.Encoder, w.Critic, len(w.block.Spins), w.environment, codes, answers)
}

// shifts is as many as their gradients leave room for.
func (n *network) shifts() int { return min(max(1<<24/n.layout.Size, 2), 8) }

func (n *network) forward(weights []float32, c *chunk) {
	c.code = n.encoder.Forward(weights, c.block, &c.encoderTape)
	c.applySigns(c.code)
	c.answer = n.critic.Forward(weights, c.outside, &c.criticTape)
	c.dCode.Resize(c.code.Rows, c.size)
	c.dAnswer.Resize(c.answer.Rows, c.size)
}

func (n *network) backward(weights, gradient []float32, c *chunk) {
	c.applySigns(c.dCode)
	n.critic.Backward(weights, gradient, c.dAnswer, &c.criticTape, false)
	n.encoder.Backward(weights, gradient, c.dCode, &c.encoderTape, false)
}

// export returns the encoder as a function of raw spins.
func (w *pairSampler) export(n *network, weights []float32) *operator.Learned {
	l := operator.NewLearned(w.outline)
	l.Quadratic = n.encoder[0].Squared
	first := l.AddEncoder(n.widths)[0]
	copy(l.Weights, weights[n.criticSize:])
	for i, scale := range w.forBlock.scale {
		row := first.Matrix(l.Weights).Row(i)
		simd.AddScaled(first.Bias(l.Weights), row, w.forBlock.shift[i])
		simd.Affine(row, row, scale, 0)
	}
	l.Unmix()
	return l
}
