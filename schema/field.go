package schema

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Field is one setting of a parameter struct. All that is known of it stands in its tags:
//
//	json      its name
//	doc       its description
//	default   YAML for its value when left out; "seed" and "device" inherit the spec's
//	required  present if it cannot be left out
//	min, max, above, below, enum   what it may be; on a list, what its elements may be
//	when      "method=spectral": it applies, and may be set, only if an earlier field has that value
//	short     on a struct or a list of them, the field that a single value stands for
//	key       "-" if no computation reads it
//	over      on an Input that gathers instances, the axes that it gathers by default, as patterns
//	unkeyed   a released version left the field out of its keys, so the records of that version lack it
//	tolerant  on an Input: the stage runs even if some of these instances have a tolerable failure
//	supplies  on a map from paths to lists: the field in which each path, if left out, takes its list's first value
//	partial   the field may be left out, and within it those tagged found stay zero if they are
//	traced    on an Input: left out, it is the stage of that kind whose number the first input rests on
type Field struct {
	reflect.StructField
	Key      string
	Required bool

	defaultValue *node
	// inputType is the metadata type of an Input, and nil for any other field.
	inputType reflect.Type
}

// Union is a setting whose "name" selects a parameter struct.
type Union interface {
	// Variants returns a pointer to a zero struct for each name.
	Variants() map[string]any
	Select(variant any)
}

// Checker is a parameter struct with rules that span fields. Check is called when every field is
// valid by itself, and may bring the struct to a canonical form.
type Checker interface{ Check(report Report) }

var fieldsByType sync.Map

// Fields lists the settings of a struct type.
func Fields(t reflect.Type) []Field {
	if cached, ok := fieldsByType.Load(t); ok {
		return cached.([]Field)
	}
	var fields []Field
	for _, member := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(member.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		field := Field{StructField: member, Key: name, inputType: getInputType(member.Type)}
		_, field.Required = member.Tag.Lookup("required")
		if text, ok := member.Tag.Lookup("default"); ok {
			field.defaultValue = parse("default of "+name, []byte(text), &errorList{})
		}
		fields = append(fields, field)
	}
	fieldsByType.Store(t, fields)
	return fields
}

// IsInput reports whether the field names other stages.
func (f Field) IsInput() bool { return f.inputType != nil }

// Path is a setting that names a file or directory, relative to the spec. It must exist.
type Path string

// Matches lists the files that a path names, as they are spelled from a directory. A path that names
// none itself may have the wildcards of filepath.Match.
func (p Path) Matches(directory string) ([]Path, error) {
	_, err := os.Stat(p.From(directory))
	if err == nil || !strings.ContainsAny(string(p), "*?[") {
		return []Path{p}, err
	}
	found, _ := filepath.Glob(p.From(strings.NewReplacer("*", "[*]", "?", "[?]", "[", "[[]").Replace(directory)))
	if found == nil {
		return nil, fmt.Errorf("no file matches %s", p.From(directory))
	}
	paths := make([]Path, len(found))
	for i, name := range found {
		if !filepath.IsAbs(string(p)) {
			name, _ = filepath.Rel(directory, name) // both start at the same place
		}
		paths[i] = Path(filepath.ToSlash(name))
	}
	return paths, nil
}

// From is the path as it is opened.
func (p Path) From(directory string) string {
	if filepath.IsAbs(string(p)) {
		return string(p)
	}
	return filepath.Join(directory, string(p))
}

// Values holds settings by name, each as canonical JSON.
type Values = map[string]json.RawMessage

// Settings returns the fields of params that define its result.
func Settings(params any) (Values, error) {
	text, err := json.Marshal(params)
	if err != nil {
		return nil, err
	}
	var settings Values
	if err := json.Unmarshal(text, &settings); err != nil {
		return nil, err
	}
	for _, field := range Fields(reflect.TypeOf(params).Elem()) {
		if field.IsInput() || field.Tag.Get("key") == "-" {
			delete(settings, field.Key)
		}
	}
	return settings, nil
}

func (f Field) has(tag string) bool {
	_, ok := f.Tag.Lookup(tag)
	return ok
}

func (f Field) gathers() bool { return f.has("over") }

func (f Field) gathersByDefault(axis string) bool {
	return slices.ContainsFunc(strings.Split(f.Tag.Get("over"), ","), func(pattern string) bool {
		matches, _ := path.Match(pattern, axis) // patterns are the program's own
		return matches
	})
}
