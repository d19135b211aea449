package runner

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"blockspin/schema"
)

// explainChanges says how each instance that may run differs from the spec's last run.
func (r *Run) explainChanges() {
	last := r.loadExperiment(r.Spec.Overrides).Keys
	if len(last) == 0 {
		last = r.loadExperiment(nil).Keys
	}
	for _, o := range r.Outcomes {
		if o.Status != Pending && (o.Status != Undecided || o.Params == nil) {
			continue
		}
		changes := []string{"new"}
		if key, known := last[o.Label()]; known {
			changes = nil
			if record, _ := r.Store.Record(key); record != nil {
				changes = DiffRecipes(record.Recipe, r.buildPartialRecipe(o, record.Recipe))
			}
		}
		if o.Status == Undecided {
			changes = append(changes, o.Reason)
		} else if changes == nil {
			changes = []string{"its result, or a unit of it, is missing or damaged"}
		}
		o.Reason = strings.Join(changes, "; ")
	}
}

// buildPartialRecipe takes the inputs that are not known yet to be as they were.
func (r *Run) buildPartialRecipe(o *Outcome, before []byte) []byte {
	var now recipe
	if o.recipe != nil || json.Unmarshal(before, &now) != nil {
		return o.recipe
	}
	kind := o.kind
	now.Kind, now.Version = kind.Name, kind.StageVersion()
	now.Encoding = kind.getEncoding()
	sources, _ := r.hashSources(o.listSources()) // the run reports what fails here
	now.Sources = kind.keySources(sources)
	text, _ := now.encode(o.Params)
	return text
}

// DiffRecipes lists what differs between two recipes.
func DiffRecipes(old, current []byte) (changes []string) {
	var before, now recipe
	if json.Unmarshal(old, &before) != nil || json.Unmarshal(current, &now) != nil {
		return nil
	}
	if before.Kind != now.Kind {
		return []string{"kind: " + before.Kind + " -> " + now.Kind}
	}
	if before.Version != now.Version {
		changes = append(changes, "the algorithm has another version")
	} else if before.Encoding != now.Encoding {
		changes = append(changes, "the file encoding has another version")
	}
	changes = append(changes, diffSettings("", before.Settings, now.Settings)...)
	for _, field := range listUnionKeys(before.Inputs, now.Inputs) {
		if !slices.Equal(before.Inputs[field], now.Inputs[field]) {
			changes = append(changes, fmt.Sprintf("the input %q changed", field))
		}
	}
	for _, name := range listUnionKeys(before.Sources, now.Sources) {
		if before.Sources[name] != now.Sources[name] {
			changes = append(changes, fmt.Sprintf("the file %s changed", name))
		}
	}
	return changes
}

func listUnionKeys[V any](a, b map[string]V) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))))
}

func diffSettings(prefix string, before, now schema.Values) (changes []string) {
	spell := func(value json.RawMessage) string {
		var plain any
		if json.Unmarshal(value, &plain) != nil || plain == nil {
			return "unset"
		}
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(plain) // it was JSON
		return strings.TrimSpace(text.String())
	}
	for _, name := range listUnionKeys(before, now) {
		var oldFields, newFields schema.Values
		if json.Unmarshal(before[name], &oldFields) == nil && json.Unmarshal(now[name], &newFields) == nil {
			changes = append(changes, diffSettings(prefix+name+".", oldFields, newFields)...)
		} else if old, current := spell(before[name]), spell(now[name]); old != current {
			changes = append(changes, prefix+name+": "+old+" -> "+current)
		}
	}
	return changes
}
