package learn

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rs/zerolog"

	"blockspin/schema"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/model"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/stagetest"
	"blockspin/stages/internal/symmetry"
	"blockspin/stages/sample"
)

func newBench(t *testing.T) *stagetest.Bench { return stagetest.New(t, sample.Kind, Kind) }

func spec(corpus, learn string) string {
	return "stages: {c: {kind: sample, " + corpus + "}, l: {kind: learn, from: c, " + learn + "}}"
}

// In a long Ising chain only a block's two end spins a and b speak of the environment, through the
// spins one buffer beyond them. With x = tanh beta, r = x^(block-1) and q = x^buffer, the singular
// functions are a + b, a - b and a b, whose strengths follow from the transfer matrix.
const chain = "model: {name: ising, dim: 1, beta: 1}, size: 64, snapshots: 3e4"

func chainStrengths(block, buffer float64) []float64 {
	x := math.Tanh(1)
	r, q := math.Pow(x, block-1), math.Pow(x, buffer)
	far := q * q * r
	return []float64{q * q * (1 + r) / (1 + far), q * q * (1 - r) / (1 - far), q * q * q * q * (1 - r*r) / (1 - far*far)}
}

func TestSpectralMethodFindsAChainsSingularFunctions(t *testing.T) {
	run := newBench(t).Run(spec(chain, "block: 4, buffer: 2, method: spectral, operators: 5, max_pairs: 2e6"))
	rows := run.Rows("l", "table")
	for k, sector := range []string{"scalar, odd under flip", "vector, odd under flip", "scalar, even under flip"} {
		stagetest.Agrees(t, "strength", rows[k].Estimate("strength"), chainStrengths(4, 2)[k], 0.006)
		if rows[k]["sector"] != sector {
			t.Errorf("operator %d is %v, want %s", k+1, rows[k]["sector"], sector)
		}
	}
	for _, row := range rows[3:] {
		if row["operator"] != nil || row["note"] != onlyNoise {
			t.Errorf("there are only three singular functions, but got %v", row)
		}
	}
}

func TestSectorHoldsTheSpectralMethod(t *testing.T) {
	for sector, k := range map[string]int{"{space: vector}": 1, "{flip: even}": 2} {
		run := newBench(t).Run(spec(chain, "block: 4, buffer: 2, method: spectral, operators: 1, max_pairs: 1e6, sector: "+sector))
		stagetest.Agrees(t, sector, run.Rows("l", "table")[0].Estimate("strength"), chainStrengths(4, 2)[k], 0.006)
	}
}

func TestNoisyBitsFindAChainsSingularFunctions(t *testing.T) {
	run := newBench(t).Run(spec(chain, `block: 4, buffer: 2, max_pairs: 1e6, schedule: [
		{augment: flip, noiseless: true, saturate: true}, {augment: inversion, bits: 2}, {noiseless: true, bits: 2}]`))
	for k, row := range run.Rows("l", "table") {
		stagetest.Agrees(t, "strength", row.Estimate("strength"), chainStrengths(4, 2)[k], 0.012)
	}
	// Under the flip only a b is left, which one noiseless bit exhausts.
	if bits := run.Rows("l", "bits", "step", 1); len(bits) != 2 || bits[0]["operator"] != "O3" || bits[1]["bit"] != nil {
		t.Errorf("got %v", bits)
	}
	if bits := run.Rows("l", "bits", "step", 2); bits[0]["operator"] != "O1" || bits[1]["operator"] != "O1" {
		t.Errorf("got %v", bits)
	}
}

func TestOneSpinHasItsExactInformation(t *testing.T) {
	// The spin is +1 with probability (1 + q e)(1 + q f)/(2 + 2 q^2 e f) between the spins e and f.
	q := math.Tanh(1)
	p := (1 + q) * (1 + q) / (2 + 2*q*q)
	exact := (1 + q*q) / 2 * (math.Ln2 + p*math.Log(p) + (1-p)*math.Log(1-p))
	for _, bound := range []string{"summed", "infonce"} {
		run := newBench(t).Run(spec(chain, "block: 1, buffer: 1, schedule: {noiseless: true}, batch: 512, max_pairs: 1e6, estimator: {bound: "+bound+"}"))
		stagetest.Agrees(t, bound, run.Rows("l", "table")[0].Estimate("information"), exact, 0.004)
	}
}

