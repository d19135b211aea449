package artifacts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// walkFiles visits the files of a directory that are named by a hash, and gathers the errors.
func (s *Store) walkFiles(directory string, visit func(path string, name Digest, info fs.FileInfo) error) error {
	var errs []error
	walkErr := filepath.WalkDir(filepath.Join(s.root, directory), func(path string, entry fs.DirEntry, err error) error {
		var name Digest
		if err == nil && name.UnmarshalText([]byte(entry.Name())) == nil {
			var info fs.FileInfo
			if info, err = entry.Info(); err == nil {
				errs = append(errs, visit(path, name, info))
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	return errors.Join(append(errs, walkErr)...)
}

// FileCount counts files.
type FileCount struct{ Files, Bytes int64 }

func (t *FileCount) add(info fs.FileInfo) { t.Files, t.Bytes = t.Files+1, t.Bytes+info.Size() }

// listReachable lists the records and files that experiments rest on. It fails if it cannot tell.
func (s *Store) listReachable(all []*Experiment) (keys, digests map[Digest]bool, err error) {
	keys, digests = map[Digest]bool{}, map[Digest]bool{}
	var need func(e *Experiment, k Key)
	need = func(e *Experiment, k Key) {
		if keys[Digest(k)] {
			return
		}
		keys[Digest(k)] = true
		record, _ := s.Record(k)
		if record == nil {
			err = errors.Join(err, fmt.Errorf("%w, and %s needs it", newLostError(s.RecordPath(k)), s.describeExperiment(e)))
			return
		}
		for _, digest := range record.Files {
			digests[digest] = true
		}
		for _, unit := range record.Units {
			need(e, unit)
		}
	}
	for _, e := range all {
		for _, k := range e.Keys {
			need(e, k)
		}
	}
	return keys, digests, err
}

func (s *Store) describeExperiment(e *Experiment) string {
	if e.Spec == "" {
		return "a result"
	}
	return s.DescribeIdentity(e.Identity)
}

// Garbage is what no experiment needs.
type Garbage struct {
	FileCount
	Kept []*Experiment
	// paths are in a safe order to remove them in: what names a file goes before the file.
	paths []string
}

// FindGarbage must be called under LockExclusive. It spares all that was written since an unfinished
// experiment began, because a killed run cannot say what was its own.
func (s *Store) FindGarbage(forget func(Identity) bool) (*Garbage, error) {
	all, err := s.Experiments()
	if err != nil {
		return nil, err
	}
	g, spareFrom := &Garbage{}, time.Now().Add(time.Hour)
	for _, e := range all {
		if forget(e.Identity) {
			g.paths = append(g.paths, s.ExperimentPath(e.Identity))
			continue
		}
		// File times are coarser than the clock.
		if g.Kept = append(g.Kept, e); !e.Unfinished.IsZero() && e.Unfinished.Add(-2*time.Second).Before(spareFrom) {
			spareFrom = e.Unfinished.Add(-2 * time.Second)
		}
	}
	recent := &Experiment{Keys: map[string]Key{}}
	err = s.walkFiles(records, func(path string, name Digest, info fs.FileInfo) error {
		if info.ModTime().After(spareFrom) {
			recent.Keys[path] = Key(name)
		}
		return nil
	})
	keys, digests, neededErr := s.listReachable(append(slices.Clip(g.Kept), recent))
	if neededErr != nil { // no experiment can be run to repair a record that is only recent
		_, _, neededErr = s.listReachable(g.Kept)
	}
	for _, part := range []struct {
		directory string
		keep      map[Digest]bool
	}{{records, keys}, {objects, digests}, {dropped, digests}, {checkpoints, nil}} {
		err = errors.Join(err, s.walkFiles(part.directory, func(path string, name Digest, info fs.FileInfo) error {
			if !part.keep[name] && !info.ModTime().After(spareFrom) {
				g.add(info)
				g.paths = append(g.paths, path)
			}
			return nil
		}))
	}
	return g, errors.Join(err, neededErr, s.addTemporaryFiles(g))
}

// addTemporaryFiles adds locks, run caches and what killed runs left behind.
func (s *Store) addTemporaryFiles(g *Garbage) error {
	tmp := filepath.Join(s.root, "tmp")
	add := func(path string, _ Digest, _ fs.FileInfo) error {
		g.paths = append(g.paths, path)
		return nil
	}
	return errors.Join(s.walkFiles("locks", add), s.walkFiles(receipts, add),
		filepath.Walk(tmp, func(path string, info fs.FileInfo, err error) error {
			if err == nil && filepath.Dir(path) == tmp {
				g.paths = append(g.paths, path)
			}
			if err == nil && !info.IsDir() {
				g.add(info)
			}
			return err
		}))
}

// Remove deletes the garbage.
func (g *Garbage) Remove() error {
	for _, path := range g.paths {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	return nil
}
