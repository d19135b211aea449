package dataset

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"blockspin/artifacts"
)

// textReader reads rows of numbers among titles, headers, comments and annotations such as "step 100".
type textReader struct {
	*dialect
	table *Table
	name  string
	open  func() (io.Reader, error)
	// firstLine is the line number of the first row, and header the line that names the columns.
	firstLine int
	header    string
	// reference holds the cells of a typical row.
	reference  []string
	valueCount int
	hasLists   bool
	items      []string
}

type numberedLine struct {
	number int
	text   string
}

func isBlank(line string) bool { return strings.TrimLeft(line, " \t,;|\"[]{}\x1a") == "" }

// startsWithNumber is a quick test for lines that are certainly rows, once the first row has been found.
func startsWithNumber(line string) bool {
	for i := range len(line) {
		if c := line[i]; c != ' ' && c != '"' && c != '[' {
			return isDigit(c) || c == '-' && i+1 < len(line) && isDigit(line[i+1])
		}
	}
	return false
}

// readText infers the dialect, the header and the column types from the first lines.
func readText(name string, skipRows int, open func() (io.Reader, error)) (*Table, error) {
	var head []numberedLine
	var candidates []string
	byteCount, numericCount := 0, 0
	err := scanLines(open, func(number int, line string) error {
		if strings.IndexByte(line, 0) >= 0 {
			return errors.New("the file is not text; save raw binary samples with numpy.save")
		}
		if number <= skipRows || isBlank(line) {
			return nil
		}
		line = strings.Clone(line)
		head = append(head, numberedLine{number, line})
		byteCount += len(line)
		if !isComment(line) {
			candidates = append(candidates, line)
		}
		if startsWithNumber(line) {
			numericCount++
		}
		hasEnoughRows := numericCount >= 24 || byteCount > 1<<18 && len(candidates) >= 4
		if hasEnoughRows || len(head) >= 1000 || byteCount > maxLineBytes {
			return ErrStop
		}
		return nil
	})
	if err != nil && !errors.Is(err, ErrStop) {
		return nil, err
	}
	r := &textReader{dialect: detectDialect(candidates), table: &Table{IsText: map[int]bool{}}, name: name, open: open}
	if err := r.findReference(candidates); err != nil {
		return nil, err
	}
	r.findColumns(head)
	r.table.Scan = r.scanRows
	r.table.Locate = func(line, column int) string {
		return fmt.Sprintf("%s, line %d, value %d", name, line, column+1)
	}
	return r.table, nil
}

// splitItems is splitLine with lists expanded.
func (r *textReader) splitItems(line string) (items []string, err error) {
	if items, err = r.splitLine(line); r.hasLists {
		r.items = r.items[:0]
		for _, cell := range items {
			r.items = r.appendItems(r.items, cell)
		}
		items = r.items
	}
	if len(items) > MaxRowLength {
		return nil, errLongLine
	}
	return items, err
}

// countNumbers returns the number of numeric items, and that of words outside the text columns.
func (r *textReader) countNumbers(items []string) (numberCount, wordCount int) {
	for column, item := range items {
		if r.isNumber(item) {
			numberCount++
		} else if !r.table.IsText[column] && !isMissing(item) {
			wordCount++
		}
	}
	return numberCount, wordCount
}

// findReference chooses the last line with the largest excess of numbers over words.
func (r *textReader) findReference(lines []string) error {
	r.hasLists = true
	bestLine, bestScore := "", math.MinInt
	var splitErr error
	for _, line := range lines {
		items, err := r.splitItems(line)
		if splitErr = err; errors.Is(err, errLongLine) {
			return err
		}
		numberCount, wordCount := r.countNumbers(items)
		if score := 2*numberCount - wordCount; numberCount > 0 && score >= bestScore && !r.isNumberedHeader(items) {
			bestLine, bestScore, r.valueCount = line, score, numberCount
		}
	}
	if bestLine == "" {
		return errors.Join(errors.New("there is no row of numbers in the first 1,000 lines"), splitErr)
	}
	cells, _ := r.splitLine(bestLine) // it was split above
	r.reference = slices.Clone(cells)
	items, _ := r.splitItems(bestLine)
	for column, item := range items {
		if !r.isNumber(item) {
			r.table.IsText[column] = true
		}
	}
	r.hasLists = len(items) > len(r.reference)
	return nil
}

// isNumberedHeader recognizes the column names 0, 1, 2, ... that pandas writes, in any order.
func (r *textReader) isNumberedHeader(items []string) bool {
	seen, lowest, highest := map[float32]bool{}, float32(math.MaxFloat32), float32(0)
	for _, item := range items {
		if value := parseDecimal(item); seen[value] || value == value && value != float32(int(value)) {
			return false
		} else if value == value {
			seen[value], lowest, highest = true, min(lowest, value), max(highest, value)
		}
	}
	return len(seen) >= 5 && (lowest == 0 || lowest == 1) && int(highest-lowest) == len(seen)-1
}

// isAnnotation distinguishes a title, a header or a line such as "step 100" from a row. A row with a few words in it
// remains a row, so that it is refused and not dropped.
func (r *textReader) isAnnotation(line string) bool {
	if isBlank(line) || isComment(line) {
		return true
	}
	items, err := r.splitItems(line)
	if err != nil {
		return 2*len(appendWords(nil, line, true)) <= r.valueCount
	}
	numberCount, wordCount := r.countNumbers(items)
	if numberCount == 0 {
		return slices.ContainsFunc(items, func(item string) bool { return !isMissing(item) })
	}
	return wordCount > 0 && (wordCount >= numberCount || 2*numberCount <= r.valueCount)
}

