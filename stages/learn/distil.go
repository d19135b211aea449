package learn

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/operator"
	"blockspin/stages/internal/simd"
	"blockspin/stages/internal/stats"
	"blockspin/stages/internal/symmetry"
)

const (
	findingsFile = "findings.json"
	// significance is the number of errors by which an operator's correlation with the environment
	// must exceed zero on the reporting chains. With their 16 bins, noise does that once in 10,000 times.
	significance = 5
	// The variances of features need far fewer pairs than their faint correlations do.
	variancePairs = 1 << 19
	distilBatch   = 16 * simd.Width
)

// distil finds the distinct operators among trained encoders' outputs: the combinations that
// correlate most with the environment, and not with each other.
type distil struct {
	Setup setup `json:"setup"`
	// Trained lists the files of the units that trained encoders and critics.
	Trained   []artifacts.Files `json:"trained"`
	Operators int               `json:"operators"`
	// Direct offers the block's spins as features too.
	Direct     bool            `json:"direct"`
	Sector     symmetry.Sector `json:"sector"`
	Symmetrize bool            `json:"symmetrize,omitempty"`
	Pairs      int             `json:"pairs"`
	// Bits is set if the encoders are bits, which are then grouped by operator.
	Bits []frozenBit `json:"bits"`
}

// finding is one operator, whether or not it stands out from the noise.
type finding struct {
	// Correlation is with the best function of the environment, on the reporting chains.
	Correlation stats.Estimate `json:"correlation"`
	// Shares gives the part of each bit's information that is about the operator.
	Shares []float64 `json:"shares"`
	symmetry.Labels
	// index is the row of the operator among the canonical pairs.
	index int
}

// found also asks of bits that a quarter of one is about the operator. The other combinations
// of their logits are by-products.
func (f finding) found() bool {
	return f.Correlation.Value > significance*f.Correlation.Error && (f.Shares == nil || floats.Sum(f.Shares) >= 0.25)
}

// Compute implements runner.Unit.
func (u *distil) Compute(c *runner.Context) (runner.Contents, error) {
	s, err := u.newFeatureExtractor(c)
	if err != nil {
		return nil, err
	}
	passCount := 2
	if len(s.order.Harmonics) > 1 {
		passCount++
	}
	c.Phase("finding distinct operators", s.within(corpus.Train, u.Pairs)+passCount*s.within(corpus.Report, u.Pairs/3))
	pairs, err := s.canonicalPairs(u.Pairs, u.Operators)
	if err != nil {
		return nil, err
	}
	translations, err := s.measureTranslations(u.Pairs/3, pairs)
	if err != nil {
		return nil, err
	}
	findings, err := u.measureFindings(s, pairs, translations)
	if err != nil {
		return nil, err
	}
	if u.Bits == nil {
		s.learned.Ceiling = boundStrength(findings)
	}
	if findings, err = s.labelFindings(findings, pairs, translations); err != nil {
		return nil, err
	}
	if u.Symmetrize && len(s.learned.Names) > 0 {
		if findings, err = s.symmetrize(findings); err != nil {
			return nil, err
		}
	}
	checkpoint, err := s.learned.Encode()
	text, textErr := json.Marshal(findings)
	return runner.Contents{operator.FileName: checkpoint, findingsFile: text}, errors.Join(err, textErr)
}

// measureFindings aligns pairs and translations with the symmetries, and returns the operators, strongest first.
func (u *distil) measureFindings(
	s *featureExtractor,
	pairs canonical,
	translations translationResponse,
) (findings []finding, err error) {
	chosen := make([]stats.Estimate, pairs.count)
	if len(chosen) > 1 {
		if chosen, err = s.correlations(corpus.Choose, u.Pairs/3, pairs); err != nil {
			return nil, err
		}
		if err = s.align(pairs, chosen, translations); err != nil {
			return nil, err
		}
	}
	reported, err := s.correlations(corpus.Report, u.Pairs/3, pairs)
	if err != nil {
		return nil, err
	}
	shares := make([][]float64, pairs.count)
	if u.Bits != nil {
		if shares, err = s.bitShares(u.Bits, pairs, reported); err != nil {
			return nil, err
		}
	}
	for k := range chosen {
		findings = append(findings, finding{Correlation: reported[k], Shares: shares[k], index: k})
	}
	slices.SortStableFunc(
		findings,
		func(a, b finding) int { return cmp.Compare(chosen[b.index].Value, chosen[a.index].Value) },
	)
	return findings, nil
}

// boundStrength bounds the strength of any operator beyond those that were found. They come in order, so
// it is no stronger than the first that is lost in the noise, or else than the last.
func boundStrength(findings []finding) float64 {
	next := findings[len(findings)-1]
	if i := slices.IndexFunc(findings, func(f finding) bool { return !f.found() }); i >= 0 {
		next = findings[i]
	}
	rho := max(next.Correlation.Value, 0) + significance*next.Correlation.Error
	if math.IsNaN(rho) {
		return 0
	}
	return rho * rho
}

// keep makes the chosen combinations the checkpoint's operators.
func (s *featureExtractor) keep(all combinations, chosen []int) {
	l := s.learned
	l.Names, l.Offset, l.Mix = nil, nil, simd.NewMatrix(len(chosen), l.Features())
	for i, k := range chosen {
		one := centred(mat.NewDense(1, l.Mix.Cols, all.matrix.RawRowView(k)), all.mean)
		l.Names, l.Offset = append(l.Names, operator.Name(i)), append(l.Offset, one.offset[0])
		copy(l.Mix.Row(i), one.matrix.Row(0))
	}
}