func TestIndependentSpinsGiveNothing(t *testing.T) {
	const free = "model: {name: ising, beta: 0}, size: 12, snapshots: 2048"
	for _, fields := range []string{"schedule: {noiseless: true}", "method: spectral, operators: 4"} {
		for _, row := range newBench(t).Run(spec(free, "block: 3, buffer: 2, max_pairs: 2e6, "+fields)).Rows("l", "table") {
			stagetest.Agrees(t, fields, row.Estimate("information"), 0, 1e-3)
			if row["note"] != onlyNoise {
				t.Errorf("%s: got %v", fields, row)
			}
		}
	}
}

func TestLargerBudgetDoesNotOverfit(t *testing.T) {
	text := spec("model: {name: ising, beta: 0.44}, size: 8, snapshots: 512", "block: 3, buffer: 2, schedule: {noiseless: true}, critic: {architecture: dense}")
	short, long := newBench(t).Run(text, "stages.l.max_pairs=1.4e5"), newBench(t).Run(text, "stages.l.max_pairs=8e6")
	a, b := short.Rows("l", "table")[0].Estimate("information"), long.Rows("l", "table")[0].Estimate("information")
	if b.Value < a.Value-a.Error/2 || b.Value > math.Ln2 {
		t.Errorf("%v became %v", a, b)
	}
}

func TestLinearFilterSitsOnTheBlocksEnds(t *testing.T) {
	rows := newBench(t).Run(spec(chain, "block: 4, buffer: 2, encoder: {architecture: linear}, method: spectral, operators: 1")).Rows("l", "filters")
	end := 1 / math.Sqrt(2+2*math.Pow(math.Tanh(1), 3)) // gives a + b unit variance
	for i, want := range []float64{end, 0, 0, end} {
		if got := rows[i]["weight"].(float64); math.Abs(math.Abs(got)-want) > 0.02 {
			t.Errorf("spin %d has weight %g, want %g", i, got, want)
		}
	}
}

func TestOneMoreBitTrainsOnlyThatBit(t *testing.T) {
	text, b := spec(chain, "block: 4, buffer: 2, max_pairs: 1e5, schedule: [{bits: 2}]"), newBench(t)
	b.Run(text)
	var log bytes.Buffer
	b.Log = zerolog.New(zerolog.SyncWriter(&log))
	b.Run(text, "stages.l.schedule=[{bits: 1}, {bits: 1}, {noiseless: true}]")
	if strings.Count(log.String(), `"unit":"bit"`) != 1 || strings.Contains(log.String(), "segment") {
		t.Errorf("computed:\n%s", &log)
	}
}

// settingNames lists the leaves of a parameter struct.
func settingNames(t reflect.Type, prefix string) (names []string) {
	for _, field := range schema.Fields(t) {
		inner := field.Type
		if inner.Kind() == reflect.Slice {
			inner = inner.Elem()
		}
		if inner.Kind() == reflect.Struct && !field.IsInput() {
			names = append(names, settingNames(inner, prefix+field.Key+".")...)
		} else if !field.IsInput() {
			names = append(names, prefix+field.Key)
		}
	}
	return names
}

// Random streams hang on the seed alone, so a setting that was ignored would give the same weights.
func TestEverySettingChangesTheResult(t *testing.T) {
	const tower, relaxed, saturating = "method=spectral", "estimator.bound=infonce", "schedule.saturate=true"
	changes := [][]string{
		{"block=3"}, {"buffer=2"}, {"thickness=2"}, {tower}, {tower, "operators=2"}, {tower, "sector={flip: even}"}, {tower, "symmetrize=true"},
		{"schedule.bits=2"}, {saturating}, {saturating, "schedule.max_bits=1"}, {"schedule.noiseless=true"},
		{"schedule.gamma_max=0.5"}, {"schedule.augment=flip"},
		{relaxed}, {relaxed, "estimator.temperature=2"}, {relaxed, "estimator.final_temperature=0.5"},
		{"estimator.bits_width=8"}, {"estimator.embedding=4"},
		{"encoder.architecture=linear"}, {"encoder.layers=2"}, {"encoder.architecture=quadratic"}, {"encoder.width=9"}, {"encoder.width_factor=2"},
		{"critic.architecture=dense"}, {"critic.architecture=faces"}, {"critic.patches=1"}, {"critic.layers=3"},
		{"critic.width=9"}, {"critic.width_factor=3"},
		{"batch=256"}, {"learning_rate=0.02"}, {"max_pairs=5e5"}, {"max_pairs=5e5", "early_stopping=false"}, {"seed=2"},
	}
	b := newBench(t)
	weights := func(settings []string) string {
		text := spec("model: {name: ising, beta: 0.44}, size: 8, snapshots: 1024", "block: 2, buffer: 1, batch: 512, max_pairs: 2e4")
		var all []string
		for _, setting := range settings {
			all = append(all, "stages.l."+setting)
		}
		content, err := b.Store.Get(b.Run(text, all...).Outcome("l").Files[operator.FileName])
		if err != nil {
			t.Fatal(err)
		}
		return string(content[bytes.LastIndex(content, []byte("]}}")):]) // after the header, which repeats settings
	}
	untested := settingNames(reflect.TypeFor[Params](), "")
	for _, settings := range changes {
		last := len(settings) - 1
		if weights(settings) == weights(settings[:last]) {
			t.Errorf("%v changes nothing", settings)
		}
		untested = slices.DeleteFunc(untested, func(name string) bool { return strings.HasPrefix(settings[last], name+"=") })
	}
	if weights([]string{"score_training=true"}) != weights(nil) {
		t.Error("score_training changes the weights, where it should only add to a table")
	}
	if !slices.Equal(untested, []string{"score_training"}) {
		t.Errorf("no case for %v", untested)
	}
}

