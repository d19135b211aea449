package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"blockspin/artifacts"
	"blockspin/schema"
)

// materializeInputs replaces each live input whose shards o must read by a result that has them.
func (c *Context) materializeInputs(o *Outcome) error {
	for _, input := range c.run.listLiveInputs(o) {
		if o.canMeasureLive(input.Instance) {
			if units, err := o.kind.listMeasurements(o.Params, c, input.Instance); err != nil {
				return err
			} else if len(units) > 0 {
				continue
			}
		}
		result, err := input.kind.run(*input.kind.live.StoreShards(&input.Params), c.ForInput(input.Instance))
		if err != nil {
			return fmt.Errorf("storing the shards of %s: %w", input.Label(), err)
		}
		files := maps.Clone(input.Files)
		indexFile := input.kind.live.IndexFile
		if files[indexFile], err = c.run.Store.Put(result.Files[indexFile]); err != nil {
			return err
		}
		if c.replaced == nil {
			c.replaced = map[*schema.Instance]artifacts.Files{}
		}
		c.replaced[input.Instance] = files
	}
	return nil
}

// dropTemporaryShards ends a run by dropping the shards of live producers whose consumers have all finished.
func (r *Run) dropTemporaryShards() (err error) {
	// Each maps an instance to the kind whose shard units it may have among its units.
	releasing, retaining := map[*Outcome]*Kind{}, map[*Outcome]*Kind{}
	for _, o := range r.Outcomes {
		if !o.Finished() || o.kind.live == nil {
			continue
		}
		if !o.isLive() {
			retaining[o] = o.kind
			continue
		}
		consumers, owners := r.listConsumers(o.Instance), releasing
		if slices.ContainsFunc(consumers, func(consumer *Outcome) bool { return !consumer.IsComplete() }) {
			owners = retaining
		}
		for _, consumer := range consumers {
			owners[consumer] = o.kind
		}
	}
	temporary := r.collectShards(releasing)
	if len(temporary) == 0 {
		return nil
	}
	needed := r.collectShards(retaining)
	for digest := range temporary {
		if !needed[digest] {
			err = errors.Join(err, r.Store.Drop(digest))
		}
	}
	return err
}

// collectShards returns the files of those units of each instance that are shard units of the given kind.
func (r *Run) collectShards(owners map[*Outcome]*Kind) map[artifacts.Digest]bool {
	shards := map[artifacts.Digest]bool{}
	for o, producer := range owners {
		for _, key := range o.units {
			var header struct{ Kind, Unit string }
			record, _ := r.Store.Record(key) // a unit without a record has no files to drop
			if record == nil || json.Unmarshal(record.Recipe, &header) != nil {
				continue
			}
			if header.Kind == producer.Name && header.Unit == producer.live.ShardUnit {
				for _, digest := range record.Files {
					shards[digest] = true
				}
			}
		}
	}
	return shards
}
