package importing

import (
	"fmt"
	"math"
	"slices"

	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/multispin"
	"blockspin/stages/internal/simd"
)

// encoder turns samples into snapshots.
type encoder struct {
	coding
	layout
	siteCount int
	// byField holds a sample field by field.
	byField []float32
	words   []uint32
	tail    [1]simd.Strip
}

func newEncoder(c coding, a layout) *encoder {
	length := a.sampleLength()
	return &encoder{
		coding: c, layout: a, siteCount: length / a.FieldCount,
		byField: make([]float32, length), words: make([]uint32, length/simd.StripWidth+1),
	}
}

// getFileIndex converts a field-major index to an index into sample.values.
func (e *encoder) getFileIndex(i int) int {
	if e.IsFieldMajor {
		return i
	}
	return i%e.siteCount*e.FieldCount + i/e.siteCount
}

func (e *encoder) encodeSample(snapshot []byte, s *sample) error {
	values := s.values
	if e.FieldCount > 1 && !e.IsFieldMajor && e.siteCount > 1 {
		values = e.byField
		for i := range values {
			values[i] = s.values[e.getFileIndex(i)]
		}
	}
	switch {
	case e.Alphabet.Real():
		return e.encodeReals(snapshot, values, s)
	case e.Alphabet.Signs() && e.encodeSigns(snapshot, values):
		return nil
	}
	for i, x := range values {
		state := slices.Index(e.Values, x)
		if x != x {
			return newNonFiniteError(s, e.getFileIndex(i))
		} else if state < 0 {
			return fmt.Errorf("%s is %v, and the states are %v; if it is one too, list them all in states",
				s.locate(e.getFileIndex(i)), x, e.Values)
		}
		if !e.Alphabet.Signs() {
			corpus.SetBit(snapshot, (i/e.siteCount*len(e.Values)+state)*e.siteCount+i%e.siteCount)
		}
	}
	return nil
}

// encodeSigns reports whether each value is one of the two.
func (e *encoder) encodeSigns(snapshot []byte, values []float32) bool {
	down, up, whole, last := e.Values[0], e.Values[1], len(e.words)-1, e.tail[:]
	for i := copy(last[0][:], values[whole*simd.StripWidth:]); i < simd.StripWidth; i++ {
		last[0][i] = up
	}
	ok := simd.Match(e.words[whole:], last, down, up) &&
		(whole == 0 || simd.Match(e.words, simd.StripsOf(values), down, up))
	for k, word := range e.words {
		corpus.PutWord(snapshot, k, word)
	}
	return ok
}

func (e *encoder) encodeReals(snapshot []byte, values []float32, s *sample) error {
	putValue := func(index int, x float64) {
		steps := float32(multispin.RealSteps * min(max(x, -1), 1))
		corpus.PutReal(snapshot, index, multispin.Quantize(steps))
	}
	for i, x := range values {
		switch fraction := float64(x) / e.Alphabet.Scale; {
		case x-x != 0:
			return newNonFiniteError(s, e.getFileIndex(i))
		case e.Turn != 0:
			sin, cos := math.Sincos(2 * math.Pi * float64(x) / e.Turn)
			putValue(i+i/e.siteCount*e.siteCount, cos)
			putValue(i+i/e.siteCount*e.siteCount+e.siteCount, sin)
		case math.Abs(fraction) > 1.001:
			return fmt.Errorf("%s is %v, and no component of these spins may exceed %v",
				s.locate(e.getFileIndex(i)), x, e.Alphabet.Scale)
		default:
			putValue(i, fraction)
		}
	}
	return nil
}
