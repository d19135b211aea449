package runner

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"blockspin/artifacts"
	"blockspin/schema"
)

// FindStored is Plan for commands that only read results. An instance that would run again only because the program
// has changed counts as cached, with the result of the spec's last run, and is marked Outdated.
func (r Runner) FindStored(ctx context.Context, spec *schema.Spec, targets ...*schema.Stage) *Run {
	r.readsStored = true
	return r.Plan(ctx, spec, targets...)
}

// findOutdated returns the record that the instance had in the spec's last run, if another version of its kind
// computed that from the same inputs and from the same values of the fields that the spec sets. Otherwise it is nil.
func (r *Run) findOutdated(o *Outcome) *artifacts.Record {
	key, hasRun := r.getLastKeys()[o.Label()]
	if !hasRun {
		return nil
	}
	record, _ := r.findIntactRecord(key, isLost)
	var stored, current recipe
	if record == nil || json.Unmarshal(record.Recipe, &stored) != nil || json.Unmarshal(o.recipe, &current) != nil {
		return nil
	}
	sameProgram := stored.Version == current.Version && stored.Encoding == current.Encoding
	if stored.Kind != current.Kind || sameProgram || !maps.Equal(stored.Sources, current.Sources) {
		return nil
	}
	for field, digests := range current.Inputs {
		if field != expansionInput && o.GetField(field) != nil && !slices.Equal(digests, stored.Inputs[field]) {
			return nil
		}
	}
	if hasConflict(o.getWrittenFields(stored.Settings), stored.Settings, current.Settings) {
		return nil
	}
	o.Outdated, o.Key, o.recipe = true, key, record.Recipe
	return record
}

// getWrittenFields returns the values that the spec gives to the instance's fields, but for those that the stored
// settings are known to lack. It always gives a seed.
func (o *Outcome) getWrittenFields(stored schema.Values) map[string]any {
	written := map[string]any{"seed": nil}
	for _, field := range schema.Fields(o.kind.Params) {
		_, wasUnkeyed := field.Tag.Lookup("unkeyed")
		if value := o.GetField(field.Key); value != nil && (!wasUnkeyed || stored[field.Key] != nil) {
			written[field.Key] = value
		}
	}
	return written
}

// hasConflict reports whether stored and current differ in a setting that the spec writes. Any other may differ only
// because its default has changed.
func hasConflict(written map[string]any, stored, current schema.Values) bool {
	for key, value := range written {
		key = schema.Fold(key)
		var storedFields, currentFields schema.Values
		fields, isMapping := value.(map[string]any)
		switch {
		case current[key] == nil:
		case isMapping && json.Unmarshal(stored[key], &storedFields) == nil &&
			json.Unmarshal(current[key], &currentFields) == nil:
			if hasConflict(fields, storedFields, currentFields) {
				return true
			}
		case stored[key] == nil || differsInCommonPaths(stored[key], current[key]):
			return true
		}
	}
	return false
}

// differsInCommonPaths compares two JSON values, but for the keys that only one version of the program has.
func differsInCommonPaths(a, b json.RawMessage) bool {
	var fieldsA, fieldsB schema.Values
	if a[0] == '{' && b[0] == '{' && json.Unmarshal(a, &fieldsA) == nil && json.Unmarshal(b, &fieldsB) == nil {
		return slices.ContainsFunc(listUnionKeys(fieldsA, fieldsB), func(key string) bool {
			return fieldsA[key] != nil && fieldsB[key] != nil && differsInCommonPaths(fieldsA[key], fieldsB[key])
		})
	}
	var itemsA, itemsB []json.RawMessage
	if a[0] == '[' && b[0] == '[' && json.Unmarshal(a, &itemsA) == nil && json.Unmarshal(b, &itemsB) == nil {
		return !slices.EqualFunc(itemsA, itemsB, func(a, b json.RawMessage) bool { return !differsInCommonPaths(a, b) })
	}
	return !bytes.Equal(a, b)
}
