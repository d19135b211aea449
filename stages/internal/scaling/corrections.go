package scaling

import "math"

// The coefficients of the corrections are normal with mean zero, so they act as noise that is
// correlated across sizes. A correction model gives their standard deviations.

// sharedModel is the leading irrelevant scaling field. It adds amplitude Size^-omega, times a
// coefficient of order one, to every series of a lattice model, and likewise the square of that.
type sharedModel struct {
	omega, amplitude, logPrior float64
	// isMarginal is set if the power stands for 1/ln(Size).
	isMarginal bool
}

// localModel holds the corrections of one group of series.
type localModel struct {
	// independent is the part of the irrelevant field's coefficient that differs between the series. The
	// rest is common to them, so comparing them does not reveal it.
	independent float64
	// mixing is the amplitude of Size^-mixingExponent, from another operator with the same symmetry.
	mixing float64
	// normalization is the amplitude of 1/Size in the operator's normalization. It is the same for all series,
	// and does not vanish with the result.
	normalization float64
	// length is the operator's extent. The analytic corrections are powers of length/Size.
	length   float64
	logPrior float64
}

const (
	mixingExponent            = 0.7
	lowestPower, highestPower = 2, 6
	// independentAnalytic is to the analytic and mixing terms what localModel.independent is to the field.
	independentAnalytic = 0.6
	// contactShapeVariance is the part of the variance of Point.Contact that distant sizes do not share, because its
	// dependence on the size is known only roughly.
	contactShapeVariance = 0.1
	// The slow corrections of a group are multiplied by scaleFactor times its result, or times minResult if
	// that is larger: a perturbation shifts a scaling dimension roughly in proportion to it.
	scaleFactor, minResult = 0.4, 0.1
	// maxCorrection bounds the irrelevant field at referenceSize. A larger one is a crossover, and no small correction.
	maxCorrection, referenceSize = 0.4, 8
	minAmplitude, maxAmplitude   = 0.09, 5.6
	// A marginal field decays as 1/ln(Size), which is close to this power at the sizes in reach. It shifts a result in
	// proportion to itself, so a group has its integral over ln(Size). With marginalGain the typical shift is 1.5 times
	// the field times the group's scale, as it is in the four-state Potts model and in four dimensions.
	marginalOmega = 0.25
	marginalGain  = 3 / marginalOmega
	// omegaResolution is the relative error in omega that the spacing of omegas leaves.
	omegaResolution = 0.1
)

var (
	omegas       = []weighted{{0.5, 1}, {0.63, 1.3}, {0.8, 1.4}, {1, 1.3}, {1.4, 1}, {2, 1.5}}
	independents = []weighted{{1, 1}, {0.5, 1}, {0.25, 1}}
	// The admixtures of ratios, of groups, and of groups if Traits.LacksOrderParameter.
	ratioAdmixtures     = []admixture{{0, 0, 1}}
	groupAdmixtures     = []admixture{{0, 0.1, 19}, {0, 0.5, 19}, {0.5, 0.5, 1}, {3, 1, 1}}
	unorderedAdmixtures = []admixture{{2, 0.1, 1}, {2, 0.5, 1}}
)

// admixture is the mixing and the normalization of a localModel, and their relative prior probability.
type admixture struct{ mixing, normalization, weight float64 }

// weighted is a value and its relative prior probability.
type weighted struct{ value, weight float64 }

// listSharedModels halves the amplitude of each exponent from the largest that maxCorrection allows.
func listSharedModels(isMarginal bool) (models []sharedModel) {
	exponents := omegas
	if isMarginal {
		exponents = []weighted{{marginalOmega, 1}}
	}
	for _, omega := range exponents {
		largest := maxCorrection * math.Pow(referenceSize, omega.value)
		for amplitude := largest; amplitude > minAmplitude; amplitude /= 2 {
			if amplitude < maxAmplitude {
				models = append(models, sharedModel{omega.value, amplitude, math.Log(omega.weight), isMarginal})
			}
		}
	}
	return models
}

// listLocalModels returns the models for some points. The length goes up to twice the smallest size, which removes that
// size from the fit, unless two sizes are all that there is.
func listLocalModels(points []Point, admixtures []admixture) (models []localModel) {
	const minLength, lengthStep = 0.4, 1.6
	maxLength := 2 * float64(listSizes(points)[0])
	if countLongestSeries(points) < 3 {
		maxLength /= 4
	}
	for _, independent := range independents {
		for _, a := range admixtures {
			for length := minLength; length < maxLength || length == minLength; length *= lengthStep {
				logPrior := math.Log(independent.weight * a.weight)
				models = append(models, localModel{independent.value, a.mixing, a.normalization, length, logPrior})
			}
		}
	}
	return models
}

// correctionTerms holds the standard deviation of each correction at one point.
type correctionTerms struct {
	series int
	// fieldChange is the change of field over omegaResolution, which fills the gaps between omegas.
	field, fieldChange, squaredField                           float64
	mixing, normalization, analytic, background, bias, contact float64
}

// evaluateTerms returns the terms of a point's series at any size. scale multiplies the slow ones.
func evaluateTerms(p *Point, size float64, shared sharedModel, local localModel, scale float64) correctionTerms {
	logSize := math.Log(size)
	field := shared.amplitude * math.Exp(-shared.omega*logSize)
	terms := correctionTerms{
		series:        p.Series,
		field:         scale * field,
		squaredField:  scale * field * field,
		analytic:      local.length / size,
		normalization: local.normalization / size,
		bias:          p.Bias,
		contact:       p.Contact,
	}
	if shared.isMarginal && p.Regressor != 0 {
		terms.field *= marginalGain
	}
	if !math.IsInf(size, 1) {
		terms.fieldChange = terms.field * omegaResolution * shared.omega * (logSize - math.Log(referenceSize))
	}
	if local.mixing > 0 {
		terms.mixing = scale * local.mixing * math.Exp(-mixingExponent*logSize)
	}
	if p.Background > 0 {
		terms.background = math.Exp(p.Background * math.Log(terms.analytic))
	}
	return terms
}

// computeCovariance returns that of the corrections to two points of one group.
func (m *localModel) computeCovariance(a, b *correctionTerms) float64 {
	ratio := a.analytic * b.analytic
	other, term := a.mixing*b.mixing, 1.0
	for power := 1; power <= highestPower; power++ {
		term *= ratio
		if power >= lowestPower {
			other += term
		}
	}
	field := a.field*b.field + a.fieldChange*b.fieldChange + a.squaredField*b.squaredField
	common := a.normalization*b.normalization + a.bias*b.bias
	if contact := a.contact * b.contact; contact != 0 {
		sizeRatio := min(a.analytic, b.analytic) / max(a.analytic, b.analytic)
		common += contact * (1 - contactShapeVariance*(1-sizeRatio))
	}
	if a.series == b.series {
		return field + other + a.background*b.background + common
	}
	return field*(1-m.independent*m.independent) + other*(1-independentAnalytic*independentAnalytic) + common
}
