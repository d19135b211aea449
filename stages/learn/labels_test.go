package learn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"blockspin/artifacts"
	"blockspin/stages/importing"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/stagetest"
)

const (
	antiferromagnet = "model: {name: ising, beta: -0.4407}, size: 12, snapshots: 4096, chains: 512"
	triangular      = `model: {name: custom, beta: 0.27465, terms: [
		{sites: [[0, 0], [1, 0]], coupling: 1, rotations: true},
		{sites: [[0, 0], [1, 1]], coupling: 1}]}, size: 12, snapshots: 4096, chains: 512`
	quickSpectral = "method: spectral, buffer: 2, batch: 512, max_pairs: 1.5e5, "
)

// formatLabels returns spin, internal representation, wavevector and degeneracy of the first count rows.
func formatLabels(rows []stagetest.Row, count int) string {
	var labels []string
	for _, row := range rows[:min(count, len(rows))] {
		labels = append(
			labels,
			fmt.Sprint(row["spin"], " ", row["internal"], " ", row["wavevector"], " x", row["degeneracy"]),
		)
	}
	return strings.Join(labels, "; ")
}

// The expected towers are those of the conformal field theories, in the order of their dimensions.
func TestLabelsAreThoseOfTheFieldTheory(t *testing.T) {
	const neel = "0 odd (1/2, 1/2) x1; 0 singlet (0, 0) x1; 1 odd (1/2, 1/2) x2; 1 odd (1/2, 1/2) x2"
	const uniform = "0 odd (0, 0) x1; 0 singlet (0, 0) x1; 1 odd (0, 0) x2; 1 odd (0, 0) x2"
	const honeycomb = `model: {name: custom, lattice: honeycomb, beta: -0.6585, terms: [{neighbors: 1, coupling: 1}]},
		size: 8, snapshots: 4096, chains: 512`
	const pottsAntiferromagnet = "model: {name: potts, beta: -15}, size: 12, snapshots: 4096, chains: 512"
	const gauge = `size: 6, snapshots: 4096, chains: 512, model: {name: custom, dim: 3, cell: 3, beta: 0.75, terms: [
		{sites: [[0, 0, 0, 0], [1, 0, 0, 1], [0, 1, 0, 0], [0, 0, 0, 1]], coupling: 1},
		{sites: [[0, 0, 0, 1], [0, 1, 0, 2], [0, 0, 1, 1], [0, 0, 0, 2]], coupling: 1},
		{sites: [[0, 0, 0, 2], [0, 0, 1, 0], [1, 0, 0, 2], [0, 0, 0, 0]], coupling: 1}]}`
	bench := newBench(t)
	for _, c := range []struct{ corpus, fields, expected string }{
		{antiferromagnet, "operators: 4, block: 2", neel},
		{antiferromagnet, "operators: 4, block: 3", neel},
		{antiferromagnet, "operators: 2, block: 2, sector: {wavevector: [0.5, 1/2], space: vector}",
			"1 odd (1/2, 1/2) x2; 1 odd (1/2, 1/2) x2"},
		{antiferromagnet, "operators: 1, block: 3, sector: {wavevector: [0, 0]}", "0 singlet (0, 0) x1"},
		{antiferromagnet, "operators: 1, block: 2, sector: {space: scalar, internal: odd}", "0 odd (1/2, 1/2) x1"},
		{triangular, "operators: 4, block: 3", uniform},
		{honeycomb, "operators: 4, block: 2", uniform},
		{pottsAntiferromagnet, "operators: 4, block: 2",
			strings.Repeat("0 doublet (1/2, 1/2) x2; ", 2) + "0 doublet (0, 0) x2; 0 doublet (0, 0) x2"},
		{"model: {name: xy, dim: 2, beta: 1.1}, size: 8, snapshots: 4096, chains: 512",
			"operators: 2, block: 2, sector: {internal: charge-2}", "0 charge-2 (0, 0) x2; 0 charge-2 (0, 0) x2"},
		// The gradient of the height is odd under the inversion's conjugation, so on the lattice it is a tensor.
		{"model: {name: dimers, lattice: honeycomb}, size: 18, snapshots: 4096, chains: 512",
			"operators: 2, block: 2, encoder: {architecture: linear}", "1 <nil> (0, 0) x2; 1 <nil> (0, 0) x2"},
		// A linear function of the links has no correlation at all, so this needs the plaquettes.
		{gauge, "operators: 1, block: 2, encoder: {architecture: linear}", "0 <nil> (0, 0, 0) x1"},
	} {
		rows := bench.Run(spec(c.corpus, quickSpectral+c.fields)).Rows("l", "table")
		if actual := formatLabels(rows, len(rows)); actual != c.expected {
			t.Errorf("%s with %s has\n%s, expected\n%s", c.corpus, c.fields, actual, c.expected)
		}
	}
}

