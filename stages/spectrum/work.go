package spectrum

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/device"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/model"
	"blockspin/stages/internal/update"
)

// Work is counted from sweeps and snapshots, in seconds of one AVX2 core, and never read from a clock. So a budget
// gives the same stages on every machine.
const (
	// avx2Slowdown converts the forecasts of package update, which are for AVX-512.
	avx2Slowdown = 2.2
	// The costs of the monitors and of the moments that critical takes, for each snapshot and for each of its spins.
	snapshotSeconds, spinSeconds = 0.3e-6, 0.15e-9
	// corpusSeconds is for the files of a corpus, and fitSeconds for one critical or levels stage.
	corpusSeconds, fitSeconds = 0.1, 1
	// From minUncachedVolume cells on, a batch and its plane sums no longer fit the level-2 cache.
	minUncachedVolume, uncachedSlowdown = 4096, 1.35
	// warmupTaus is the usual length of the pilot run, in autocorrelation times.
	warmupTaus = 32
	minWarmup  = 64
)

// The phases of a study.
const (
	scanPhase   = "scan"
	learnPhase  = "learning"
	ladderPhase = "ladder"
	fitPhase    = "fits"
)

// workMeter counts the work of finished stages, and forecasts that of others.
type workMeter struct {
	model   model.Spec
	seconds map[string]float64
	// coupling names the tuned parameter.
	coupling string
	// taus holds, by side, the autocorrelation time in sweeps of the slowest corpus of the latest stage with that
	// side, or of the corpus that selectTaus chose. corpora lists those of all corpora, in order.
	taus      map[int]float64
	corpora   []corpusTau
	forecasts map[int]update.Cost
	// estimateModes returns the time that a modes stage takes for a snapshot. It is nil until the ladder.
	estimateModes func(size lattice.Shape) float64
}

// corpusTau is the autocorrelation time of one corpus, in sweeps.
type corpusTau struct {
	side          int
	coupling, tau float64
}

func newWorkMeter(m model.Spec, coupling string) workMeter {
	return workMeter{
		model:     m,
		coupling:  coupling,
		seconds:   map[string]float64{},
		taus:      map[int]float64{},
		forecasts: map[int]update.Cost{},
	}
}

func (w *workMeter) getTotal() float64 {
	return w.seconds[scanPhase] + w.seconds[learnPhase] + w.seconds[ladderPhase] + w.seconds[fitPhase]
}

func (w *workMeter) getShape(side int) lattice.Shape {
	shape, _ := w.model.Lattice(lattice.Shape{side}) // listSides has checked it
	return shape
}

// estimateSweep returns the time of one sweep of one chain.
func (w *workMeter) estimateSweep(side int) float64 {
	cellSeconds := avx2Slowdown * 1e-9 * w.getForecast(side).Nanoseconds
	return cellSeconds * float64(w.getShape(side).Volume()) / device.ChainCount
}

func (w *workMeter) getForecast(side int) update.Cost {
	if _, ok := w.forecasts[side]; !ok {
		w.forecasts[side] = update.EstimateCost(w.model.Hamiltonian(), w.getShape(side))
	}
	return w.forecasts[side]
}

// estimateTau returns the autocorrelation time in sweeps. For a new side it extends the power law of the two below.
func (w *workMeter) estimateTau(side int) float64 {
	const minExponent, maxExponent = 0.3, 2.5
	if tau, ok := w.taus[side]; ok {
		return tau
	}
	sides := slices.Sorted(maps.Keys(w.taus))
	if len(sides) < 2 {
		return w.getForecast(side).Tau
	}
	index, _ := slices.BinarySearch(sides, side)
	index = max(index, 2) - 1
	near, far := sides[index], sides[max(0, index-2)]
	exponent := math.Log(w.taus[near]/w.taus[far]) / math.Log(float64(near)/float64(far))
	return w.taus[near] * math.Pow(float64(side)/float64(near), min(max(exponent, minExponent), maxExponent))
}

// chooseSpacing returns the sweeps between snapshots for a side. With an autocorrelation time tau, and a measurement
// that costs m sweeps, the variance of a slow mode for equal work is least near a spacing of (6 tau^2 m)^(1/3). The
// factor is 3 here in favor of the weak operators, whose noise is short-lived.
func (w *workMeter) chooseSpacing(side int) int {
	tau, measurement := w.estimateTau(side), w.estimateSnapshot(side, 0)
	measurementSweeps := measurement / (w.estimateSnapshot(side, 1) - measurement)
	return max(1, int(math.Round(math.Cbrt(3*tau*tau*measurementSweeps))))
}

