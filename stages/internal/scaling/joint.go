package scaling

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"blockspin/stages/internal/stats"
)

const (
	// poorFitProbability is the p-value of chi2 below which a Note says so.
	poorFitProbability = 0.01
	// negligibleLogWeight is how far below the best a shared model may lie, by the ratios alone.
	negligibleLogWeight = 9
	// The offset is integrated over offsetCount points, offsetRange errors to either side.
	offsetCount, offsetRange = 81, 5
	// cumulantWidening multiplies the error of a coupling that is found without an order parameter. It is the rms of
	// the pulls that the cumulants of the energy give for the Z2 gauge theory.
	cumulantWidening = 1.5
)

// A claimed coupling that is not exact is off by one of claimWidths times the error of the free one.
var claimWidths = []float64{1, 3, 10, 30}

// JointFit is the result of FitJoint.
type JointFit struct {
	// Coupling is the critical coupling.
	Coupling Fit
	// Omega is the exponent of the leading correction. With weak data it is that of the prior, and for a marginal
	// field it is 0.
	Omega stats.Estimate
	// Results has one entry for each group.
	Results []Fit
}

// FitJoint fits the critical coupling and one result for each group of series, such as the estimators of
// one operator's correlator. The groups share the coupling and the leading correction's exponent and
// amplitude. It averages over the correction models by their posterior probability: free corrections
// would leave no precision, and dropping those that the data do not need would overstate it.
//
// Each group is fitted with its covariance with the ratios. Groups that are correlated with each other
// share one vote on the shared parameters.
func FitJoint(reference Reference, groups [][]Point) JointFit {
	fit := JointFit{Results: make([]Fit, len(groups))}
	space := newParameterSpace(reference)
	posterior := slices.Clone(space.logPosterior)
	solved := make([]*solvedGroup, len(groups))
	var usable [][]Point
	for g, group := range groups {
		if note := checkGroup(group); note != "" {
			fit.Results[g] = NewEmptyFit(note)
		} else if solved[g] = space.solveGroup(group); solved[g] == nil {
			fit.Results[g] = NewEmptyFit("the covariance of the data is singular")
		} else {
			usable = append(usable, group)
		}
	}
	for g, group := range solved {
		if group != nil {
			floats.AddScaled(posterior, 1/countDuplicates(groups[g], usable), group.logLikelihood)
		}
	}
	normalizeLogWeights(posterior)
	fit.Omega = space.average(posterior, func(s, _ int) float64 { return space.models[s].shared.omega })
	fit.Omega.Error = math.Hypot(fit.Omega.Error, omegaResolution*fit.Omega.Value)
	if space.models[0].shared.isMarginal {
		fit.Omega = stats.Estimate{}
	}
	offset := space.average(posterior, func(_, o int) float64 { return space.offsets[o] })
	var offsetGradient []float64
	fit.Coupling, offsetGradient = space.summarizeCoupling(posterior, offset)
	for g, group := range solved {
		if group != nil {
			fit.Results[g] = space.summarizeGroup(group, posterior, offset, offsetGradient)
		}
	}
	if reference.LacksOrderParameter {
		fit.widenCoupling(cumulantWidening)
	}
	return fit
}

// widenCoupling multiplies the error of the coupling, and its part in the error of each result, by factor.
func (fit *JointFit) widenCoupling(factor float64) {
	fit.Coupling.widenExtrapolation(factor * fit.Coupling.Error)
	for i := range fit.Results {
		if result := &fit.Results[i]; result.Coupling > 0 {
			result.Coupling *= factor
			result.CouplingCovariance *= factor * factor
			result.Error = floats.Norm([]float64{result.Statistical, result.Extrapolation, result.Coupling}, 2)
		}
	}
}

// widenExtrapolation raises the Extrapolation of a coupling until its Error is totalError.
func (fit *Fit) widenExtrapolation(totalError float64) {
	fit.Error = totalError
	fit.Extrapolation = math.Sqrt(totalError*totalError - fit.Statistical*fit.Statistical)
}

// normalizeLogWeights turns logarithms of weights into probabilities.
func normalizeLogWeights(weights []float64) {
	total := floats.LogSumExp(weights)
	for i := range weights {
		weights[i] = math.Exp(weights[i] - total)
	}
}

