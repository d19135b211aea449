package schema

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// formatter converts the nodes of a spec back to YAML.
type formatter struct {
	// names has the name under which each stage is written.
	names map[*Stage]string
	// mentions are those of the stage that is being written.
	mentions map[*node]*Stage
}

// Format writes a spec as YAML, with its overrides applied and its aliases resolved. Stages that an expansion has added
// are written as ordinary ones, in place of the stage that added them. That stage stays only if another needs it, or if
// isExpanded is false for it.
func (s *Spec) Format(isExpanded func(*Stage) bool) ([]byte, error) {
	f := &formatter{names: chooseNames(s.Stages)}
	root := &yaml.Node{Kind: yaml.MappingNode}
	for i, key := range s.root.keys {
		if Fold(key.text) != "stages" && !strings.HasPrefix(key.text, "x-") {
			root.Content = append(root.Content, f.convert(key), f.convert(s.root.items[i]))
		}
	}
	stages := &yaml.Node{Kind: yaml.MappingNode}
	for _, stage := range s.Stages {
		isNeeded := func(other *Stage) bool { return slices.Contains(other.Needs, stage) }
		if isExpanded(stage) && !slices.ContainsFunc(s.Stages, isNeeded) {
			continue
		}
		f.mentions = stage.mentions
		fields := f.convert(stage.node.without("kind"))
		fields.Content = slices.Insert(fields.Content, 0, newString("kind"), newString(stage.Kind.Name))
		fields.Style = 0
		stages.Content = append(stages.Content, newString(f.names[stage]), fields)
	}
	root.Content = append(root.Content, newString("stages"), stages)
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(root), encoder.Close())
	return text.Bytes(), err
}

// chooseNames gives each added stage a distinct name that a spec may use.
func chooseNames(stages []*Stage) map[*Stage]string {
	names, isTaken := map[*Stage]string{}, map[string]bool{}
	for _, stage := range stages {
		isTaken[stage.Name] = stage.Parent == nil
	}
	for i, stage := range stages {
		name := stage.Name
		if stage.Parent != nil {
			name = strings.Join(splitPath(name), "-")
			for suffix := i; isTaken[name] || len(name) > maxNameBytes; suffix++ {
				name = fmt.Sprint(stage.Kind.Name, "-", suffix)
			}
		}
		names[stage], isTaken[name] = name, true
	}
	return names
}

func newString(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

func (f *formatter) convert(n *node) *yaml.Node {
	if stage := f.mentions[n]; stage != nil {
		return newString(f.names[stage])
	}
	out := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	switch n.shape {
	case null:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	case scalar:
		out = &yaml.Node{Kind: yaml.ScalarNode, Value: n.text}
		if _, err := parseNumber(n.text); n.quoted && err == nil {
			out.Style = yaml.DoubleQuotedStyle
		} else if n.quoted {
			out.Tag = "!!str"
		}
	case mapping:
		out.Kind = yaml.MappingNode
	}
	for i, item := range n.items {
		if n.shape == mapping {
			out.Content = append(out.Content, f.convert(n.keys[i]))
		}
		out.Content = append(out.Content, f.convert(item))
	}
	return out
}
