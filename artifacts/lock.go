package artifacts

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// ErrBusy says that a run is using the store.
var ErrBusy = errors.New("a run is using the store")

// The system drops a lock when its holder dies, so none is ever stale.
func (s *Store) try(attempt func() (bool, error)) (bool, error) {
	locked, err := s.TryLock(attempt)
	if err != nil {
		return false, fmt.Errorf("cannot lock a file in %s; the store needs a writable file system with file locks: %w", s.root, err)
	}
	return locked, nil
}

func (s *Store) await(ctx context.Context, attempt func() (bool, error)) error {
	// A long wait slows down, since each attempt may be a call to a file server.
	for pause := 20 * time.Millisecond; ; pause = min(pause+pause/8, time.Second) {
		if locked, err := s.try(attempt); locked || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// lockFile opens for writing, without which NFS refuses an exclusive lock.
func (s *Store) lockFile(name string) *flock.Flock {
	return flock.New(filepath.Join(s.root, "locks", name), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
}

func (s *Store) getStoreLock() *flock.Flock { return s.lockFile("store") }

// LockShared readies the store for writing, and keeps gc out until unlock is called.
func (s *Store) LockShared(ctx context.Context) (unlock func(), err error) {
	lock := s.getStoreLock()
	if err = s.create(); err == nil {
		err = s.await(ctx, lock.TryRLock)
	}
	return func() { _ = lock.Unlock() }, err
}

// LockExclusive keeps runs out until unlock is called, or fails with ErrBusy.
func (s *Store) LockExclusive() (unlock func(), err error) {
	lock := s.getStoreLock()
	locked, err := s.try(lock.TryLock)
	if err == nil && !locked {
		err = ErrBusy
	}
	return func() { _ = lock.Unlock() }, err
}

// Lock takes the sole right to compute a key. If it has to wait, it does so inside idle.
// The empty lock file stays until gc, since removing it would race with a waiter.
func (s *Store) Lock(ctx context.Context, k Key, idle func(wait func() error) error) (unlock func(), err error) {
	lock := s.lockFile(k.String())
	locked, err := s.try(lock.TryLock)
	if err == nil && !locked {
		err = idle(func() error { return s.await(ctx, lock.TryLock) })
	}
	return func() { _ = lock.Unlock() }, err
}

// Claim is Lock without waiting. It returns nil if another holds the lock.
func (s *Store) Claim(k Key) (unlock func(), err error) {
	lock := s.lockFile(k.String())
	if locked, err := s.try(lock.TryLock); !locked {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// IsLocked reports whether a process is known to hold the lock of a key. It writes nothing.
func (s *Store) IsLocked(k Key) bool {
	lock := flock.New(s.lockFile(k.String()).Path(), flock.SetFlag(os.O_RDONLY))
	locked, err := lock.TryRLock()
	_ = lock.Unlock()
	return !locked && err == nil
}
