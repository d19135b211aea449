package importing

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"blockspin/artifacts"
	"blockspin/stages/correlate"
	"blockspin/stages/internal/dataset"
	"blockspin/stages/internal/stagetest"
	"blockspin/stages/learn"
	"blockspin/stages/observe"
	"blockspin/stages/script"
)

const sampleCount, side, siteCount = 36, 5, 25

// levels are 0, 1 or 2, by sample, row and column. Spins are +1 where they are not 0.
var levels = func() (all [sampleCount * siteCount]int) {
	random := rand.New(rand.NewPCG(1, 2))
	for i := range all {
		if all[i] = random.IntN(3); i > 0 && random.IntN(2) == 0 {
			all[i] = all[i-1]
		}
	}
	return all
}()

func getSpin(i int) float64 { return float64(2*min(levels[i], 1) - 1) }

func getTemperature(sample int) float64 { return []float64{1, 2.2, 3.5}[sample/12] }

func computeEnergy(bond func(i, j int) float64) (e float64) {
	for i := range levels {
		first := i / siteCount * siteCount
		e -= (bond(i, i/side*side+(i+1)%side) + bond(i, first+(i+side)%siteCount)) / float64(len(levels))
	}
	return e
}

func encodeArray[T any](descr string, fortran bool, value func(i int) T, shape ...int) []byte {
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%s,), }\n", descr,
		map[bool]string{true: "True", false: "False"}[fortran],
		strings.Trim(strings.ReplaceAll(fmt.Sprint(shape), " ", ", "), "[]"))
	values := make([]T, dataset.CountItems(shape))
	for i := range values {
		at := i
		if fortran {
			at = 0
			for axis, rest, stride := len(shape)-1, i, len(values); axis >= 0; axis, rest = axis-1, rest/shape[axis] {
				stride /= shape[axis]
				at += rest % shape[axis] * stride
			}
		}
		values[at] = value(i)
	}
	content := append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header...)
	content, _ = binary.Append(content, map[bool]binary.ByteOrder{true: binary.BigEndian,
		false: binary.LittleEndian}[descr[0] == '>'], values)
	return content
}

func encodeArchive(members map[string][]byte) []byte {
	var content bytes.Buffer
	w := zip.NewWriter(&content)
	for name, member := range members {
		to, _ := w.Create(name + ".npy")
		_, _ = to.Write(member)
	}
	_ = w.Close()
	return content.Bytes()
}

// formatRows writes rows of width spins.
func formatRows(width int, separator string, formatCell func(i int) string, formatLine func(first int, line string) string) []byte {
	var text strings.Builder
	for first := 0; first < len(levels); first += width {
		var cells []string
		for i := range width {
			cells = append(cells, formatCell(first+i))
		}
		text.WriteString(formatLine(first, strings.Join(cells, separator)))
	}
	return []byte(text.String())
}

func formatSign(i int) string           { return fmt.Sprint(getSpin(i)) }
func formatBit(i int) string            { return fmt.Sprint(min(levels[i], 1)) }
func endLine(_ int, line string) string { return line + "\n" }
func getInt8(i int) int8                { return int8(getSpin(i)) }
func getAngle(i int) float64            { return 3.1*float64(levels[i]) + 0.01*float64(i%7) }
func joinText(parts ...any) (joined []byte) {
	return fmt.Appendf(nil, strings.Repeat("%s", len(parts)), parts...)
}

func formatSiteRow(first int, line string) string {
	return fmt.Sprintf("%v %d %d %s\n", getTemperature(first/siteCount), 1+first/side%side, 1+first%side, line)
}

func encodeParquet() []byte {
	t := artifacts.NewTable("T")
	for i := range siteCount {
		t.Columns = append(t.Columns, fmt.Sprint("s", i))
	}
	for n := range sampleCount {
		row := []any{getTemperature(n)}
		for i := range siteCount {
			row = append(row, int(getSpin(n*siteCount+i)))
		}
		t.Add(row...)
	}
	content, _ := t.Parquet()
	return content
}

func encodeUTF16(text []byte) []byte {
	content, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+string(text))))
	return content
}

