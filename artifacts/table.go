package artifacts

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Table is a stage's result as rows. A cell is nil, a string, an int or a float64.
type Table struct {
	Columns []string
	Rows    [][]any
}

// NewTable returns a table without rows.
func NewTable(columns ...string) *Table { return &Table{Columns: columns} }

// Add appends a row. Empty text and numbers that are not finite become empty cells.
func (t *Table) Add(cells ...any) {
	row := make([]any, len(t.Columns))
	for i, cell := range cells {
		row[i] = normalizeCell(cell)
	}
	t.Rows = append(t.Rows, row)
}

func normalizeCell(cell any) any {
	if x, _ := cell.(float64); cell == "" || math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return cell
}

// AddColumn appends a column with the given cell in each row.
func (t *Table) AddColumn(name string, cell func(row int) any) {
	for r := range t.Rows {
		t.Rows[r] = append(t.Rows[r], normalizeCell(cell(r)))
	}
	t.Columns = append(t.Columns, name)
}

// Append adds the rows of another table, and the columns that t lacks.
func (t *Table) Append(other *Table) {
	for _, name := range other.Columns {
		if !slices.Contains(t.Columns, name) {
			t.AddColumn(name, func(int) any { return nil })
		}
	}
	for r := range other.Rows {
		row := make([]any, len(t.Columns))
		for i, name := range t.Columns {
			row[i] = other.Cell(r, name)
		}
		t.Rows = append(t.Rows, row)
	}
}

// Cell returns a row's value in the named column, or nil.
func (t *Table) Cell(row int, column string) any {
	if i := slices.Index(t.Columns, column); i >= 0 {
		return t.Rows[row][i]
	}
	return nil
}

// Float is NaN if the cell holds no number.
func (t *Table) Float(row int, column string) float64 {
	if x, ok := Number(t.Cell(row, column)); ok {
		return x
	}
	return math.NaN()
}

// Number returns a cell as a float64, if it is a number.
func Number(cell any) (float64, bool) {
	if n, ok := cell.(int); ok {
		return float64(n), true
	}
	x, ok := cell.(float64)
	return x, ok
}

// Text spells a cell with all of its digits.
func Text(cell any) string {
	switch cell := cell.(type) {
	case int:
		return strconv.Itoa(cell)
	case float64:
		return strconv.FormatFloat(cell, 'g', -1, 64)
	case string:
		return cell
	}
	return ""
}

// Join spells some numbers with a separator between them.
func Join[T int | float32](numbers []T, separator string) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", separator)
}

// CSV writes the table with a header. Text that a spreadsheet would run as a formula gets a
// leading apostrophe.
func (t *Table) CSV() []byte {
	lines := [][]string{t.Columns}
	for _, row := range t.Rows {
		line := make([]string, len(row))
		for i, cell := range row {
			line[i] = Text(cell)
			if text, ok := cell.(string); ok && strings.IndexAny(text, "=+-@\t\r") == 0 {
				line[i] = "'" + text
			}
		}
		lines = append(lines, line)
	}
	var out bytes.Buffer
	_ = csv.NewWriter(&out).WriteAll(lines) // a buffer takes every write
	return out.Bytes()
}

// JSON writes an array of rows, one a line, with the columns in order.
func (t *Table) JSON() []byte {
	rows := make([]string, len(t.Rows))
	for r, row := range t.Rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			// Add has removed the numbers that JSON cannot hold.
			name, _ := json.Marshal(t.Columns[i])
			value, _ := json.Marshal(cell)
			cells[i] = string(name) + ": " + string(value)
		}
		rows[r] = "\n  {" + strings.Join(cells, ", ") + "}"
	}
	return []byte("[" + strings.Join(rows, ",") + "\n]\n")
}
