package runner

import (
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// A worker spins between loops, because waking a thread takes as long as a training step. It
// gives its job back when it has idled or served for too long, so that other stages get a turn.
const (
	idleTimeout      = 500 * time.Microsecond
	maxLeaseDuration = 100 * time.Millisecond
)

// WorkerPool spreads the short loops of one unit over jobs that would otherwise be idle.
type WorkerPool struct {
	run         *Run
	loop        atomic.Pointer[loop]
	workerCount atomic.Int64
}

type loop struct {
	n          int64
	work       func(i int)
	next, done atomic.Int64
	once       sync.Once
	err        error
}

// NewWorkerPool returns a worker pool for one goroutine to use.
func (c *Context) NewWorkerPool() *WorkerPool { return &WorkerPool{run: c.run} }

// For runs work(0), ..., work(n-1), in any order and perhaps at once.
func (t *WorkerPool) For(n int, work func(i int)) {
	l := &loop{n: int64(n), work: work}
	t.loop.Store(l)
	for int(t.workerCount.Load()) < min(n, runtime.GOMAXPROCS(0))-1 && t.run.slots.TryAcquire(1) {
		t.workerCount.Add(1)
		go t.runWorker()
	}
	l.drain()
	for spins := 1; l.done.Load() < l.n; spins++ {
		if spins%4096 == 0 {
			runtime.Gosched()
		}
	}
	if l.err != nil {
		panic(l.err)
	}
}

func (t *WorkerPool) runWorker() {
	defer t.run.slots.Release(1)
	defer t.workerCount.Add(-1)
	start := time.Now()
	for busy := start; time.Since(busy) < idleTimeout && busy.Sub(start) < maxLeaseDuration; {
		if t.loop.Load().drain() {
			busy = time.Now()
		}
	}
}

// drain takes turns of the loop until none are left, and reports whether it got any.
func (l *loop) drain() (worked bool) {
	for l.next.Load() < l.n {
		if i := l.next.Add(1) - 1; i < l.n {
			if err := l.runIteration(int(i)); err != nil {
				l.once.Do(func() { l.err = err })
			}
			l.done.Add(1)
			worked = true
		}
	}
	return worked
}

func (l *loop) runIteration(i int) (err error) {
	defer recoverToError(&err)
	l.work(i)
	return nil
}
