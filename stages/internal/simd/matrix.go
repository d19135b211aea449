package simd

// Matrix is a row-major float32 matrix. Each row is padded to a multiple of 16 elements, and
// kernels may overwrite the padding.
type Matrix struct {
	Rows, Cols, Stride int
	Data               []float32
}

func padded(cols int) int { return (cols + 15) &^ 15 }

// Stride is the distance between rows of the given length. Rows a multiple of 512 bytes apart
// would crowd into a few sets of the cache.
func Stride(cols int) int {
	stride := padded(cols)
	if stride%128 == 0 {
		stride += 16
	}
	return stride
}

// NewMatrix returns a matrix of zeros.
func NewMatrix(rows, cols int) Matrix {
	return Matrix{rows, cols, Stride(cols), make([]float32, rows*Stride(cols))}
}

// Resize gives m a new shape and undefined contents, allocating only when it grows.
func (m *Matrix) Resize(rows, cols int) {
	if n := rows * Stride(cols); n <= cap(m.Data) {
		*m = Matrix{rows, cols, Stride(cols), m.Data[:n]}
		return
	}
	*m = NewMatrix(rows, cols)
}

// Row returns row i without its padding.
func (m Matrix) Row(i int) []float32 { return m.Data[i*m.Stride:][:m.Cols] }

// Lanes returns row i of a matrix with at least Width columns.
func (m Matrix) Lanes(i int) *Floats { return (*Floats)(m.Row(i)) }

// RowRange returns a view of n rows.
func (m Matrix) RowRange(first, n int) Matrix {
	return Matrix{n, m.Cols, m.Stride, m.Data[first*m.Stride:]}
}

// ColRange returns a view of n columns. If it is written by a product, first must be a multiple
// of 16, and the columns up to the next multiple count as padding.
func (m Matrix) ColRange(first, n int) Matrix { return Matrix{m.Rows, n, m.Stride, m.Data[first:]} }

// Transpose writes the transpose of src into dst.
func Transpose(dst, src Matrix) {
	rows, cols := src.Rows&^7, src.Cols&^3
	if cols == 0 {
		rows = 0
	}
	for i := 0; i < rows; i += 8 {
		to, from := dst.Data[i:(cols-1)*dst.Stride+i+8], src.Data[i*src.Stride:(i+7)*src.Stride+cols]
		active.transposeStrip(to, dst.Stride, from, src.Stride, cols)
	}
	for i := 0; i < src.Rows && (rows < src.Rows || cols < src.Cols); i++ {
		first := 0
		if i < rows {
			first = cols
		}
		for j, v := range src.Row(i)[first:] {
			dst.Data[(first+j)*dst.Stride+i] = v
		}
	}
}

func transposeStripGo(dst []float32, dstStride int, src []float32, srcStride, cols int) {
	for j := range cols {
		for i := range 8 {
			dst[j*dstStride+i] = src[i*srcStride+j]
		}
	}
}

// CopyFrom copies the rows of src.
func (m Matrix) CopyFrom(src Matrix) {
	for i := range src.Rows {
		copy(m.Row(i), src.Row(i))
	}
}
