package dataset

import (
	"bufio"
	"encoding/csv"
	"errors"
	"math"
	"slices"
	"strings"
)

// dialect splits the lines of one text file into cells, and parses them.
type dialect struct {
	// delimiter is a space for columns separated by any white space.
	delimiter rune
	// hasSymbols is set if +, -, T and F are values.
	hasSymbols bool
	// stringLength is the length of cells in which each character is a value, as in 0110, or zero.
	stringLength int

	source  strings.Reader
	buffer  *bufio.Reader
	records *csv.Reader
	cells   []string
}

var (
	quotedPattern       = compileLazily(`"[^"]*"`)
	listPattern         = compileLazily(`\[[^;\t|]*\]`)
	decimalCommaPattern = compileLazily(`^[-+]?\d+,\d+([eE][-+]?\d+)?$`)
	missingPattern      = compileLazily(`(?i)^([-+]?(nan|inf|infinity)|n/?a|null|none|#.*|\*+|)$`)
)

// detectDelimiter returns the delimiter of one line. Commas are decimal marks if something else separates the numbers.
func detectDelimiter(line string) rune {
	line = quotedPattern().ReplaceAllString(line, "0")
	commaCount := strings.Count(line, ",")
	outsideCount := strings.Count(listPattern().ReplaceAllString(line, "0"), ",")
	for _, delimiter := range ";\t|" {
		if strings.Count(line, string(delimiter)) >= max(1, outsideCount-1) {
			return delimiter
		}
	}
	words := strings.Fields(line)
	if commaCount > 0 && len(words) == 1 || slices.ContainsFunc(words, func(word string) bool {
		return strings.Contains(word, ",") && !decimalCommaPattern().MatchString(word)
	}) {
		return ','
	}
	return ' '
}

func countBytes(text, set string) (count int) {
	for i := range len(set) {
		count += strings.Count(text, set[i:i+1])
	}
	return count
}

// detectDialect takes a majority vote among lines. For the delimiter, a line has one vote for each digit or sign.
func detectDialect(lines []string) *dialect {
	d, votes, symbolLines := &dialect{delimiter: ' '}, map[rune]int{}, 0
	for _, line := range lines {
		delimiter := detectDelimiter(line)
		votes[delimiter] += countBytes(line, "0123456789+-TF")
		if votes[delimiter] > votes[d.delimiter] {
			d.delimiter = delimiter
		}
		if 2*countBytes(line, "+-TF") > len(line)-countBytes(line, " \t,;|\"") {
			symbolLines++
		}
	}
	d.hasSymbols = 2*symbolLines >= len(lines)
	lengthCounts := map[int]int{}
	for _, line := range lines {
		cells, _ := d.splitLine(line) // a scan reports the error
		if index := slices.IndexFunc(cells, func(cell string) bool {
			return d.isValueString(cell) && (len(cell) >= 9 && len(cells) <= 16 || len(cell) >= 4 && len(cells) == 1)
		}); index >= 0 {
			lengthCounts[len(cells[index])]++
			if 2*lengthCounts[len(cells[index])] >= len(lines) {
				d.stringLength = len(cells[index])
			}
		}
	}
	return d
}

// isValueString reports whether each character of cell could be a value. Other digits than 0 and 1 need a length that
// no integer has.
func (d *dialect) isValueString(cell string) bool {
	return strings.Trim(cell, "01") == "" || d.hasSymbols && strings.Trim(cell, "+-TF") == "" ||
		len(cell) > 20 && strings.Trim(cell, "0123456789") == ""
}

// splitLine returns the cells of a line, which the next call overwrites.
func (d *dialect) splitLine(line string) (_ []string, err error) {
	if d.delimiter == ' ' && strings.IndexByte(line, '"') < 0 {
		d.cells = appendWords(d.cells[:0], line, false)
		return d.cells, nil
	}
	if d.records == nil {
		d.buffer = bufio.NewReader(&d.source)
		d.records = csv.NewReader(d.buffer)
		d.records.Comma, d.records.FieldsPerRecord, d.records.ReuseRecord = d.delimiter, -1, true
	}
	// Only a quote needs the spaces before it removed; with tabs, that would drop empty cells.
	d.records.TrimLeadingSpace = d.delimiter == ' ' || d.delimiter != '\t' && strings.Contains(line, ` "`)
	d.source.Reset(strings.TrimRight(line, " "))
	d.buffer.Reset(&d.source)
	cells, err := d.records.Read()
	if parseError, ok := errors.AsType[*csv.ParseError](err); ok {
		return nil, parseError.Err // its line number is relative
	}
	return cells, err
}

// measureSign returns 1 if text starts with a minus sign. It compiles to no branch, which random spins would defeat.
func measureSign(text string) int {
	if text[0] == '-' {
		return 1
	}
	return 0
}