// convertTau returns the autocorrelation time in sweeps of a mode that decays exponentially, from its integrated one
// in snapshots, which is coth(spacing/2t)/2. A value near 1/2 says only that the spacing was not too short.
func convertTau(tau, spacing float64) float64 {
	const minTau = 0.55
	return max(1, spacing/(2*math.Atanh(0.5/max(tau, minTau))))
}

// estimateSnapshot returns the time to draw and measure one snapshot.
func (w *workMeter) estimateSnapshot(side int, spacing float64) float64 {
	shape := w.getShape(side)
	fields, _ := w.model.Fields()
	seconds := spacing*w.estimateSweep(side) + snapshotSeconds + spinSeconds*float64(len(fields)*shape.Volume())
	if w.estimateModes != nil {
		seconds += w.estimateModes(shape)
	}
	if shape.Volume() >= minUncachedVolume {
		seconds *= uncachedSlowdown
	}
	return seconds
}

// estimateWarmup returns the time that a corpus takes before its first snapshot.
func (w *workMeter) estimateWarmup(side, chains int) float64 {
	return corpusSeconds + max(minWarmup, warmupTaus*w.estimateTau(side))*float64(chains)*w.estimateSweep(side)
}

func (w *workMeter) estimateTotal(points []point, chains int) (seconds float64) {
	for _, p := range points {
		seconds += w.estimateWarmup(p.side, chains)
		spacing := cmp.Or(float64(p.spacing), w.estimateTau(p.side))
		seconds += float64(p.snapshots) * w.estimateSnapshot(p.side, spacing)
	}
	return seconds
}

// chooseMaxWarmup returns the power of two of sweeps that takes at most maxSeconds, within the limits of sample.
func (w *workMeter) chooseMaxWarmup(side, chains int, maxSeconds float64) int {
	const minExponent, maxExponent = 9, 24
	exponent := math.Log2(maxSeconds / (float64(chains) * w.estimateSweep(side)))
	return 1 << int(min(max(exponent, minExponent), maxExponent))
}

// countSamples adds the work of a finished sample stage to a phase. A corpus without equilibrium has taken maxWarmup.
func (w *workMeter) countSamples(x *runner.Expansion, stage schema.StageSpec, phase string) error {
	table, err := x.Table(stage.Name, runner.MainTable)
	if err != nil {
		return err
	}
	row, taus := 0, map[int]float64{}
	for _, outcome := range x.Outcomes(stage.Name) {
		outline := schema.MetadataOf[corpus.Outline](outcome.Instance)
		side, warmup := outline.Size[0], float64(stage.Fields["max_warmup"].(int))
		tau := warmup / warmupTaus * 4
		if outcome.Finished() {
			spacing := table.Float(row, "sweeps_between")
			warmup, tau = table.Float(row, "warmup"), spacing
			w.seconds[phase] += float64(outline.Snapshots) * w.estimateSnapshot(side, spacing)
			if integrated := table.Float(row, "tau"); !math.IsNaN(integrated) {
				tau = convertTau(integrated, spacing)
			}
			row++
		}
		w.seconds[phase] += corpusSeconds + warmup*float64(outline.Chains)*w.estimateSweep(side)
		taus[side] = max(taus[side], tau)
		parameter, _ := outline.Model.Parameter(w.coupling)
		w.corpora = append(w.corpora, corpusTau{side, parameter.Value, tau})
	}
	maps.Copy(w.taus, taus)
	return nil
}

// selectTaus sets the tau of each side to that of its corpus nearest to a coupling. The slowest corpus of a
// scan may lie deep in a phase, where it is many times slower than at the transition.
func (w *workMeter) selectTaus(coupling float64) {
	distances := map[int]float64{}
	for _, c := range w.corpora {
		distance := math.Abs(c.coupling - coupling)
		if nearest, isSet := distances[c.side]; !isSet || distance <= nearest {
			distances[c.side], w.taus[c.side] = distance, c.tau
		}
	}
}

func (w *workMeter) countFit() { w.seconds[fitPhase] += fitSeconds }

func (s *study) buildWorkTable() *artifacts.Table {
	table := artifacts.NewTable("phase", "core_minutes")
	for _, phase := range []string{scanPhase, learnPhase, ladderPhase, fitPhase} {
		table.Add(phase, math.Round(100*s.meter.seconds[phase]/secondsPerMinute)/100)
	}
	return table
}
