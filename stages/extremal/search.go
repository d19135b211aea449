package extremal

import (
	"encoding/json"
	"math/rand/v2"
	"slices"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/model"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/simd"
)

const extremumFile = "extremum.json"

// search maximizes Sign times an operator by coordinate ascent, from simd.Width random configurations at once. Only
// sampled spins are changed and the rest follow, so every configuration is physical.
type search struct {
	Operators artifacts.Digest `json:"operators"`
	Operator  int              `json:"operator"`
	Sign      float32          `json:"sign"`
	Symmetry  []string         `json:"symmetry"`
	Seed      int64            `json:"seed"`
}

type extremum struct {
	Value float64 `json:"value"`
	// FoundBy is the share of the starts that came within 1% of it.
	FoundBy float64 `json:"found_by"`
	// Signs has -1 for each of the block's fields whose bit is set, and otherwise +1.
	Signs []int `json:"signs"`
	// Known holds the values of the model's known operators.
	Known []float64 `json:"known"`
}

// searchState is what a checkpoint holds.
type searchState struct {
	// Occupancy has, for each orbit and each of its states, the lanes that are in that state.
	Occupancy [][]simd.Lanes
	// Sweep counts the passes over all orbits. Within the current one, Step counts the orbits that have been visited.
	Sweep, Step int
	HasImproved bool
}

// blockBatch holds a block in each lane.
type blockBatch struct {
	model model.Spec
	batch *multispin.Batch
	// inputs is batch, or its gauge-invariant fields, as of the last evaluation.
	inputs *multispin.Batch
	// indices locates the block's spins in both.
	indices   []int32
	evaluator *operator.Evaluator
	values    simd.Matrix
}

// setOrbit puts the lanes of occupancy[s] into the state s of an orbit.
func (b *blockBatch) setOrbit(o orbit, occupancy []simd.Lanes) {
	for _, bit := range o.bits {
		b.batch.Spins[b.indices[bit]] = simd.Lanes{}
	}
	for state, bits := range o.states {
		for _, bit := range bits {
			lanes := &b.batch.Spins[b.indices[bit]]
			for word := range lanes {
				lanes[word] |= occupancy[state][word]
			}
		}
	}
}

// evaluate returns a row for each learned operator, and then for each known one.
func (b *blockBatch) evaluate() simd.Matrix {
	b.model.Derive(b.batch)
	b.inputs = b.model.FindGroup().DeriveInputs(b.batch, &b.inputs)
	b.evaluator.Evaluate(b.values, b.inputs.Array(), b.indices)
	return b.values
}

// Compute implements runner.Unit.
func (s *search) Compute(c *runner.Context) (runner.Contents, error) {
	learned, err := operator.Read(c, s.Operators)
	if err != nil {
		return nil, err
	}
	m, block := learned.Model, selectBlock(learned.Outline)
	orbits, err := listOrbits(m, block, s.Symmetry)
	if err != nil {
		return nil, err
	}
	var state searchState
	if err := c.Persist(&state); err != nil {
		return nil, err
	}
	if state.Occupancy == nil {
		state.Occupancy = drawOccupancy(orbits, s.newRandom(0))
	}
	set := operator.NewSetOfParts(m, []operator.KnownPart{{Block: block, Operators: m.Known(block)}}, learned)
	b := &blockBatch{
		model: m, batch: m.NewBatch(block.Shape), evaluator: set.Evaluator(), values: simd.NewMatrix(set.Len(), simd.Width),
		indices: lattice.NewLocator(block.Shape).Locate(nil, block.Spins, lattice.Vector{}),
	}
	for k, o := range orbits {
		b.setOrbit(o, state.Occupancy[k])
	}
	best := *b.evaluate().Lanes(s.Operator)
	for {
		order := s.newRandom(1 + state.Sweep).Perm(len(orbits))
		for ; state.Step < len(orbits); state.Step++ {
			if err := c.Checkpoint(); err != nil {
				return nil, err
			}
			k := order[state.Step]
			state.HasImproved = s.optimizeOrbit(b, orbits[k], state.Occupancy[k], &best) || state.HasImproved
		}
		if !state.HasImproved {
			break
		}
		state.Sweep, state.Step, state.HasImproved = state.Sweep+1, 0, false
	}
	text, err := json.Marshal(s.selectExtremum(b, len(learned.Names)))
	return runner.Contents{extremumFile: text}, err
}

func (s *search) newRandom(stream int) *rand.Rand {
	return rand.New(rand.NewPCG(uint64(s.Seed), uint64(s.Operator)<<32|uint64(stream)))
}

// drawOccupancy puts each orbit of each lane into a random state.
func drawOccupancy(orbits []orbit, random *rand.Rand) [][]simd.Lanes {
	occupancy := make([][]simd.Lanes, len(orbits))
	for k, o := range orbits {
		occupancy[k] = make([]simd.Lanes, len(o.states))
		for lane := range simd.Width {
			occupancy[k][random.IntN(len(o.states))].Set(lane)
		}
	}
	return occupancy
}

// optimizeOrbit tries every other state of an orbit, and leaves each lane in its best. It updates occupancy and the
// operator's values in best, and reports whether a lane has changed.
func (s *search) optimizeOrbit(b *blockBatch, o orbit, occupancy []simd.Lanes, best *simd.Floats) (hasImproved bool) {
	original := slices.Clone(occupancy)
	for shift := 1; shift < len(original); shift++ {
		trial := slices.Concat(original[shift:], original[:shift])
		b.setOrbit(o, trial)
		var accepted simd.Lanes
		for lane, value := range b.evaluate().Row(s.Operator) {
			if s.Sign*value > s.Sign*best[lane] {
				best[lane], hasImproved = value, true
				accepted.Set(lane)
			}
		}
		for state := range occupancy {
			for word, mask := range accepted {
				occupancy[state][word] = occupancy[state][word]&^mask | trial[state][word]&mask
			}
		}
	}
	b.setOrbit(o, occupancy)
	return hasImproved
}

func (s *search) selectExtremum(b *blockBatch, learnedCount int) (e extremum) {
	values := b.evaluate()
	objectives := slices.Clone(values.Row(s.Operator))
	simd.Affine(objectives, objectives, s.Sign, 0)
	maximum := slices.Max(objectives)
	lane := slices.Index(objectives, maximum)
	e.Value = float64(s.Sign * maximum)
	for _, objective := range objectives {
		if maximum-objective <= 0.01*max(maximum, -maximum) {
			e.FoundBy += 1.0 / simd.Width
		}
	}
	for _, index := range b.indices {
		e.Signs = append(e.Signs, 1-2*int(b.inputs.Spins[index].Bit(lane)))
	}
	for k := learnedCount; k < values.Rows; k++ {
		e.Known = append(e.Known, float64(values.Row(k)[lane]))
	}
	return e
}
