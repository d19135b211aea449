package artifacts

import (
	"errors"
	"fmt"
	"io"
	"math"
	"math/big"
	"strings"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// ForeignTable is a Parquet file that another program wrote. Each item of a list, and each byte of a binary value, is
// a column of its own.
type ForeignTable struct {
	Names  []string
	IsText map[int]bool

	reader   *file.Reader
	maxWidth int
	// widths holds the number of values of each Parquet column in the first row.
	widths []int
	// numbers holds the current row, with NaN for text and missing values, and texts holds its text by column.
	numbers []float64
	texts   map[int]string
}

// recoverParquetPanic converts the library's panics on damaged input to errors.
func recoverParquetPanic(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the Parquet file is damaged: %v", cause)
	}
}

// OpenForeignTable reads the schema and the first row. A row may have at most maxWidth values.
func OpenForeignTable(content *io.SectionReader, maxWidth int) (_ *ForeignTable, err error) {
	defer recoverParquetPanic(&err)
	reader, err := file.NewParquetReader(content, file.WithReadProps(newReaderProperties()))
	if err != nil {
		return nil, err
	}
	t := &ForeignTable{IsText: map[int]bool{}, reader: reader, maxWidth: maxWidth, texts: map[int]string{}}
	for group := 0; group < reader.NumRowGroups() && t.widths == nil; group++ {
		cursors, rowCount, err := t.openRowGroup(group)
		if err == nil && rowCount > 0 {
			err = t.readRow(cursors)
		}
		if err != nil {
			return nil, err
		}
	}
	for index, width := range t.widths {
		column := reader.MetaData().Schema.Column(index)
		path := column.ColumnPath()
		name := path[len(path)-1] // a member of a struct has its own name
		if column.MaxRepetitionLevel() > 0 {
			name = path[0]
		}
		t.Names = AppendItemNames(t.Names, name, width)
		for item := len(t.Names) - width; item < len(t.Names) && isTextColumn(column); item++ {
			t.IsText[item] = true
		}
	}
	if len(t.Names) == 0 {
		return nil, errors.New("the Parquet file has no rows")
	}
	return t, nil
}

// AppendItemNames appends name, or name_0, name_1, ... for a list of itemCount items.
func AppendItemNames(names []string, name string, itemCount int) []string {
	if itemCount == 1 {
		return append(names, name)
	}
	for item := range itemCount {
		names = append(names, fmt.Sprint(name, "_", item))
	}
	return names
}

// GetCell returns a value of the current row as a float64 or a string, or nil if it is missing.
func (t *ForeignTable) GetCell(column int) any {
	if text, ok := t.texts[column]; ok {
		return text
	}
	if math.IsNaN(t.numbers[column]) {
		return nil
	}
	return t.numbers[column]
}

// ScanRows visits each row. The next row overwrites numbers. Messages call the file name.
func (t *ForeignTable) ScanRows(name string, visit func(numbers []float64) error) error {
	rowNumber := 1
	for group := range t.reader.NumRowGroups() {
		cursors, rowCount, err := t.openRowGroup(group)
		for ; rowCount > 0 && err == nil; rowCount-- {
			if err = t.readRow(cursors); err != nil {
				break
			}
			if err := visit(t.numbers); err != nil {
				return err
			}
			rowNumber++
		}
		if err != nil {
			return fmt.Errorf("%s, row %d: %w", name, rowNumber, err)
		}
	}
	return nil
}

// cursor appends one column's values in the next row to numbers.
type cursor func() error

func (t *ForeignTable) readRow(cursors []cursor) (err error) {
	defer recoverParquetPanic(&err)
	t.numbers = t.numbers[:0]
	clear(t.texts)
	for index, next := range cursors {
		start := len(t.numbers)
		if err := next(); err != nil {
			return err
		}
		if width := len(t.numbers) - start; index == len(t.widths) {
			t.widths = append(t.widths, width)
		} else if width != t.widths[index] {
			return fmt.Errorf("column %s has %d values, and in the first row %d",
				t.reader.MetaData().Schema.Column(index).ColumnPath()[0], width, t.widths[index])
		}
	}
	return nil
}

func isTextColumn(column *schema.Column) bool {
	switch column.LogicalType().(type) {
	case schema.StringLogicalType, schema.EnumLogicalType, schema.JSONLogicalType, schema.UUIDLogicalType:
		return true
	}
	return column.PhysicalType() == parquet.Types.Int96
}

func (t *ForeignTable) openRowGroup(group int) (cursors []cursor, rowCount int64, err error) {
	defer recoverParquetPanic(&err)
	rowGroup := t.reader.RowGroup(group)
	for index := range rowGroup.NumColumns() {
		chunk, err := rowGroup.Column(index)
		if err != nil {
			return nil, 0, err
		}
		cursors = append(cursors, t.openColumn(chunk))
	}
	return cursors, rowGroup.NumRows(), nil
}