// packLine returns the bits of a line of a lattice, as numpy.packbits does along the last axis.
func packLine(line int) (bits uint8) {
	for k := range side {
		bits |= uint8(min(levels[side*line+k], 1)) << (7 - k)
	}
	return bits
}

func packStream(index int) (bits uint8) {
	for k, level := range levels[8*index : min(8*index+8, len(levels))] {
		bits |= uint8(min(level, 1)) << k
	}
	return bits
}

// formatSortedColumns writes the columns in the order s0, s1, s10, s11, ...
func formatSortedColumns() []byte {
	var names []string
	for site := range siteCount {
		names = append(names, fmt.Sprint(site))
	}
	slices.Sort(names)
	return joinText("s", strings.Join(names, ",s"), "\n", formatRows(siteCount, ",", func(i int) string {
		return formatSign(i - i%siteCount + int(dataset.ParseNumber(names[i%siteCount])))
	}, endLine))
}

// formatSteps writes a step column that returns to restartStep at sample 20.
func formatSteps(restartStep int) []byte {
	header := "step"
	for site := range siteCount {
		header += fmt.Sprint(",s", site)
	}
	return joinText(header, "\n", formatRows(siteCount, ",", formatSign, func(first int, line string) string {
		sample := first / siteCount
		return fmt.Sprintf("%d,%s\n", sample%20+sample/20*restartStep, line)
	}))
}

type file struct {
	content  []byte
	settings string
}

var (
	ising  = computeEnergy(func(i, j int) float64 { return getSpin(i) * getSpin(j) })
	xy     = computeEnergy(func(i, j int) float64 { return math.Cos(getAngle(i) - getAngle(j)) })
	cubes  = encodeArray("|i1", false, getInt8, sampleCount, side, side)
	rows   = formatRows(siteCount, ",", formatSign, endLine)
	bySite = formatRows(1, "", formatSign, formatSiteRow)
)

