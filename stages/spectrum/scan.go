package spectrum

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/model"
	"blockspin/stages/internal/scaling"
)

const (
	scanChains, scanSnapshots = 512, 16384
	// gridCount is the number of couplings of the first round, and zoomFactor that by which a round refines them.
	gridCount, zoomFactor = 9, 3
	// maxSpacing is the largest distance of neighboring couplings, in widths, at which reweighting connects them.
	maxSpacing = 1.6
	// minScanSizeCount is the number of sizes on which a verdict must rest.
	minScanSizeCount = 3
	maxScanRounds    = 16
	// scanWarmupShare is the part of the budget that one corpus of the scan may spend in search of equilibrium.
	scanWarmupShare = 0.04
)

// scanner locates the transition on small lattices.
type scanner struct {
	*study
	// sides[:sideCount] are in use.
	sides     []int
	sideCount int
	// spacing is that of the couplings of the largest size.
	spacing float64
	sampled map[point]bool
}

// scan samples a grid of couplings, and then refines it or adds a size, until the verdict is settled, the transition is
// located well enough to measure there, or the budget is spent.
func (s *study) scan() (transition, error) {
	c := &scanner{study: s}
	points, err := c.start(chooseSideMultiple(s.model))
	for round := 1; err == nil; round++ {
		found, err := c.runRound(round, points)
		switch {
		case err != nil || c.isSettled(found):
			return found, err
		case found.hasFailed && c.sideMultiple != anyOrderMultiple:
			points, _ = c.start(anyOrderMultiple) // without such sizes, the failure stands
		case found.hasFailed:
			return found, nil
		default:
			points = c.planRound(found)
		}
		if len(points) == 0 || round == maxScanRounds {
			return found, nil
		}
		if seconds := c.meter.estimateTotal(points, scanChains); seconds > c.getRemainingSeconds() {
			found.addNote("a budget of %.2g would sample further", c.Budget+2*seconds/secondsPerMinute)
			return found, nil
		}
	}
	return transition{}, err
}

// anyOrderMultiple fits every order that is searched for.
const anyOrderMultiple = 12

// chooseSideMultiple returns the multiple of sides that fits an order of period 2 and, in a custom model or on an
// oblique lattice, of period 3.
func chooseSideMultiple(m model.Spec) int {
	isOblique := !slices.Equal(m.Hamiltonian().Cell.Basis, lattice.NewHypercubic(m.Dimension()).Basis)
	if _, isCustom := m.Model.(*model.Custom); isCustom || isOblique {
		return 6
	}
	return 2
}

// start forgets any earlier rounds, and returns the grid on the sizes up to twice the smallest of a multiple.
func (c *scanner) start(sideMultiple int) ([]point, error) {
	c.sideMultiple, c.scanStages, c.sampled, c.sideCount = sideMultiple, nil, map[point]bool{}, 2
	if c.sides = c.listScanSides(); len(c.sides) < minScanSizeCount {
		return nil, fmt.Errorf("the model accepts fewer than %d sizes of at most %d cells", minScanSizeCount, maxVolume)
	}
	for c.sideCount < len(c.sides) && c.sides[c.sideCount] <= 2*c.sides[0] {
		c.sideCount++
	}
	return c.listPoints(c.sides[:c.sideCount], c.listGrid()), nil
}

func (s *study) listScanSides() []int {
	if s.model.Dimension() < 3 {
		return s.listSides(6, s.sideMultiple)
	}
	return s.listSides(4, s.sideMultiple)
}

// listGrid returns couplings across the whole range, or the model's own.
func (c *scanner) listGrid() []float64 {
	if c.bounds == nil {
		return []float64{c.getOwnCoupling()}
	}
	c.spacing = (c.bounds[1] - c.bounds[0]) / (gridCount - 1)
	return floats.Span(make([]float64, gridCount), c.bounds[0], c.bounds[1])
}

