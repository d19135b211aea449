package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// StageSpec is a stage that a program adds to an Expansion.
type StageSpec struct {
	// Name is local to the expansion. Other stages of the expansion take this one by that name.
	Name string
	// Fields are the stage's fields as in YAML, including kind. In an input, an *Instance or a []*Instance stands for
	// instances that the expanding instance takes itself.
	Fields map[string]any
}

// Expansion holds the stages that one instance adds as results arrive. They are named LABEL.NAME, after the instance's
// label; no stage of a spec has a dot in its name.
type Expansion struct {
	parent *Instance
	loader *loader
}

// outerPrefix marks, among the names of an expansion, the stages of the enclosing spec.
const outerPrefix = "^"

// NewExpansion returns an empty expansion of a settled instance.
func (in *Instance) NewExpansion() *Expansion {
	spec := *in.Stage.spec
	spec.Stages = nil
	l := &loader{kinds: spec.kinds, spec: &spec, stages: map[string]*Stage{}, ordered: map[*Stage]bool{}}
	for _, stage := range in.Stage.Needs {
		l.stages[outerPrefix+stage.Name], l.ordered[stage] = stage, true
	}
	return &Expansion{in, l}
}

// WithoutExpansions returns the spec without the stages that expansions have added.
func (s *Spec) WithoutExpansions() *Spec {
	original := *s
	original.Stages = slices.DeleteFunc(slices.Clone(s.Stages), func(stage *Stage) bool { return stage.Parent != nil })
	return &original
}

// GetField returns one of the instance's fields as written, as maps, slices, strings, numbers and booleans, or nil.
// Numbers from other stages have their values.
func (in *Instance) GetField(key string) any {
	n := in.fields.child(key)
	if n == nil {
		return nil
	}
	return (&decoder{numbers: in.numbers}).decodeAny(n)
}

// Spec returns a spec of the stages that have been added. Add appends to it.
func (e *Expansion) Spec() *Spec { return e.loader.spec }

// FindStage returns the stage with a local name, or nil.
func (e *Expansion) FindStage(name string) *Stage { return e.loader.stages[name] }

// Clone returns an expansion with the same stages, to which others can be added without changing e.
func (e *Expansion) Clone() *Expansion {
	l, spec := *e.loader, *e.loader.spec
	spec.Stages = slices.Clip(spec.Stages)
	l.spec, l.stages, l.ordered = &spec, maps.Clone(l.stages), maps.Clone(l.ordered)
	return &Expansion{e.parent, &l}
}

// Add validates stages and appends them. After an error the expansion must not be used.
func (e *Expansion) Add(specs ...StageSpec) ([]*Stage, error) {
	l := e.loader
	l.errorList = &errorList{}
	entries := &node{shape: mapping}
	for _, spec := range specs {
		fields, err := e.parseFields(spec)
		if err != nil {
			return nil, fmt.Errorf("stage %q of the expansion: %w", spec.Name, err)
		}
		entries.keys = append(entries.keys, &node{shape: scalar, text: spec.Name})
		entries.items = append(entries.items, fields)
	}
	stages := l.declare(new(node).with([]string{"stages"}, Position{}, entries), e.parent.Stage.seed)
	for _, s := range stages {
		s.Name, s.Parent = e.parent.Label()+"."+s.Name, e.parent
		e.inheritSeed(s)
	}
	previousCount := len(l.spec.Stages)
	l.resolve(stages)
	if err := l.err(); err != nil {
		l.spec.Stages = l.spec.Stages[:previousCount]
		return nil, err
	}
	return l.spec.Stages[previousCount:], nil
}

// inheritSeed gives a stage without a seed that of the expanding instance, if that has one of its own.
func (e *Expansion) inheritSeed(s *Stage) {
	seed := e.parent.GetField("seed")
	if seed == nil || s.isInvalid || s.node.child("seed") != nil {
		return
	}
	if slices.ContainsFunc(Fields(s.Kind.Params), func(f Field) bool { return f.Key == "seed" }) {
		s.node = s.node.with([]string{"seed"}, s.node.Position, &node{shape: scalar, text: Text(seed)})
	}
}

func (e *Expansion) parseFields(spec StageSpec) (*node, error) {
	if e.FindStage(spec.Name) != nil {
		return nil, fmt.Errorf("the name is taken")
	}
	fields := map[string]any{}
	for key, value := range spec.Fields {
		var err error
		if fields[key], err = replaceInstances(value); err != nil {
			return nil, err
		}
	}
	text, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	parsed := parse("", text, e.loader.errorList)
	if parsed == nil {
		return nil, e.loader.err()
	}
	parsed.setPosition(e.parent.fields.Position)
	return parsed, nil
}

// setPosition moves a tree that nothing shares yet to one position, so that its errors point at the expanding stage.
func (n *node) setPosition(position Position) {
	n.Position = position
	for _, child := range slices.Concat(n.keys, n.items) {
		child.setPosition(position)
	}
}

// replaceInstances replaces instances in the value of a field by the selections that give them.
func replaceInstances(value any) (any, error) {
	switch value := value.(type) {
	case *Instance:
		return selectInstances([]*Instance{value})
	case []*Instance:
		return selectInstances(value)
	}
	return value, nil
}

// selectInstances returns a list of {stage, where} that takes exactly the given instances of the enclosing spec.
func selectInstances(instances []*Instance) (selections []any, _ error) {
	for remaining := slices.Clone(instances); len(remaining) > 0; {
		stage, common := remaining[0].Stage, remaining[0].Axes
		isOfStage := func(in *Instance) bool { return in.Stage == stage }
		selectedCount := 0
		for _, in := range remaining {
			if isOfStage(in) {
				common = slices.DeleteFunc(slices.Clone(common), func(a Axis) bool { return in.Axes.Get(a.Name) != a.Value })
				selectedCount++
			}
		}
		isExcluded := func(in *Instance) bool { return !in.Axes.agreesWith(common) }
		if len(slices.DeleteFunc(slices.Clone(stage.Instances), isExcluded)) != selectedCount {
			return nil, fmt.Errorf("no where selects the %d instances of %q that it takes", selectedCount, stage.Name)
		}
		selection := map[string]any{"stage": outerPrefix + stage.Name}
		if selectedCount < len(stage.Instances) {
			where := map[string]any{}
			for _, axis := range common {
				where[axis.Name] = axis.Value
			}
			selection["where"] = where
		}
		selections = append(selections, selection)
		remaining = slices.DeleteFunc(remaining, isOfStage)
	}
	return selections, nil
}

// applySupplies returns the fields of a stage after those with the tag supplies have filled in what is left out.
func applySupplies(fields *node, kind Kind) *node {
	for _, field := range Fields(kind.Params) {
		target := field.Tag.Get("supplies")
		if target == "" || fields.child(field.Key) == nil || fields.child(target) == nil {
			continue
		}
		supplier, filled := fields.child(field.Key), expandShortForm(fields.child(target), "name")
		for i, key := range supplier.keys {
			values := supplier.items[i].asList()
			if len(values) == 0 || filled.descend(splitPath(key.text)) != nil {
				continue
			}
			if changed := filled.with(splitPath(key.text), key.Position, values[0]); changed != nil {
				filled = changed
			}
		}
		fields = fields.with([]string{target}, fields.Position, filled)
	}
	return fields
}

// descend returns the node at a path below n, or nil.
func (n *node) descend(path []string) *node {
	for i := 0; i < len(path) && n != nil; i++ {
		n = n.child(path[i])
	}
	return n
}
