package artifacts

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// formatKey holds a file's format and version, in Parquet and safetensors metadata alike.
const formatKey = "blockspin.format"

// EncodingVersion identifies the bytes that the Parquet library writes for given content. It enters keys, so that a
// record is never compared with a file that another library has encoded. Raise it when a test says that they changed.
const EncodingVersion = 2

func checkFormat(actual, expected string) error {
	if actual != expected {
		return fmt.Errorf("the file has the format %q, and this program reads %q", actual, expected)
	}
	return nil
}

// column is a Parquet column that is ready to be written.
type column struct {
	node  schema.Node
	write func(file.ColumnChunkWriter) error
}

type batchWriter[T any] interface {
	WriteBatch(values []T, defined, repeated []int16) (int64, error)
}

// newColumn takes the values of the rows where defined is 1, or of all rows if it is nil.
func newColumn[T any](name string, physical parquet.Type, logical schema.LogicalType, values []T, defined []int16) column {
	repetition := parquet.Repetitions.Optional
	if defined == nil {
		repetition = parquet.Repetitions.Required
	}
	node := schema.MustPrimitive(schema.NewPrimitiveNodeLogical(name, repetition, logical, physical, -1, -1))
	return column{node, func(w file.ColumnChunkWriter) error {
		_, err := w.(batchWriter[T]).WriteBatch(values, defined, nil)
		return errors.Join(err, w.Close())
	}}
}

// writeParquet writes one row group, and metadata given as keys and values in turn. Dictionaries
// and statistics are off because they make the library's output differ from run to run.
func writeParquet(columns []column, sizeHint int, pairs ...string) ([]byte, error) {
	var fields schema.FieldList
	for _, c := range columns {
		fields = append(fields, c.node)
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, fields, -1)
	if err != nil {
		return nil, err
	}
	meta := metadata.NewKeyValueMetadata()
	for i := 0; i < len(pairs); i += 2 {
		if err := meta.Append(pairs[i], pairs[i+1]); err != nil {
			return nil, err
		}
	}
	properties := parquet.NewWriterProperties(
		parquet.WithDictionaryDefault(false), parquet.WithStats(false), parquet.WithCreatedBy("blockspin"))
	out := bytes.NewBuffer(make([]byte, 0, sizeHint))
	w := file.NewParquetWriter(out, root, file.WithWriterProps(properties), file.WithWriteMetadata(meta))
	group, err := w.AppendRowGroupChecked()
	if err != nil {
		return nil, err
	}
	for _, c := range columns {
		chunk, err := group.NextColumn()
		if err == nil {
			err = c.write(chunk)
		}
		if err != nil {
			return nil, err
		}
	}
	err = errors.Join(group.Close(), w.Close())
	return out.Bytes(), err
}

// newReaderProperties keeps the library from copying each column whole before it copies its pages.
func newReaderProperties() *parquet.ReaderProperties {
	properties := parquet.NewReaderProperties(nil)
	properties.BufferedStreamEnabled = true
	return properties
}

// openParquet must be given only bytes whose digest was checked: the library trusts its input.
func openParquet(content []byte, format string) (*file.Reader, error) {
	r, err := file.NewParquetReader(bytes.NewReader(content), file.WithReadProps(newReaderProperties()))
	if err != nil {
		return nil, err
	}
	return r, checkFormat(parquetMetadata(r, formatKey), format)
}

func parquetMetadata(r *file.Reader, key string) string {
	if value := r.MetaData().KeyValueMetadata().FindValue(key); value != nil {
		return *value
	}
	return ""
}

type batchReader[T any] interface {
	ReadBatch(n int64, values []T, defined, repeated []int16) (int64, int, error)
}

// readColumn returns the values that are present, and for each row whether it has one.
func readColumn[T any](r *file.Reader, i int) (values []T, defined []int16, err error) {
	chunk, err := r.RowGroup(0).Column(i)
	if err != nil {
		return nil, nil, err
	}
	typed, ok := chunk.(batchReader[T])
	if !ok {
		return nil, nil, fmt.Errorf("column %s has an unexpected type", chunk.Descriptor().Name())
	}
	values, defined = make([]T, r.NumRows()), make([]int16, r.NumRows())
	_, n, err := typed.ReadBatch(r.NumRows(), values, defined, nil)
	return values[:n], defined, err
}