// countDuplicates returns the sum of a group's squared correlations with all groups, itself included.
func countDuplicates(group []Point, all [][]Point) (count float64) {
	for _, other := range all {
		var sum, pairCount float64
		for i := range group {
			for j := range other {
				if a, b := &group[i], &other[j]; a.Series == b.Series && a.IsCorrelatedWith(b) {
					covariance := a.Value.Covariance(b.Value)
					sum += covariance * covariance / a.Value.Covariance(a.Value) / b.Value.Covariance(b.Value)
					pairCount++
				}
			}
		}
		count += sum / max(1, pairCount)
	}
	return max(1, count)
}

// parameterSpace is the grid of what all groups share. Index s*len(offsets) + o is model s at offset o.
type parameterSpace struct {
	Reference
	// models has each shared model that the ratios allow, with their most probable local model.
	models  []model
	offsets []float64
	// logPosterior is given the ratios alone.
	logPosterior []float64
	// ratios is nil if there are none. ratioSolutions has their local models for each of models.
	ratios         *regression
	ratioSolutions [][]solution
	// freeOffset is given the ratios alone, with a flat prior.
	freeOffset stats.Estimate
}

func newParameterSpace(reference Reference) *parameterSpace {
	space := &parameterSpace{Reference: reference, offsets: []float64{0}}
	if countLongestSeries(reference.Ratios) >= 2 {
		space.solveRatios()
	}
	if space.ratioSolutions == nil {
		space.Prior, space.Ratios, space.ratios = Exact, nil, nil
		for _, shared := range listSharedModels(false) {
			space.models = append(space.models, model{shared: shared})
			space.logPosterior = append(space.logPosterior, shared.logPrior)
		}
		return space
	}
	offsetPriors := space.placeOffsets()
	var rows [][]float64
	best := math.Inf(-1)
	for _, solutions := range space.ratioSolutions {
		row := sumLocalModels(solutions, space.offsets, func(s *solution) float64 { return s.ratio.logPrior })
		floats.Add(row, offsetPriors)
		floats.AddConst(solutions[0].shared.logPrior, row)
		rows = append(rows, row)
		best = max(best, floats.LogSumExp(row))
	}
	all := space.ratioSolutions
	space.ratioSolutions = nil
	for s, row := range rows {
		if floats.LogSumExp(row) < best-negligibleLogWeight {
			continue
		}
		offset := space.offsets[floats.MaxIdx(row)]
		weights := make([]float64, len(all[s]))
		for k := range weights {
			weights[k] = all[s][k].ratio.logPrior + all[s][k].computeLog(offset)
		}
		space.models = append(space.models, all[s][floats.MaxIdx(weights)].model)
		space.ratioSolutions = append(space.ratioSolutions, all[s])
		space.logPosterior = append(space.logPosterior, row...)
	}
	return space
}

// solveRatios sets ratioSolutions for all shared models, and freeOffset.
func (space *parameterSpace) solveRatios() {
	space.ratios = newRegression(space.Ratios, nil)
	locals := listLocalModels(space.Ratios, ratioAdmixtures)
	var weights, means, variances []float64
	for _, shared := range listSharedModels(space.HasMarginalField) {
		var solutions []solution
		for _, local := range locals {
			s, ok := space.ratios.solve(model{shared: shared, ratio: local})
			if !ok || !(s.quadratic > 0) {
				continue
			}
			solutions = append(solutions, s)
			mean := -s.linear / s.quadratic
			weights = append(weights, shared.logPrior+local.logPrior+s.computeLog(mean)-math.Log(s.quadratic)/2)
			means, variances = append(means, mean), append(variances, 1/s.quadratic)
		}
		if solutions != nil {
			space.ratioSolutions = append(space.ratioSolutions, solutions)
		}
	}
	if weights == nil {
		return
	}
	normalizeLogWeights(weights)
	mean, variance := floats.Dot(weights, means), floats.Dot(weights, variances)
	for k, weight := range weights {
		variance += weight * (means[k] - mean) * (means[k] - mean)
	}
	space.freeOffset = stats.Estimate{Value: mean, Error: math.Sqrt(variance)}
}

