package learn

import (
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/symmetry"
)

const noisyBits, quadratic = "noisy-bits", "quadratic"

// Params are the settings of a learn stage.
type Params struct {
	From       schema.Input[corpus.Outline] `json:"from" required:"" doc:"the corpus to learn from"`
	Block      lattice.Shape                `json:"block" min:"1" max:"4096" doc:"cells of the block along each axis, cut to a symmetric shape on oblique lattices; required unless the corpus is of ready-cut pairs"`
	Buffer     lattice.Shape                `json:"buffer" min:"1" max:"1048576" doc:"steps from the block's edge to the environment's inner layer; required with block"`
	Thickness  lattice.Shape                `json:"thickness" default:"1" min:"1" max:"1024" doc:"layers of the environment"`
	Method     string                       `json:"method" default:"noisy-bits" enum:"noisy-bits,spectral" doc:"one bit after another, or all operators at once in the limit of strong noise"`
	Schedule   []Step                       `json:"schedule" when:"method=noisy-bits" default:"[{bits: 1}]" doc:"steps, each of which adds bits to those before it"`
	Operators  int                          `json:"operators" when:"method=spectral" default:"8" min:"1" max:"64" doc:"number of operators"`
	Sector     symmetry.Sector              `json:"sector" when:"method=spectral" doc:"the representation to stay in, as in {space: vector, flip: even}, {internal: doublet} or {wavevector: [0.5, 0.5]}"`
	Symmetrize bool                         `json:"symmetrize,omitempty" when:"method=spectral" doc:"complete every multiplet and make it exactly symmetric, which may give more operators than asked for"`
	Estimator  Estimator                    `json:"estimator" when:"method=noisy-bits" doc:"the bound on the information that training climbs"`
	Encoder    Encoder                      `json:"encoder" doc:"the network that reads the block"`
	Critic     Critic                       `json:"critic" doc:"the network that reads the environment"`
	Training
	Seed int64 `json:"seed" default:"seed" min:"0" doc:"seed of the initial weights and of the order of the data"`
}

// Step is one step of a schedule.
type Step struct {
	Saturate bool `json:"saturate" doc:"add bits until one carries no significant information on held-out chains"`
	Bits     int  `json:"bits" when:"saturate=false" default:"1" min:"1" max:"20" doc:"number of bits"`
	MaxBits  int  `json:"max_bits" when:"saturate=true" default:"8" min:"1" max:"20" doc:"number of bits after which the step ends even if it is not saturated"`
	Bit
}

// Bit is how one bit is trained.
type Bit struct {
	Noiseless bool     `json:"noiseless" doc:"make the bit the sign of its logit"`
	GammaMax  float64  `json:"gamma_max" when:"noiseless=false" default:"1" above:"0" max:"30" doc:"cap on the standard deviation of the bit's logit"`
	Augment   []string `json:"augment" default:"[]" doc:"symmetries applied at random to the block alone: cubic, rotations, reflections, inversion, or the model's own"`
}

// Estimator chooses the objective of a bit.
type Estimator struct {
	Bound            string  `json:"bound" default:"summed" enum:"summed,infonce" doc:"a sum over the bit's two values, or the paper's InfoNCE over the batch with relaxed bits"`
	Temperature      float64 `json:"temperature" when:"bound=infonce" default:"0.75" min:"0.01" max:"100" doc:"temperature of the relaxed bits at the start of a round of training"`
	FinalTemperature float64 `json:"final_temperature" when:"bound=infonce" default:"0.1" min:"0.01" max:"100" doc:"their temperature at its end"`
	BitsWidth        int     `json:"bits_width" default:"32" min:"1" max:"65536" doc:"width of the three-layer network that reads the bits"`
	Embedding        int     `json:"embedding" default:"8" min:"1" max:"4096" doc:"dimension of the space in which bits and environment are compared"`
}

// Encoder shapes the network that reads the block.
type Encoder struct {
	Architecture string `json:"architecture" default:"mlp" enum:"mlp,quadratic,linear" doc:"ReLU layers, one layer of squares, or a linear filter"`
	Layers       int    `json:"layers" when:"architecture=mlp" default:"3" min:"2" max:"16" doc:"number of affine layers"`
	Width        int    `json:"width" min:"1" max:"65536" doc:"width of the hidden layers; by default 32"`
	WidthFactor  int    `json:"width_factor" min:"1" max:"64" doc:"their width as a multiple of the number of inputs, in place of width"`
}

// Critic shapes the network that reads the environment.
type Critic struct {
	Architecture string `json:"architecture" default:"pooled" enum:"pooled,dense,faces" doc:"sums over patches of each face, every spin by itself, or the paper's network for each face and one after them"`
	Patches      int    `json:"patches" when:"architecture=pooled" min:"1" max:"1024" doc:"patches along each side of a face; by default 4 in two dimensions and 2 in more"`
	Layers       int    `json:"layers" min:"1" max:"16" doc:"number of affine layers in each network; by default 2 if pooled, and otherwise 3"`
	Width        int    `json:"width" min:"1" max:"65536" doc:"width of the hidden layers; by default 32"`
	WidthFactor  int    `json:"width_factor" min:"1" max:"64" doc:"their width as a multiple of the number of inputs, in place of width; by default 2 for faces"`
}

// Training holds the settings of the optimizer.
type Training struct {
	Batch         int     `json:"batch" default:"2048" min:"128" max:"65536" doc:"pairs of block and environment in a step"`
	LearningRate  float64 `json:"learning_rate" default:"0.01" above:"0" max:"1" doc:"largest step size of Adam"`
	MaxPairs      int     `json:"max_pairs" min:"1024" max:"1e12" doc:"pairs after which training stops, for each bit; by default eight passes over the corpus, but at most 3.2e7"`
	EarlyStopping bool    `json:"early_stopping" default:"true" doc:"train in rounds of doubling length, keep the best on held-out chains, and stop once it gains under 1%"`
	ScoreTraining bool    `json:"score_training,omitempty" doc:"record the objective on the training chains too, which shows overfitting"`
}
