package dataset

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unsafe"

	"blockspin/artifacts"
	"blockspin/stages/internal/simd"
)

// Array is the content of a .npy file.
type Array struct {
	Name  string
	Shape []int
	// Kind is NumPy's type character: b, i, u, f, U or S.
	Kind byte

	data                                *io.SectionReader
	itemSize                            int
	isFortran, isBigEndian, isBinary128 bool
}

// compileLazily defers the compilation of a pattern, so that commands that import nothing start faster.
func compileLazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

var (
	dtypePattern = compileLazily(
		`['"]descr['"]\s*:\s*['"]([<>|=]?)(b1|[iu][1248]|f[248]|f16|[US][1-9]\d{0,2})['"]`)
	orderPattern = compileLazily(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapePattern = compileLazily(`['"]shape['"]\s*:\s*\(([\dL,\s]*)\)`)
)

// readArray parses the header, as numpy.lib.format specifies it.
func readArray(name string, content *io.SectionReader) (*Array, error) {
	prefix := make([]byte, min(content.Size(), 1<<16))
	if _, err := content.ReadAt(prefix, 0); err != nil || len(prefix) < 12 || string(prefix[:6]) != npyMagic {
		return nil, errors.New("the .npy header is incomplete")
	}
	offset := 10 + int64(binary.LittleEndian.Uint16(prefix[8:]))
	if prefix[6] > 1 {
		offset = 12 + int64(binary.LittleEndian.Uint32(prefix[8:]))
	}
	header := string(prefix[:min(offset, int64(len(prefix)))])
	dtype := dtypePattern().FindStringSubmatch(header)
	order := orderPattern().FindStringSubmatch(header)
	shape := shapePattern().FindStringSubmatch(header)
	if order == nil || shape == nil || offset > int64(len(prefix)) {
		return nil, errors.New("the .npy header is damaged or truncated")
	}
	if dtype == nil {
		return nil, errors.New("the array holds objects, records or complex numbers; save integers, floats or booleans")
	}
	a := &Array{Name: name, Kind: dtype[2][0], isFortran: order[1] == "True", isBigEndian: dtype[1] == ">"}
	a.data = io.NewSectionReader(content, offset, content.Size()-offset)
	a.itemSize, _ = strconv.Atoi(dtype[2][1:]) // the pattern matched digits
	if a.Kind == 'U' {
		a.itemSize *= 4
	}
	expected := float64(a.itemSize)
	for text := range strings.FieldsFuncSeq(shape[1], func(r rune) bool { return r < '0' || r > '9' }) {
		length, _ := strconv.Atoi(text) // an overflow saturates, and fails the size check
		a.Shape = append(a.Shape, length)
		expected *= float64(length)
	}
	switch actual := float64(a.data.Size()); {
	case expected == 0 || len(a.Shape) > 16:
		return nil, fmt.Errorf("the array of shape %v is empty or has more than 16 axes", a.Shape)
	case expected > actual:
		return nil, fmt.Errorf("the file is truncated: shape %v needs %.0f bytes, and %.0f follow the header",
			a.Shape, expected, actual)
	case expected < actual:
		return nil, fmt.Errorf("%.0f bytes follow the array, as if several arrays were appended; stack them into one",
			actual-expected)
	case a.Kind == 'f' && a.itemSize == 16:
		return a, a.detectLongDouble()
	}
	return a, nil
}

// detectLongDouble determines from the first items whether the dtype f16 is x87 extended precision or IEEE
// binary128. NumPy writes the platform's long double, and the header does not say which that is.
func (a *Array) detectLongDouble() error {
	items := make([]byte, min(a.data.Size(), 1<<20))
	if err := a.readItems(items, 0); err != nil {
		return err
	}
	isPlausible := func(isBinary128 bool) bool {
		a.isBinary128 = isBinary128
		largest := 0.0
		for item := range slices.Chunk(items, a.itemSize) {
			largest = max(largest, math.Abs(a.decodeNumber(item)))
		}
		return largest > 0 // false for NaN
	}
	isX87 := isPlausible(false)
	if isX87 == isPlausible(true) {
		return errors.New("the platform's longdouble format cannot be determined from the values; save them as float64")
	}
	a.isBinary128 = !isX87
	return nil
}

// readItems fills buffer from the item at index first on, in little-endian byte order.
func (a *Array) readItems(buffer []byte, first int) error {
	_, err := a.data.ReadAt(buffer, int64(first)*int64(a.itemSize))
	if a.isBigEndian && a.Kind != 'S' {
		wordSize := a.itemSize
		if a.Kind == 'U' {
			wordSize = 4
		}
		for word := range slices.Chunk(buffer, wordSize) {
			slices.Reverse(word)
		}
	}
	return err
}

// IsText reports whether the items are strings.
func (a *Array) IsText() bool { return a.Kind == 'U' || a.Kind == 'S' }

func (a *Array) decodeCell(item []byte) any {
	if !a.IsText() {
		return a.decodeNumber(item)
	}
	text := string(item[:a.itemSize])
	if a.Kind == 'U' {
		runes := make([]rune, a.itemSize/4)
		_, _ = binary.Decode(item, binary.LittleEndian, runes) // item holds that many
		text = string(runes)
	}
	return strings.ToValidUTF8(strings.TrimRight(text, "\x00"), "\ufffd")
}

func (a *Array) decodeNumber(item []byte) float64 {
	var word [8]byte
	copy(word[:], item[:a.itemSize])
	bits, unusedBits := binary.LittleEndian.Uint64(word[:]), 64-8*a.itemSize
	switch {
	case a.IsText():
		return math.NaN()
	case a.Kind == 'i':
		return float64(int64(bits<<unusedBits) >> unusedBits)
	case a.Kind != 'f':
		return float64(bits)
	case a.itemSize == 2:
		return artifacts.DecodeFloat16(uint16(bits))
	case a.itemSize == 4:
		return float64(math.Float32frombits(uint32(bits)))
	case a.itemSize == 8:
		return math.Float64frombits(bits)
	}
	// Both long double formats have a sign and a 15-bit exponent. Only x87 stores the significand's leading 1.
	high := binary.LittleEndian.Uint64(item[8:])
	significand, signAndExponent := bits, uint16(high)
	if a.isBinary128 {
		significand, signAndExponent = high<<16>>1|bits>>49, uint16(high>>48)
	}
	exponent := int(signAndExponent&0x7fff) - 16383
	switch {
	case exponent == -16383 && significand == 0:
		return 0
	case exponent < -1022 || exponent > 1023 || !a.isBinary128 && significand>>63 == 0:
		return math.NaN()
	}
	return math.Ldexp(float64(significand|1<<63), exponent-63) * float64(1-2*int(signAndExponent>>15))
}

// decodeValues fills values from consecutive items.
func (a *Array) decodeValues(values []float32, items []byte) {
	switch {
	case a.itemSize == 1 && a.Kind != 'S':
		simd.FromBytes(values, items, a.Kind == 'i')
	case a.Kind == 'i' && a.itemSize == 2:
		convertItems[int16](values, items)
	case a.Kind == 'i' && a.itemSize == 4:
		convertItems[int32](values, items)
	case a.Kind == 'i':
		convertItems[int64](values, items)
	case a.Kind == 'f' && a.itemSize == 4:
		convertItems[float32](values, items)
	case a.Kind == 'f' && a.itemSize == 8:
		convertItems[float64](values, items)
	default:
		for i := range values {
			values[i] = float32(a.decodeNumber(items[i*a.itemSize:]))
		}
	}
}

// convertItems reinterprets the bytes without a copy. Every supported platform is little-endian.
func convertItems[T int16 | int32 | int64 | float32 | float64](values []float32, items []byte) {
	_ = items[len(values)*int(unsafe.Sizeof(T(0)))-1]
	for i, item := range unsafe.Slice((*T)(unsafe.Pointer(&items[0])), len(values)) {
		values[i] = float32(item)
	}
}