// placeOffsets sets offsets and returns the logarithm of each one's prior probability.
func (space *parameterSpace) placeOffsets() (logPriors []float64) {
	if space.Prior == Exact {
		return []float64{0}
	}
	free := space.freeOffset
	space.offsets = floats.Span(make([]float64, offsetCount), -offsetRange*free.Error, offsetRange*free.Error)
	floats.AddConst(free.Value, space.offsets)
	logPriors = make([]float64, offsetCount)
	if space.Prior == Unknown {
		return logPriors
	}
	widths, step := claimWidths, space.offsets[1]-space.offsets[0]
	densities := make([]float64, len(widths))
	for o, offset := range space.offsets {
		for k, width := range widths {
			densities[k] = distuv.Normal{Sigma: width * free.Error}.LogProb(offset)
		}
		logPriors[o] = floats.LogSumExp(densities) + math.Log(step/float64(len(widths)))
	}
	space.offsets = append(space.offsets, 0)
	return append(logPriors, 0)
}

// sumLocalModels returns the logarithm of the likelihood at each offset, summed over some solutions.
func sumLocalModels(solutions []solution, offsets []float64, getLogPrior func(*solution) float64) []float64 {
	sums, weights := make([]float64, len(offsets)), make([]float64, len(solutions))
	for o, offset := range offsets {
		for k := range solutions {
			weights[k] = getLogPrior(&solutions[k]) + solutions[k].computeLog(offset)
		}
		sums[o] = floats.LogSumExp(weights)
	}
	return sums
}

// average returns the mean and the standard deviation of a function of the indices of model and offset.
func (space *parameterSpace) average(posterior []float64, f func(s, o int) float64) (e stats.Estimate) {
	for i, probability := range posterior {
		e.Value += probability * f(i/len(space.offsets), i%len(space.offsets))
	}
	for i, probability := range posterior {
		distance := f(i/len(space.offsets), i%len(space.offsets)) - e.Value
		e.Error += probability * distance * distance
	}
	e.Error = math.Sqrt(e.Error)
	return e
}

// solvedGroup has a group's solutions for each shared model, and its likelihood on the parameterSpace.
type solvedGroup struct {
	*regression
	solutions     [][]solution
	logLikelihood []float64
}

func getGroupLogPrior(s *solution) float64 { return s.group.logPrior }

// solveGroup returns nil if some shared model has no solution.
func (space *parameterSpace) solveGroup(points []Point) *solvedGroup {
	group := &solvedGroup{regression: newRegression(space.Ratios, points)}
	admixtures := groupAdmixtures
	if space.LacksOrderParameter {
		admixtures = unorderedAdmixtures
	}
	locals := listLocalModels(points, admixtures)
	for _, m := range space.models {
		var solutions []solution
		for _, m.group = range locals {
			if s, ok := group.solve(m); ok {
				solutions = append(solutions, s)
			}
		}
		if solutions == nil {
			return nil
		}
		group.solutions = append(group.solutions, solutions)
		group.logLikelihood = append(group.logLikelihood, sumLocalModels(solutions, space.offsets, getGroupLogPrior)...)
	}
	return group
}

// component is one solution's part of the posterior.
type component struct {
	*solution
	probability float64
	// offset is the mean given the solution.
	offset float64
}

// visitPosterior calls visit with the probability of each solution at each offset, and returns their sums.
func (space *parameterSpace) visitPosterior(
	solutions [][]solution, posterior []float64, getLogPrior func(*solution) float64,
	visit func(s *solution, o int, probability float64),
) (components []component) {
	const negligible = 1e-9
	for index, locals := range solutions {
		sums, weights := make([]component, len(locals)), make([]float64, len(locals))
		for o, offset := range space.offsets {
			shared := posterior[index*len(space.offsets)+o]
			if shared < negligible {
				continue
			}
			for k := range locals {
				weights[k] = getLogPrior(&locals[k]) + locals[k].computeLog(offset)
			}
			normalizeLogWeights(weights)
			for k, weight := range weights {
				visit(&locals[k], o, shared*weight)
				sums[k].probability += shared * weight
				sums[k].offset += shared * weight * offset
			}
		}
		for k, sum := range sums {
			if sum.probability > 0 {
				components = append(components, component{&locals[k], sum.probability, sum.offset / sum.probability})
			}
		}
	}
	return components
}

