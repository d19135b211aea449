package report

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
)

// settings are a stage's fields after defaults, sweeps and numbers from other stages.
type settings struct {
	// Shared has the names and values that all instances have.
	Shared [][2]string
	// Own has a row for each instance, with the other fields and the digest of its result.
	Own tableView
}

func settingsOf(outcomes []*runner.Outcome) (s settings) {
	s.Own.Rows, outcomes = len(outcomes), outcomes[:min(len(outcomes), mostRows)]
	all, names := make([]map[string]string, len(outcomes)), map[string]string{}
	for i, o := range outcomes {
		all[i] = fieldsOf(o.Instance)
		maps.Copy(names, all[i])
	}
	own := artifacts.NewTable("instance", "result")
	for _, o := range outcomes {
		if report := o.Report(); report.Digest != nil {
			own.Add(o.Label(), fmt.Sprintf("%.12s", report.Digest))
		} else {
			own.Add(o.Label(), "none")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if slices.ContainsFunc(all, func(fields map[string]string) bool { return fields[name] != names[name] }) {
			own.AddColumn(name, func(row int) any { return all[row][name] })
		} else {
			s.Shared = append(s.Shared, [2]string{name, names[name]})
		}
	}
	s.Own.Lines = Readable(own)
	return s
}

// fieldsOf spells each field under its path. An instance that waits for a number has only its inputs.
func fieldsOf(in *schema.Instance) map[string]string {
	fields := map[string]string{}
	for name, inputs := range in.Inputs {
		var labels []string
		for _, input := range inputs[:min(len(inputs), 20)] {
			labels = append(labels, input.Label())
		}
		if fields[name] = strings.Join(labels, ", "); len(labels) < len(inputs) {
			fields[name] += fmt.Sprintf(" and %d more", len(inputs)-len(labels))
		}
	}
	var add func(path string, value json.RawMessage)
	add = func(path string, value json.RawMessage) {
		var inner schema.Values
		var text string
		switch {
		case json.Unmarshal(value, &inner) == nil:
			for name, value := range inner {
				add(path+"."+name, value)
			}
		case json.Unmarshal(value, &text) != nil:
			fields[path] = fmt.Sprintf("%.2000s", value)
		case text != "":
			fields[path] = fmt.Sprintf("%.2000s", text)
		}
	}
	if in.Params != nil {
		values, _ := schema.Settings(in.Params) // as for its key
		for _, field := range schema.Fields(in.Stage.Kind.Params) {
			if value, ok := values[field.Key]; ok {
				add(field.Key, value)
			}
		}
	}
	return fields
}
