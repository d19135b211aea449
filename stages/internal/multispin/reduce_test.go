package multispin

import (
	"math"
	"math/rand/v2"
	"testing"

	"blockspin/stages/internal/lattice"
	"blockspin/stages/internal/simd"
)

const testFieldCount = 3

func newRandomBatch(shape lattice.Shape, isReal bool, random *rand.Rand) *Batch {
	b := NewBatch(shape, testFieldCount)
	if isReal {
		b = NewRealBatch(shape, testFieldCount)
	}
	for words, index := simd.Words(b.Spins), 0; index < len(words); index++ {
		words[index] = random.Uint64()
	}
	if isReal {
		b.Unpack(1)
	}
	return b
}

func sumDirectly(b *Batch, product Product, origins []int32, lane int) (sum float64) {
	for _, origin := range origins {
		value := 1.0
		for _, factor := range product.Factors {
			site := b.Shape.Index(b.Shape.Position(int(origin)).Plus(factor.At))
			spin := b.Array().At(factor.Field*b.Shape.Volume()+site, lane)
			if product.IsIndicator {
				spin = (1 - spin) / 2
			}
			value *= spin
		}
		sum += value
	}
	return sum
}

func TestSumProductMatchesADirectSum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, shape := range []lattice.Shape{{7}, {70, 61}, {4, 3, 5}, {2, 3, 4, 3}} {
		for _, isReal := range []bool{false, true} {
			b := newRandomBatch(shape, isReal, random)
			for trial := range 16 {
				product := Product{Factors: make([]lattice.Spin, 1+trial%4), IsIndicator: !isReal && trial >= 8}
				for index := range product.Factors {
					product.Factors[index].Field = random.IntN(testFieldCount)
					for axis := range shape {
						product.Factors[index].At[axis] = random.IntN(5) - 2
					}
				}
				origins, listed := []int32(nil), b.Sites(lattice.Whole)
				if trial/4%2 == 1 {
					origins, listed = b.Sites(lattice.Odd), b.Sites(lattice.Odd)
					if trial%2 == 1 {
						origins, listed = origins[:len(origins)/2], origins[:len(origins)/2]
					}
				}
				var sum simd.Floats
				b.SumProduct(&sum, product, origins)
				lane := random.IntN(simd.Width)
				if expected := sumDirectly(b, product, listed, lane); math.Abs(float64(sum[lane])-expected) > 1e-4 {
					t.Errorf("%v on %v: sum %g, expected %g", product, shape, sum[lane], expected)
				}
			}
		}
	}
}

func TestSetProductMultipliesFieldsAtEachSite(t *testing.T) {
	b := newRandomBatch(lattice.Shape{4, 3}, false, rand.New(rand.NewPCG(1, 2)))
	for _, factors := range [][]lattice.Spin{{{}}, {{}, {Field: 1, At: lattice.Unit(1)}},
		{{At: lattice.Vector{1, -1}}, {Field: 1}}} {
		b.SetProduct(2, factors)
		for site := range 12 {
			if actual := b.Array().At(24+site, 5); actual != sumDirectly(b, Product{Factors: factors}, []int32{int32(site)}, 5) {
				t.Errorf("%v at site %d is %g", factors, site, actual)
			}
		}
	}
}

// delegatingReducer serves the reductions of a batch without spins from another batch.
type delegatingReducer struct{ source *Batch }

func (r delegatingReducer) SumProduct(sum *simd.Floats, product Product, origins []int32) {
	r.source.SumProduct(sum, product, origins)
}

func TestReducerServesEveryReduction(t *testing.T) {
	source := newRandomBatch(lattice.Shape{4, 3}, false, rand.New(rand.NewPCG(1, 2)))
	remote := NewBatch(source.Shape, 0)
	remote.Reducer = delegatingReducer{source}
	pair, sites := []lattice.Spin{{}, {Field: 1, At: lattice.Unit(0)}}, []int32{1, 5}
	reduce := func(b *Batch) [5]Values {
		return [...]Values{
			b.FieldMean(1), b.Product(pair), b.MeanCorrelation(2, 1),
			b.MeanLineProduct(1, 1), {float64(b.FieldSum(0, sites)[3])},
		}
	}
	if reduce(remote) != reduce(source) {
		t.Error("the reductions differ")
	}
	line := Product{Factors: []lattice.Spin{{Field: 1}, {Field: 1, At: lattice.Vector{0, 1}},
		{Field: 1, At: lattice.Vector{0, 2}}}}
	if actual, expected := remote.MeanLineProduct(1, 1)[9], sumDirectly(source, line, []int32{0, 1, 2, 3},
		9)/4; actual != expected {
		t.Errorf("the Polyakov loop is %g, expected %g", actual, expected)
	}
}
