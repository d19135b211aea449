package dataset

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// describeFile returns the column names and the cells of a file.
func describeFile(t testing.TB, content []byte) (string, error) {
	path := filepath.Join(t.TempDir(), "data")
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	var opener Opener
	defer opener.Close()
	file, err := opener.Open(path, "data")
	if err != nil {
		return "", err
	}
	if file.Array != nil {
		file.Table = file.Array.ViewRows(0)
	}
	cells, err := file.Table.ReadCells()
	return fmt.Sprintf("%q %v", file.Table.Names, cells), err
}

func encodeArray(dtype string, itemCount int, hexItems string) []byte {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%d,), }\n", dtype, itemCount)
	items, _ := hex.DecodeString(hexItems)
	return append(append(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header))),
		header...), items...)
}

func compressBytes(content []byte) []byte {
	var buffer bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&buffer, gzip.BestSpeed)
	_, _ = writer.Write(content)
	_ = writer.Close()
	return buffer.Bytes()
}

func TestTextDialectsGiveTheirCells(t *testing.T) {
	for content, expected := range map[string]string{
		"a,b,c,d\n1,2,,x\n3,4,5,\n":                      `["a" "b" "c" "d"] [1 2 <nil> x 3 4 5 <nil>]`,
		"a\tb\tc\td\n1\t2\t\tx y\n3\t4\t5\t\n":           `["a" "b" "c" "d"] [1 2 <nil> x y 3 4 5 <nil>]`,
		"a,b,c\n1,2,\"say \"\"x\"\",\r\ny\"\n3,4,z\n":    "[\"a\" \"b\" \"c\"] [1 2 say \"x\",\ny 3 4 z]",
		"a, b, c\n1, 2, \"x, y\"\n":                      `["a" "b" "c"] [1 2 x, y]`,
		"T;s\n2,5;-1\n2,75;1\n":                          `["T" "s"] [2.5 -1 2.75 1]`,
		"2,5 -1 1\n2,75 1 1\n":                           `[] [2.5 -1 1 2.75 1 1]`,
		"T,s\n2.5,\"[ 1 -1\n  1]\"\n":                    `["T" "s_0" "s_1" "s_2"] [2.5 1 -1 1]`,
		"T,s\n2.5,\"(1, -1, 1, 1)\"\n":                   `["T" "s_0" "s_1" "s_2" "s_3"] [2.5 1 -1 1 1]`,
		"T;s\n2,5;[1, -1, 1, 1]\n":                       `["T" "s_0" "s_1" "s_2" "s_3"] [2.5 1 -1 1 1]`,
		"[[1, -1], [1, 1], [1, 1]]\t2.5\n":               `[] [1 -1 1 1 1 1 2.5]`,
		"2.5,001101011\n3,100000000\n":                   `[] [2.5 0 0 1 1 0 1 0 1 1 3 1 0 0 0 0 0 0 0 0]`,
		"[[1, -1],\n [-1, -1]]\n":                        `[] [1 -1 -1 -1]`,
		" 1 1 1\n-1-1 1\n":                               `[] [1 1 1 -1 -1 1]`,
		"2026-03-01 1 -1 1\n":                            `[] [2026-03-01 1 -1 1]`,
		"TTFT\nFFFT\n":                                   `[] [1 1 0 1 0 0 0 1]`,
		"1.0D+00 -2.5d-1 .TRUE. False\n":                 `[] [1 -0.25 1 0]`,
		"\"a\" \"b\"\n\"1\" 5 6\n":                       `["index" "a" "b"] [1 5 6]`,
		"step 0\n1 1 1\nE = -1.5\nstep 10\n1 -1 1\nDone": `[] [1 1 1 1 -1 1]`,
		"x,y\n1,2\nx,y\n3,4\n":                           `["x" "y"] [1 2 3 4]`,
	} {
		if actual, err := describeFile(t, []byte(content)); actual != expected || err != nil {
			t.Errorf("%q gives %s and the error %v, expected %s", content, actual, err, expected)
		}
	}
}

// The x87 items have arbitrary padding bytes, as NumPy writes them.
func TestLongDoubleFormatIsDetected(t *testing.T) {
	zeros := strings.Repeat("00", 13)
	for name, content := range map[string][]byte{
		"x87": encodeArray("<f16", 2,
			"0000000000000080ff3f12345678ff7f"+"00000000000000c0ffbf000000000000"),
		"binary128":            encodeArray("<f16", 2, zeros+"00ff3f"+zeros+"80ffbf"),
		"big-endian binary128": encodeArray(">f16", 2, "3fff00"+zeros+"bfff80"+zeros),
		"gzipped float16":      compressBytes(encodeArray("<f2", 2, "003c00be")),
	} {
		if actual, err := describeFile(t, content); actual != "[] [1 -1.5]" {
			t.Errorf("%s gives %s and the error %v", name, actual, err)
		}
	}
}

// testdata/write_parquet.py has the expected values.
func TestParquetColumnsFollowTheirLogicalTypes(t *testing.T) {
	content, err := os.ReadFile("testdata/types.parquet")
	if err != nil {
		t.Fatal(err)
	}
	actual, err := describeFile(t, content)
	expected := fmt.Sprint([]any{
		4e9, float64(1<<63 + 1<<11), -128, -1.5, 0.25, -2.27, 1, "near critical", "2026-03-01 00:00:00 +0000 UTC", 1, -1, 0, 255,
		1, 1, nil, 1.0 / (1 << 24), -1, 1000.5, 0, nil, nil, -1, -1, 97, 98,
	})
	if !strings.HasSuffix(actual, `"list_0" "list_1" "bytes_0" "bytes_1"] `+expected) {
		t.Errorf("got %s and the error %v, expected %s", actual, err, expected)
	}
}

func TestUnreadableFilesAreRefusedWithTheirCause(t *testing.T) {
	for expected, content := range map[string][]byte{
		"longdouble format cannot be determined": encodeArray("<f16", 1, "000000000000f03f0000000000000000"), // PowerPC
		"docs/hdf5_to_npz.py":                    []byte("\x89HDF\r\n\x1a\n"),
		"no reader for pickle":                   compressBytes([]byte("\x80\x04\x95")),
		"quote on line 2 is never closed":        []byte("1,1,a\n1,1,\"b\n1,1,c\n"),
		"line 1: extraneous or missing":          []byte("\"1\",\"1\"x,1,1,1\n1,1,1,1,1\n"),
		"line 3 has 2 values":                    []byte("1,1,1\n1,1,1\n1,1\n"),
		"no row of numbers":                      []byte("a,b\n"),
		"line 1: a line may have at most":        compressBytes(bytes.Repeat([]byte("1,"), MaxRowLength+2)),
	} {
		if _, err := describeFile(t, content); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func FuzzParseDecimal(f *testing.F) {
	for _, text := range strings.Fields("6.283185307179586232e+00 -1.5E-07 0.1 -0 3. .5 1e+5x 1e+99 - . 1.2.3 " +
		"9999999999999999999 12345678901234567890123") {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		actual, expected := parseDecimal(text), float32(ParseNumber(text))
		areNaN := math.IsNaN(float64(actual)) && math.IsNaN(float64(expected))
		if actual != expected && math.Nextafter32(actual, expected) != expected && !areNaN {
			t.Errorf("%q gives %v, expected %v", text, actual, expected)
		}
	})
}
