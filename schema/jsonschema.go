package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

type object = map[string]any

func anyOf(choices ...any) object { return object{"anyOf": choices} }

func oneOrList(item any) object { return anyOf(item, object{"type": "array", "items": item}) }

func referTo(definition string) object { return object{"$ref": "#/definitions/" + definition} }

// getVariants lists the structs of a Union, or nil for another type.
func getVariants(t reflect.Type) map[string]any {
	if union, ok := reflect.New(t).Interface().(Union); ok {
		return union.Variants()
	}
	return nil
}

// buildSpellingPattern returns a regular expression for every spelling that Fold equates with one of the words. JSON
// Schema has no flag for letter case.
func buildSpellingPattern(words ...string) string {
	patterns := make([]string, len(words))
	for i, word := range words {
		for _, r := range Fold(word) {
			switch upper := unicode.ToUpper(r); {
			case r == '_':
				patterns[i] += "[-_]"
			case upper != r:
				patterns[i] += "[" + string(r) + string(upper) + "]"
			default:
				patterns[i] += regexp.QuoteMeta(string(r))
			}
		}
	}
	return "^(" + strings.Join(patterns, "|") + ")$"
}

// matchWords accepts any spelling of the words. The enum is what editors offer.
func matchWords(words ...string) object {
	return anyOf(object{"enum": words}, object{"type": "string", "pattern": buildSpellingPattern(words...)})
}

// requireKey accepts a mapping that has the key in any spelling.
func requireKey(key string) object {
	someKeyMatches := object{"not": object{"propertyNames": object{"not": object{"pattern": buildSpellingPattern(key)}}}}
	return anyOf(object{"required": []string{key}}, someKeyMatches)
}

// schemaBuilder collects the schemas of fields, each of which is referred to by its name and by its pattern.
type schemaBuilder struct {
	definitions object
	// names has the name of each definition, by its JSON.
	names map[string]string
}

// define returns a reference to a schema.
func (b *schemaBuilder) define(key string, schema any) object {
	text, _ := json.Marshal(schema) // plain data
	if b.names[string(text)] == "" {
		name := fmt.Sprint(key, "-", len(b.names))
		b.names[string(text)], b.definitions[name] = name, schema
	}
	return referTo(b.names[string(text)])
}

// buildMapping accepts a mapping with only the given keys, in any spelling.
func (b *schemaBuilder) buildMapping(properties object, required ...string) object {
	byName, byPattern := object{}, object{}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		reference := b.define(key, properties[key])
		byName[key], byPattern[buildSpellingPattern(key)] = reference, reference
	}
	schema := object{"type": "object", "properties": byName, "patternProperties": byPattern, "additionalProperties": false}
	var conditions []any
	for _, key := range required {
		conditions = append(conditions, requireKey(key))
	}
	if conditions != nil {
		schema["allOf"] = conditions
	}
	return schema
}

// buildSelection gives a mapping's fields for each value of one of them, in the form that editors complete best.
func (b *schemaBuilder) buildSelection(key string, choices map[string]object) object {
	names := slices.Sorted(maps.Keys(choices))
	conditions := []any{requireKey(key)}
	for _, name := range names {
		choices[name][key] = object{}
		hasName := object{
			"allOf": []any{requireKey(key)}, "patternProperties": object{buildSpellingPattern(key): matchWords(name)},
		}
		conditions = append(conditions, object{"if": hasName, "then": b.buildMapping(choices[name])})
	}
	return object{
		"type": "object", "allOf": conditions,
		"properties":        object{key: matchWords(names...)},
		"patternProperties": object{buildSpellingPattern(key): matchWords(names...)},
	}
}

// JSONSchema describes specs to an editor. It requires no field that each could set, and leaves
// the rules that span fields to the loader.
func JSONSchema(kinds []Kind) ([]byte, error) {
	b := &schemaBuilder{definitions: object{}, names: map[string]string{}}
	text, where := object{"type": []string{"string", "number", "boolean"}}, object{"type": "object"}
	stages := map[string]object{}
	for _, kind := range kinds {
		own := b.buildProperties(kind.Params)
		own["description"] = text
		own["each"] = object{
			"description": "fields to sweep, as lists, ranges or rows of values, or a stage to have the instances of",
			"type":        []string{"object", "array", "string", "number"},
		}
		if slices.ContainsFunc(Fields(kind.Params), Field.gathers) {
			own["over"] = object{"description": "the swept fields to gather", "allOf": []any{oneOrList(text)}}
		}
		stages[kind.Name] = own
	}
	top := b.buildProperties(reflect.TypeFor[header]())
	top["stages"] = object{"type": "object", "additionalProperties": b.buildSelection("kind", stages)}
	root := b.buildMapping(top, "stages")
	root["$schema"], root["title"] = "http://json-schema.org/draft-07/schema#", "blockspin experiment"
	root["patternProperties"].(object)["^x-"] = object{}
	selection := b.buildMapping(object{"stage": text, "where": where, "ignore": oneOrList(text)}, "stage")
	b.definitions["input"] = oneOrList(anyOf(text, selection))
	b.definitions["reference"] = b.buildMapping(object{"from": text, "column": text, "where": where}, "from")
	// Some YAML parsers read 1e4 and 10_000 as text.
	b.definitions["spelled"] = object{"type": "string", "pattern": `^\s*[-+]?[0-9_.]+([eE][-+]?[0-9]+)?\s*$`}
	root["definitions"] = b.definitions
	return json.MarshalIndent(root, "", "  ")
}

func (b *schemaBuilder) buildProperties(t reflect.Type) object {
	all := object{}
	for _, field := range Fields(t) {
		all[field.Key] = object{"description": field.describe(), "allOf": []any{b.buildType(field.Type, field.Tag)}}
	}
	return all
}

func (b *schemaBuilder) buildType(t reflect.Type, tag reflect.StructTag) object {
	if variants := getVariants(t); variants != nil {
		names, choices := slices.Sorted(maps.Keys(variants)), map[string]object{}
		for _, name := range names {
			choices[name] = b.buildProperties(reflect.TypeOf(variants[name]).Elem())
		}
		return anyOf(b.buildSelection("name", choices), matchWords(names...))
	}
	switch t.Kind() {
	case reflect.Pointer:
		return b.buildType(t.Elem(), tag)
	case reflect.Struct:
		if getInputType(t) != nil {
			return referTo("input")
		}
		properties := b.buildProperties(t)
		if short := tag.Get("short"); short != "" {
			return anyOf(b.buildMapping(properties), properties[short])
		}
		return b.buildMapping(properties)
	case reflect.Slice:
		return oneOrList(b.buildType(t.Elem(), tag))
	case reflect.Map:
		return object{"type": "object", "additionalProperties": b.buildType(t.Elem(), tag)}
	case reflect.Interface:
		return object{}
	case reflect.Bool:
		return anyOf(object{"type": "boolean"}, object{"type": "string", "pattern": buildSpellingPattern(booleanWords...)})
	case reflect.String:
		if enum := tag.Get("enum"); enum != "" {
			return matchWords(strings.Split(enum, ",")...)
		}
		return object{"type": []string{"string", "number", "boolean"}}
	}
	number := object{"type": "integer"}
	if t.Kind() == reflect.Float64 {
		number["type"] = "number"
	}
	for _, bound := range bounds {
		if limit, err := strconv.ParseFloat(tag.Get(bound.tag), 64); err == nil {
			number[bound.keyword] = limit
		}
	}
	return anyOf(number, referTo("spelled"), referTo("reference"))
}