// trimEmpty removes trailing empty cells.
func trimEmpty(cells []string) []string {
	for len(cells) > 0 && isBlank(cells[len(cells)-1]) {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// findColumns sets firstLine and the table's width, names and column types.
func (r *textReader) findColumns(head []numberedLine) {
	first := max(0, slices.IndexFunc(head, func(line numberedLine) bool {
		items, _ := r.splitItems(line.text) // a scan reports the error
		return !r.isNumberedHeader(items) && !r.isAnnotation(line.text)
	}))
	r.firstLine = head[first].number
	items, _ := r.splitItems(head[first].text)
	maxWidth, rowCount := len(items), 0
	numberCounts := make([]int, maxWidth)
	for _, line := range head[first:] {
		if !startsWithNumber(line.text) && r.isAnnotation(line.text) {
			continue
		}
		rowCount++
		items, _ = r.splitItems(line.text)
		items = trimEmpty(items[:min(len(items), maxWidth)])
		r.table.Width = max(r.table.Width, len(items))
		for column, item := range items {
			if r.isNumber(item) {
				numberCounts[column]++
			}
		}
	}
	clear(r.table.IsText)
	for column, count := range numberCounts {
		if 2*count < rowCount {
			r.table.IsText[column] = true
		}
	}
	// Among several headers, as with a row of units, the last with the most distinct names wins.
	bestCount := 0
	for _, line := range head[:first] {
		names := r.splitHeader(line.text, maxWidth)
		if count := len(slices.Compact(slices.Sorted(slices.Values(names)))); count >= max(bestCount, 1) {
			r.table.Names, r.header, bestCount = names, line.text, count
		}
	}
	r.table.Width = max(r.table.Width, len(r.table.Names), 1) // a scan then reports an invalid first row
}

// splitHeader returns the column names in line, or nil if their number is not between the table's width and maxWidth.
func (r *textReader) splitHeader(line string, maxWidth int) []string {
	original := line
	if isComment(line) {
		line = commentPattern().ReplaceAllString(line, "")
	}
	for _, delimiter := range []rune{r.delimiter, ' ', '\t', ','} {
		cells, _ := (&dialect{delimiter: delimiter}).splitLine(line) // an invalid record has no names
		cells = trimEmpty(cells)
		// R and pandas write no name for the index column.
		omitsIndex := strings.HasPrefix(line, `"`) || delimiter == ' ' && strings.HasPrefix(original, " ")
		if omitsIndex && len(cells) == len(r.reference)-1 && len(cells) < r.table.Width {
			cells = slices.Insert(cells, 0, "index")
		}
		var names []string
		for column, name := range cells {
			itemCount := 1
			if r.hasLists && len(cells) <= len(r.reference) {
				itemCount = len(r.appendItems(nil, r.reference[column]))
			}
			names = artifacts.AppendItemNames(names, strings.TrimSpace(name), itemCount)
		}
		if len(names) >= r.table.Width && len(names) <= maxWidth && !slices.Contains(names, "=") {
			return names
		}
	}
	return nil
}

var attributePattern = compileLazily(
	`(?:^|[^\w.])([A-Za-zβ_]+)(?:\s*[=:]\s*|\s+)(-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?)`)

// scanRows implements Table.Scan.
func (r *textReader) scanRows(stride int, visit func(*Row) error) error {
	var items []string
	var visitErr error
	row := &Row{Attributes: map[string]float64{}, Cell: func(column int) any { return r.parseCell(items[column]) }}
	values, rowCount := make([]float32, r.table.Width), 0
	err := scanLines(r.open, func(number int, line string) (err error) {
		if number < r.firstLine || line == r.header || !startsWithNumber(line) && r.isAnnotation(line) {
			for _, match := range attributePattern().FindAllStringSubmatch(line[:min(len(line), 1024)], -1) {
				if _, isKnown := row.Attributes[match[1]]; line != r.header && (isKnown || len(row.Attributes) < 256) {
					row.Attributes[strings.Clone(match[1])] = ParseNumber(match[2])
				}
			}
			row.StartsBlock = true
			return nil
		}
		row.Values, row.Index = nil, number
		if rowCount%stride == 0 {
			items = nil
			if !r.hasLists && strings.IndexByte(line, '"') < 0 {
				items = r.splitPlainLine(line)
			}
			if len(items) != len(values) {
				items, err = r.splitItems(line)
			}
			if err != nil {
				return fmt.Errorf("line %d: %w", number, err)
			}
			if len(items) < len(values) || len(trimEmpty(items)) > len(values) {
				return fmt.Errorf("line %d has %d values, and the first row, on line %d, has %d; "+
					"if the file starts with numbers that are no sample, set skip_rows",
					number, len(trimEmpty(items)), r.firstLine, len(values))
			}
			r.parseValues(values, items)
			row.Values = values
		}
		rowCount++
		visitErr = visit(row)
		row.StartsBlock = false
		return visitErr
	})
	if err != nil && visitErr == nil {
		return fmt.Errorf("%s: %w", r.name, err)
	}
	return err
}
