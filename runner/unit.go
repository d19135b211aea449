package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"blockspin/artifacts"
)

// Do returns the files of a unit, computing it only if the store has no record of it. The files'
// bytes are not looked at until they are read.
func (c *Context) Do(unit Unit) (artifacts.Files, error) {
	handle, err := c.OpenUnit(unit)
	if err != nil {
		return nil, err
	}
	key := handle.Key
	record, err := c.run.findUnitRecord(key)
	if record == nil && err == nil {
		record, err = c.computeUnit(unit, handle.recipe, func() *artifacts.Record {
			stored, _ := c.run.Store.CheckRecord(key)
			return stored
		})
	}
	if err != nil {
		return nil, err
	}
	handle.Retain()
	return record.Files, nil
}

// DoAll is Do for n units, on whatever jobs are free, as a phase of the progress bar.
func (c *Context) DoAll(phase string, n int, unit func(i int) Unit) ([]artifacts.Files, error) {
	return c.doAll(phase, n, func(i int) (artifacts.Files, error) { return c.Do(unit(i)) })
}

func (c *Context) doAll(phase string, n int, do func(i int) (artifacts.Files, error)) ([]artifacts.Files, error) {
	files := make([]artifacts.Files, n)
	c.Phase(phase, n)
	return files, c.Parallel(n, func(i int) (err error) {
		defer c.Advance(1)
		files[i], err = do(i)
		return err
	})
}

// DoAndRead is Do, and then decodes one of the unit's files as JSON.
func (c *Context) DoAndRead(unit Unit, name string, into any) (artifacts.Files, error) {
	files, err := c.Do(unit)
	if err != nil {
		return nil, err
	}
	return files, artifacts.ReadJSON(c, files[name], into)
}

// computeUnit takes the unit's lock, and computes it unless another holder just did.
func (c *Context) computeUnit(unit Unit, recipe []byte, meanwhile func() *artifacts.Record) (*artifacts.Record, error) {
	if err := c.checkInProcess(); err != nil {
		return nil, err
	}
	key := artifacts.KeyOf(recipe)
	unlock, err := c.run.Store.Lock(c.run.ctx, key, c.releaseJobDuring)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if record := meanwhile(); record != nil {
		return record, nil
	}
	inner := *c
	if inner.progress, err = c.run.loadCheckpoint(key); err != nil {
		return nil, err
	}
	name, _ := c.kind.Units.getName(unit) // the caller has looked it up
	c.run.Log.Debug().Str("stage", c.task.label).Str("unit", name).Bool("resumed",
		inner.progress.saved != nil).Msg("computing")
	inner.emitted = artifacts.Files{}
	contents, err := unit.Compute(&inner)
	if err != nil {
		return nil, err
	}
	record := &artifacts.Record{Recipe: recipe, Files: inner.emitted, Sizes: map[string]int64{}}
	record, err = c.run.putResult(inner.progress.begun, record, contents)
	if err != nil {
		return nil, err
	}
	return record, c.run.Store.DropCheckpoint(key)
}

// Emit stores one of a unit's files at once, where all of them would not fit in memory together.
func (c *Context) Emit(name string, content []byte) (digest artifacts.Digest, err error) {
	c.emitted[name], err = c.run.Store.Put(content)
	return c.emitted[name], err
}

// Read returns a stored file. If it is gone or damaged, its unit is computed again.
func (c *Context) Read(digest artifacts.Digest) ([]byte, error) {
	content, err := c.run.Store.Get(digest)
	if dropped := isLost(err) && c.run.Store.Dropped(digest); !dropped && !c.run.logIfLost(err) {
		return content, err
	}
	if maker := c.run.findProducer(digest); maker != nil {
		if err := c.recomputeUnit(maker, digest); err != nil {
			return nil, err
		}
		return c.Read(digest) // another consumer may have dropped it again
	}
	return nil, c.run.invalidateDependents(err, digest, artifacts.Key{})
}

// readResult returns one of a stage's own files.
func (r *Run) readResult(digest artifacts.Digest) ([]byte, error) {
	content, err := r.Store.Get(digest)
	if r.logIfLost(err) {
		err = r.invalidateDependents(err, digest, artifacts.Key{})
	}
	return content, err
}

// findProducer finds the record of the unit that wrote a file.
func (r *Run) findProducer(digest artifacts.Digest) *artifacts.Record {
	for key := range r.units.Range {
		record, _ := r.Store.Record(key.(artifacts.Key))
		if record != nil && containsDigest(record.Files, digest) {
			return record
		}
	}
	return nil
}

func (c *Context) recomputeUnit(old *artifacts.Record, digest artifacts.Digest) error {
	var header recipe
	if err := json.Unmarshal(old.Recipe, &header); err != nil {
		return err
	}
	kind := c.run.findKind(header.Kind)
	unit := reflect.New(reflect.TypeOf(kind.Units[header.Unit]).Elem()).Interface().(Unit)
	if err := json.Unmarshal(old.Recipe, &struct{ Settings Unit }{unit}); err != nil {
		return err
	}
	silent := &Context{run: c.run, kind: kind, task: &task{label: c.task.label, reservation: c.task.reservation}}
	record, err := silent.computeUnit(unit, old.Recipe, func() *artifacts.Record {
		if _, err := c.run.Store.Get(digest); err != nil {
			return nil
		}
		return old
	})
	if err != nil || maps.Equal(record.Files, old.Files) {
		return err
	}
	err = fmt.Errorf("a lost %s unit of a %s stage gave other bytes than its record has, as it can on another processor", header.Unit, header.Kind)
	c.run.Log.Warn().Msgf("%v; what rests on it has to be made again", err)
	return c.run.invalidateDependents(err, digest, artifacts.KeyOf(old.Recipe))
}

// invalidateDependents removes the records of the stages that hold a lost file, or that rest on the changed unit
// or on an unrecorded one, so that the next pass computes them.
func (r *Run) invalidateDependents(cause error, digest artifacts.Digest, changed artifacts.Key) error {
	broken := func(unit artifacts.Key) bool {
		record, _ := r.Store.Record(unit)
		return record == nil || unit == changed
	}
	errs := []error{fmt.Errorf("%w%w", cause, errRetry)}
	for _, o := range r.outcomes {
		select {
		case <-o.done:
			if containsDigest(o.Files, digest) || slices.ContainsFunc(o.units, broken) {
				errs = append(errs, r.Store.DeleteRecord(o.Key))
			}
		default:
		}
	}
	return errors.Join(errs...)
}

func containsDigest(files artifacts.Files, digest artifacts.Digest) bool {
	return slices.Contains(slices.Collect(maps.Values(files)), digest)
}
