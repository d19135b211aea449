package importing

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"blockspin/stages/internal/dataset"
)

const (
	// maxEdgeColumns is the number of columns at each end of an unnamed row that may be labels.
	maxEdgeColumns = 6
	// maxSiteColumns is the maximum width of a table with a row for each site.
	maxSiteColumns = 16
)

// tableHead holds the first rows of a table.
type tableHead struct {
	*dataset.Table
	rowCount   int
	values     []float32
	isComplete bool
}

// readHead reads at least 8 rows and valueCount values, if the table has them.
func readHead(table *dataset.Table, valueCount int) (tableHead, error) {
	head := tableHead{Table: table}
	err := table.Scan(1, func(row *dataset.Row) error {
		head.values = append(head.values, row.Values...)
		head.rowCount++
		if len(head.values) > valueCount && head.rowCount >= 8 {
			return dataset.ErrStop
		}
		return nil
	})
	head.isComplete = err == nil
	if errors.Is(err, dataset.ErrStop) {
		err = nil
	}
	return head, err
}

func (h tableHead) getValue(row, column int) float32 { return h.values[row*h.Width+column] }

func (h tableHead) getName(column int) string {
	if h.Names == nil {
		return ""
	}
	return normalizeName(h.Names[column])
}

// collectValues returns the distinct values in columns first to end-1, up to limit of them.
func (h tableHead) collectValues(first, end, limit int) map[float32]bool {
	values := map[float32]bool{}
	for row := range h.rowCount {
		for column := first; column < min(end, first+1<<14) && len(values) < limit; column++ {
			values[h.getValue(row, column)] = true
		}
	}
	return values
}

// areMultiples reports whether all values are small multiples of step.
func areMultiples(values []float32, step float64) bool {
	return !slices.ContainsFunc(values, func(x float32) bool { return math.Mod(float64(x), step) != 0 || x*x > 1<<48 })
}

// coordinate is a column that numbers the sites along an axis.
type coordinate struct {
	Column int `json:"column"`
	Low    int `json:"low"`
	Extent int `json:"extent"`
}

func countSites(coordinates []coordinate) int {
	count := 1
	for _, c := range coordinates {
		count = min(count*c.Extent, 1<<36)
	}
	return count
}

// detectCounter reports whether a column increases by one every stride rows, and whether it then wraps around.
func (h tableHead) detectCounter(column, stride int) (c coordinate, wraps, isCounter bool) {
	low := h.getValue(0, column)
	c = coordinate{column, int(low), (h.rowCount + stride - 1) / stride}
	for row := range h.rowCount {
		if !wraps && row > 0 && row%stride == 0 && h.getValue(row, column) == low {
			c.Extent, wraps = row/stride, true
		}
		if h.getValue(row, column) != float32(c.Low+row/stride%c.Extent) {
			// A row that is missing further down is reported with its position when the samples are read.
			return c, wraps, wraps && c.Extent > 2 && row > 2*stride*c.Extent
		}
	}
	return c, wraps, c.Extent > 2 || c.Extent == 2 && h.rowCount >= 16
}

var errShortHead = errors.New("a sample has too many rows")

// findCoordinates returns the columns that number the sites, by their names or else by their values.
func (h tableHead) findCoordinates(dim int) (found []coordinate, _ error) {
	if h.Width > maxSiteColumns {
		return nil, nil
	}
	hasX := slices.ContainsFunc(h.Names, func(name string) bool { return normalizeName(name) == "x" })
	for column := range h.Names {
		if name := h.getName(column); getRole(name) == coordinateRole || hasX && name == "y" {
			values := slices.Sorted(maps.Keys(h.collectValues(column, column+1, math.MaxInt)))
			if areMultiples(values, 1) {
				found = append(found, coordinate{column, int(values[0]), int(values[len(values)-1]-values[0]) + 1})
			}
		}
	}
	if found != nil && !h.isComplete && 2*countSites(found) > h.rowCount {
		return nil, errShortHead
	}
	if found != nil {
		return slices.DeleteFunc(found, func(c coordinate) bool { return c.Extent == 1 }), nil
	}
	// Each further coordinate advances when those found so far have wrapped around.
	for column := h.Width - 2; column >= 0 && len(found) < cmp.Or(dim, 3); column-- {
		stride := countSites(found)
		c, wraps, isCounter := h.detectCounter(column, stride)
		switch {
		case !isCounter || hasRole(h.getName(column)) || !wraps && stride == 1:
			continue
		case !wraps && !h.isComplete && h.rowCount < 2*stride*found[0].Extent:
			return nil, errShortHead
		case dim == 0 && len(found) == 2 && wraps != (c.Extent == found[0].Extent):
			return nil, fmt.Errorf("column %d may count samples, or sites along a third axis; set dim", column+1)
		case dim == 0 && !wraps && c.Extent != found[0].Extent:
			continue
		}
		found, column = append(found, c), h.Width-1
	}
	slices.SortFunc(found, func(a, b coordinate) int { return a.Column - b.Column })
	return found, nil
}

