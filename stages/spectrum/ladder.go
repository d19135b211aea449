package spectrum

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/level"
	"blockspin/stages/internal/scaling"
)

const (
	ladderChains = 1024
	refineStage  = "refine"
	// The ladder's total work starts at firstRoundSeconds, and grows by roundGrowth in each round.
	firstRoundSeconds, roundGrowth = 12, 4
	// The last round takes what is left, which is at least minLadderSeconds and at most maxLastRound times its turn.
	minLadderSeconds, maxLastRound = 4, 1.5
	refineSeconds                  = 3
	// A size joins once usefulSnapshots of it take at most maxNewSizeShare of the work. The fourth may take
	// maxFourthSizeShare, since the extrapolation from three dominates every error.
	usefulSnapshots, maxNewSizeShare, maxFourthSizeShare = 4e4, 1.0 / 3, 0.6
	minSnapshots                                         = 16 * ladderChains
	minLadderSizeCount                                   = 3
	// ladderWarmupShare is the part of the budget that one size may spend in search of equilibrium.
	ladderWarmupShare = 0.2
	// maxBiasShare bounds the bias of a size's logarithms, in units of one over the square root of its snapshots. In
	// those units their errors are 1 to 3. maxLateBiasShare replaces it once a restart would lose more than a third of
	// the work.
	maxBiasShare, maxLateBiasShare = 2.0, 5.0
	// Sides up to these are sampled whatever they cost. Smaller ones alone can misplace the transition.
	maxRequiredSide, maxRequiredPlanarSide = 12, 24
	// maxOwnOffset is the distance, in widths, within which the model's own coupling counts as critical.
	maxOwnOffset = 0.3
)

// ladder samples growing sizes at the transition, in rounds. Each round continues the chains of the one before.
type ladder struct {
	*study
	sides  []int
	points []point
	// varianceShares holds, by side, the part of the levels' variance that the last round attributes to it.
	varianceShares map[int]float64
	// reaches holds, by side, the standard deviations of the action by which the last round was reweighted.
	reaches map[int]float64
	// criticalInputs names the stages of the scan that each critical stage takes beside the ladder.
	criticalInputs []string
}

// measureLevels learns the operators and runs the ladder. It sets the tables of the levels, and returns the final
// verdict.
func (s *study) measureLevels(found transition, tables map[string]*artifacts.Table) (transition, error) {
	found, err := s.refine(found)
	if err != nil {
		return found, err
	}
	sides, err := s.learnOperators(found)
	if err != nil || sides == nil {
		return found, err
	}
	l := &ladder{study: s, sides: sides}
	if found.verdict != scaling.Continuous && s.bounds != nil {
		l.criticalInputs = s.scanStages
	}
	lastRound, found, err := l.runRounds(found)
	if err != nil || !found.isCritical() {
		return found, err
	}
	levelsStage := l.newLevelsStage(lastRound).Name
	if needsDiagonals(s.learned) {
		if levelsStage, err = l.measureDiagonals(lastRound); err != nil {
			return found, err
		}
	}
	if tables[blocksTable], err = buildBlocksTable(s.x, s.x.Outcomes(trainingStage)[0].Instance, s.learned); err != nil {
		return found, err
	}
	return found, copyLevelTables(s.x, levelsStage, found, tables)
}

// getAvailableSeconds returns the total work that the budget leaves for the ladder.
func (l *ladder) getAvailableSeconds() float64 {
	seconds := l.getRemainingSeconds() + l.meter.seconds[ladderPhase] - 2*fitSeconds
	if needsDiagonals(l.learned) {
		seconds = (seconds - fitSeconds) / (1 + diagonalShare)
	}
	return max(seconds, minLadderSeconds)
}

// runRounds runs rounds until the budget is spent, the precision is reached or the verdict excludes a spectrum. It
// returns the number and the transition of the last.
func (l *ladder) runRounds(found transition) (lastRound int, _ transition, err error) {
	for round, seconds := 1, float64(firstRoundSeconds); ; round, seconds = round+1, seconds*roundGrowth {
		l.retune(found)
		// No size joins earlier than it would with a larger budget, which therefore continues the same chains.
		available := l.getAvailableSeconds()
		l.addSizes(found, min(seconds, available))
		isLast := maxLastRound*seconds > available
		if isLast {
			seconds = available
		}
		l.allocate(seconds)
		if found, err = l.runRound(round); err != nil {
			return round, found, err
		}
		if found.verdict == scaling.FirstOrder || found.verdict == scaling.NoTransition || l.refuseOffset(&found) {
			return round, found, nil
		}
		errorRatio, err := l.readErrors(l.newLevelsStage(round).Name)
		if err != nil || errorRatio <= 1 {
			return round, found, err
		}
		if isLast {
			if l.Precision > 0 {
				found.addNote("the budget ended before the precision of %g was reached", l.Precision)
			}
			return round, found, nil
		}
	}
}