func TestEnvironmentsHaveThePapersSizes(t *testing.T) {
	cube := func(n int) lattice.Shape { return lattice.Shape{n, n, n} }
	gauge := model.Spec{Model: &model.IsingHiggs{}}
	// A face of 6 by 6 sites has 60 bonds and 25 plaquettes.
	faces := newEnvironment(gauge, operator.Geometry{Block: cube(2), Buffer: cube(2), Thickness: cube(1)}, Critic{Architecture: "faces"}, symmetry.NewOrder(3, nil))
	if !slices.Equal(faces.faces, slices.Repeat([]int{85}, 6)) {
		t.Errorf("got %v", faces.faces)
	}
	g := operator.Geometry{Block: lattice.Shape{8, 8}, Buffer: lattice.Shape{5, 5}, Thickness: lattice.Shape{4, 4}}
	dense := newEnvironment(model.Spec{Model: &model.Ising{Dim: 2}}, g, Critic{Architecture: "dense"}, symmetry.NewOrder(2, nil))
	for _, spin := range dense.spins {
		if distance := max(-spin.At[0], -spin.At[1], spin.At[0]-7, spin.At[1]-7); distance < 5 || distance > 8 {
			t.Fatalf("%v is %d steps from the block", spin, distance)
		}
	}
	if len(dense.ends) != 24*24-16*16 {
		t.Errorf("got %d spins", len(dense.ends))
	}
}

func TestImpossibleRequestsAreRefusedBeforeAnyWork(t *testing.T) {
	const gauge = "model: {name: ising-higgs, tanh_k: 0.6367}, size: 18, snapshots: 1e4"
	b := newBench(t)
	for fields, want := range map[string]string{
		"block: 2, buffer: 9":                                                        `block 2 with buffer 9 spans 20 sites, but corpus "c" has size 18; use a buffer of at most 8`,
		"block: 1, buffer: 2":                                                        "holds no whole bond",
		"block: [2, 2], buffer: 2":                                                   "3 dimensions",
		"block: 2, buffer: 2, schedule: {augment: flip}":                             `unknown symmetry "flip"`,
		"block: 2, buffer: 2, schedule: {noiseless: true, gamma_max: 2}":             "no effect unless noiseless is false",
		"block: 2, buffer: 2, operators: 3":                                          "no effect unless method is spectral",
		"block: 2, buffer: 2, method: spectral, sector: {space: vektor}":             `did you mean "vector"`,
		"block: 2, buffer: 2, method: spectral, operators: 19, encoder: {width: 16}": "only 16 independent",
	} {
		if _, err := b.Load(spec(gauge, fields)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", fields, err)
		}
	}
	huge, _ := b.Load(spec(gauge, "block: 2, buffer: 6, critic: {architecture: faces, width_factor: 64}"))
	if b.Memory = 64 << 30; !strings.Contains(fmt.Sprint(b.CheckMemory(t.Context(), huge)), "stages.l: needs about") {
		t.Error("a network of 4e10 weights was accepted")
	}
}

// The two charge-2 operators are degenerate, and only a critic that tells sigma from tau sees both.
func TestAshkinTellerDoubletIsFoundWhole(t *testing.T) {
	rows := newBench(t).Run(`stages:
  c: {kind: sample, model: {name: ashkin-teller, h: 2.6458}, size: 8, snapshots: 8e3, chains: 512}
  l: {kind: learn, from: c, block: [2, 2, 4], buffer: [2, 2, 6], method: spectral, operators: 2, sector: {flip: even}, max_pairs: 1e6}`).Rows("l", "table")
	if ratio := rows[1]["strength"].(float64) / rows[0]["strength"].(float64); ratio < 0.6 || rows[0]["sector"] == rows[1]["sector"] {
		t.Errorf("got %v", rows)
	}
}
