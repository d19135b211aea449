package schema

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

// Decode reads a file of settings that is no spec into a struct that is described in the same way.
func Decode(file string, text []byte, into any) error {
	d := &decoder{errorList: &errorList{}}
	if root := parse(file, text, d.errorList); root != nil {
		if root.shape == null {
			root.shape = mapping
		}
		if d.decodeStruct(root, reflect.ValueOf(into).Elem(), ""); d.waiting > 0 {
			d.add(root, "", "only a spec can take a number from a stage")
		}
	}
	return d.err()
}

// decoder fills parameter structs from nodes.
type decoder struct {
	*errorList
	stage *Stage
	// numbers holds the values of references to other stages, once they have run.
	numbers map[*node]float64
	waiting int // references that have no value yet
	// partial is set within a field of that tag.
	partial bool
}

func (d *decoder) decode(n *node, v reflect.Value, path string, tag reflect.StructTag) {
	if union, ok := v.Addr().Interface().(Union); ok {
		d.decodeUnion(n, union, path)
		return
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(n, v.Elem(), path, tag)
	case reflect.Interface:
		if value := d.decodeAny(n); value != nil {
			v.Set(reflect.ValueOf(value))
		}
	case reflect.Struct:
		d.decodeStruct(expandShortForm(n, tag.Get("short")), v, path)
	case reflect.Slice:
		items := n.asList()
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			itemPath := path
			if n.shape == sequence {
				itemPath = fmt.Sprintf("%s[%d]", path, i)
			}
			d.decode(item, v.Index(i), itemPath, tag)
		}
	case reflect.Map:
		if !d.isMapping(n, path) {
			return
		}
		v.Set(reflect.MakeMap(v.Type()))
		for i, key := range n.keys {
			element := reflect.New(v.Type().Elem()).Elem()
			d.decode(n.items[i], element, join(path, key.text), tag)
			v.SetMapIndex(reflect.ValueOf(key.text), element)
		}
	default:
		d.decodeScalar(n, v, path, tag)
	}
}

func (d *decoder) decodeScalar(n *node, v reflect.Value, path string, tag reflect.StructTag) {
	text := n.text
	switch number, known := d.numbers[n]; {
	case n.shape == scalar:
	case n.shape == null:
		d.add(n, path, "has no value; give one or remove the field")
		return
	case !isReference(n) || !v.CanInt() && !v.CanFloat():
		d.add(n, path, "takes a single value; to sweep a field, list its values under each")
		return
	case !known:
		d.waiting++
		return
	default:
		text = Text(number)
	}
	if err := setScalar(v, text, tag); err != nil {
		d.add(n, path, "%v", err)
	} else if _, isPath := v.Interface().(Path); isPath {
		v.SetString(filepath.ToSlash(filepath.Clean(text)))
		if filepath.IsAbs(text) {
			d.add(n, path, "must be relative to the spec, so that the two can move together")
		} else if _, err := os.Stat(filepath.Join(d.stage.spec.Directory(), text)); err != nil {
			d.add(n, path, "%v", err)
		}
	}
}

// decodeAny reads a setting that may be anything. A plain scalar that spells a number is one.
func (d *decoder) decodeAny(n *node) any {
	if isReference(n) {
		number, known := d.numbers[n]
		if !known {
			d.waiting++
		}
		return number
	}
	items, fields := make([]any, len(n.items)), map[string]any{}
	for i, item := range n.items {
		if items[i] = d.decodeAny(item); n.shape == mapping {
			fields[n.keys[i].text] = items[i]
		}
	}
	if n.shape == scalar && !n.quoted && (n.text == "true" || n.text == "false") {
		return n.text == "true"
	}
	return [...]any{null: nil, scalar: n.scalarValue(), sequence: items, mapping: fields}[n.shape]
}

func (f *errorList) isMapping(n *node, path string) bool {
	if n.shape != mapping {
		f.add(n, path, "expected fields, as in {name: value}")
	}
	return n.shape == mapping
}

