package simd

import (
	"math"
	"sync"
	"unsafe"
)

// Form says how Multiply takes its arguments.
type Form uint8

// Forms combine with |.
const (
	TransposeA Form = 1 << iota
	TransposeB
	Accumulate
)

// A block of B stays in the level-2 cache while strips of A pass through level 1.
const (
	tileRows   = 6
	blockDepth = 1024
	blockCols  = 192
	// With fewer rows of A, copying B into panels costs more than it saves.
	packingRows = 96
)

// tile is the argument of the innermost kernel. Strides are in bytes.
type tile struct {
	a, b, c                          *float32
	aStride, aStep, bStride, cStride int
	rows, cols, depth, accumulate    int
	// ahead leads from rows 0 and 3 of A to two rows of the next strip, to be prefetched.
	ahead int
}

type workspace struct {
	tile    tile
	panels  []float32
	flipped Matrix
	touched uint32 // keeps touch from being optimized away
}

var workspaces = sync.Pool{New: func() any { return &workspace{panels: make([]float32, blockDepth*blockCols)} }}

// Multiply sets c to the product of a and b.
func Multiply(c, a, b Matrix, form Form) {
	depth, rows := a.Cols, a.Rows
	if form&TransposeA != 0 {
		depth, rows = rows, depth
	}
	bDepth, cols := b.Rows, b.Cols
	if form&TransposeB != 0 {
		bDepth, cols = cols, bDepth
	}
	if rows != c.Rows || cols != c.Cols || depth != bDepth || depth == 0 {
		panic("simd: the matrices' shapes do not match")
	}
	_, _ = c.Data[(rows-1)*c.Stride+padded(cols)-1], a.Row(a.Rows-1)

	if form&^Accumulate == TransposeB && cols <= 2 {
		multiplyByDots(c, a, b, form&Accumulate != 0)
		return
	}
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	for k := 0; k < depth; k += blockDepth {
		t := &w.tile
		t.depth, t.accumulate = min(blockDepth, depth-k), k+int(form&Accumulate)
		slab, stride, step := w.slabOf(a, form, k)
		t.aStride, t.aStep, t.cStride = 4*stride, 4*step, 4*c.Stride
		for j := 0; j < cols; j += blockCols {
			block := c.ColRange(j, min(blockCols, cols-j))
			w.multiplyBlock(block, slab, stride, w.panelsOf(b, form, k, j, block))
		}
	}
}

// multiplyByDots serves results so narrow that a tile would be mostly padding.
func multiplyByDots(c, a, b Matrix, accumulate bool) {
	for i := range c.Rows {
		row := c.Row(i)
		if !accumulate {
			clear(row)
		}
		for j := range row {
			row[j] += Dot(a.Row(i), b.Row(j))
		}
	}
}

// slabOf returns A from column k on, with the distances between its rows and its columns.
func (w *workspace) slabOf(a Matrix, form Form, k int) (data []float32, stride, step int) {
	if form&TransposeA == 0 {
		return a.Data[k:], a.Stride, 1
	}
	a = a.RowRange(k, w.tile.depth)
	if a.Rows*a.Cols <= 1<<14 {
		return a.Data, 1, a.Stride
	}
	w.flipped.Resize(a.Cols, a.Rows)
	Transpose(w.flipped, a)
	return w.flipped.Data, w.flipped.Stride, 1
}

// panels locates the column panels of a block of B.
type panels struct {
	data         []float32
	stride, step int // between rows, and between panels for each column
}

func (w *workspace) panelsOf(b Matrix, form Form, k, j int, c Matrix) panels {
	depth, width := w.tile.depth, active.tileCols
	if form&TransposeB == 0 {
		b = b.RowRange(k, depth).ColRange(j, padded(c.Cols))
		if c.Rows < packingRows {
			_ = b.Row(depth - 1)
			return panels{b.Data, b.Stride, 1}
		}
		for i := range depth {
			if i%16 == 0 {
				w.touch(b.RowRange(i, min(16, depth-i)))
			}
			for col, row := 0, b.Row(i); col < len(row); col += width {
				copy(w.panels[col*depth+i*width:][:width], row[col:])
			}
		}
		return panels{w.panels, width, depth}
	}
	for col := 0; col < c.Cols; col += width {
		n := min(width, c.Cols-col)
		panel := Matrix{depth, n, width, w.panels[col*depth:][:depth*width]}
		if n%16 != 0 {
			clear(panel.Data)
		}
		Transpose(panel, b.RowRange(j+col, n).ColRange(k, depth))
	}
	return panels{w.panels, width, depth}
}

// touch reads one number of each cache line, in a loop so tight that the misses overlap.
func (w *workspace) touch(m Matrix) {
	var bits uint32
	for col := 0; col < m.Cols; col += 16 {
		for i := col; i < m.Rows*m.Stride; i += m.Stride {
			bits |= math.Float32bits(m.Data[i])
		}
	}
	w.touched = bits
}

func (w *workspace) multiplyBlock(c Matrix, a []float32, aStride int, b panels) {
	t, cols := &w.tile, padded(c.Cols)
	t.bStride = 4 * b.stride
	for i := 0; i < c.Rows; i += t.rows {
		t.rows, t.a = min(tileRows, c.Rows-i), &a[i*aStride]
		if left := c.Rows - i; left == 7 || left == 8 {
			t.rows = 4 // one or two rows alone would leave the multipliers idle
		}
		for j := 0; j < cols; j += active.tileCols {
			t.cols, t.b, t.c = min(active.tileCols, cols-j), &b.data[j*b.step], &c.Data[i*c.Stride+j]
			t.ahead = (t.rows + j/64%3) * t.aStride
			active.tile(t)
		}
	}
}

func tileGo(t *tile) {
	at := func(p *float32, bytes int) *float32 { return (*float32)(unsafe.Add(unsafe.Pointer(p), bytes)) }
	for i := range t.rows {
		a, c := at(t.a, i*t.aStride), unsafe.Slice(at(t.c, i*t.cStride), t.cols)
		if t.accumulate == 0 {
			clear(c)
		}
		for j := 0; j < t.cols; j += 8 {
			var s0, s1, s2, s3, s4, s5, s6, s7 float32
			for k := range t.depth {
				x, b := *at(a, k*t.aStep), (*[8]float32)(unsafe.Pointer(at(t.b, k*t.bStride+4*j)))
				s0, s1, s2, s3 = s0+x*b[0], s1+x*b[1], s2+x*b[2], s3+x*b[3]
				s4, s5, s6, s7 = s4+x*b[4], s5+x*b[5], s6+x*b[6], s7+x*b[7]
			}
			addScaledGo(c[j:j+8], []float32{s0, s1, s2, s3, s4, s5, s6, s7}, 1)
		}
	}
}
