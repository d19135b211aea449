package artifacts

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// damageReport lists what a full read of the store has found, since a run does not read what it need not compute from.
type damageReport struct {
	Objects []Digest `json:"objects"`
	Records []Key    `json:"records"`
}

// DamageReportPath is the path of the list of damaged files that the next run repairs.
func (s *Store) DamageReportPath() string { return filepath.Join(s.root, "damaged") }

// HasDamageReport reports whether damage has been found that no run has repaired yet.
func (s *Store) HasDamageReport() bool {
	_, err := os.Stat(s.DamageReportPath())
	return err == nil
}

// reportDamage adds to the list at DamageReportPath.
func (s *Store) reportDamage(found damageReport) error {
	if previous, _ := readJSON[damageReport](s.DamageReportPath()); previous != nil {
		found.Objects = append(found.Objects, previous.Objects...)
		found.Records = append(found.Records, previous.Records...)
	}
	return errors.Join(s.create(), s.writeJSON(s.DamageReportPath(), found))
}

// RemoveReportedDamage removes the reported objects that are still damaged, and the reported records that are damaged
// or name a lost file. Whichever run needs them then finds them missing, and computes them again.
// onLoss is called with an ErrLost for each.
func (s *Store) RemoveReportedDamage(onLoss func(error)) error {
	report, err := readJSON[damageReport](s.DamageReportPath())
	if report == nil {
		if errors.Is(err, ErrLost) {
			return os.Remove(s.DamageReportPath())
		}
		return err
	}
	for _, digest := range report.Objects {
		if actual, readErr := DigestOfFile(s.Path(digest), io.Discard); readErr == nil && actual != digest {
			onLoss(newLostError(s.Path(digest)))
			err = errors.Join(err, os.RemoveAll(s.Path(digest)))
		}
	}
	for _, key := range report.Records {
		if _, recordErr := s.CheckRecord(key); errors.Is(recordErr, ErrLost) {
			onLoss(recordErr)
			err = errors.Join(err, s.DeleteRecord(key))
		}
	}
	if err != nil {
		return err
	}
	return os.RemoveAll(s.DamageReportPath())
}

// CheckRecord returns the record of a key, or nil if there is none. It fails with ErrLost if the record is damaged, or
// if one of its files has another size or is absent without having been dropped. It reads none of those files.
func (s *Store) CheckRecord(key Key) (*Record, error) {
	record, err := s.Record(key)
	if record == nil {
		return nil, err
	}
	for name, digest := range record.Files {
		info, err := os.Stat(s.Path(digest))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		size, hasSize := record.Sizes[name]
		if (err != nil || hasSize && info.Size() != size) && !s.Dropped(digest) {
			return nil, newLostError(s.Path(digest))
		}
	}
	return record, nil
}

// GetSizes returns the size in bytes of each file that is present.
func (s *Store) GetSizes(files Files) map[string]int64 {
	sizes := map[string]int64{}
	for name, digest := range files {
		if info, err := os.Stat(s.Path(digest)); err == nil {
			sizes[name] = info.Size()
		}
	}
	return sizes
}

// CheckUnits fails with ErrLost unless CheckRecord accepts every unit of a stage's record.
func (s *Store) CheckUnits(stage *Record) error {
	for _, key := range stage.Units {
		if unit, err := s.CheckRecord(key); err != nil {
			return err
		} else if unit == nil {
			return newLostError(s.RecordPath(key))
		}
	}
	return nil
}

// Verify reads every file. The error has a line for each that is damaged, or is named and missing. Those are also
// reported in the store, for the next run to repair.
func (s *Store) Verify() (checked FileCount, err error) {
	var found damageReport
	isSound := map[Digest]bool{}
	objectsErr := s.walkFiles(objects, func(path string, name Digest, info fs.FileInfo) error {
		checked.add(info)
		digest, err := DigestOfFile(path, io.Discard)
		if isSound[name] = digest == name; err != nil || isSound[name] {
			return err
		}
		found.Objects = append(found.Objects, name)
		return errors.New(path + " is damaged")
	})
	recordsErr := s.walkFiles(records, func(path string, name Digest, info fs.FileInfo) error {
		checked.add(info)
		record, err := readJSON[Record](path)
		isBroken := err != nil
		if record == nil {
			record = &Record{}
		}
		for _, digest := range record.Files {
			// A run may have added the file since the objects were read.
			if _, isChecked := isSound[digest]; !isChecked && !s.Dropped(digest) {
				fileErr := s.CheckObject(digest)
				isSound[digest], err = fileErr == nil, errors.Join(err, fileErr)
			}
			isBroken = isBroken || !isSound[digest] && !s.Dropped(digest)
		}
		if isBroken {
			found.Records = append(found.Records, Key(name))
		}
		return err
	})
	all, experimentsErr := s.Experiments()
	_, _, neededErr := s.listReachable(all)
	errs := []error{objectsErr, recordsErr, experimentsErr, neededErr}
	if slices.ContainsFunc(errs, func(err error) bool { return err != nil }) {
		errs = append(errs, s.reportDamage(found))
	}
	return checked, errors.Join(errs...)
}
