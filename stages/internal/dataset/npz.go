package dataset

import (
	"archive/zip"
	"fmt"
	"io"
	"strings"
	"sync"
)

// Member is an array of a .npz file, which is decompressed when Read is first called.
type Member struct {
	ByteCount uint64
	Read      func() (*Array, error)
}

func (o *Opener) readMembers(name string, content *io.SectionReader) (map[string]Member, error) {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return nil, err
	}
	members := map[string]Member{}
	for _, entry := range archive.File {
		if key, isArray := strings.CutSuffix(entry.Name, ".npy"); isArray {
			members[key] = Member{entry.UncompressedSize64, sync.OnceValues(func() (array *Array, _ error) {
				data, err := o.extractEntry(content, entry)
				if err == nil {
					array, err = readArray(name+": "+key, data)
				}
				if err != nil {
					return nil, fmt.Errorf("%s: %s: %w", name, key, err)
				}
				return array, nil
			})}
		}
	}
	if len(members) == 0 {
		return nil, newFormatError("PyTorch, Excel or other zip")
	}
	return members, nil
}

func (o *Opener) extractEntry(content *io.SectionReader, entry *zip.File) (*io.SectionReader, error) {
	// A large stored entry is read in situ, without verifying its checksum.
	if entry.Method == zip.Store && entry.UncompressedSize64 > 1<<28 {
		offset, err := entry.DataOffset()
		return io.NewSectionReader(content, offset, min(int64(entry.UncompressedSize64), content.Size()-offset)), err
	}
	stream, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = stream.Close() }()
	return o.spoolStream(stream)
}
