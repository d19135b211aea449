package runner

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"blockspin/artifacts"
)

// getTableFileName names a table among a result's files. No file of a stage's own starts with a slash.
func getTableFileName(name string) string { return "/" + name + ".parquet" }

func parseTableFileName(file string) (name string, isTable bool) {
	name, isTable = strings.CutPrefix(file, "/")
	return strings.TrimSuffix(name, ".parquet"), isTable
}

// resolve finds the instance's result in the store, or computes it.
func (r *Run) resolve(o *Outcome) error {
	if o.Expands() {
		return r.resolveExpansion(o)
	}
	var record *artifacts.Record
	err := r.withJob(reservation{}, func() (err error) {
		if err = r.computeKey(o); err == nil {
			record, err = r.findRecord(o)
		}
		return err
	})
	switch o.Status = Cached; {
	case err != nil:
		return err
	case record != nil:
	case r.planning || !r.worker.isAssigned(o):
		o.Status = Pending
		return nil
	default:
		if record, err = r.execute(o); err != nil {
			return err
		}
	}
	return r.adoptRecord(o, record)
}

// adoptRecord gives an instance its stored result, or returns its recorded failure.
func (r *Run) adoptRecord(o *Outcome, record *artifacts.Record) error {
	o.Files, o.Kernels, o.units, o.digest = record.Files, record.Kernels, record.Units, record.Files.Digest()
	o.Device = record.Device
	for _, unit := range record.Units {
		r.units.Store(unit, true)
	}
	if record.Failure != "" {
		o.hasRecordedFailure = true
		if record.Evidence != nil {
			o.Evidence, _ = artifacts.ReadTable(record.Evidence) // the record's digest has been verified
		}
		o.digest = artifacts.DigestOf([]byte(record.Failure))
		return MarkTolerable(errors.New(record.Failure))
	}
	return nil
}

// computeKey finds the instance's recipe and key.
func (r *Run) computeKey(o *Outcome) (err error) {
	if err := o.settle(); err != nil {
		return err
	}
	if o.sources, err = r.hashSources(o.listSources()); err != nil {
		return err
	}
	kind := o.kind
	definition := recipe{
		Kind: kind.Name, Version: kind.StageVersion(), Encoding: kind.getEncoding(),
		Inputs: map[string][]artifacts.Digest{}, Sources: o.kind.keySources(o.sources),
	}
	for field, instances := range o.Inputs {
		for _, in := range instances {
			definition.Inputs[field] = append(definition.Inputs[field], r.outcomes[in].getConsumerDigest())
		}
	}
	if o.expansion != nil {
		definition.Inputs[expansionInput] = o.listExpansionDigests()
	}
	o.recipe, err = definition.encode(o.Params)
	o.Key = artifacts.KeyOf(o.recipe)
	return err
}

// findRecord returns the record of an identified instance, or nil if it has to be computed. A record that rests on a
// lost unit counts as none, so that the stage runs again and repairs the unit. A plan, which should be
// instant, looks at units only after damage has been reported.
func (r *Run) findRecord(o *Outcome) (*artifacts.Record, error) {
	record, err := r.findIntactRecord(o.Key, r.logIfLost)
	switch {
	case err != nil:
		return nil, err
	case record == nil && r.readsStored:
		return r.findOutdated(o), nil
	case record == nil || r.readsStored || r.worker != nil || r.planning && !r.hasDamageReport():
		return record, nil
	}
	if err := r.Store.CheckUnits(record); !r.logIfLost(err) {
		return record, err
	}
	if r.planning {
		return nil, nil
	}
	return nil, errors.Join(r.begin(), r.Store.DeleteRecord(o.Key))
}

// findUnitRecord returns a unit's record. It takes one that is damaged, or whose files are, for a missing one.
func (r *Run) findUnitRecord(key artifacts.Key) (*artifacts.Record, error) {
	record, err := r.Store.CheckRecord(key)
	if r.logIfLost(err) {
		return nil, nil
	}
	return record, err
}

func isLost(err error) bool { return errors.Is(err, artifacts.ErrLost) }

// logIfLost is isLost, and names the file in the log.
func (r *Run) logIfLost(err error) bool {
	if !isLost(err) {
		return false
	}
	if _, isLogged := r.loggedLosses.LoadOrStore(err.Error(), true); !isLogged {
		r.Log.Warn().Msgf("%v, and has to be made again", err)
	}
	return true
}

