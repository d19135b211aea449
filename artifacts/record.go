package artifacts

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Files names the files of a result.
type Files map[string]Digest

// Digest stands for all of the files.
func (f Files) Digest() Digest {
	text, _ := json.Marshal(f) // cannot fail for this type, and sorts the names
	return DigestOf(text)
}

// Record says what a recipe gave. It is written after its files, and outlives them.
type Record struct {
	Recipe json.RawMessage `json:"recipe"`
	Files  Files           `json:"files"`
	// Sizes has the size in bytes of each file of a unit, so that a truncated one is found without reading it.
	Sizes map[string]int64 `json:"sizes,omitempty"`
	// Units are the records that a stage's result was reduced from.
	Units []Key `json:"units,omitempty"`
	// Kernels names the family of vector kernels that computed it.
	Kernels string `json:"kernels,omitempty"`
	// Device describes the accelerator that computed a stage, if any.
	Device string `json:"device,omitempty"`
	// Failure, if set, is why a stage has no result, where that follows from its recipe alone.
	Failure string `json:"failure,omitempty"`
	// Evidence is a Parquet table of the measurements that led to Failure, if there is one.
	Evidence []byte `json:"evidence,omitempty"`
}

// Record returns the record of a key, or nil if there is none.
func (s *Store) Record(k Key) (*Record, error) { return readJSON[Record](s.RecordPath(k)) }

// PutRecord stores a record under its recipe's key.
func (s *Store) PutRecord(r *Record) error {
	return s.writeJSON(s.path(records, DigestOf(r.Recipe)), r)
}

// DeleteRecord removes the record of a key.
func (s *Store) DeleteRecord(k Key) error { return os.RemoveAll(s.RecordPath(k)) }

// Identity tells apart the experiments that share a store.
type Identity struct {
	// Spec is the path of the spec, relative to the store.
	Spec      string   `json:"spec"`
	Overrides []string `json:"overrides,omitempty"`
}

// SpecPath is the path of an experiment's spec from the working directory.
func (s *Store) SpecPath(id Identity) string {
	if filepath.IsAbs(id.Spec) {
		return id.Spec
	}
	return filepath.Join(s.root, id.Spec)
}

// DescribeIdentity returns the arguments of the experiment's run.
func (s *Store) DescribeIdentity(id Identity) string {
	return strings.Join(append([]string{s.SpecPath(id)}, id.Overrides...), " --set ")
}

// Experiment is what a spec needed when it last ran, which gc keeps.
type Experiment struct {
	Identity
	// Keys maps its instances to the keys that they had when they last finished.
	Keys map[string]Key `json:"keys"`
	// Unfinished is when the first of its runs began that have not been completed.
	Unfinished time.Time `json:"unfinished,omitzero"`
}

func (id Identity) digest() Digest {
	text, _ := json.Marshal(id) // plain data
	return DigestOf(text)
}

// ExperimentPath is where an experiment's entry lies.
func (s *Store) ExperimentPath(id Identity) string { return s.path(experiments, id.digest()) }

// RecordPath is where the record of a key lies.
func (s *Store) RecordPath(k Key) string { return s.path(records, Digest(k)) }

// Experiment returns nil for one that has not run.
func (s *Store) Experiment(id Identity) (*Experiment, error) {
	return readJSON[Experiment](s.ExperimentPath(id))
}

// PutExperiment replaces an experiment's entry.
func (s *Store) PutExperiment(e *Experiment) error {
	return s.writeJSON(s.ExperimentPath(e.Identity), e)
}

// Experiments lists the sound entries. The error names the others.
func (s *Store) Experiments() (all []*Experiment, err error) {
	err = s.walkFiles(experiments, func(path string, _ Digest, _ fs.FileInfo) error {
		e, err := readJSON[Experiment](path)
		if e != nil {
			all = append(all, e)
		}
		return err
	})
	return all, err
}

// Checkpoint returns the saved progress of an unfinished unit, or nil.
func (s *Store) Checkpoint(k Key) ([]byte, error) {
	return readChecksummed(s.path(checkpoints, Digest(k)))
}

// PutCheckpoint replaces a unit's saved progress.
func (s *Store) PutCheckpoint(k Key, content []byte) error {
	return s.write(s.path(checkpoints, Digest(k)), appendChecksum(content))
}

// DropCheckpoint removes a unit's saved progress.
func (s *Store) DropCheckpoint(k Key) error { return os.RemoveAll(s.path(checkpoints, Digest(k))) }

// GetRunCache returns what PutRunCache last stored for an experiment, or nil.
func (s *Store) GetRunCache(id Identity) []byte {
	content, _ := readChecksummed(s.path(receipts, id.digest())) // a run can do without
	return content
}

// PutRunCache stores a runner's note that lets it skip a run. Any program may pass over it.
func (s *Store) PutRunCache(id Identity, content []byte) error {
	return s.WithoutSync().write(s.path(receipts, id.digest()), appendChecksum(content))
}

// appendChecksum appends a line with the content's digest.
func appendChecksum(content []byte) []byte { return slices.Concat(content, formatChecksum(content)) }

func formatChecksum(content []byte) []byte { return []byte("\n" + DigestOf(content).String() + "\n") }

func readChecksummed(path string) ([]byte, error) {
	sealed, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	end := max(len(sealed)-2*len(Digest{})-2, 0)
	if !bytes.Equal(sealed[end:], formatChecksum(sealed[:end])) {
		return nil, newLostError(path)
	}
	return sealed[:end], nil
}

func (s *Store) writeJSON(path string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.write(path, appendChecksum(text))
}

func readJSON[T any](path string) (*T, error) {
	text, err := readChecksummed(path)
	if text == nil {
		return nil, err
	}
	value := new(T)
	if json.Unmarshal(text, value) != nil {
		return nil, newLostError(path)
	}
	return value, nil
}
