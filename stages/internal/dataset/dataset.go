// Package dataset reads NumPy, text and Parquet files as typed tables and arrays. It knows nothing of lattices.
package dataset

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"blockspin/artifacts"
)

// MaxRowLength is the maximum number of values in a row.
const MaxRowLength = 1 << 24

// ErrStop ends a scan early when the visitor returns it. Scan returns it too.
var ErrStop = errors.New("scan stopped")

// Row is one row of a Table. The next row overwrites it.
type Row struct {
	// Values is nil if the row was skipped. Text and missing values are NaN.
	Values []float32
	// Cell returns a value at full precision: a float64, a string, or nil if it is missing.
	Cell func(column int) any
	// Index is the line number in a text file, and otherwise the zero-based row index in C order.
	Index int
	// StartsBlock is set after an empty line, a comment or an annotation such as "step 100".
	StartsBlock bool
	// Attributes holds the latest value of each "name = number" in those lines.
	Attributes map[string]float64
}

// Table is a sequence of rows of Width values. A list in a cell counts as one column for each item.
type Table struct {
	Width int
	// Names is nil without a header.
	Names []string
	// IsText marks the columns that are not numeric.
	IsText map[int]bool
	// Scan visits every row, and decodes the values of at least about one in stride.
	Scan func(stride int, visit func(*Row) error) error
	// Locate describes the position of a value for an error message, given a Row.Index.
	Locate func(index, column int) string
}

// File holds exactly one of a table, an array, or the arrays of a .npz file.
type File struct {
	Table   *Table
	Array   *Array
	Members map[string]Member
}

// Opener keeps one file open at a time, so that several passes over a compressed file decompress it once.
type Opener struct {
	// SkipRows is the number of leading lines of a text file to ignore.
	SkipRows int

	path, name string
	file       *File
	handles    []*os.File
}

// Close closes the current file and deletes its temporary files.
func (o *Opener) Close() {
	for index, handle := range o.handles {
		_ = handle.Close() // nothing that was written is kept
		if index > 0 {
			_ = os.Remove(handle.Name()) // Windows refuses this while the file is open
		}
	}
	*o = Opener{SkipRows: o.SkipRows}
}

// Open detects the format of the file at path from its first bytes. Messages call the file name.
func (o *Opener) Open(path, name string) (*File, error) {
	if o.file != nil && o.path == path && o.name == name {
		return o.file, nil
	}
	o.Close()
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file; for the files in a directory, write %[1]s/*", name)
	}
	handle, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	o.path, o.name, o.handles = path, name, []*os.File{handle}
	if o.file, err = o.readFile(name, io.NewSectionReader(handle, 0, info.Size())); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return o.file, nil
}

const (
	npyMagic     = "\x93NUMPY"
	zipMagic     = "PK\x03\x04"
	parquetMagic = "PAR1"
	gzipMagic    = "\x1f\x8b"
)

var unsupportedFormats = map[string]string{
	"\x89HDF": "HDF5", "MATLAB": "MATLAB", "\xd0\xcf\x11\xe0": "Excel", "\x89PNG": "PNG",
	"\x80\x02": "pickle", "\x80\x03": "pickle", "\x80\x04": "pickle", "\x80\x05": "pickle",
	"BZh": "bzip2", "\xfd7zXZ": "xz", "\x28\xb5\x2f\xfd": "Zstandard",
}

func newFormatError(format string) error {
	return fmt.Errorf("there is no reader for %s files; convert it to .npy, .npz, text or Parquet in a script stage, "+
		"and name that stage in from. docs/import.md shows how, with the HDF5 converter docs/hdf5_to_npz.py", format)
}

func (o *Opener) readFile(name string, content *io.SectionReader) (*File, error) {
	prefix := make([]byte, 8)
	_, _ = content.ReadAt(prefix, 0) // a shorter file is text
	hasMagic := func(magic string) bool { return strings.HasPrefix(string(prefix), magic) }
	isCompressed := hasMagic(gzipMagic)
	openStream := func() (io.Reader, error) {
		stream := io.NewSectionReader(content, 0, content.Size())
		if isCompressed {
			return gzip.NewReader(bufio.NewReaderSize(stream, 1<<16))
		}
		return stream, nil
	}
	stream, err := openStream()
	if err != nil {
		return nil, err
	}
	_, _ = io.ReadFull(stream, prefix) // the format's reader reports the error
	for magic, format := range unsupportedFormats {
		if hasMagic(magic) {
			return nil, newFormatError(format)
		}
	}
	file := &File{}
	switch {
	case !hasMagic(npyMagic) && !hasMagic(zipMagic) && !hasMagic(parquetMagic):
		file.Table, err = readText(name, o.SkipRows, openStream)
		return file, err
	case o.SkipRows > 0:
		return nil, errors.New("skip_rows applies only to text files")
	case isCompressed:
		if content, err = o.spoolStream(io.MultiReader(bytes.NewReader(prefix), stream)); err != nil {
			return nil, err
		}
	}
	switch {
	case hasMagic(npyMagic):
		file.Array, err = readArray(name, content)
	case hasMagic(zipMagic):
		file.Members, err = o.readMembers(name, content)
	default:
		file.Table, err = readParquet(name, content)
	}
	return file, err
}

// spoolStream gives random access to a stream: in memory up to 16 MiB, and otherwise in a temporary file.
func (o *Opener) spoolStream(stream io.Reader) (*io.SectionReader, error) {
	const maxInMemory = 1 << 24
	prefix, err := io.ReadAll(io.LimitReader(stream, maxInMemory))
	if err != nil || len(prefix) < maxInMemory {
		return io.NewSectionReader(bytes.NewReader(prefix), 0, int64(len(prefix))), err
	}
	handle, err := os.CreateTemp("", "blockspin-*")
	if err != nil {
		return nil, err
	}
	o.handles = append(o.handles, handle)
	_ = os.Remove(handle.Name()) // on Unix, a killed process then leaves nothing behind
	size, err := io.Copy(handle, io.MultiReader(bytes.NewReader(prefix), stream))
	return io.NewSectionReader(handle, 0, size), err
}

func readParquet(name string, content *io.SectionReader) (*Table, error) {
	source, err := artifacts.OpenForeignTable(content, MaxRowLength)
	if err != nil {
		return nil, err
	}
	table := &Table{Width: len(source.Names), Names: source.Names, IsText: source.IsText}
	table.Locate = func(index, column int) string {
		return fmt.Sprintf("%s, row %d, column %s", name, index+1, source.Names[column])
	}
	table.Scan = func(_ int, visit func(*Row) error) error {
		row := &Row{Index: -1, Values: make([]float32, table.Width), Cell: source.GetCell}
		return source.ScanRows(name, func(numbers []float64) error {
			for column, number := range numbers {
				row.Values[column] = float32(number)
			}
			row.Index++
			return visit(row)
		})
	}
	return table, nil
}