// findIntactRecord returns a stage's record only if its files look sound.
func (r *Run) findIntactRecord(key artifacts.Key, lost func(error) bool) (*artifacts.Record, error) {
	record, err := r.Store.Record(key)
	if record != nil {
		for _, digest := range record.Files {
			if err = r.Store.CheckObject(digest); err != nil {
				break
			}
		}
	}
	if lost(err) {
		return nil, nil
	}
	return record, err
}

// computeOnce computes an instance in this process, unless whoever held its lock just did.
func (r *Run) computeOnce(o *Outcome) (record *artifacts.Record, err error) {
	if err := r.open.Acquire(r.ctx, 1); err != nil {
		return nil, err
	}
	defer r.open.Release(1)
	t := &task{label: o.Label(), sources: o.sources, units: map[artifacts.Key]bool{}}
	cost, _ := o.Cost()
	t.reservation = r.getReservation(cost)
	c := &Context{run: r, kind: o.kind, task: t, instance: o.Instance}
	err = c.withJob(func() error {
		// Those who share a stage, or only reduce it, must not wait for one who computes it.
		if r.executor().InProcess() && !r.worker.isShared() {
			unlock, err := r.Store.Lock(r.ctx, o.Key, c.releaseJobDuring)
			if err != nil {
				return err
			}
			defer unlock()
		}
		if record, err = r.findIntactRecord(o.Key, isLost); record == nil && err == nil {
			if o.Device, err = r.openDevice(cost.Device); err != nil {
				return err
			}
			record, err = c.compute(o)
			o.Status, o.Elapsed = Ran, t.stopwatch.addHolders(0)
		}
		return err
	})
	return record, err
}

func (c *Context) compute(o *Outcome) (_ *artifacts.Record, err error) {
	defer recoverToError(&err)
	start := time.Now()
	if err := c.materializeInputs(o); err != nil {
		return nil, err
	}
	result, err := o.kind.run(o.Params, c)
	units := slices.SortedFunc(maps.Keys(c.task.units), func(a, b artifacts.Key) int { return bytes.Compare(a[:], b[:]) })
	if errors.Is(err, ErrTolerable) {
		record := &artifacts.Record{Recipe: o.recipe, Units: units, Kernels: c.run.Kernels, Failure: err.Error()}
		if cause, _ := errors.AsType[tolerableError](err); cause.evidence != nil {
			if record.Evidence, err = cause.evidence.Parquet(); err != nil {
				return nil, err
			}
		}
		return record, c.run.Store.PutRecord(record)
	}
	if err != nil {
		return nil, err
	}
	return c.run.storeResult(start, o, result, units)
}

// storeResult stores the result of a stage that began at start and was reduced from units.
func (r *Run) storeResult(
	start time.Time, o *Outcome, result Result, units []artifacts.Key,
) (_ *artifacts.Record, err error) {
	contents := Contents{}
	maps.Copy(contents, result.Files)
	for name, table := range result.Tables {
		if contents[getTableFileName(name)], err = table.Parquet(); err != nil {
			return nil, err
		}
	}
	return r.putResult(start, &artifacts.Record{Recipe: o.recipe, Files: result.Stored, Units: units, Device: o.Device},
		contents)
}

// putResult adds contents to the files of a record whose computation began at start, and writes it. The files are
// written first, so that a record never names what was not written. Sizes are filled in unless they are nil.
func (r *Run) putResult(start time.Time, record *artifacts.Record, contents Contents) (*artifacts.Record, error) {
	store := r.Store
	if time.Since(start) < 100*time.Millisecond {
		store = store.WithoutSync()
	}
	files, err := putAll(store, contents)
	if err != nil {
		return nil, err
	}
	maps.Copy(files, record.Files)
	record.Files, record.Kernels = files, r.Kernels
	if record.Sizes != nil {
		record.Sizes = store.GetSizes(files)
	}
	if err = store.PutRecord(record); err == nil {
		r.worker.markProgress()
	}
	return record, err
}

func putAll(store *artifacts.Store, contents Contents) (files artifacts.Files, err error) {
	files = artifacts.Files{}
	for name, content := range contents {
		if files[name], err = store.Put(content); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// recoverToError turns a panic into one stage's failure, so that the others still finish.
func recoverToError(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
	}
}