// layouts lists files by their energy. Those with a temperature say so in their names.
var layouts = map[float64]map[string]file{
	ising: {
		"bytes": {cubes, ""},

		"big-endian in Fortran": {encodeArray(">f8", true, getSpin, sampleCount, side, side), "model: ising"},

		"booleans": {encodeArray("|b1", false, func(i int) bool { return getSpin(i) > 0 }, sampleCount, 1, side, side),
			""},

		"halves": {encodeArray("<f2", false, func(i int) uint16 { return 0x3c00 | uint16(1-getSpin(i))<<14 },
			sampleCount, side, side, 1), ""},

		"samples last": {encodeArray("<i4", false, func(i int) int32 { return int32(getSpin(i%sampleCount*siteCount + i/sampleCount)) }, side, side, sampleCount), "size: 5"},

		"flat": {encodeArray("<i8", false, func(i int) int64 { return int64(getSpin(i)) }, len(levels)),
			"size: [5, 5]"},

		"packed": {encodeArray("|u1", false, packLine, sampleCount, side, 1), "packed: big, size: 5"},

		"temperature axis": {encodeArray("|i1", true, getInt8, 3, 12, side, side),
			"labels: {temperature: [1, 2.2, 3.5]}"},

		"temperature array": {encodeArchive(map[string][]byte{"X": cubes, "T": encodeArray("<f4", false,
			func(n int) float32 { return float32(getTemperature(n)) }, sampleCount)}), ""},

		"rows": {rows, "size: 5"},

		"rows from Windows": {encodeUTF16(joinText("My run 3\r\n\r\n", bytes.ReplaceAll(rows, []byte("\n"),
			[]byte(",\r\n\r\n")))), "dim: 2"},

		"rows from a spreadsheet": {joinText(strings.Repeat("-,", siteCount), "\r", formatRows(siteCount, ",",
			func(i int) string { return []string{"(1)", `"1"`}[min(levels[i], 1)] },
			func(first int, line string) string { return line + []string{"\r", "\n", "\r\r\n"}[first%3] })), "dim: 2"},

		"temperature last, by site": {joinText("spin;j;i;T;note\n", formatRows(1, "", formatSign,
			func(first int, line string) string {
				return fmt.Sprintf("%s;%d;%d;%v;ok\n", line, first%side, first/side%side,
					getTemperature(first/siteCount))
			})), ""},

		"signs": {formatRows(siteCount, " ", func(i int) string { return "-+"[min(levels[i], 1):][:1] }, endLine),
			"dim: 2"},

		"letters": {formatRows(siteCount, "", formatBit, endLine), "dim: 2"},

		"stacked": {formatRows(side, " ", func(i int) string { return fmt.Sprintf("%.18e", getSpin(i)) }, endLine),
			"dim: 2"},

		"temperature by site": {bySite, ""},

		"temperature comments": {formatRows(side, "\t", formatBit, func(first int, line string) string {
			return map[bool]string{true: fmt.Sprintf("\n# T = %v\n",
				getTemperature(first/siteCount))}[first%siteCount == 0] + line + "\n"
		}), ""},

		"temperature with decimal commas": {formatRows(siteCount, ";", formatSign, func(first int, line string) string {
			return strings.ReplaceAll(fmt.Sprint(getTemperature(first/siteCount)), ".", ",") + ";" + line + "\n"
		}), "dim: 2"},

		"temperature from pandas": {joinText(",0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,Temp\n", formatRows(siteCount, ",", formatSign, func(first int, line string) string {
			return fmt.Sprintf("%d,%s,%v\n", first/siteCount, line, getTemperature(first/siteCount))
		})), "dim: 2"},

		"columns sorted as text": {formatSortedColumns(), "dim: 2"},

		"a column a sample": {encodeArray("|i1", false, func(i int) int8 {
			return getInt8(i%sampleCount*siteCount + i/sampleCount)
		}, siteCount, sampleCount), "size: 5"},

		"packed rows, stacked": {encodeArray("|u1", false, packLine, sampleCount*side, 1), "packed: big, size: [5, 5]"},

		"packed rows, flattened": {encodeArray("|u1", false, packLine, sampleCount, side),
			"packed: big, size: 5, dim: 2"},

		"packed stream": {encodeArray("|u1", false, packStream, (len(levels)+7)/8), "packed: little, size: [5, 5]"},

		"fixed width": {formatRows(siteCount, "", func(i int) string { return fmt.Sprintf("%2v", getSpin(i)) },
			endLine), "dim: 2"},

		"logicals": {formatRows(siteCount, " ", func(i int) string { return "FTT"[levels[i]:][:1] }, endLine),
			"dim: 2"},

		"temperature in step lines": {formatRows(side, " ", formatSign, func(first int, line string) string {
			if first%siteCount == 0 {
				return fmt.Sprintf("step %d T %v\n%s\n", first, getTemperature(first/siteCount), line)
			}
			return line + "\n"
		}), ""},

		"temperature beside a list and sparse text": {joinText("T,config,comment,saved\n",
			formatRows(siteCount, ", ", formatSign, func(first int, line string) string {
				comment := []string{"", `"a ""long"" run, again"`, "near critical"}[first%3]
				return fmt.Sprintf("%v,\"[%s]\",%s,2026-03-01 10:15:00\n", getTemperature(first/siteCount), line,
					comment)
			})), "dim: 2"},

		"temperature in Parquet": {encodeParquet(), "dim: 2"},
	},
	computeEnergy(func(i, j int) float64 { return float64(1 - min(1, (levels[i]-levels[j])*(levels[i]-levels[j]))) }): {
		"Potts digits": {formatRows(siteCount, "", func(i int) string { return fmt.Sprint(levels[i]) }, endLine),
			"dim: 2"},

		"Potts": {encodeArray("|u1", false, func(i int) uint8 { return uint8(levels[i]) }, sampleCount, side, side),
			""},

		"named Potts": {encodeArray("<i2", false, func(i int) int16 { return int16(levels[i] + 1) }, sampleCount, side,
			side), "model: potts"},
	},
	computeEnergy(func(i, j int) float64 { return float64((levels[i] - 1) * (levels[j] - 1)) }): {
		"spin one": {encodeArray("|i1", false, func(i int) int8 { return int8(levels[i] - 1) }, sampleCount, side,
			side), ""},
	},
	computeEnergy(func(i, j int) float64 { return math.Cos((getAngle(i) - getAngle(j)) / 20) }): {
		"ordered angles": {encodeArray("<f8", false, func(i int) float64 { return getAngle(i) / 20 }, sampleCount,
			side, side), "model: xy"},
	},
	xy: {
		"angles": {encodeArray("<f8", false, getAngle, sampleCount, side, side), "model: xy"},

		"degrees": {formatRows(siteCount, " ", func(i int) string { return fmt.Sprint(getAngle(i) * 180 / math.Pi) },
			endLine), "dim: 2, spins: degrees"},

		"vectors": {encodeArray("<f8", false, func(i int) float64 { return math.Cos(getAngle(i/2) - float64(i%2)*math.Pi/2) }, sampleCount, side, side, 2), ""},
	},
}

