package figure

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"blockspin/artifacts"
)

// Result is what the store has of one stage instance.
type Result struct {
	// Label spells the instance's place in its sweep, and Axes names those columns of its tables.
	Label string
	Axes  []string
	// Params points to its parameter struct, and Outline is what that said of the result beforehand.
	Params, Outline any
	Tables          map[string]*artifacts.Table
	Files           artifacts.Files
	// Store only reads: a file that it lacks is not made again for a figure.
	Store interface {
		Get(artifacts.Digest) ([]byte, error)
	}
}

// Read returns a stored file.
func (r Result) Read(digest artifacts.Digest) ([]byte, error) { return r.Store.Get(digest) }

// Rows is empty if there is no such table.
func (r Result) Rows(name string) (rows Rows) {
	if table := r.Tables[name]; table != nil {
		for i := range table.Rows {
			rows = append(rows, Row{table, i})
		}
	}
	return rows
}

// Sweep is the finished instances of a stage. There is at least one.
type Sweep []Result

// Rows are those of all instances.
func (s Sweep) Rows(name string) (rows Rows) {
	for _, result := range s {
		rows = append(rows, result.Rows(name)...)
	}
	return rows
}

// AxesBut lists the axes other than the given ones.
func (s Sweep) AxesBut(names ...string) []string {
	return slices.DeleteFunc(slices.Clone(s[0].Axes), func(axis string) bool { return slices.Contains(names, axis) })
}

// Across lists the axes that tell apart curves along the given one: not those that only follow it.
func (s Sweep) Across(along string) []string {
	var firsts Rows
	for _, result := range s {
		if rows := result.Rows("table"); rows != nil {
			firsts = append(firsts, rows[0])
		}
	}
	return slices.DeleteFunc(s.AxesBut(along), func(axis string) bool { return len(firsts.By(along, axis)) == len(firsts.By(along)) })
}

// Telling lists the axes, without those that only follow the size.
func (s Sweep) Telling() []string {
	if slices.Contains(s[0].Axes, "size") {
		return append([]string{"size"}, s.Across("size")...)
	}
	return s[0].Axes
}

// Spread picks at most n items, evenly from the first to the last.
func Spread[S ~[]E, E any](all S, n int) (some S) {
	if len(all) <= n {
		return all
	}
	for i := range n {
		some = append(some, all[i*(len(all)-1)/(n-1)])
	}
	return some
}

// mostDrawn is the number of a sweep's instances that get figures of their own.
const mostDrawn = 4

// Each draws some instances one by one, and says in names and captions which is which.
func (s Sweep) Each(figures func(Result) []Figure) (all []Figure) {
	for _, result := range Spread(s, mostDrawn) {
		for _, f := range figures(result) {
			if result.Label != "" {
				f.Name, f.Caption = f.Name+"-"+result.Label, f.Caption+" For "+result.Label+"."
			}
			if len(s) > mostDrawn {
				f.Caption += fmt.Sprintf(" %d of the %d instances are drawn.", mostDrawn, len(s))
			}
			f.Lead = f.Lead && len(s) == 1
			all = append(all, f)
		}
	}
	return all
}

// Row is a row of a table.
type Row struct {
	table *artifacts.Table
	index int
}

// Text is empty if the cell is.
func (r Row) Text(column string) string { return artifacts.Text(r.table.Cell(r.index, column)) }

// Number is NaN if the cell holds none.
func (r Row) Number(column string) float64 { return r.table.Float(r.index, column) }

// Side is the first side of the lattice, whose size may be written as 4x4x12.
func (r Row) Side() float64 {
	first, _, _ := strings.Cut(r.Text("size"), "x")
	side, _ := strconv.Atoi(first)
	return float64(side)
}

// Rows is some rows, in order.
type Rows []Row

// Where keeps the rows that have the text in a column.
func (rows Rows) Where(column, text string) Rows {
	return slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return row.Text(column) != text })
}

// Having keeps the rows that have a number in a column.
func (rows Rows) Having(column string) Rows {
	return slices.DeleteFunc(slices.Clone(rows), func(row Row) bool { return math.IsNaN(row.Number(column)) })
}

// Group is the rows that agree in some columns.
type Group struct {
	// Label spells those cells: text as it is, and a number after its column's name.
	Label string
	Rows
}

// By groups rows, in the order in which each group first appears.
func (rows Rows) By(columns ...string) (groups []Group) {
	index := map[string]int{}
	for _, row := range rows {
		var parts []string
		for _, column := range columns {
			if text := row.Text(column); !math.IsNaN(row.Number(column)) || column == "size" {
				parts = append(parts, Symbol(column)+" = "+text)
			} else if text != "" {
				parts = append(parts, text)
			}
		}
		label := strings.Join(parts, ", ")
		if _, seen := index[label]; !seen {
			index[label], groups = len(groups), append(groups, Group{Label: label})
		}
		groups[index[label]].Rows = append(groups[index[label]].Rows, row)
	}
	return groups
}

// Points takes three columns. The last may be absent.
func (rows Rows) Points(x, y, err string) (points []Point) {
	for _, row := range rows {
		points = append(points, Point{row.Number(x), row.Number(y), row.Number(err)})
	}
	return points
}
