package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"blockspin/artifacts"
	"blockspin/stages/internal/stats"
)

// Cell is a table's cell as people read it.
type Cell struct {
	Text     string
	IsNumber bool
}

// Readable spells a table, with its header as the first line. An error joins the value to its left,
// as in 1.224(12), and empty columns are left out.
func Readable(table *artifacts.Table) [][]Cell {
	table = sortByDimension(table)
	lines := make([][]Cell, 1+len(table.Rows))
	for i, name := range table.Columns {
		empty := len(table.Rows) > 0 && !slices.ContainsFunc(table.Rows, func(row []any) bool { return row[i] != nil })
		if empty || IsError(table, i) {
			continue
		}
		lines[0] = append(lines[0], Cell{Text: name})
		for r, row := range table.Rows {
			cell := Cell{Text: strings.Join(strings.Fields(artifacts.Text(row[i])), " ")}
			_, cell.IsNumber = artifacts.Number(row[i])
			if value, ok := row[i].(float64); ok {
				cell.Text = strconv.FormatFloat(value, 'g', digitsOf(name), 64)
				if IsError(table, i+1) && row[i+1] != nil {
					err, _ := artifacts.Number(row[i+1])
					cell.Text = stats.Estimate{Value: value, Error: err}.String()
				}
			}
			lines[1+r] = append(lines[1+r], cell)
		}
	}
	return lines
}

// sortByDimension returns a spectrum with each instance's rows in ascending order of delta, and those without one last.
// It returns any other table unchanged. The columns before operator identify the instance.
func sortByDimension(table *artifacts.Table) *artifacts.Table {
	operatorColumn, deltaColumn := slices.Index(table.Columns, "operator"), slices.Index(table.Columns, "delta")
	if operatorColumn < 0 || deltaColumn < 0 || slices.Contains(table.Columns, "estimator") {
		return table
	}
	getDelta := func(row []any) float64 {
		if delta, ok := artifacts.Number(row[deltaColumn]); ok {
			return delta
		}
		return math.Inf(1)
	}
	rows := slices.Clone(table.Rows)
	for first, end := 0, 1; first < len(rows); end++ {
		if end == len(rows) || !slices.Equal(rows[end][:operatorColumn], rows[first][:operatorColumn]) {
			slices.SortStableFunc(rows[first:end], func(a, b []any) int { return cmp.Compare(getDelta(a), getDelta(b)) })
			first = end
		}
	}
	return &artifacts.Table{Columns: table.Columns, Rows: rows}
}

// IsError reports whether a column holds the errors of the one before it.
func IsError(table *artifacts.Table, i int) bool {
	return i > 0 && i < len(table.Columns) && (table.Columns[i] == "error" || table.Columns[i] == table.Columns[i-1]+"_error")
}

// digitsOf keeps all digits of the user's own numbers.
func digitsOf(column string) int {
	if strings.Contains(column, ".") || column == "expected" {
		return -1
	}
	return 4
}

// power splits a number's text into what stands before its power of ten, and the exponent if it has one.
func (c Cell) power() (mantissa, exponent string) {
	mantissa, exponent, _ = strings.Cut(c.Text, "e")
	if n, err := strconv.Atoi(exponent); err == nil {
		exponent = strconv.Itoa(n)
	}
	return mantissa, exponent
}