func writeSpec(t testing.TB, f file, rest string) string {
	path := filepath.Join(t.TempDir(), "samples")
	if err := os.WriteFile(path, f.content, 0o666); err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("stages:\n  corpus: {kind: import, path: %q, %s}\n  %s", path, f.settings, rest)
}

const observeStage = "measured: {kind: observe, from: corpus}"

func TestEveryLayoutGivesItsEnergyAndItsTemperatures(t *testing.T) {
	b := stagetest.New(t, Kind, observe.Kind)
	for expected, files := range layouts {
		for name, f := range files {
			spec := writeSpec(t, f, observeStage)
			if _, err := b.Load(spec); err != nil {
				t.Errorf("%s: %v", name, err)
				continue
			}
			row, pooled := b.Run(spec).Rows("measured", "table", "observable", "energy")[0], strings.HasPrefix(name,
				"temperature")
			if got := row["value"].(float64); math.Abs(got-expected) > 1e-5 || (row["note"] != nil) != pooled {
				t.Errorf("%s has the energy %v and the note %v, expected %v", name, got, row["note"], expected)
			}
			if pooled {
				parts := b.Run(spec, "stages.corpus.split=temperature").Rows("corpus", "table", "snapshots", 12)
				if got := fmt.Sprint(len(parts), parts[1]["temperature"]); got != "3 2.2" {
					t.Errorf("%s splits into %v", name, parts)
				}
			}
		}
	}
}