// The point group of a block with even sides exchanges the two species, so its representations are their sum and difference.
func TestAshkinTellerSpeciesAreSeparatedInABlockWithEvenSides(t *testing.T) {
	const corpus = "model: {name: ashkin-teller, h: 2.6458, aspect: 2}, size: 8, snapshots: 1024, chains: 512"
	const fields = "operators: 2, block: 2, sector: {flip: odd}, encoder: {architecture: linear}"
	var parities []string
	for _, row := range newBench(t).Run(spec(corpus, quickSpectral+fields)).Rows("l", "table") {
		_, parity, _ := strings.Cut(row["sector"].(string), "odd under flip, ")
		parities = append(parities, parity)
	}
	slices.Sort(parities)
	expected := []string{"even under flip_sigma, odd under flip_tau", "odd under flip_sigma, even under flip_tau"}
	if !slices.Equal(parities, expected) {
		t.Errorf("the operators are %q, expected %q", parities, expected)
	}
}

func TestSymmetrizeCompletesAMultipletThatTransformsExactly(t *testing.T) {
	bench := newBench(t)
	run := bench.Run(spec(triangular, quickSpectral+"operators: 3, block: 3, symmetrize: true"))
	if actual := formatLabels(run.Rows("l", "table")[2:], 3); actual != "1 odd (0, 0) x2; 1 odd (0, 0) x2" {
		t.Fatalf("got %s", actual)
	}
	learned, err := operator.Read(storeReader{bench}, run.Outcome("l").Files[operator.FileName])
	if err != nil {
		t.Fatal(err)
	}
	// Lane k holds state k of the hexagon. No symmetry may change epsilon, or the length of sigma or of its gradient.
	block, image, indices := multispin.NewArray(7, false), multispin.NewArray(7, false), []int32{0, 1, 2, 3, 4, 5, 6}
	for bit := range 7 << 7 {
		if state, spin := bit/7, bit%7; state>>spin&1 == 1 {
			block.Signs[spin].Set(state)
		}
	}
	evaluator := operator.NewSet(learned.Model, learned.Block, nil, learned).Evaluator()
	before, after := simd.NewMatrix(4, simd.Width), simd.NewMatrix(4, simd.Width)
	evaluator.Compute(before, block, indices)
	group := learned.Model.Group(learned.Spins(), []string{"cubic", "flip"})
	for _, action := range group {
		image.Clear()
		action.Apply(image, block, []simd.Lanes{simd.Repeat(^uint64(0))})
		evaluator.Evaluate(after, image, indices)
		for state := range 1 << 7 {
			getInvariants := func(values simd.Matrix) lattice.Point {
				get := func(k int) float64 { return float64(values.Row(k)[state]) }
				return lattice.Point{math.Abs(get(0)), get(1), math.Hypot(get(2), get(3))}
			}
			if change := getInvariants(after).Plus(getInvariants(before).Times(-1)); len(group) != 24 ||
				change.Dot(change) > 1e-8 {
				t.Fatalf("one of %d symmetries changes the invariants of state %d by %v", len(group), state, change)
			}
		}
	}
}

func TestSizeThatDoesNotFitTheOrderIsRefused(t *testing.T) {
	bench, text := newBench(t), spec(antiferromagnet, quickSpectral+"block: 2")
	const expected = "size 11 does not fit the order at wavevector (1/2, 1/2); use multiples of 2, such as 10 or 12"
	if err := bench.Try(text, "stages.c.size=11").Outcome("l").Err; !strings.Contains(fmt.Sprint(err), expected) {
		t.Errorf("got %v", err)
	}
	for sector, expected := range map[string]string{
		"{wavevector: [0.2, 0]}":   "use multiples of 5, such as 10 or 15",
		"{wavevector: [3.14, 0]}":  "pi is 0.5",
		"{wavevector: 0.5}":        "has 1 components",
		"{wavevector: [pi, pi]}":   "needs a list of components",
		"{wavevector: [0.25, 0]}":  "use a buffer of at least 3",
		"{internal: doublet}":      `has no "doublet"`,
		"{Flip: odd, flip: even}":  "a second time",
		"{wavevektor: [0.5, 0.5]}": `did you mean "wavevector"`,
	} {
		if _, err := bench.Load(text, "stages.l.sector="+sector); !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("%s: got %v", sector, err)
		}
	}
}

type storeReader struct{ *stagetest.Bench }

func (r storeReader) Read(digest artifacts.Digest) ([]byte, error) { return r.Store.Get(digest) }

// The samples are of an antiferromagnetic chain, in which the next spin is the opposite one nine times in ten.
func TestImportWithoutAModelIsLabelledByTheLattice(t *testing.T) {
	var text strings.Builder
	random := rand.New(rand.NewPCG(1, 2))
	for range 4096 {
		for site, spin := 0, 1-2*random.IntN(2); site < 64; site++ {
			if random.Float64() < 0.9 {
				spin = -spin
			}
			fmt.Fprint(&text, spin, " ")
		}
		text.WriteString("\n")
	}
	bench := stagetest.New(t, importing.Kind, Kind)
	bench.File = filepath.Join(t.TempDir(), "test.yaml")
	path := filepath.Join(filepath.Dir(bench.File), "chain.txt")
	if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	rows := bench.Run(`stages:
  c: {kind: import, path: chain.txt, size: [64], dim: 1, boundary: open}
  l: {kind: learn, from: c, `+quickSpectral+"block: 4, operators: 3}").Rows("l", "table")
	if actual := formatLabels(rows, 3); actual != "0 <nil> (1/2) x1; 1 <nil> (1/2) x1; 0 <nil> (0) x1" {
		t.Errorf("got %s", actual)
	}
}
