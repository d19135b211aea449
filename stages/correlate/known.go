package correlate

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"blockspin/stages/internal/correlator"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/model"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/symmetry"
)

// maxOrderWavevectors bounds the wavevectors at which the known order parameter is measured.
const maxOrderWavevectors = 4

// isOrderParameter reports whether one of a model's known operators is the mean spin or its gradient.
func isOrderParameter(known model.Known) bool { return known.Name == "sigma" || known.Name == "dsigma" }

// listModelKnown returns the model's known operators on the block of learned ones. With a gauge symmetry it leaves out
// the mean spin, which is not invariant.
func listModelKnown(m model.Spec, shape lattice.Shape) operator.KnownPart {
	block := m.SelectBlock(shape).Block
	known := m.Known(block)
	if m.FindGroup().HasGaugeSymmetry() {
		known = slices.DeleteFunc(known, isOrderParameter)
	}
	return operator.KnownPart{Block: block, Operators: known}
}

// addKnown adds the model's known operators, with its order parameter at the ordering wavevectors, and then the user's.
func (m *measurement) addKnown(written model.Written, order symmetry.Order) {
	add := func(part *operator.KnownPart, known model.Known, q symmetry.Wavevector, spin int) {
		labels := symmetry.Labels{Spin: spin, Wavevector: q, Multiplet: len(m.layout.Operators)}
		if known.Component != "" {
			labels.Spin = 1
		}
		part.Operators = append(part.Operators, known)
		m.layout.Operators = append(m.layout.Operators, correlator.Operator{
			Label: known.Label(), Known: known.Name, Component: known.Component, Gradient: known.Gradient, Labels: labels,
		})
	}
	spec := m.layout.Model
	uniform := listModelKnown(spec, m.layout.Block)
	own := operator.KnownPart{Block: uniform.Block}
	for _, known := range uniform.Operators {
		if !isOrderParameter(known) || len(order.Wavevectors) == 0 {
			add(&own, known, symmetry.Wavevector{}, 0)
			continue
		}
		parts, wavevectors := modulate(known, own.Block, order.Wavevectors[:min(len(order.Wavevectors), maxOrderWavevectors)])
		for i, part := range parts {
			add(&own, part, wavevectors[i], 0)
		}
	}
	// The positions in a user's operators refer to the whole box.
	users := operator.KnownPart{Block: spec.Block(m.layout.Block)}
	for _, known := range written.Known(spec, users.Block, nil) {
		add(&users, known, findWavevector(known, users.Block, order), -1)
	}
	m.known = slices.DeleteFunc(
		[]operator.KnownPart{own, users},
		func(part operator.KnownPart) bool { return part.Operators == nil },
	)
}

// modulate returns an operator that is linear in the spins with its weights multiplied by the cosine and the sine of
// the phase of each of wavevectors, and the wavevector of each result. Several results are numbered as members.
func modulate(
	known model.Known,
	block lattice.Block,
	wavevectors []symmetry.Wavevector,
) (parts []model.Known, _ []symmetry.Wavevector) {
	var partWavevectors []symmetry.Wavevector
	for _, q := range wavevectors {
		for _, shift := range []float64{0, math.Pi / 2} {
			part := known
			part.Terms = nil
			for _, term := range known.Terms {
				if factor := math.Cos(q.GetPhase(block.Spins[term.Spins[0]].At) - shift); math.Abs(factor) > 1e-9 {
					part.Terms = append(part.Terms, model.Term{Weight: factor * term.Weight, Spins: term.Spins})
				}
			}
			if part.Terms != nil {
				parts, partWavevectors = append(parts, part), append(partWavevectors, q)
			}
		}
	}
	for i := 0; i < len(parts) && len(parts) > 1; i++ {
		parts[i].Member += fmt.Sprint("q", i)
	}
	return parts, partWavevectors
}

// findWavevector returns the harmonic at which an operator's terms of single spins have the largest form factor. Among
// equal ones it prefers the highest peak of the structure factor. Without such terms it returns zero.
func findWavevector(known model.Known, block lattice.Block, order symmetry.Order) symmetry.Wavevector {
	computeFormFactor := func(q symmetry.Wavevector) (total float64) {
		byField := make([]complex128, len(block.Fields))
		for _, term := range known.Terms {
			if spin := block.Spins[term.Spins[0]]; len(term.Spins) == 1 {
				byField[spin.Field] += cmplx.Rect(term.Weight, q.GetPhase(spin.At))
			}
		}
		for _, amplitude := range byField {
			total += cmplx.Abs(amplitude)
		}
		return float64(float32(total))
	}
	best := slices.MaxFunc(
		slices.Concat(order.Wavevectors, order.ListCanonicalHarmonics()),
		func(a, b symmetry.Wavevector) int {
			return cmp.Compare(computeFormFactor(a), computeFormFactor(b))
		},
	)
	if computeFormFactor(best) < 1e-9 {
		return symmetry.Wavevector{}
	}
	return best
}