// summarizeCoupling also returns the gradient of the offset in the values of the ratios.
func (space *parameterSpace) summarizeCoupling(posterior []float64, offset stats.Estimate) (Fit, []float64) {
	fit := NewEmptyFit("")
	if space.Prior == Exact {
		fit.Value = space.Coupling
		return fit, nil
	}
	getLogPrior := func(s *solution) float64 { return s.ratio.logPrior }
	components := space.visitPosterior(space.ratioSolutions, posterior, getLogPrior, func(*solution, int, float64) {})
	fit.regression, fit.Sizes = space.ratios, listSizes(space.Ratios)
	fit.setGoodness(components)
	fit.Value, fit.Error = space.Coupling+offset.Value, offset.Error*math.Sqrt(max(1, zeroIfNaN(fit.Chi2)))
	gradient := fit.differentiate(components)
	// The prior and the groups narrow the posterior, and take that share of the weight from the ratios.
	narrowing := min(1, offset.Error/space.freeOffset.Error)
	floats.Scale(narrowing, gradient)
	fit.Statistical = min(fit.Error, fit.propagate(gradient))
	fit.Extrapolation = math.Sqrt(fit.Error*fit.Error - fit.Statistical*fit.Statistical)
	return fit, gradient
}

func (space *parameterSpace) summarizeGroup(
	group *solvedGroup, posterior []float64, offset stats.Estimate, offsetGradient []float64,
) Fit {
	fit := NewEmptyFit("")
	fit.regression, fit.Sizes = group.regression, listSizes(group.points[group.ratioCount:])
	var total, mean, square, product float64
	degreesOfFreedom := max(1, group.countDegreesOfFreedom())
	addMoments := func(s *solution, o int, probability float64) {
		result := s.result + s.sensitivity*space.offsets[o]
		widening := max(1, s.computeChi2(space.offsets[o])/degreesOfFreedom)
		total += probability
		mean += probability * result
		square += probability * (result*result + s.variance*widening)
		product += probability * result * (space.offsets[o] - offset.Value)
	}
	components := space.visitPosterior(group.solutions, posterior, getGroupLogPrior, addMoments)
	fit.Value, fit.CouplingCovariance = mean/total, product/total
	fit.setGoodness(components)
	gradient := fit.differentiate(components)
	fit.Statistical = fit.propagate(gradient)
	measured := fit.Statistical
	if offset.Error > 0 {
		fit.Coupling = math.Abs(fit.CouplingCovariance) / offset.Error
		measured = math.Hypot(measured, fit.Coupling)
		sensitivity := fit.CouplingCovariance / (offset.Error * offset.Error)
		floats.AddScaled(gradient[:len(offsetGradient)], sensitivity, offsetGradient)
		fit.propagate(gradient)
	}
	fit.Error = max(measured, math.Sqrt(max(0, square/total-fit.Value*fit.Value)))
	fit.Extrapolation = math.Sqrt(fit.Error*fit.Error - measured*measured)
	return fit
}

// setGoodness sets Chi2 and Note from the most probable component.
func (fit *Fit) setGoodness(components []component) {
	best := components[0]
	for _, c := range components {
		if c.probability > best.probability {
			best = c
		}
	}
	chi2, degreesOfFreedom := max(0, best.computeChi2(best.offset)), fit.regression.countDegreesOfFreedom()
	if degreesOfFreedom > 0 {
		fit.Chi2 = chi2 / degreesOfFreedom
		if (distuv.ChiSquared{K: degreesOfFreedom}).Survival(chi2) < poorFitProbability {
			fit.Note = "poor fit: the sizes may be too small, or the couplings off criticality"
		}
	}
	if len(fit.Sizes) < 3 {
		fit.Note = "not extrapolated: that needs three sizes with a signal, so the error assumes typical corrections"
	}
}

// FormatSizes returns the range of Sizes, such as "4 to 24".
func (fit *Fit) FormatSizes() string {
	if len(fit.Sizes) == 0 {
		return ""
	}
	return fmt.Sprintf("%d to %d", fit.Sizes[0], fit.Sizes[len(fit.Sizes)-1])
}

func zeroIfNaN(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return x
}
