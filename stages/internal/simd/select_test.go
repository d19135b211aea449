package simd

import (
	"math"
	"testing"
)

func TestSelectedRowsAddUpAsTheirRoundedValues(t *testing.T) {
	checkSelectedRows(t, new(Subsets))
	checkSelectedRows(t, new(LargeSubsets))
}

type subsetTable interface {
	Fill(rows *Tile, scale float32)
	Add(totals []Totals, selectors []uint32)
}

func checkSelectedRows(t *testing.T, subsets subsetTable) {
	eachFamily(t, func(t *testing.T) {
		random, rows := seeded(), new(Tile)
		for i := range Flat(rows[:]) {
			Flat(rows[:])[i] = float32(random.NormFloat64())
		}
		rows[3][5], rows[9][5] = 200, 200
		selectors, totals, got := []uint32{0, 1 << 31, random.Uint32() &^ 8, 1<<3 | 1<<9}, make([]Totals, 4), make([]Strip, 4)
		subsets.Fill(rows, 100)
		subsets.Add(totals, selectors)
		Widen(got, totals, 0.5)
		for n, selector := range selectors {
			for j := range StripWidth {
				var want float64
				for i := range rows {
					want += float64(selector>>i&1) * math.RoundToEven(float64(100*rows[i][j]))
				}
				if want = min(want, math.MaxInt16) / 2; float64(got[n][j]) != want || totals[n][j] != 0 {
					t.Fatalf("selector %d, column %d: got %v, want %v", n, j, got[n][j], want)
				}
			}
		}
	})
}

func TestDrawnBitsHaveTheirProbabilities(t *testing.T) {
	const n = 20000
	p, words := make([]Strip, n), make([]uint32, n)
	for i := range Flat(p) {
		Flat(p)[i] = float32(i%StripWidth) / 31
	}
	Draw(words, p, NewGenerator(seeded()))
	for j, probability := range p[0] {
		var ones float64
		for _, word := range words {
			ones += float64(word >> j & 1)
		}
		if want := float64(n * probability); math.Abs(ones-want) > 4*math.Sqrt(want*float64(1-probability)) {
			t.Errorf("bit %d is set %v times, want %v", j, ones, want)
		}
	}
}

func TestLogisticAndClimbFollowTheirFormulas(t *testing.T) {
	eachFamily(t, func(t *testing.T) {
		x := []float32{-100, -3, -0.5, 0.25, 2, 7, 100, 1, -1, 4, -4}
		p, weights, velocity := make([]float32, len(x)), append([]float32{}, x...), append([]float32{}, x...)
		Logistic(p, x)
		Climb(weights, velocity, p, 0.5, 0.125)
		for i, value := range x {
			v := float64(value)
			logistic := 1 / (1 + math.Exp(-v))
			if step := logistic + v/2 - math.Copysign(0.125, v); math.Abs(float64(p[i])-logistic) > 1e-6 || math.Abs(float64(weights[i])-v-step) > 1e-4 {
				t.Errorf("at %v: logistic %v, weight %v", v, p[i], weights[i])
			}
		}
	})
}

func TestBytesBecomeTheirNumbers(t *testing.T) {
	eachFamily(t, func(t *testing.T) {
		b, signed, unsigned := make([]byte, 259), make([]float32, 259), make([]float32, 259)
		for i := range b {
			b[i] = byte(77 * i)
		}
		FromBytes(signed, b, true)
		FromBytes(unsigned, b, false)
		for i, x := range b {
			if signed[i] != float32(int8(x)) || unsigned[i] != float32(x) {
				t.Fatalf("%d became %v and %v", x, signed[i], unsigned[i])
			}
		}
	})
}

func TestMatchMarksOneValueAndFindsAnyThird(t *testing.T) {
	eachFamily(t, func(t *testing.T) {
		random, x, words := seeded(), make([]Strip, 3), make([]uint32, 3)
		flat := Flat(x)
		for i := range flat {
			flat[i] = []float32{-1, 0}[random.IntN(2)]
		}
		for i, value := range flat {
			if !Match(words, x, -1, 0) || (words[i/StripWidth]>>(i%StripWidth)&1 == 1) != (value == -1) {
				t.Fatalf("value %d is marked wrongly", i)
			}
			if flat[i] = []float32{1e-30, float32(math.NaN())}[i%2]; Match(words, x, -1, 0) {
				t.Fatalf("%v at %d passes", flat[i], i)
			}
			flat[i] = value
		}
	})
}
