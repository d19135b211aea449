package dataset

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"unsafe"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxLineBytes = 1 << 28

var (
	errLongLine = fmt.Errorf("a line may have at most %d values and %d MiB", MaxRowLength, maxLineBytes>>20)

	commentPattern          = compileLazily("^[ \t\"]*[#%!/@`]+")
	spreadsheetErrorPattern = compileLazily(`^[ "]*#(N/A|[A-Z/0]+[!?])"?([,;\t]|$)`)
)

// isComment is false for a row that starts with a spreadsheet error such as #N/A.
func isComment(line string) bool {
	return commentPattern().MatchString(line) && !spreadsheetErrorPattern().MatchString(line)
}

// countSeparators counts delimiters and runs of spaces without allocating, so that a huge line is refused quickly.
func countSeparators(line string) (count int) {
	for i := 1; i < len(line); i++ {
		if c := line[i]; c == ',' || c == ';' || c == '|' || c == '\t' || c == ' ' && line[i-1] > ',' &&
			line[i-1] != ';' {
			count++
		}
	}
	return count
}

// scanLines visits each line with its number. Line breaks inside a quoted cell do not end a line.
// The line shares the scanner's buffer, so visit must clone what it keeps.
func scanLines(open func() (io.Reader, error), visit func(number int, line string) error) error {
	stream, err := open()
	if err != nil {
		return err
	}
	scanner := bufio.NewScanner(transform.NewReader(stream, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(make([]byte, 1<<16), maxLineBytes)
	scanner.Split(newLineSplitter())
	number := 1
	for ; scanner.Scan(); number++ {
		line, first := unsafe.String(unsafe.SliceData(scanner.Bytes()), len(scanner.Bytes())), number
		quote := strings.IndexByte(line, '"')
		opensCell := quote == 0 || quote > 0 && strings.IndexByte(",;\t |", line[quote-1]) >= 0
		if opensCell && strings.Count(line, `"`)%2 == 1 && !isComment(line) {
			record := []byte(line)
			for isOpen := true; isOpen; number++ {
				if !scanner.Scan() || len(record) > maxLineBytes {
					return errors.Join(fmt.Errorf("the quote on line %d is never closed", first), scanner.Err())
				}
				record = append(append(record, '\n'), scanner.Bytes()...)
				isOpen = bytes.Count(scanner.Bytes(), []byte{'"'})%2 == 0
			}
			line = string(record)
		}
		if len(line) > MaxRowLength && countSeparators(line) > MaxRowLength {
			return fmt.Errorf("line %d: %w", first, errLongLine)
		}
		if err := visit(first, line); err != nil {
			return err
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("line %d: %w", number, errLongLine)
	}
	return scanner.Err()
}

// newLineSplitter ends a line at LF, CR, CR LF or CR CR LF. It searches each byte once, so time is linear in a line's
// length.
func newLineSplitter() bufio.SplitFunc {
	end := 0
	return func(data []byte, atEOF bool) (int, []byte, error) {
		for end < len(data) && data[end] != '\n' && data[end] != '\r' {
			window := data[end:min(len(data), end+1024)]
			window, _, _ = bytes.Cut(window, []byte{'\n'})
			window, _, _ = bytes.Cut(window, []byte{'\r'})
			end += len(window)
		}
		if len(data) == 0 || len(data) < end+3 && !atEOF {
			return 0, nil, nil
		}
		line, advance := data[:end], min(end+1, len(data))
		if bytes.HasPrefix(data[end:], []byte("\r\n")) {
			advance = end + 2
		} else if bytes.HasPrefix(data[end:], []byte("\r\r\n")) {
			advance = end + 3
		}
		end = 0
		return advance, line, nil
	}
}