// checkKeys reports the keys of a mapping that are unknown or are given in two spellings.
func (f *errorList) checkKeys(n *node, path string, known ...string) {
	seen := make([]bool, len(known))
	for k, key := range n.keys {
		i := findWord(key.text, known)
		_, notNumber := parseNumber(key.text)
		switch {
		case i < 0 && notNumber == nil && n.items[k].shape == null:
			f.add(key, path, "stray %q after a comma; write numbers with a decimal point", key.text)
		case i < 0:
			f.add(key, path, "unknown field %q; %s", key.text, Suggest(key.text, known))
		case seen[i]:
			f.add(key, path, "%q sets %s a second time", key.text, known[i])
		default:
			seen[i] = true
		}
	}
}

// decodeStruct lets through the extra keys, which the caller reads.
func (d *decoder) decodeStruct(n *node, v reflect.Value, path string, extra ...string) {
	if !d.isMapping(n, path) {
		return
	}
	fields, known := Fields(v.Type()), slices.Clone(extra)
	for _, field := range fields {
		known = append(known, field.Key)
	}
	d.checkKeys(n, path, known...)
	previousErrorCount, waitingBefore := len(d.list), d.waiting
	for _, field := range fields {
		if condition := findUnmetCondition(field, fields, v); condition == "" {
			d.decodeField(n, field, v.FieldByIndex(field.Index), path)
		} else if i := n.find(field.Key); i >= 0 {
			d.add(n.keys[i], join(path, field.Key), "has no effect unless %s", condition)
		}
	}
	if checker, ok := v.Addr().Interface().(Checker); ok && len(d.list) == previousErrorCount &&
		d.waiting == waitingBefore {
		checker.Check(d.newReport(n, path))
	}
}

// findUnmetCondition spells the field's condition if it does not hold.
func findUnmetCondition(field Field, fields []Field, v reflect.Value) string {
	name, expected, ok := strings.Cut(field.Tag.Get("when"), "=")
	if !ok {
		return ""
	}
	other := fields[slices.IndexFunc(fields, func(f Field) bool { return f.Key == name })]
	if fmt.Sprint(v.FieldByIndex(other.Index)) == expected {
		return ""
	}
	return name + " is " + expected
}

func (d *decoder) decodeField(parent *node, field Field, v reflect.Value, path string) {
	n := parent.child(field.Key)
	if field.has("partial") {
		d.partial = true
		defer func() { d.partial = false }()
	}
	switch {
	case n == nil && (d.partial && field.has("found") || field.has("partial")):
		return
	case n == nil && field.Required:
		d.add(parent, path, "missing field %q: %s", field.Key, field.Tag.Get("doc"))
		return
	case field.IsInput():
		return
	case n != nil:
	case field.Tag.Get("default") == "seed":
		n = d.stage.seed
	case field.Tag.Get("default") == "device":
		n = &node{Position: parent.Position, shape: scalar, text: d.stage.spec.Device}
	case field.defaultValue != nil:
		n = field.defaultValue
	case v.Kind() == reflect.Struct:
		n = &node{Position: parent.Position, shape: mapping}
	default:
		return
	}
	d.decode(n, v, join(path, field.Key), field.Tag)
}

func (d *decoder) decodeUnion(n *node, union Union, path string) {
	variants := union.Variants()
	names := slices.Sorted(maps.Keys(variants))
	if n = expandShortForm(n, "name"); !d.isMapping(n, path) {
		return
	}
	if i := d.readChoice(n, "name", path, names); i >= 0 {
		d.decodeStruct(n, reflect.ValueOf(variants[names[i]]).Elem(), path, "name")
		union.Select(variants[names[i]])
	}
}

// expandShortForm reads a single value as a mapping with that value under key, if there is a key.
func expandShortForm(n *node, key string) *node {
	if n.shape != scalar || key == "" {
		return n
	}
	return (&node{Position: n.Position}).with([]string{key}, n.Position, n)
}

// readChoice reads a required field that names one of the choices, and returns its index or -1.
func (f *errorList) readChoice(parent *node, key, path string, choices []string) int {
	n := parent.child(key)
	if n == nil {
		f.add(parent, path, "missing field %q; %s", key, Suggest("", choices))
		return -1
	}
	i := findWord(n.text, choices)
	if i < 0 {
		f.add(n, join(path, key), "unknown %s %q; %s", key, n.text, Suggest(n.text, choices))
	}
	return i
}