func TestWhatIsAmbiguousOrWrongIsRefusedWithItsCause(t *testing.T) {
	deleteLine := func(text []byte, line int) []byte {
		return bytes.Join(slices.Delete(bytes.SplitAfter(text, []byte("\n")), line-1, line), nil)
	}
	withOutlier := func(x float64) []byte {
		return encodeArray("<f8", false, func(i int) float64 {
			return map[bool]float64{true: x,
				false: getSpin(i)}[i == 7*siteCount+13]
		}, sampleCount, side, side)
	}
	for expected, f := range map[string]file{
		"(size: 25, dim: 1, fields: 1); or 36 of 5x5": {rows, ""},

		"or 1 of 5x5x5": {encodeArray("|i1", false, getInt8, side, side, side), ""},

		"or 18 of 5x5, field by field": {encodeArray("|i1", false, getInt8, 18, 2, side, side), ""},

		"[7, 2, 3] is 0, and other spins": {withOutlier(0), ""},

		"[7, 2, 3] is 0.3, and other spins": {withOutlier(0.3), "model: ising"},

		"[7, 2, 3] is not a finite number": {withOutlier(math.NaN()), ""},

		"line 37 has 2 values": {joinText(rows, "1,1\n"), "dim: 2"},

		"line 1, value 2 is not a finite": {joinText("1,up", strings.Repeat(",1", siteCount-2), "\n", rows), "dim: 2"},

		"line 1, value 1 is not a finite": {joinText("#N/A", strings.Repeat(",1", siteCount-1), "\n", rows), "dim: 2"},

		"line 125, value 2: this site occurs": {deleteLine(bySite, 110), ""},

		"needs 900 bytes": {cubes[:len(cubes)-1], ""},

		"needs 999999999999 bytes": {bytes.Replace(cubes, []byte("(36, 5, 5,), }"), []byte("(999999999999)"), 1), ""},

		"could be the samples: a, b": {encodeArchive(map[string][]byte{"a": cubes, "b": cubes}), ""},

		"could be the samples: train, test": {encodeArchive(map[string][]byte{
			"train": cubes, "test": encodeArray("|i1", false, getInt8, 4, side, side),
		}), ""},

		"or 36 of 5x5, with the samples last": {encodeArray("|i1", false, getInt8, side, side, sampleCount), "dim: 2"},

		"a padding bit is not zero": {encodeArray("|u1", false, packLine, sampleCount*side, 1),
			"packed: little, size: [5, 5]"},

		`has the temperature "ca. 2"`: {joinText(formatRows(siteCount, ",", formatSign,
			func(_ int, line string) string {
				return "2.5," + line + "\n"
			}), "ca. 2", strings.Repeat(",1", siteCount), "\n"), "dim: 2, split: temperature"},

		"packed: needs size": {encodeArray("|u1", false, packLine, sampleCount*side, 1), "packed: big, dim: 1"},

		"has 2049 distinct values, and the limit is 2048": {encodeArchive(map[string][]byte{
			"X": encodeArray("|i1", false, func(i int) int8 { return getInt8(i % 900) }, 2049, 8, 8),
			"T": encodeArray("<f8", false, func(i int) float64 { return float64(i) }, 2049),
		}), "split: temperature"},

		"set spins to angles, degrees": {encodeArray("<f8", false, func(i int) float64 { return 51.3 * getAngle(i) },
			sampleCount, side, side), ""},

		"no label is named beta": {encodeParquet(), "dim: 2, split: beta"},

		"does not fit the size, dim, fields or": {cubes, "model: {name: ising, dim: 2}, size: 6"},
	} {
		if _, err := stagetest.New(t, Kind).Load(writeSpec(t, f, "")); err == nil ||
			!strings.Contains(err.Error(), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
	}
}

func TestLearningFromMixedTemperaturesNeedsAChoice(t *testing.T) {
	b, spec := stagetest.New(t, Kind, learn.Kind), writeSpec(t, file{encodeParquet(), "dim: 2"},
		"operators: {kind: learn, from: corpus, block: 1, buffer: 1}")
	if _, err := b.Load(spec); err == nil || !strings.Contains(err.Error(), "split: temperature") {
		t.Errorf("got %v", err)
	}
	if _, err := b.Load(spec, "stages.corpus.split=none"); err != nil {
		t.Error(err)
	}
}

func TestFilesComeInOrderWithTheLabelsInTheirNames(t *testing.T) {
	t.Chdir(t.TempDir())
	for k, name := range []string{"T2_9.npy", "T2_10.npy", "T0.5_1.npy"} {
		_ = os.WriteFile(name, encodeArray("|i1", false, func(i int) int8 { return getInt8(k*12*siteCount + i) }, 12,
			side, side), 0o666)
	}
	const spec = "stages: {corpus: {kind: import, path: 'T{temperature}_*.npy'}, " + observeStage + "}"
	b := stagetest.New(t, Kind, observe.Kind)
	run := b.Run(spec)
	if got := run.Rows("measured", "table", "observable", "energy")[0]["value"].(float64); math.Abs(got-ising) > 1e-9 ||
		run.Rows("corpus", "labels", "temperature", 2.0)[0]["snapshots"] != 24 {
		t.Errorf("the energy is %v, expected %v", got, ising)
	}
	_ = os.Rename("T2_9.npy", "T2_8.npy")
	if again := b.Run(spec); again.Outcome("corpus").Key != run.Outcome("corpus").Key {
		t.Error("a file's name is in the key")
	}
}

// writeFiles writes 12 samples to each file, in a new working directory.
func writeFiles(t *testing.T, names ...string) {
	t.Chdir(t.TempDir())
	for index, name := range names {
		content := encodeArray("|i1", false, func(i int) int8 { return getInt8(index*12*siteCount + i) }, 12, side,
			side)
		if err := os.WriteFile(name, content, 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func TestListOfLabelsFollowsTheNumbersInFileNames(t *testing.T) {
	const spec = "stages: {corpus: {kind: import, path: 'T*', labels: {temperature: [2.25, 2.3]}, split: temperature}, " +
		observeStage + "}"
	writeFiles(t, "T2.25.npy", "T2.3.npy")
	expected := 0.0
	for i := range 12 * siteCount {
		expected += getSpin(i) / (12 * siteCount)
	}
	for _, row := range stagetest.New(t, Kind, observe.Kind).Run(spec).Rows("measured", "table", "observable",
		"magnetization") {
		if (math.Abs(row["value"].(float64)-expected) < 1e-9) != (row["temperature"] == 2.25) {
			t.Errorf("got %v, and the magnetization of T2.25.npy is %v", row, expected)
		}
	}
	for _, names := range [][]string{{"T2_25.npy", "T2_3.npy"}, {"T1.10.npy", "T1.9.npy"}} {
		writeFiles(t, names...)
		if _, err := stagetest.New(t, Kind, observe.Kind).Load(spec); !strings.Contains(fmt.Sprint(err), "order") {
			t.Errorf("%v gives the error %v", names, err)
		}
	}
}

func TestRepeatedSamplesAreRefusedUnlessKept(t *testing.T) {
	lines := bytes.SplitAfter(rows, []byte("\n"))
	for expected, content := range map[string][]byte{
		"line 37, value 1: the samples up to here repeat": bytes.Join(slices.Concat(lines[:25], lines[10:]), nil),
		"line 22, value 2: step returns from 19 to 15":    formatSteps(15),
	} {
		bench, spec := stagetest.New(t, Kind), writeSpec(t, file{content, "dim: 2"}, "")
		if err := bench.Try(spec).Err(); !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("got %v, expected %q", err, expected)
		}
		bench.Run(spec, "stages.corpus.keep_repeats=true")
	}
	// A new run from step 0 is no restart, and small lattices repeat single samples.
	stagetest.New(t, Kind).Run(writeSpec(t, file{formatSteps(0), "dim: 2"}, ""))
	random := rand.New(rand.NewPCG(1, 2))
	content := encodeArray("|i1", false, func(int) int8 { return int8(random.IntN(2)) }, 50000, 2, 2)
	stagetest.New(t, Kind).Run(writeSpec(t, file{content, "size: 2"}, ""))
}

func TestDuplicateFilesAreRefused(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"run_1.npy", "run_1 (copy).npy"} {
		_ = os.WriteFile(name, encodeArray("|i1", false, getInt8, 4, side, side), 0o666)
	}
	err := stagetest.New(t, Kind).Try("stages: {corpus: {kind: import, path: 'run_*.npy'}}").Err()
	if !strings.Contains(fmt.Sprint(err), "consecutive samples of run_1 (copy).npy") {
		t.Errorf("got %v", err)
	}
}

func TestSizeInFileNamesMakesALadder(t *testing.T) {
	t.Chdir(t.TempDir())
	random := rand.New(rand.NewPCG(1, 2))
	for _, size := range []int{8, 16} {
		content := encodeArray("|i1", false, func(int) int8 { return int8(random.IntN(2)) }, 64, size*size)
		_ = os.WriteFile(fmt.Sprintf("L%d.npy", size), content, 0o666)
	}
	run := stagetest.New(t, Kind, observe.Kind, correlate.Kind).Run(`stages:
  corpus: {kind: import, path: 'L{size}.npy', model: ising}
  measured: {kind: observe, from: {stage: corpus, where: {size: 16}}}
  correlators: {kind: correlate, from: corpus}`)
	for _, size := range []int{8, 16} {
		if rows := run.Rows("corpus", "table", "size", size); len(rows) != 1 || rows[0]["dim"] != 2 {
			t.Errorf("size %v has the rows %v", size, rows)
		}
	}
}

func TestImportTakesTheFilesOfAScript(t *testing.T) {
	writeFiles(t, "1.raw", "2.raw", "3.raw")
	const spec = `stages:
  convert: {kind: script, files: ['1.raw', '2.raw', '3.raw'], run: 'for n in 1 2 3; do cp $n.raw "$OUT/$n.npy"; done'}
  corpus: {kind: import, from: convert, path: '*.npy'}
  ` + observeStage
	bench := stagetest.New(t, Kind, observe.Kind, script.Kind)
	actual := bench.Run(spec).Rows("measured", "table", "observable", "energy")[0]["value"].(float64)
	if math.Abs(actual-ising) > 1e-9 {
		t.Errorf("the energy is %v, expected %v", actual, ising)
	}
	if err := bench.Try(spec, "stages.corpus.path=4.npy").Err(); !strings.Contains(fmt.Sprint(err),
		"convert wrote no file") {
		t.Errorf("got %v", err)
	}
}

// Each sample is kept for a hundred steps, so there are a hundred times fewer than there seem to be.
func TestErrorsAllowForCorrelatedSamples(t *testing.T) {
	random, held := rand.New(rand.NewPCG(1, 2)), [16]int8{}
	content := encodeArray("|i1", false, func(i int) int8 {
		if i/16%100 == 0 {
			held[i%16] = int8(2*random.IntN(2) - 1)
		}
		return held[i%16]
	}, 32000, 4, 4)
	got := stagetest.New(t, Kind, observe.Kind).Run(writeSpec(t, file{content, ""}, observeStage)).Rows("measured",
		"table", "observable", "magnetization")[0].Estimate("value")
	if expected := 1 / math.Sqrt(16*320); math.Abs(got.Error/expected-1) > 0.4 {
		t.Errorf("the error is %v, expected %v", got.Error, expected)
	}
}

// Only the block's second number is correlated with the environment, by 0.6.
func TestReadyCutPairsGiveTheirCorrelation(t *testing.T) {
	random, shared := rand.New(rand.NewPCG(1, 2)), make([]float64, 128000)
	blocks := encodeArray("<f8", false, func(i int) float64 {
		x := random.NormFloat64()
		shared[i/3] += map[int]float64{1: x}[i%3]
		return x
	}, len(shared), 3)
	environments := encodeArray("<f8", false, func(i int) float64 { return map[int]float64{0: 0.75 * shared[i/4]}[i%4] + random.NormFloat64() }, len(shared), 2, 2)
	run := stagetest.New(t, Kind, learn.Kind).Run(writeSpec(t,
		file{encodeArchive(map[string][]byte{"block": blocks, "environment": environments}), ""},
		"operators: {kind: learn, from: corpus, method: spectral, operators: 1, encoder: {architecture: linear}, max_pairs: 2e5}"))
	stagetest.Agrees(t, "the strength", run.Rows("operators", "table")[0].Estimate("strength"), 0.36, 0.02)
}

func FuzzReaders(f *testing.F) {
	for _, files := range layouts {
		for _, one := range files {
			f.Add(one.content, uint8(2))
		}
	}
	directory := f.TempDir()
	f.Fuzz(func(t *testing.T, content []byte, choice uint8) {
		_ = os.WriteFile(filepath.Join(directory, "samples"), content, 0o666)
		p := &Params{Path: "samples", Dim: int(choice & 3), Packed: map[uint8]string{4: "big"}[choice&12],
			Block: int(choice>>4&1) * 2}
		if choice&32 > 0 {
			p.Size = []int{side}
		}
		instances := p.inspectFiles(directory, func(string, string, ...any) {})
		if instances == nil {
			return
		}
		p, outline := instances[0].Params, instances[0].Metadata
		encoder, opener, count := newEncoder(p.Plan.Coding, p.Plan.layout), &dataset.Opener{}, 0
		defer opener.Close()
		err := p.Plan.scanSamples(opener, p.files, 1, func(s *sample) error {
			count++
			return encoder.encodeSample(make([]byte, outline.SnapshotBytes()), s)
		})
		if err == nil && (count == 0 || count != outline.Snapshots) {
			t.Errorf("the inspection counted %d samples, and there are %d", outline.Snapshots, count)
		}
	})
}