// refine improves the estimate of a continuous transition by a short ladder without operators, so that the real one
// seldom has to restart.
func (s *study) refine(found transition) (transition, error) {
	if s.bounds == nil || found.verdict != scaling.Continuous {
		return found, nil
	}
	l := &ladder{study: s, sides: s.listScanSides()}
	l.addSizes(found, refineSeconds)
	l.allocate(refineSeconds)
	s.refinedPoints = l.points
	sample := s.newSampleStage(refineStage, refineStage, ladderChains, l.points, s.getLadderWarmupSeconds())
	estimate := s.newCriticalStage("estimate", append(slices.Clone(s.scanStages), sample.Name), spacingField)
	if err := s.x.Run(sample, estimate); err != nil {
		return found, err
	}
	if err := s.meter.countSamples(s.x, sample, scanPhase); err != nil {
		return found, err
	}
	s.meter.countFit()
	refined, err := readTransition(s.x, "estimate", s.coupling)
	if err != nil || math.IsNaN(refined.estimate) {
		return found, err
	}
	return refined, nil
}

// getLadderWarmupSeconds returns the work that one size may spend in search of equilibrium.
func (s *study) getLadderWarmupSeconds() float64 {
	return ladderWarmupShare * s.Budget * secondsPerMinute
}

// getSamplingCoupling returns the coupling at which to sample a new size.
func (s *study) getSamplingCoupling(found transition) float64 {
	if s.bounds == nil {
		return s.getOwnCoupling()
	}
	return roundCoupling(found.estimate, found.width/10)
}

// retune restarts, at the estimated coupling, each size whose bias from reweighting would be comparable to its error
// after the next round. Its work so far counts as part of the scan.
func (l *ladder) retune(found transition) {
	if l.bounds == nil || found.verdict != scaling.Continuous || l.reaches == nil {
		return
	}
	maxShare := maxBiasShare
	if l.getRemainingSeconds() <= 2*l.meter.seconds[ladderPhase] {
		maxShare = maxLateBiasShare
	}
	for i, p := range l.points {
		reach, isReweighted := l.reaches[p.side]
		bias := level.ReweightingBias * reach * reach
		if isReweighted && bias < maxShare/math.Sqrt(roundGrowth*float64(p.snapshots)) {
			continue
		}
		seconds := l.meter.estimateTotal([]point{p}, ladderChains)
		l.meter.seconds[scanPhase] += seconds
		l.meter.seconds[ladderPhase] -= seconds
		l.points[i].coupling = l.getSamplingCoupling(found)
	}
}

// addSizes adds the sizes that are worth their cost at a total work of seconds. None joins that is more than twice as
// large as those that the estimate of the coupling rests on.
func (l *ladder) addSizes(found transition, seconds float64) {
	maxSide := 2 * slices.Max(slices.Collect(maps.Keys(l.meter.taus)))
	for _, side := range l.sides[len(l.points):] {
		next := point{side, l.getSamplingCoupling(found), usefulSnapshots, l.meter.chooseSpacing(side)}
		maxShare := maxNewSizeShare
		if len(l.points) == minLadderSizeCount {
			maxShare = maxFourthSizeShare
		}
		isAffordable := l.meter.estimateTotal([]point{next}, ladderChains) <= maxShare*seconds
		isRequired := len(l.points) < minLadderSizeCount || side <= maxRequiredSide ||
			l.model.Dimension() < 3 && side <= maxRequiredPlanarSide
		if !isRequired && (!isAffordable || side > maxSide) {
			return
		}
		next.snapshots = minSnapshots
		l.points = append(l.points, next)
	}
}

// allocate raises the snapshots until the ladder's total work is about seconds. Half of it goes by the side, since
// larger sizes reduce the error of the extrapolation. The other half minimizes the statistical variance, for which
// the work on a size is proportional to the square root of its share of the variance times its work so far.
func (l *ladder) allocate(seconds float64) {
	costs, bySide, byVariance := make([]float64, len(l.points)), []float64{}, []float64{}
	for i, p := range l.points {
		seconds -= l.meter.estimateWarmup(p.side, ladderChains)
		costs[i] = l.meter.estimateSnapshot(p.side, float64(p.spacing))
		bySide = append(bySide, float64(p.side))
		byVariance = append(byVariance, math.Sqrt(l.varianceShares[p.side]*float64(p.snapshots)*costs[i]))
	}
	shares := floats.ScaleTo(bySide, 1/floats.Sum(bySide), bySide)
	var knownShare float64
	for i, p := range l.points {
		if _, isKnown := l.varianceShares[p.side]; isKnown {
			knownShare += shares[i]
		}
	}
	for i, p := range l.points {
		if _, isKnown := l.varianceShares[p.side]; isKnown && floats.Sum(byVariance) > 0 {
			shares[i] = (shares[i] + knownShare*byVariance[i]/floats.Sum(byVariance)) / 2
		}
	}
	// No size gives back snapshots, so the others share what is left.
	countSnapshots := func(i int, scale float64) int {
		return max(l.points[i].snapshots, ladderChains*int(scale*shares[i]/costs[i]/ladderChains))
	}
	scale := max(seconds, 0)
	for ; scale > 1e-3; scale *= 0.97 {
		var total float64
		for i := range l.points {
			total += float64(countSnapshots(i, scale)) * costs[i]
		}
		if total <= seconds {
			break
		}
	}
	for i := range l.points {
		l.points[i].snapshots = countSnapshots(i, scale)
	}
}

