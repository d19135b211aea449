package artifacts

import (
	"slices"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

const tableFormat = "table 1"

// Parquet writes the table.
func (t *Table) Parquet() ([]byte, error) {
	return writeParquet(t.columns(), 0, formatKey, tableFormat)
}

// columns has each as text if any cell is text, and as whole numbers if all are.
func (t *Table) columns() []column {
	columns := make([]column, len(t.Columns))
	for i := range columns {
		switch {
		case hasCellOfType[string](t, i):
			columns[i] = tableColumn(t, i, parquet.Types.ByteArray, schema.StringLogicalType{},
				func(cell any) parquet.ByteArray { return []byte(Text(cell)) })
		case hasCellOfType[int](t, i) && !hasCellOfType[float64](t, i):
			columns[i] = tableColumn(t, i, parquet.Types.Int64, nil, func(cell any) int64 { return int64(cell.(int)) })
		default:
			columns[i] = tableColumn(t, i, parquet.Types.Double, nil, func(cell any) float64 {
				x, _ := Number(cell)
				return x
			})
		}
	}
	return columns
}

func hasCellOfType[T any](t *Table, i int) bool {
	return slices.ContainsFunc(t.Rows, func(row []any) bool {
		_, ok := row[i].(T)
		return ok
	})
}

func tableColumn[T any](t *Table, i int, physical parquet.Type, logical schema.LogicalType, convert func(any) T) column {
	values, defined := make([]T, 0, len(t.Rows)), make([]int16, len(t.Rows))
	for r, row := range t.Rows {
		if row[i] != nil {
			values, defined[r] = append(values, convert(row[i])), 1
		}
	}
	return newColumn(t.Columns[i], physical, logical, values, defined)
}

// ReadTable reads what Table.Parquet wrote.
func ReadTable(content []byte) (*Table, error) {
	r, err := openParquet(content, tableFormat)
	if err != nil {
		return nil, err
	}
	columns := r.MetaData().Schema
	t := &Table{Columns: make([]string, columns.NumColumns())}
	for range r.NumRows() {
		t.Add()
	}
	for i := range t.Columns {
		t.Columns[i] = columns.Column(i).Name()
		switch columns.Column(i).PhysicalType() {
		case parquet.Types.ByteArray:
			err = fillColumn(t, r, i, func(text parquet.ByteArray) any { return string(text) })
		case parquet.Types.Int64:
			err = fillColumn(t, r, i, func(n int64) any { return int(n) })
		default:
			err = fillColumn(t, r, i, func(x float64) any { return x })
		}
		if err != nil {
			return nil, err
		}
	}
	return t, nil
}

func fillColumn[T any](t *Table, r *file.Reader, i int, convert func(T) any) error {
	values, defined, err := readColumn[T](r, i)
	for row, present := range defined {
		if present == 1 && len(values) > 0 {
			t.Rows[row][i], values = convert(values[0]), values[1:]
		}
	}
	return err
}
