package artifacts

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"time"
)

const archiveFormat = 1

// The parts of an archive's payload. A restored directory has the first two as they are.
const (
	SpecDirectory    = "spec"
	ResultsDirectory = "results"
	storeDirectory   = "store"
	recordsFile      = storeDirectory + "/records.jsonl"
	indexFile        = "archive.json"
	readmeFile       = "README.md"
)

// Index says how to put an archive back to work. Its paths are those of the payload.
type Index struct {
	Format    int      `json:"format"`
	Spec      string   `json:"spec"`
	Overrides []string `json:"overrides,omitempty"`
	// Directories are those that the spec names, which may be empty.
	Directories []string `json:"folders,omitempty"`
	// Date is the run's and never the clock's, so that the same results give the same archive.
	Date time.Time      `json:"date"`
	Keys map[string]Key `json:"keys"`
}

// ArchiveWriter streams files into an archive, which appears only when Finish succeeds.
type ArchiveWriter struct {
	bag   *bagWriter
	index Index
	held  map[Digest]bool
	// Omitted counts the units' files that are left out, and that a run can make again.
	Omitted int
}

// CreateArchive begins a directory or, for a name that ends in .zip, a zip with the directory top in it.
func CreateArchive(ctx context.Context, to, top string, index Index) (*ArchiveWriter, error) {
	index.Format = archiveFormat
	bag, err := createBag(ctx, to, top, index.Date)
	return &ArchiveWriter{bag: bag, index: index, held: map[Digest]bool{}}, err
}

// Discard removes an unfinished archive.
func (w *ArchiveWriter) Discard() { w.bag.discard() }

// Add writes a file.
func (w *ArchiveWriter) Add(name string, content []byte) error {
	digest, err := w.bag.add(name, bytes.NewReader(content))
	w.held[digest] = true
	return err
}

// Copy writes the file at path, which must have the digest, and returns its size.
func (w *ArchiveWriter) Copy(name, path string, expected Digest) (int64, error) {
	f, err := os.Open(path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = f.Close() }()
	digest, err := w.bag.add(name, f)
	if w.held[digest] = true; err == nil && digest != expected {
		err = fmt.Errorf("%s has changed or is damaged", path)
	}
	return w.bag.sizes[name], err
}

// AddStore writes the records that the index rests on, and those of their files that the archive
// does not hold under another name yet. A unit's files are left out if omit says so or they are gone.
func (w *ArchiveWriter) AddStore(s *Store, omit func(unit *Record) bool) error {
	keys, _, err := s.listReachable([]*Experiment{{Keys: w.index.Keys}})
	if err != nil {
		return err
	}
	stages, omitted := map[Key]bool{}, map[Digest]bool{}
	for _, key := range w.index.Keys {
		stages[key] = true
	}
	var lines bytes.Buffer
	for _, key := range slices.SortedFunc(maps.Keys(keys), func(a, b Digest) int { return bytes.Compare(a[:], b[:]) }) {
		record, err := s.Record(Key(key))
		if record == nil {
			return errors.Join(err, newLostError(s.RecordPath(Key(key))))
		}
		_ = json.NewEncoder(&lines).Encode(record) // it was JSON
		for _, name := range slices.Sorted(maps.Keys(record.Files)) {
			digest, isUnit := record.Files[name], !stages[Key(key)]
			if omitted[digest] = true; w.held[digest] || isUnit && omit(record) {
				continue
			}
			_, err := w.Copy(storeDirectory+"/"+objectName(digest), s.Path(digest), digest)
			if _, gone := os.Stat(s.Path(digest)); err != nil && (!isUnit || !errors.Is(gone, fs.ErrNotExist)) {
				return errors.Join(err, s.reportDamage(damageReport{Objects: []Digest{digest}}))
			}
		}
	}
	maps.DeleteFunc(omitted, func(d Digest, _ bool) bool { return w.held[d] })
	w.Omitted = len(omitted)
	return w.Add(recordsFile, lines.Bytes())
}

// Finish describes the archive, moves it into place, and counts its payload.
func (w *ArchiveWriter) Finish(about About) (FileCount, error) {
	index, err := json.MarshalIndent(w.index, "", " ")
	if err == nil {
		err = errors.Join(w.Add(indexFile, index), w.Add(readmeFile, about.readme(w.index, w.Omitted)))
	}
	if err == nil {
		err = w.Add(crateFile, about.crate(w.index, w.bag))
	}
	if err == nil {
		err = w.bag.finish(about.Program)
	}
	return w.bag.payload, err
}
