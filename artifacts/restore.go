package artifacts

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Restore puts the spec and the results under directory, and the records and their files in the store,
// where id names the experiment. It replaces nothing, and looks for clashes before it writes.
func (a *Archive) Restore(directory string, s *Store, id Identity) error {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(a.bag.digests)), func(name string) bool {
		return !isUnder(SpecDirectory, name) && !isUnder(ResultsDirectory, name)
	})
	if err := a.checkConflicts(directory, names, s); err != nil {
		return err
	}
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(directory) // which no link leads out of
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for _, name := range a.Directories {
		if err := root.MkdirAll(name, 0o777); err != nil {
			return err
		}
	}
	for _, name := range names {
		if err := a.unpack(name, root, name, 0o666); err != nil {
			return err
		}
	}
	return a.populateStore(s, id)
}

func (a *Archive) checkConflicts(directory string, names []string, s *Store) error {
	var conflicts []error
	for _, name := range names {
		present, err := DigestOfFile(filepath.Join(directory, name), io.Discard)
		if err == nil && present != a.bag.digests[name] {
			conflicts = append(conflicts, fmt.Errorf("%q is not as in the archive", filepath.Join(directory, name)))
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if conflicts != nil {
		return fmt.Errorf("%w\nnothing was restored; choose another directory with --to",
			errors.Join(conflicts[:min(len(conflicts), 10)]...))
	}
	return a.CheckConsistent(s)
}

// CheckConsistent fails if the store has another result for one of the archive's recipes.
func (a *Archive) CheckConsistent(s *Store) error {
	for key, archived := range a.records {
		if stored, _ := s.Record(key); stored != nil && !maps.Equal(stored.Files, archived.Files) {
			return fmt.Errorf("%s holds another result than the archive, which can only be restored to another --store", s.RecordPath(key))
		}
	}
	return nil
}

// unpack writes a file of the payload all at once, with the archive's date.
func (a *Archive) unpack(name string, root *os.Root, to string, mode fs.FileMode) error {
	// A root resolves each path anew, one component at a time, so the calls below start from the file's directory.
	directory, err := root.OpenRoot(path.Dir(to))
	if errors.Is(err, fs.ErrNotExist) {
		if err = root.MkdirAll(path.Dir(to), 0o777); err == nil {
			directory, err = root.OpenRoot(path.Dir(to))
		}
	}
	if err != nil {
		return err
	}
	defer func() { _ = directory.Close() }()
	partial := fmt.Sprintf(".partial-%.16s-%d", a.bag.digests[name], os.Getpid())
	f, err := directory.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err = errors.Join(a.bag.extract(f, name), f.Close(), directory.Chtimes(partial, a.Date, a.Date)); err == nil {
		err = directory.Rename(partial, path.Base(to))
	}
	if err != nil {
		return errors.Join(err, directory.Remove(partial))
	}
	return nil
}

// populateStore keeps the store's order of writes: a file comes before what names it.
func (a *Archive) populateStore(s *Store, id Identity) error {
	unlock, err := s.LockShared(a.bag.ctx)
	if err != nil {
		return err
	}
	defer unlock()
	root, err := os.OpenRoot(s.root)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for key, record := range a.records {
		for _, digest := range record.Files {
			switch present, _ := DigestOfFile(s.Path(digest), io.Discard); {
			case present == digest:
			case a.holders[digest] == "":
				err = s.Drop(digest)
			default:
				if present != (Digest{}) {
					_ = os.Remove(s.Path(digest)) // Windows does not rename over a read-only file
				}
				err = a.unpack(a.holders[digest], root, objectName(digest), 0o444)
			}
			if err != nil {
				return err
			}
		}
		if stored, _ := s.Record(key); stored == nil {
			if err := s.WithoutSync().PutRecord(record); err != nil { // the archive can give it again
				return err
			}
		}
	}
	return s.PutExperiment(&Experiment{Identity: id, Keys: a.Keys})
}

// objectName is a file's path from the top of a store.
func objectName(d Digest) string { return fmt.Sprintf("%s/%.2s/%[2]s", objects, d) }
