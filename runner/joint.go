package runner

import (
	"maps"
	"slices"
	"time"

	"blockspin/artifacts"
)

// UnitHandle is the entry of a unit in the store. A stage that computes several units in one pass uses handles and
// RunExclusive in place of Do.
type UnitHandle struct {
	Key     artifacts.Key
	recipe  []byte
	context *Context
}

// OpenUnit returns the handle of a unit of the context's kind. It does not access the store.
func (c *Context) OpenUnit(unit Unit) (*UnitHandle, error) {
	name, err := c.kind.Units.getName(unit)
	if err != nil {
		return nil, err
	}
	header := recipe{Kind: c.kind.Name, Version: c.kind.Version, Encoding: c.kind.getEncoding(), Unit: name}
	text, err := header.encode(unit)
	return &UnitHandle{artifacts.KeyOf(text), text, c}, err
}

// Find returns the unit's files, and whether the store has its record and all of those files.
func (h *UnitHandle) Find() (artifacts.Files, bool, error) {
	record, err := h.context.run.findUnitRecord(h.Key)
	if record == nil {
		return nil, false, err
	}
	store := h.context.run.Store
	isDropped := func(digest artifacts.Digest) bool { return store.Dropped(digest) && store.CheckObject(digest) != nil }
	if slices.ContainsFunc(slices.Collect(maps.Values(record.Files)), isDropped) {
		return nil, false, nil
	}
	h.context.run.units.Store(h.Key, true)
	return record.Files, true, nil
}

// Retain makes a stored unit one of the running stage's, so that gc and archives keep it.
func (h *UnitHandle) Retain() {
	h.context.run.units.Store(h.Key, true)
	h.context.task.addUnit(h.Key)
}

// RetainIfRecorded is Do for a unit that the stage can do without. It repairs a unit that the store has a record of,
// and ignores any other.
func (c *Context) RetainIfRecorded(unit Unit) error {
	handle, err := c.OpenUnit(unit)
	if err != nil {
		return err
	}
	if record, err := c.run.Store.Record(handle.Key); record == nil && !isLost(err) {
		return err
	}
	_, err = c.Do(unit)
	return err
}

// Put stores the unit's result: contents, and files that are already stored. Its computation began at start.
func (h *UnitHandle) Put(start time.Time, contents Contents, stored artifacts.Files) (artifacts.Files, error) {
	record := &artifacts.Record{Recipe: h.recipe, Files: stored, Sizes: map[string]int64{}}
	record, err := h.context.run.putResult(start, record, contents)
	if err != nil {
		return nil, err
	}
	return record.Files, nil
}

// RunExclusive calls work while no other goroutine or process holds the lock of key. The context of work has the
// checkpoint of that key, which stays until work calls DropCheckpoint. name is the unit's name in the log.
func (c *Context) RunExclusive(name string, key artifacts.Key, work func(c *Context) error) error {
	if err := c.checkInProcess(); err != nil {
		return err
	}
	unlock, err := c.run.Store.Lock(c.run.ctx, key, c.releaseJobDuring)
	if err != nil {
		return err
	}
	defer unlock()
	inner := *c
	if inner.progress, err = c.run.loadCheckpoint(key); err != nil {
		return err
	}
	inner.emitted = artifacts.Files{}
	isResumed := inner.progress.saved != nil
	c.run.Log.Debug().Str("stage", c.task.label).Str("unit", name).Bool("resumed", isResumed).Msg("computing")
	return work(&inner)
}

// SaveCheckpoint is Checkpoint, but saves however recent the last checkpoint is.
func (c *Context) SaveCheckpoint() error {
	c.progress.last = time.Time{}
	return c.Checkpoint()
}

// DropCheckpoint removes the checkpoint of a context from RunExclusive.
func (c *Context) DropCheckpoint() error { return c.run.Store.DropCheckpoint(c.progress.key) }

// EmitStored adds files that are already stored to those of the unit.
func (c *Context) EmitStored(files artifacts.Files) { maps.Copy(c.emitted, files) }
