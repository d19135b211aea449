package runner

import (
	"sync"
	"time"
)

// stopwatch measures the time during which at least one goroutine of a stage holds a job. It leaves out the waits for
// a job, for memory and for another process's lock.
type stopwatch struct {
	mutex       sync.Mutex
	holderCount int
	since       time.Time
	elapsed     time.Duration
}

// addHolders changes the number of goroutines that hold a job, and returns the time measured so far.
func (s *stopwatch) addHolders(count int) time.Duration {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	now := time.Now()
	if s.holderCount > 0 {
		s.elapsed += now.Sub(s.since)
	}
	s.since = now
	s.holderCount += count
	return s.elapsed
}
