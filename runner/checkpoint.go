package runner

import (
	"bytes"
	"encoding/gob"
	"errors"
	"slices"
	"time"

	"blockspin/artifacts"
)

// checkpointFormat starts a checkpoint. One in another format is passed over, at the cost of its work.
const checkpointFormat = "checkpoint 1\n"

// checkpointState is a unit's state between its checkpoints.
type checkpointState struct {
	key         artifacts.Key
	saved       [][]byte
	parts       []any
	begun, last time.Time
	// cost is the whole seconds that the last checkpoint took.
	cost time.Duration
}

func (r *Run) loadCheckpoint(key artifacts.Key) (*checkpointState, error) {
	p := &checkpointState{key: key, begun: time.Now(), last: time.Now()}
	content, err := r.Store.Checkpoint(key)
	if r.logIfLost(err) {
		return p, nil
	}
	if encoded, ok := bytes.CutPrefix(content, []byte(checkpointFormat)); ok {
		p.begun = time.Time{} // long ago
		err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(&p.saved)
	}
	return p, err
}

// Persist makes what some pointers point to part of the unit's checkpoints, and restores it if the
// unit is being resumed. A unit must persist the same things in the same order each time. They are
// encoded by gob, which leaves out zero fields, so a struct's fields must start at zero.
func (c *Context) Persist(pointers ...any) (err error) {
	p := c.progress
	for _, pointer := range pointers {
		if i := len(p.parts); i < len(p.saved) {
			err = errors.Join(err, gob.NewDecoder(bytes.NewReader(p.saved[i])).Decode(pointer))
		}
		p.parts = append(p.parts, pointer)
	}
	return err
}

// Checkpoint is called by a unit wherever what it has persisted is consistent. It saves that now
// and then, and when the run has been interrupted, in which case it returns an error.
func (c *Context) Checkpoint() error {
	p, interrupted := c.progress, c.Err()
	if interrupted == nil && time.Since(p.last) < max(c.run.CheckpointEvery, 20*p.cost) {
		return nil
	}
	start, parts := time.Now(), make([][]byte, len(p.parts))
	for i, pointer := range p.parts {
		var part bytes.Buffer
		if err := gob.NewEncoder(&part).Encode(pointer); err != nil {
			return err
		}
		parts[i] = part.Bytes()
	}
	content := bytes.NewBufferString(checkpointFormat)
	err := gob.NewEncoder(content).Encode(parts)
	if err == nil {
		err = c.run.Store.PutCheckpoint(p.key, content.Bytes())
	}
	if p.last, p.cost = time.Now(), time.Since(start).Truncate(time.Second); err != nil {
		return err
	}
	if !slices.EqualFunc(parts, p.saved, bytes.Equal) {
		c.run.worker.markProgress()
	}
	return interrupted
}