// openColumn interprets a column's physical values by its logical type.
func (t *ForeignTable) openColumn(chunk file.ColumnChunkReader) cursor {
	column, divisor := chunk.Descriptor(), 1.0
	decimal, isDecimal := column.LogicalType().(schema.DecimalLogicalType)
	if isDecimal {
		divisor = math.Pow10(int(decimal.Scale()))
	}
	integer, isInteger := column.LogicalType().(schema.IntLogicalType)
	isUnsigned := isInteger && !integer.IsSigned()
	_, isFloat16 := column.LogicalType().(schema.Float16LogicalType)
	_, isUUID := column.LogicalType().(schema.UUIDLogicalType)
	isText := isTextColumn(column)
	appendNumber := func(value float64) { t.numbers = append(t.numbers, value) }
	appendInteger := func(signed int64, unsigned uint64) {
		if isUnsigned {
			appendNumber(float64(unsigned))
		} else {
			appendNumber(float64(signed) / divisor)
		}
	}
	appendText := func(text string) {
		t.texts[len(t.numbers)] = strings.ToValidUTF8(text, "\ufffd")
		appendNumber(math.NaN())
	}
	appendBytes := func(value []byte) {
		switch {
		case isUUID:
			appendText(fmt.Sprintf("%x", value))
		case isText:
			appendText(string(value))
		case isFloat16:
			appendNumber(DecodeFloat16(uint16(value[0]) | uint16(value[1])<<8))
		case isDecimal: // big-endian two's complement
			unscaled := new(big.Int).SetBytes(value)
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(int64(value[0]>>7)), uint(8*len(value))))
			number, _ := unscaled.Float64()
			appendNumber(number / divisor)
		default:
			for _, octet := range value[:min(len(value), t.maxWidth+1)] {
				appendNumber(float64(octet))
			}
		}
	}
	switch column.PhysicalType() {
	case parquet.Types.Boolean:
		return newCursor(t, chunk, func(value bool) {
			appendNumber(0)
			if value {
				t.numbers[len(t.numbers)-1] = 1
			}
		})
	case parquet.Types.Int32:
		return newCursor(t, chunk, func(value int32) { appendInteger(int64(value), uint64(uint32(value))) })
	case parquet.Types.Int64:
		return newCursor(t, chunk, func(value int64) { appendInteger(value, uint64(value)) })
	case parquet.Types.Int96:
		return newCursor(t, chunk, func(value parquet.Int96) { appendText(value.String()) })
	case parquet.Types.Float:
		return newCursor(t, chunk, func(value float32) { appendNumber(float64(value)) })
	case parquet.Types.Double:
		return newCursor(t, chunk, appendNumber)
	case parquet.Types.ByteArray:
		return newCursor(t, chunk, func(value parquet.ByteArray) { appendBytes(value) })
	}
	return newCursor(t, chunk, func(value parquet.FixedLenByteArray) { appendBytes(value) })
}

func newCursor[T any](t *ForeignTable, chunk file.ColumnChunkReader, appendValue func(T)) cursor {
	const batchSize = 256
	values := make([]T, batchSize)
	definitionLevels, repetitionLevels := make([]int16, batchSize), make([]int16, batchSize)
	presentLevel := chunk.Descriptor().MaxDefinitionLevel()
	var levelIndex, levelCount, valueIndex int
	return func() error {
		for hasStarted := false; len(t.numbers) <= t.maxWidth; hasStarted = true {
			if levelIndex == levelCount {
				count, _, err := chunk.(batchReader[T]).ReadBatch(batchSize, values, definitionLevels, repetitionLevels)
				levelIndex, levelCount, valueIndex = 0, int(count), 0
				if err != nil || count == 0 && !hasStarted {
					return errors.Join(fmt.Errorf("column %s is damaged or truncated", chunk.Descriptor().Path()), err)
				}
			}
			if hasStarted && (levelCount == 0 || repetitionLevels[levelIndex] == 0) {
				return nil
			}
			if definitionLevels[levelIndex] == presentLevel {
				appendValue(values[valueIndex])
				valueIndex++
			} else {
				t.numbers = append(t.numbers, math.NaN())
			}
			levelIndex++
		}
		return fmt.Errorf("a row may have at most %d values", t.maxWidth)
	}
}

// DecodeFloat16 returns the value of an IEEE 754 binary16 number, or NaN if it is not finite.
func DecodeFloat16(bits uint16) float64 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	if exponent == 31 {
		return math.NaN()
	}
	return math.Ldexp(fraction+float64(1024*min(exponent, 1)), max(exponent, 1)-25) * float64(1-int(bits>>14&2))
}