func (l *ladder) newLadderStage(name string) schema.StageSpec {
	return l.newSampleStage(name, "ladder", ladderChains, l.points, l.getLadderWarmupSeconds())
}

func (l *ladder) newModesStage(round int, sampleName string) schema.StageSpec {
	return schema.StageSpec{Name: fmt.Sprint("modes", round), Fields: map[string]any{
		"kind": "modes", "from": sampleName, "operators": operatorsStage, "coupling": l.coupling,
	}}
}

func (l *ladder) newLevelsStage(round int) schema.StageSpec {
	return schema.StageSpec{Name: fmt.Sprint("levels", round), Fields: map[string]any{
		"kind": "levels", "from": fmt.Sprint("modes", round), "critical": fmt.Sprint("critical", round),
		"over": l.listSampleAxes(spacingField),
	}}
}

// listCriticalInputs also selects the sizes that only refine has sampled. Sizes that are too small for the operators
// reveal corrections to scaling that three larger ones can hide. Other corpora of the ladder's own sizes are left out,
// so that its ratios keep their covariance with the levels.
func (l *ladder) listCriticalInputs(sampleName string) (inputs []any) {
	for _, name := range l.criticalInputs {
		inputs = append(inputs, name)
	}
	for _, refined := range l.refinedPoints {
		if !slices.ContainsFunc(l.points, func(p point) bool { return p.side == refined.side }) {
			inputs = append(inputs, map[string]any{"stage": refineStage, "where": map[string]any{"size": refined.side}})
		}
	}
	return append(inputs, sampleName)
}

func (l *ladder) runRound(round int) (transition, error) {
	sampleName, criticalName := fmt.Sprint("ladder", round), fmt.Sprint("critical", round)
	sample := l.newLadderStage(sampleName)
	critical := l.newCriticalStage(criticalName, l.listCriticalInputs(sampleName), spacingField)
	err := l.x.Run(sample, critical, l.newModesStage(round, sampleName), l.newLevelsStage(round))
	if err != nil {
		return transition{}, err
	}
	l.meter.seconds[ladderPhase] = 0
	if err := l.meter.countSamples(l.x, sample, ladderPhase); err != nil {
		return transition{}, err
	}
	l.meter.countFit()
	l.meter.countFit()
	l.dropUnequilibrated(sampleName)
	return readTransition(l.x, criticalName, l.coupling)
}

// dropUnequilibrated ends the ladder below the first size that has found no equilibrium.
func (l *ladder) dropUnequilibrated(sampleName string) {
	index := slices.IndexFunc(l.x.Outcomes(sampleName), func(o *runner.Outcome) bool { return !o.Finished() })
	if index >= minLadderSizeCount {
		l.sides, l.points = l.sides[:index], l.points[:index]
	}
}

// refuseOffset changes the verdict to none, and returns true, if the model's own coupling is tested and is clearly off.
func (s *study) refuseOffset(found *transition) bool {
	const minDeviations = 5
	offset := math.Abs(found.value - s.getOwnCoupling())
	if s.bounds != nil || found.verdict != scaling.Continuous ||
		!(offset > max(minDeviations*found.error, maxOwnOffset*found.width)) {
		return false
	}
	found.verdict = scaling.NoTransition
	found.table.Rows[0][slices.Index(found.table.Columns, "verdict")] = string(found.verdict)
	found.addNote("%s = %g is not critical; there is a critical point at the value given here, which search would find",
		s.coupling, s.getOwnCoupling())
	return true
}

// readErrors sets varianceShares and reaches. It returns the largest error of a relevant primary over the precision, or
// +Inf if there is no precision or no such level.
func (l *ladder) readErrors(levelsStage string) (errorRatio float64, err error) {
	if !l.x.Outcomes(levelsStage)[0].Finished() {
		return math.Inf(1), nil
	}
	sizes, err := l.x.Table(levelsStage, sizesTable)
	if err != nil {
		return 0, err
	}
	l.varianceShares, l.reaches = map[int]float64{}, map[int]float64{}
	for row := range sizes.Rows {
		l.reaches[int(sizes.Float(row, "side"))] = sizes.Float(row, "reach")
		if share := sizes.Float(row, "variance_share"); share >= 0 {
			l.varianceShares[int(sizes.Float(row, "side"))] = share
		}
	}
	levels, err := l.x.Table(levelsStage, runner.MainTable)
	if err != nil {
		return 0, err
	}
	for row := range levels.Rows {
		if isRelevantPrimary(levels, row, l.model.Dimension()) {
			errorRatio = max(errorRatio, levels.Float(row, "error")/l.Precision)
		}
	}
	if errorRatio == 0 {
		return math.Inf(1), nil
	}
	return errorRatio, nil
}