// splitPlainLine is a shortcut for splitLine, three times as fast, for a line without quotes. A row that it does not
// split into the expected number of cells goes to splitLine.
func (d *dialect) splitPlainLine(line string) []string {
	cells, delimiter := d.cells[:0], byte(d.delimiter)
	for line != "" {
		end := 1 + measureSign(line)
		if end >= len(line) || line[end] != delimiter || line[end-1] == delimiter {
			if end = strings.IndexByte(line, delimiter); end < 0 {
				end = len(line)
			}
		}
		if end > 0 || delimiter != ' ' {
			cells = append(cells, line[:end])
		}
		line = line[min(end+1, len(line)):]
	}
	d.cells = cells
	return cells
}

// appendWords splits text at white space and brackets, and at commas if it is a list. A minus sign after a number
// starts the next, as in Fortran's fixed-width "-1-1 1". It stops once a row is too long.
func appendWords(words []string, text string, isList bool) []string {
	start := 0
	for end := 0; end < len(text) && len(words) <= MaxRowLength; end++ {
		switch c := text[end]; {
		case isDigit(c):
		case c <= ' ' || c|0x20 == '{' || c|0x20 == '}' || isList && (c == ',' || c == '(' || c == ')'):
			if end > start {
				words = append(words, text[start:end])
			}
			start = end + 1
		case c == '-' && end > start && isDigit(text[end-1]) && text[start] <= '9' && !isDate(text[start:]):
			words = append(words, text[start:end])
			start = end
		}
	}
	if start < len(text) {
		words = append(words, text[start:])
	}
	return words
}

// isDate reports whether text starts like 2026-03-01.
func isDate(text string) bool {
	return len(text) >= 10 && text[4] == '-' && text[7] == '-' && strings.Trim(text[:4], "0123456789") == ""
}

// appendItems appends the items of a cell that holds a list or a string of values, or else the cell itself.
func (d *dialect) appendItems(items []string, cell string) []string {
	cell = strings.TrimSpace(cell)
	if len(cell) == d.stringLength && cell != "" && len(cell) <= MaxRowLength && d.isValueString(cell) {
		return slices.AppendSeq(items, strings.SplitSeq(cell, ""))
	}
	extended := appendWords(items, cell, true)
	list := extended[len(items):]
	if len(list) >= 4 || len(list) >= 2 && strings.ContainsAny(cell, " [") {
		if d.isNumber(list[0]) && d.isNumber(list[1]) && d.isNumber(list[len(list)-1]) {
			return extended
		}
	}
	return append(items, cell)
}

// parseSymbol returns the value of +, -, T or F.
func (d *dialect) parseSymbol(cell string) (value float32, ok bool) {
	if cell = strings.TrimSpace(cell); !d.hasSymbols || len(cell) != 1 {
		return 0, false
	}
	index := strings.IndexByte("-F+T", cell[0])
	return [...]float32{0, -1, 0, 1, 1}[index+1], index >= 0
}

func (d *dialect) isNumber(cell string) bool {
	_, isSymbol := d.parseSymbol(cell)
	return isSymbol || !math.IsNaN(float64(parseDecimal(cell)))
}

func isMissing(cell string) bool { return missingPattern().MatchString(strings.TrimSpace(cell)) }

// parseCell implements Row.Cell.
func (d *dialect) parseCell(cell string) any {
	if value, isSymbol := d.parseSymbol(cell); isSymbol {
		return float64(value)
	}
	if value := ParseNumber(cell); value-value == 0 {
		return value
	}
	if isMissing(cell) {
		return nil
	}
	return strings.ToValidUTF8(strings.Clone(strings.TrimSpace(cell)), "\ufffd")
}

// parseValues fills values from cells. It remembers the last two long cells, since most files have no others.
func (d *dialect) parseValues(values []float32, cells []string) {
	recent, recentValues := [2]string{"0", "1"}, [2]float32{0, 1}
	for i, cell := range cells[:len(values)] {
		switch length := len(cell); {
		case length > 0 && length == 1+measureSign(cell) && isDigit(cell[length-1]):
			values[i] = float32(int(cell[length-1]-'0') * (3 - 2*length))
		case cell == recent[0]:
			values[i] = recentValues[0]
		case cell == recent[1]:
			values[i] = recentValues[1]
		default:
			value, isSymbol := float32(0), false
			if d.hasSymbols {
				value, isSymbol = d.parseSymbol(cell)
			}
			if !isSymbol {
				value = parseDecimal(cell)
			}
			values[i], recent, recentValues = value, [2]string{recent[1], cell}, [2]float32{recentValues[1], value}
		}
	}
}
