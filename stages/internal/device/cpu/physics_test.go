package cpu

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat"

	"blockspin/stages/internal/device"
	"blockspin/stages/internal/exact"
	"blockspin/stages/internal/hamiltonian"
	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/update"
)

// observable is a function of one lane's monitors.
type observable func(monitors []multispin.Values, lane int) float64

func getEnergy(monitors []multispin.Values, lane int) float64 { return monitors[0][lane] }

// estimateMean discards a fifth of the sweeps, and takes the error from the groups of chains.
func estimateMean(t *testing.T, c exact.Case, sweepCount int, getValue observable) (mean, standardError float64) {
	t.Helper()
	m := decodeModel(t, c.Model)
	plan := update.CompilePlan(m.Hamiltonian(), c.Shape, update.Options{MaxGroupSize: 16})
	chains := newChains(plan, 1)
	warmup, means := sweepCount/5, make([]float64, device.ChainCount/plan.GroupSize)
	mustRun(t, chains, 0, warmup)
	for sweep := warmup; sweep < sweepCount; sweep++ {
		monitors := m.Measure(mustRun(t, chains, sweep, 1))
		for lane := range device.ChainCount {
			means[lane/plan.GroupSize] += getValue(monitors, lane) / float64((sweepCount-warmup)*plan.GroupSize)
		}
	}
	return stat.Mean(means, nil), stat.StdDev(means, nil) / math.Sqrt(float64(len(means)))
}

func checkMean(t *testing.T, c exact.Case, sweepCount int, getValue observable, expected float64) {
	t.Helper()
	const maxError = 1e-3
	mean, standardError := estimateMean(t, c, sweepCount, getValue)
	if !(math.Abs(mean-expected) < 4*standardError && standardError < maxError) {
		t.Errorf("%s: the mean is %g +- %g, expected %g within %g", c.Model, mean, standardError, expected, maxError)
	}
}

// The value is from Kaufman's exact partition function.
func TestCriticalIsingTorusHasItsExactEnergy(t *testing.T) {
	c := exact.Case{Model: "name: ising, beta: 0.44068679", Shape: lattice.Shape{16, 16}}
	checkMean(t, c, 500, getEnergy, -1.453064853)
}

// On the self-dual line, <bond> + 2x/(1 - x^2) <plaquette> = (1 + x^2)/(1 - x^2) at every size, where x = tanh K.
func TestGaugeModelSatisfiesTheDualityIdentity(t *testing.T) {
	const x = 0.6367
	getSum := func(monitors []multispin.Values, lane int) float64 {
		return monitors[1][lane] + 2*x/(1-x*x)*monitors[2][lane]
	}
	c := exact.Case{Model: fmt.Sprint("name: ising-higgs, tanh_k: ", x), Shape: lattice.Shape{6, 6, 6}}
	checkMean(t, c, 3000, getSum, (1+x*x)/(1-x*x))
}

// computeRingLogZ sums over the transfer matrix's eigenfunctions, which are the Gegenbauer polynomials.
func computeRingLogZ(n, sites int, beta float64) float64 {
	const points, orders = 2000, 25
	var eigenvalues, norms [orders]float64
	for k := range points {
		sin, cos := math.Sincos(math.Pi * (float64(k) + 0.5) / points)
		for l, before, p := 0, 0.0, 1.0; l < orders; l++ {
			measure := math.Pow(sin, float64(n-2))
			eigenvalues[l] += measure * p * math.Exp(beta*cos)
			norms[l] += measure * p * p
			before, p = p, (float64(2*l+n-2)*cos*p-float64(l)*before)/float64(l+n-2)
			if l == 0 {
				p = cos
			}
		}
	}
	var z float64
	for l := range orders {
		z += math.Pow(eigenvalues[l], float64(sites)) / norms[l]
	}
	return math.Log(z)
}

func TestVectorRingsMatchTheirTransferMatrices(t *testing.T) {
	for n, beta := range map[int]float64{2: 1.5, 3: -2, 5: 3} {
		const sites, step = 5, 1e-4
		expected := -(computeRingLogZ(n, sites, beta+step) - computeRingLogZ(n, sites, beta-step)) / (2 * step * sites)
		c := exact.Case{Model: fmt.Sprintf("name: o-n, dim: 1, n: %d, beta: %v", n, beta), Shape: lattice.Shape{sites}}
		checkMean(t, c, 1200, getEnergy, expected)
	}
}

// Twelve angles integrate this weight to eight digits.
func TestXYPlaneMatchesQuadrature(t *testing.T) {
	const beta, angleCount = 0.6, 12
	var partitionSum, squareSum float64
	var angles [6]int
	for hasNext := true; hasNext; hasNext = hamiltonian.AdvanceStates(angles[1:], angleCount) {
		var x, y, action float64
		for i, angle := range angles {
			const unit = 2 * math.Pi / angleCount
			x += math.Cos(unit*float64(angle)) / 6
			y += math.Sin(unit*float64(angle)) / 6
			action += math.Cos(unit*float64(angle-angles[i^1])) + math.Cos(unit*float64(angle-angles[(i+2)%6]))
		}
		partitionSum += math.Exp(beta * action)
		squareSum += math.Exp(beta*action) * (x*x + y*y)
	}
	getSquare := func(monitors []multispin.Values, lane int) float64 { return monitors[1][lane] * monitors[1][lane] }
	c := exact.Case{Model: fmt.Sprint("name: xy, dim: 2, beta: ", beta), Shape: lattice.Shape{2, 3}}
	checkMean(t, c, 1200, getSquare, squareSum/partitionSum)
}

// The ground state of a critical ring of L spins has the energy -2/(L sin(pi/2L)) (Pfeuty 1970). The time step moves
// it by about dtau^2.
func TestTransverseChainHasItsGroundStateEnergy(t *testing.T) {
	c := exact.Case{Model: "name: transverse-ising, dim: 1, h: 1, dtau: 0.04", Shape: lattice.Shape{4, 600}}
	expected := -2 / (4 * math.Sin(math.Pi/8))
	mean, standardError := estimateMean(t, c, 200, getEnergy)
	if math.Abs(mean-expected) > 4*standardError+0.002 || standardError > 2e-3 {
		t.Errorf("the energy is %g +- %g, expected %g", mean, standardError, expected)
	}
}
