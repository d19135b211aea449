package artifacts

import (
	"errors"

	"github.com/apache/arrow-go/v18/parquet"
)

const (
	shardFormat = "shard 1"
	layoutKey   = "blockspin.layout"
)

// Spins is one snapshot, bit-packed.
type Spins = parquet.ByteArray

// Shard is a run of whole snapshots, one a row.
type Shard struct {
	// Layout is JSON that names the model and says how to unpack the spins.
	Layout string
	Chain  []int32
	Sweep  []int64
	Spins  []Spins
	// Labels, if it is set, is written as further columns. They are for other programs, and not read back.
	Labels *Table
}

// Parquet writes the shard.
func (s *Shard) Parquet() ([]byte, error) {
	columns := []column{
		newColumn("chain", parquet.Types.Int32, nil, s.Chain, nil),
		newColumn("sweep", parquet.Types.Int64, nil, s.Sweep, nil),
		newColumn("spins", parquet.Types.ByteArray, nil, s.Spins, nil),
	}
	if s.Labels != nil {
		columns = append(columns, s.Labels.columns()...)
	}
	return writeParquet(columns, len(s.Spins)*(len(s.Spins[0])+17)+4096, formatKey, shardFormat, layoutKey, s.Layout)
}

// ReadShard reads what Shard.Parquet wrote.
func ReadShard(content []byte) (*Shard, error) {
	r, err := openParquet(content, shardFormat)
	if err != nil {
		return nil, err
	}
	chain, _, chainErr := readColumn[int32](r, 0)
	sweep, _, sweepErr := readColumn[int64](r, 1)
	spins, _, spinsErr := readColumn[Spins](r, 2)
	return &Shard{parquetMetadata(r, layoutKey), chain, sweep, spins, nil}, errors.Join(chainErr, sweepErr, spinsErr)
}

// Truncate keeps the first n snapshots.
func (s *Shard) Truncate(n int) { s.Chain, s.Sweep, s.Spins = s.Chain[:n], s.Sweep[:n], s.Spins[:n] }

// Add appends a snapshot.
func (s *Shard) Add(chain int32, sweep int64, spins Spins) {
	s.Chain, s.Sweep, s.Spins = append(s.Chain, chain), append(s.Sweep, sweep), append(s.Spins, spins)
}
