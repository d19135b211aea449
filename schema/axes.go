package schema

import (
	"slices"
	"strings"
)

// Axis is a swept field and its value in one instance: a float64, or text.
type Axis struct {
	Name  string
	Value any
}

// Axes place an instance among the others of its stage.
type Axes []Axis

// Get returns the value along an axis, or nil.
func (axes Axes) Get(name string) any {
	for _, axis := range axes {
		if axis.Name == name {
			return axis.Value
		}
	}
	return nil
}

func (axes Axes) String() string {
	parts := make([]string, len(axes))
	for i, axis := range axes {
		parts[i] = axis.Name + "=" + Text(axis.Value)
	}
	return strings.Join(parts, ",")
}

// getKey is the same for axes that differ only in order.
func (axes Axes) getKey() string {
	return Axes(slices.SortedFunc(slices.Values(axes), func(a, b Axis) int { return strings.Compare(a.Name, b.Name) })).String()
}

// agreesWith reports whether the axes that both have are equal.
func (axes Axes) agreesWith(other Axes) bool {
	return !slices.ContainsFunc(axes, func(axis Axis) bool {
		value := other.Get(axis.Name)
		return value != nil && value != axis.Value
	})
}

func (axes Axes) without(names ...string) Axes {
	return slices.DeleteFunc(slices.Clone(axes), func(axis Axis) bool { return slices.Contains(names, axis.Name) })
}

func (axes Axes) only(names ...string) Axes {
	return slices.DeleteFunc(slices.Clone(axes), func(axis Axis) bool { return !slices.Contains(names, axis.Name) })
}

func (axes Axes) listNames() []string {
	names := make([]string, len(axes))
	for i, axis := range axes {
		names[i] = axis.Name
	}
	return names
}

func (axes Axes) union(other Axes) Axes {
	return slices.Concat(axes, other.without(axes.listNames()...))
}

// normalizeAxisName is the one spelling of a field's path.
func normalizeAxisName(path string) string { return Fold(strings.Join(splitPath(path), ".")) }
