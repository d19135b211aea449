package schema

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

type shape int

const (
	null shape = iota
	scalar
	sequence
	mapping
)

// node is YAML with its aliases and merges resolved. Nodes are shared, and never changed.
type node struct {
	Position
	shape  shape
	text   string
	quoted bool
	keys   []*node // of a mapping
	items  []*node // of a sequence, or the values of a mapping
}

// Fold makes the program's own words insensitive to case and to - against _.
func Fold(word string) string { return strings.ReplaceAll(strings.ToLower(word), "-", "_") }

// findWord finds a word among the program's own.
func findWord(word string, choices []string) int {
	word = Fold(word)
	return slices.IndexFunc(choices, func(choice string) bool { return Fold(choice) == word })
}

// find prefers the exact key, since the names of stages are the user's own.
func (n *node) find(key string) int {
	if i := slices.IndexFunc(n.keys, func(k *node) bool { return k.text == key }); i >= 0 {
		return i
	}
	return slices.IndexFunc(n.keys, func(k *node) bool { return Fold(k.text) == Fold(key) })
}

// child returns the value of a key or index, or nil.
func (n *node) child(key string) *node {
	i := n.find(key)
	if index, err := strconv.Atoi(key); err == nil && n.shape == sequence && index < len(n.items) {
		i = index
	}
	if i < 0 {
		return nil
	}
	return n.items[i]
}

// asList reads a lone value as a list of one.
func (n *node) asList() []*node {
	if n.shape == sequence {
		return n.items
	}
	return []*node{n}
}

// splitPath splits a path such as schedule[0].bits or schedule.0.bits.
func splitPath(path string) []string {
	return strings.FieldsFunc(path, func(r rune) bool { return r == '.' || r == '[' || r == ']' })
}

func (n *node) findNearest(path string) *node {
	for _, step := range splitPath(path) {
		next := n.child(step)
		if next == nil {
			break
		}
		n = next
	}
	return n
}

// with returns a copy of n that has value at path, or nil if the path leads through a scalar or
// past the end of a list. Keys that it adds are placed at origin.
func (n *node) with(path []string, origin Position, value *node) *node {
	if len(path) == 0 {
		return value
	}
	out := *n
	out.items = slices.Clone(n.items)
	i := n.find(path[0])
	switch {
	case n.shape == scalar:
		return nil
	case n.shape == sequence:
		var err error
		if i, err = strconv.Atoi(path[0]); err != nil || i < 0 || i >= len(n.items) {
			return nil
		}
	case i < 0:
		i, out.shape = len(n.keys), mapping
		out.keys = append(slices.Clone(n.keys), &node{Position: origin, shape: scalar, text: path[0]})
		out.items = append(out.items, &node{Position: origin})
	}
	if out.items[i] = out.items[i].with(path[1:], origin, value); out.items[i] == nil {
		return nil
	}
	return &out
}

// without returns a copy of a mapping that lacks some keys.
func (n *node) without(keys ...string) *node {
	out := &node{Position: n.Position, shape: n.shape}
	for i, key := range n.keys {
		if findWord(key.text, keys) < 0 {
			out.keys, out.items = append(out.keys, key), append(out.items, n.items[i])
		}
	}
	return out
}

// value is how a swept value appears in tables: a float64, or text.
func (n *node) value() any {
	if n.shape == scalar {
		return n.scalarValue()
	}
	parts := make([]string, len(n.items))
	for i, item := range n.items {
		parts[i] = Text(item.value())
		if n.shape == mapping {
			parts[i] = n.keys[i].text + ": " + parts[i]
		}
	}
	if n.shape == mapping {
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func (n *node) scalarValue() any {
	if x, err := parseNumber(n.text); err == nil && !n.quoted && math.Abs(x) < 1<<53 {
		return x
	}
	return n.text
}

// Text spells the value of an axis.
func Text(value any) string {
	if x, ok := value.(float64); ok {
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	text, _ := value.(string)
	return text
}