// listPoints returns each side at each coupling within the range, unless that has been sampled.
func (c *scanner) listPoints(sides []int, couplings []float64) (points []point) {
	for _, side := range sides {
		for _, coupling := range couplings {
			if c.bounds != nil {
				coupling = min(max(roundCoupling(coupling, c.spacing), c.bounds[0]), c.bounds[1])
			}
			if next := (point{side: side, coupling: coupling, snapshots: scanSnapshots}); !c.sampled[next] {
				c.sampled[next] = true
				points = append(points, next)
			}
		}
	}
	return points
}

func (c *scanner) runRound(round int, points []point) (transition, error) {
	sampleName, criticalName := fmt.Sprint("scan", round), fmt.Sprint("verdict", round)
	c.scanStages = append(c.scanStages, sampleName)
	maxSeconds := scanWarmupShare * c.Budget * secondsPerMinute
	sample := c.newSampleStage(sampleName, "scan", scanChains, points, maxSeconds)
	if err := c.x.Run(sample, c.newCriticalStage(criticalName, c.scanStages)); err != nil {
		return transition{}, err
	}
	if err := c.meter.countSamples(c.x, sample, scanPhase); err != nil {
		return transition{}, err
	}
	c.meter.countFit()
	found, err := readTransition(c.x, criticalName, c.coupling)
	if err == nil && !math.IsNaN(found.estimate) && found.verdict != scaling.CriticalPhase {
		c.meter.selectTaus(found.estimate)
	}
	return found, err
}

// isSettled reports whether the scan has nothing to add to a result.
func (c *scanner) isSettled(found transition) bool {
	if c.sideCount < minScanSizeCount {
		return false
	}
	switch found.verdict {
	case scaling.Continuous, scaling.FirstOrder, scaling.NoTransition:
		return true
	case scaling.CriticalPhase:
		return c.bounds == nil
	}
	// More snapshots decide about a crossing sooner than more sizes do, and the ladder brings both.
	return c.sideCount > minScanSizeCount && (c.bounds == nil || found.error < found.width)
}

// planRound refines the couplings about the estimate if they are too far apart, and otherwise adds a size.
func (c *scanner) planRound(found transition) []point {
	isLocated := found.error < found.width
	if c.bounds != nil && !isLocated && !math.IsNaN(found.estimate) && c.spacing > maxSpacing*found.width {
		c.spacing = max(c.spacing/zoomFactor, found.width)
		return c.listPoints(c.sides[max(0, c.sideCount-2):c.sideCount], spreadAbout(found.estimate, c.spacing, 2))
	}
	if c.sideCount == len(c.sides) {
		return nil
	}
	c.sideCount++
	side, previous := c.sides[c.sideCount-1], c.sides[c.sideCount-2]
	if c.bounds == nil || math.IsNaN(found.estimate) || found.verdict == scaling.CriticalPhase {
		return c.listPoints([]int{side}, c.listGrid())
	}
	// A width falls at most as the inverse volume, and at least as its square root.
	c.spacing = found.width * math.Pow(float64(previous)/float64(side), 0.75*float64(c.model.Dimension()))
	sides := slices.Clone(c.sides[:c.sideCount-1])
	return append(
		c.listPoints(sides, []float64{found.estimate}),
		c.listPoints([]int{side}, spreadAbout(found.estimate, c.spacing, 1))...)
}

// spreadAbout returns center and count values on each side of it.
func spreadAbout(center, spacing float64, count int) []float64 {
	return floats.Span(make([]float64, 2*count+1), center-float64(count)*spacing, center+float64(count)*spacing)
}

// isWorthMeasuring reports whether a larger ladder at the estimate could yield a spectrum.
func (s *study) isWorthMeasuring(found transition) bool {
	switch found.verdict {
	case scaling.Continuous:
		return true
	case scaling.CriticalPhase:
		if s.bounds != nil {
			found.addNote(
				"dimensions vary within a critical phase; for a spectrum, set %s in the model and remove search",
				s.coupling,
			)
		}
		return s.bounds == nil
	case scaling.Undecided:
		return s.getRemainingSeconds() > 0 && (found.error < found.width || s.bounds == nil && found.width > 0)
	}
	return false
}
