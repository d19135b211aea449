package artifacts

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
)

const fieldsFormat = "fields 1"

// Fields has a row for each place of each snapshot, with the values of some operators there.
type Fields struct {
	Chain     []int32
	Sweep     []int64
	Positions [][]int32
	Names     []string
	Values    [][]float32
}

// Parquet writes the fields.
func (f Fields) Parquet() ([]byte, error) {
	columns := []column{newColumn("chain", parquet.Types.Int32, nil, f.Chain, nil), newColumn("sweep", parquet.Types.Int64, nil, f.Sweep, nil)}
	for axis, positions := range f.Positions {
		columns = append(columns, newColumn("xyzw"[axis:axis+1], parquet.Types.Int32, nil, positions, nil))
	}
	for k, name := range f.Names {
		columns = append(columns, newColumn(name, parquet.Types.Float, nil, f.Values[k], nil))
	}
	return writeParquet(columns, len(f.Chain)*(8+4*len(columns))+4096, formatKey, fieldsFormat)
}

// EncodeNumPyHeader returns what precedes the little-endian float32 values of an array of two axes or more, in version
// 1.0 of the .npy format. Its length is a multiple of 64.
func EncodeNumPyHeader(shape []int) []byte {
	header := fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%s), }", Join(shape, ", "))
	header += strings.Repeat(" ", -(len(header)+11)&63) + "\n"
	return append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header...)
}

// ViewFloats returns the float32 values that share their memory with content, such as the body of a .npy file.
func ViewFloats(content []byte) []float32 { return arrow.GetData[float32](content) }
