package dataset

import (
	"errors"
	"fmt"
	"slices"

	"blockspin/artifacts"
	"blockspin/stages/internal/simd"
)

const (
	// FortranBlockBytes is the size of the blocks in which an array in Fortran order is transposed.
	FortranBlockBytes = 32 << 20
	blockBytes        = 1 << 18
)

// CountItems returns the product of the lengths in shape.
func CountItems(shape []int) int {
	count := 1
	for _, length := range shape {
		count *= length
	}
	return count
}

// ReverseShape returns a reversed copy of shape.
func ReverseShape(shape []int) []int {
	reversed := slices.Clone(shape)
	slices.Reverse(reversed)
	return reversed
}

// transposeIndex converts a flat index in C order to the same item's index in Fortran order.
func transposeIndex(index int, shape []int) (transposed int) {
	for _, length := range slices.Backward(shape) {
		transposed, index = transposed*length+index%length, index/length
	}
	return transposed
}

// Transpose returns a view with the axes in reverse order.
func (a Array) Transpose() *Array {
	a.Name, a.Shape, a.isFortran = a.Name+".T", ReverseShape(a.Shape), !a.isFortran
	return &a
}

// ViewRows returns a table with one row for each index of the first leadRank axes, visited in storage order.
func (a *Array) ViewRows(leadRank int) *Table {
	width, reversedLead := CountItems(a.Shape[leadRank:]), ReverseShape(a.Shape[:leadRank])
	scan := func(stride int, visit func(*Row) error) (err error) {
		reader := a.newRowReader(leadRank)
		row := &Row{Cell: func(column int) any { return a.decodeCell(reader.current[column*reader.columnStep:]) }}
		for index := 0; index < reader.rowCount && err == nil; index++ {
			row.Values, row.Index = nil, index
			if a.isFortran {
				row.Index = transposeIndex(index, reversedLead)
			}
			if index/reader.chunkRows%stride == 0 {
				row.Values, err = reader.readRow(index)
			}
			if err == nil {
				err = visit(row)
			}
		}
		return err
	}
	return &Table{Width: width, Scan: scan, Locate: func(index, column int) string {
		indices := make([]int, len(a.Shape))
		for axis := range indices {
			indices[axis] = (index*width + column) / CountItems(a.Shape[axis+1:]) % a.Shape[axis]
		}
		return fmt.Sprintf("%s[%s]", a.Name, artifacts.Join(indices, ", "))
	}}
}

// JoinRows returns a table whose row i holds left[i] and then right[i].
func JoinRows(left, right *Array) (*Table, error) {
	if len(left.Shape) == 0 || len(right.Shape) == 0 || left.Shape[0] != right.Shape[0] {
		return nil, fmt.Errorf("%s has shape %v and %s has shape %v; their first axes must be equal",
			left.Name, left.Shape, right.Name, right.Shape)
	}
	first, second := left.ViewRows(1), right.ViewRows(1)
	scan := func(_ int, visit func(*Row) error) error {
		reader, joined := right.newRowReader(1), &Row{}
		return first.Scan(1, func(row *Row) error {
			values, err := reader.readRow(row.Index)
			joined.Values, joined.Index = append(append(joined.Values[:0], row.Values...), values...), row.Index
			if err != nil {
				return err
			}
			return visit(joined)
		})
	}
	return &Table{Width: first.Width + second.Width, Scan: scan, Locate: func(index, column int) string {
		if column < first.Width {
			return first.Locate(index, column)
		}
		return second.Locate(index, column-first.Width)
	}}, nil
}

// ReadCells returns every cell of a table, row by row. Those of an array's table are in C order.
func (t *Table) ReadCells() (cells []any, _ error) {
	err := t.Scan(1, func(row *Row) error {
		for column := range t.Width {
			cells = append(cells, row.Cell(column))
		}
		if len(cells) > 4*MaxRowLength {
			return errors.New("a label may have at most 67,108,864 values")
		}
		return nil
	})
	return cells, err
}

// rowReader reads blocks of rows. It decodes a Fortran array in chunks of rows, since a single row would touch one
// page for each value.
type rowReader struct {
	*Array
	leadRank, rowCount, blockRows, chunkRows int
	// rowStep and columnStep are byte strides in block, and current starts at the latest row.
	rowStep, columnStep    int
	block, current         []byte
	blockIndex, chunkIndex int
	chunk, tile            simd.Matrix
	prefetched             byte
}

func (a *Array) newRowReader(leadRank int) *rowReader {
	width := CountItems(a.Shape[leadRank:])
	r := &rowReader{Array: a, leadRank: leadRank, rowCount: CountItems(a.Shape[:leadRank]), blockIndex: -1,
		chunkIndex: -1}
	r.rowStep, r.columnStep = width*a.itemSize, a.itemSize
	r.blockRows = min(r.rowCount, max(1, blockBytes/r.rowStep))
	r.chunkRows, r.chunk = r.blockRows, simd.NewMatrix(1, width)
	if a.isFortran {
		r.chunkRows = min(128, r.rowCount, max(1, 1<<22/width))
		r.blockRows = min(r.rowCount, max(1, FortranBlockBytes/r.rowStep/r.chunkRows)*r.chunkRows)
		// The padding keeps columns from mapping to the same cache sets.
		r.rowStep, r.columnStep = a.itemSize, (r.blockRows+r.blockRows/128)*a.itemSize
		r.chunk, r.tile = simd.NewMatrix(r.chunkRows, width), simd.NewMatrix(32, r.chunkRows)
	}
	r.block = make([]byte, max(r.blockRows*r.rowStep, width*r.columnStep))
	return r
}

// readRow returns the values of the row at an index in storage order.
func (r *rowReader) readRow(index int) (_ []float32, err error) {
	first := index - index%r.blockRows
	rowCount := min(r.blockRows, r.rowCount-first)
	if first != r.blockIndex && !r.isFortran {
		err = r.readItems(r.block[:rowCount*r.rowStep], first*r.chunk.Cols)
	}
	for column := 0; first != r.blockIndex && r.isFortran && column < r.chunk.Cols && err == nil; column++ {
		item := transposeIndex(column, r.Shape[r.leadRank:])*r.rowCount + first
		err = r.readItems(r.block[column*r.columnStep:][:rowCount*r.itemSize], item)
	}
	r.blockIndex, r.current = first, r.block[(index-first)*r.rowStep:]
	if !r.isFortran {
		r.decodeValues(r.chunk.Row(0), r.current)
		return r.chunk.Row(0), err
	}
	if start := index - index%r.chunkRows; start != r.chunkIndex {
		r.chunkIndex = start
		r.transposeChunk(r.block[(start-first)*r.rowStep:], min(r.chunkRows, r.rowCount-start))
	}
	return r.chunk.Row(index % r.chunkRows), err
}

func (r *rowReader) transposeChunk(items []byte, rowCount int) {
	for first := 0; first < r.chunk.Cols; first += r.tile.Rows {
		tile := r.tile.RowRange(0, min(r.tile.Rows, r.chunk.Cols-first)).ColRange(0, rowCount)
		// Loading one byte of each cache line in a tight loop lets the cache misses overlap.
		for offset := 0; offset < rowCount*r.itemSize; offset += 64 {
			for i := range tile.Rows {
				r.prefetched |= items[(first+i)*r.columnStep+offset]
			}
		}
		for i := range tile.Rows {
			r.decodeValues(tile.Row(i), items[(first+i)*r.columnStep:])
		}
		simd.Transpose(r.chunk.ColRange(first, tile.Rows), tile)
	}
}
