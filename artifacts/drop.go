package artifacts

import (
	"errors"
	"io/fs"
	"os"
)

// dropped holds an empty file for each object that is absent on purpose.
const dropped = "dropped"

// Drop removes a file that its unit's record can give again, and notes that this is no damage.
func (s *Store) Drop(d Digest) (err error) {
	if !s.Dropped(d) {
		err = s.WithoutSync().write(s.path(dropped, d), nil)
	}
	if err == nil {
		err = os.Remove(s.Path(d))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Dropped reports whether a file may be absent on purpose.
func (s *Store) Dropped(d Digest) bool {
	_, err := os.Stat(s.path(dropped, d))
	return err == nil
}
