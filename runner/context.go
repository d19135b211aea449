package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"blockspin/artifacts"
	"blockspin/schema"
)

// Context is a running stage's or unit's access to the store and the cores. Whoever is handed
// one holds one of the --jobs.
type Context struct {
	run  *Run
	kind *Kind
	task *task
	// progress and emitted are nil outside a unit.
	progress *checkpointState
	emitted  artifacts.Files
	// instance is the one that is running. caller is the instance that runs it with changed parameters, or nil.
	instance, caller *schema.Instance
	// replaced holds the files of inputs that have been extended, or whose shards have been made.
	replaced map[*schema.Instance]artifacts.Files
}

// task is what the goroutines of one instance share.
type task struct {
	// prefix goes before the names of phases.
	label, prefix string
	reservation   reservation
	sources       artifacts.Files
	stopwatch     stopwatch

	mutex       sync.Mutex
	units       map[artifacts.Key]bool
	phase       string
	done, total int64
}

func (t *task) addUnit(unit artifacts.Key) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.units[unit] = true
}

// Err is not nil once the run has been interrupted. Long loops return it.
func (c *Context) Err() error { return c.run.ctx.Err() }

func (c *Context) getInputFiles(in *schema.Instance) artifacts.Files {
	if files, isReplaced := c.replaced[in]; isReplaced {
		return files
	}
	return c.run.outcomes[in].Files
}

// InputDigest returns the digest of a file of an input, for a unit to read.
func (c *Context) InputDigest(in *schema.Instance, name string) artifacts.Digest {
	digest, ok := c.getInputFiles(in)[name]
	if !ok {
		panic(fmt.Sprintf("%s has no file %s", in.Label(), name))
	}
	return digest
}

// Phase starts a new progress bar.
func (c *Context) Phase(name string, total int) {
	c.task.mutex.Lock()
	c.task.phase, c.task.done, c.task.total = c.task.prefix+name, 0, int64(total)
	c.task.mutex.Unlock()
	c.Advance(0)
}

// Advance moves the progress bar.
func (c *Context) Advance(work int) {
	t := c.task
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.done += int64(work); c.run.Observer != nil && t.total > 0 {
		c.run.Observer.Progress(t.label, t.phase, min(t.done, t.total), t.total)
	}
}

// Parallel runs work(0), ..., work(n-1) on whatever jobs are free, and returns the first error
// in that order. It is for stages; a unit uses a WorkerPool.
func (c *Context) Parallel(n int, work func(i int) error) error {
	spread := c.runParallel
	if c.run.worker.isShared() {
		spread = c.runShared
	}
	err := c.releaseJobDuring(func() error { return spread(n, work) })
	if remote := new(remoteWorkError); errors.As(err, &remote) {
		remote.width = n
	}
	return err
}

func (c *Context) runParallel(n int, work func(i int) error) error {
	var (
		all    sync.WaitGroup
		next   atomic.Int64
		failed atomic.Bool
	)
	errs := make([]error, n)
	_, jobCount := c.run.getSlots(c.task.reservation)
	for range min(n, jobCount) {
		all.Go(func() {
			for i := int(next.Add(1) - 1); i < n && !failed.Load(); i = int(next.Add(1) - 1) {
				errs[i] = c.withJob(func() (err error) {
					defer recoverToError(&err)
					return work(i)
				})
				failed.CompareAndSwap(false, errs[i] != nil)
			}
		})
	}
	all.Wait()
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// InputTable reads one of an input's tables.
func (c *Context) InputTable(in *schema.Instance, name string) (*artifacts.Table, error) {
	content, err := c.Read(c.InputDigest(in, getTableFileName(name)))
	if err != nil {
		return nil, err
	}
	return artifacts.ReadTable(content)
}

// Scratch lends a directory, with whatever its last borrower of this run left in it. Making and
// removing directories takes longer than a small script does.
func (c *Context) Scratch() (directory string, giveBack func(), err error) {
	if err := c.checkInProcess(); err != nil {
		return "", nil, err
	}
	select {
	case directory = <-c.run.scratch:
	default:
		directory, err = c.run.Store.Scratch()
	}
	return directory, func() { c.run.scratch <- directory }, err
}

// Lifetime ends when the run is interrupted.
func (c *Context) Lifetime() context.Context { return c.run.ctx }

// InputFiles returns an input's files as they appear under results/, without annotations.
func (c *Context) InputFiles(in *schema.Instance) (Contents, error) {
	contents := Contents{}
	for name, digest := range c.getInputFiles(in) {
		content, err := c.Read(digest)
		if err != nil {
			return nil, err
		}
		table, isTable := parseTableFileName(name)
		if !isTable {
			contents[name] = content
			continue
		}
		parsed, err := artifacts.ReadTable(content)
		if err != nil {
			return nil, err
		}
		// A script's own files of these names come first.
		for file, content := range (Contents{table + ".parquet": content, table + ".csv": parsed.CSV()}) {
			if _, own := c.run.outcomes[in].Files[file]; !own {
				contents[file] = content
			}
		}
	}
	return contents, nil
}