// findSiteSpins returns the spin columns of a table with a row for each site: those named like spins, or else those
// that vary within a sample. Of these it prefers the ones after the coordinates.
func (h tableHead) findSiteSpins(coordinates []coordinate, isLabel map[int]bool) []int {
	spinName := regexp.MustCompile(`^(spin.*|sigma|s_?[xyz\d]?|state|theta|angle)$`)
	siteCount, lastCoordinate := countSites(coordinates), coordinates[len(coordinates)-1].Column
	var named, after, before, last []int
	for column := range h.Width {
		isCoordinate := slices.ContainsFunc(coordinates, func(c coordinate) bool { return c.Column == column })
		if isCoordinate || isLabel[column] || h.IsText[column] || hasRole(h.getName(column)) {
			continue
		}
		varies := false
		for row := range h.rowCount {
			varies = varies || h.getValue(row, column) != h.getValue(row-row%siteCount, column)
		}
		last = []int{column}
		switch {
		case spinName.MatchString(h.getName(column)):
			named = append(named, column)
		case varies && column > lastCoordinate:
			after = append(after, column)
		case varies:
			before = append(before, column)
		}
	}
	for _, columns := range [][]int{named, after, before} {
		if columns != nil {
			return columns
		}
	}
	return last
}

// splitName returns a column name's stem and indices, as "s" and [1 2] for s_1_2.
func splitName(name string) (stem string, indices []int) {
	isAfterDigit := false
	for _, c := range strings.ToLower(name) {
		isDigit := c >= '0' && c <= '9'
		if isDigit && !isAfterDigit {
			indices = append(indices, 0)
		}
		if isDigit {
			indices[len(indices)-1] = 10*indices[len(indices)-1] + int(c-'0')
		} else if c >= 'a' && c <= 'z' || c > 0xa0 {
			stem += string(c)
		}
		isAfterDigit = isDigit
	}
	return stem, indices
}

// findIndexedSpins returns the columns of the large families of indexed names, such as s0, s1, ... Each family is
// sorted by index within the positions that it occupies, unless its first index already varies fastest.
func (h tableHead) findIndexedSpins(isLabel map[int]bool) (spins []int) {
	stems, indices := make([]string, len(h.Names)), make([][]int, len(h.Names))
	families, largest := map[string][]int{}, 0
	for column, name := range h.Names {
		stems[column], indices[column] = splitName(name)
		if indices[column] != nil && !isLabel[column] && !strings.HasPrefix(name, "Unnamed: ") {
			families[stems[column]] = append(families[stems[column]], column)
			largest = max(largest, len(families[stems[column]]))
		}
	}
	maps.DeleteFunc(families, func(_ string, family []int) bool { return len(family) < max(2, largest/2+1) })
	for _, family := range families {
		spins = append(spins, family...)
		if !slices.IsSortedFunc(family, func(a, b int) int {
			return slices.Compare(dataset.ReverseShape(indices[a]), dataset.ReverseShape(indices[b]))
		}) {
			slices.SortStableFunc(family, func(a, b int) int { return slices.Compare(indices[a], indices[b]) })
		}
	}
	if len(spins) < 3 || 4*len(spins) < h.Width {
		return nil
	}
	slices.Sort(spins)
	for position, column := range spins {
		stem := stems[column]
		spins[position], families[stem] = families[stem][0], families[stem][1:]
	}
	return spins
}

// looksLikeLabel reports whether a column's values differ clearly from spinValues, those of the central columns.
func (h tableHead) looksLikeLabel(column int, spinValues map[float32]bool) bool {
	foreignCount, repeatCount := 0, 0
	for row := range h.rowCount {
		// With few rows, the central columns may all hold the same state.
		x := h.getValue(row, column)
		if !spinValues[x] && (len(spinValues) > 1 || x != 0 && x*x != 1) {
			foreignCount++
		}
		if row > 0 && x != 0 && x == h.getValue(row-1, column) {
			repeatCount++
		}
	}
	if len(spinValues) <= maxStates {
		return foreignCount == h.rowCount || foreignCount > 2 && 5*foreignCount >= h.rowCount
	}
	_, _, isCounter := h.detectCounter(column, 1)
	hasFewValues := h.rowCount > 16 && 4*len(h.collectValues(column, column+1, h.rowCount)) < h.rowCount
	return isCounter || hasFewValues || 2*repeatCount > h.rowCount
}

// findCentralSpins returns the columns between the innermost labels at both ends of a row.
func (h tableHead) findCentralSpins(isLabel map[int]bool, isPacked bool) (spins []int) {
	margin := min(maxEdgeColumns, (h.Width-1)/2)
	spinValues := h.collectValues(margin, h.Width-margin, 2*maxStates)
	isOutside := func(column int) bool {
		return isLabel[column] || h.IsText[column] || hasRole(h.getName(column)) ||
			!isPacked && h.looksLikeLabel(column, spinValues)
	}
	first, end := 0, h.Width
	for offset := range margin {
		if isOutside(offset) {
			first = offset + 1
		}
		if isOutside(h.Width - 1 - offset) {
			end = h.Width - 1 - offset
		}
	}
	for column := first; column < end; column++ {
		if !isLabel[column] && (h.Width > 2 || !hasRole(h.getName(column))) {
			spins = append(spins, column)
		}
	}
	return spins
}
