package schema

import (
	"maps"
	"reflect"
	"slices"
)

// Input is a setting that names stages whose output has the metadata M; Input[Metadata] accepts any stage. It holds
// the instances that one instance takes: one, or several if it gathers, or none if it was left out.
type Input[M Metadata] struct {
	Instances []*Instance `json:"-"`
	// Paths is Instance.InputPaths.
	Paths map[string]string `json:"-"`
	own   Axes
}

// inputBinder is a pointer to an Input of any metadata type.
type inputBinder interface {
	bind(instances []*Instance, owner *Instance)
	getMetadataType() reflect.Type
}

var _ inputBinder = (*Input[Metadata])(nil)

func (in *Input[M]) bind(instances []*Instance, owner *Instance) {
	in.Instances, in.Paths, in.own = instances, owner.InputPaths, owner.Axes
}

func (*Input[M]) getMetadataType() reflect.Type { return reflect.TypeFor[M]() }

// getInputType returns M if t is Input[M], and otherwise nil.
func getInputType(t reflect.Type) reflect.Type {
	if binder, ok := reflect.TypeAssert[inputBinder](reflect.Zero(reflect.PointerTo(t))); ok {
		return binder.getMetadataType()
	}
	return nil
}

// Metadata returns the metadata of the first instance.
func (in Input[M]) Metadata() M { return MetadataOf[M](in.Instances[0]) }

// Gathered returns, for each instance, the values of the axes that were gathered.
func (in Input[M]) Gathered() []map[string]any {
	all := make([]map[string]any, len(in.Instances))
	for i, instance := range in.Instances {
		all[i] = map[string]any{}
		for _, axis := range instance.Axes.without(in.own.listNames()...) {
			all[i][axis.Name] = axis.Value
		}
	}
	return all
}

// selection is one stage named by an input, with the instances requested of it.
type selection struct {
	at     *node
	stage  *Stage
	where  Axes
	ignore []string
}

func (l *loader) readSelections(s *Stage, field Field) (all []selection) {
	n, path := s.node.child(field.Key), join(s.path(), field.Key)
	if n == nil {
		return nil
	}
	if len(n.asList()) == 0 {
		l.add(n, path, "names no stage")
	}
	for _, item := range n.asList() {
		chosen, name := selection{at: item}, item
		if item.shape == mapping {
			l.checkKeys(item, path, "stage", "where", "ignore")
			name, chosen.where, chosen.ignore = item.findNearest("stage"), l.readWhere(item,
				path), readAxisNames(item.child("ignore"))
		}
		if chosen.stage = l.findStage(name, path); chosen.stage == nil {
			continue
		}
		if kind := chosen.stage.Kind; kind.Output != nil && !kind.Output.AssignableTo(field.inputType) {
			l.add(name, path, "needs a stage that gives %s, but %q is a %s stage, which gives %s",
				describeOutput(field.inputType), name.text, kind.Name, describeOutput(kind.Output))
		}
		all = append(all, chosen)
	}
	return all
}

func (l *loader) findStage(name *node, path string) *Stage {
	stage := l.stages[name.text]
	switch {
	case name.shape != scalar:
		l.add(name, path, "expected the name of a stage")
		return nil
	case stage == nil && len(l.list) > maxErrorsListed: // a suggestion takes time for each stage
		l.add(name, path, "no stage is named %q", name.text)
	case stage == nil:
		l.add(name, path, "no stage is named %q; %s", name.text, Suggest(name.text, slices.Sorted(maps.Keys(l.stages))))
	}
	l.mentions[name] = stage
	return stage
}

func (f *errorList) readWhere(parent *node, path string) (axes Axes) {
	if n := parent.child("where"); n != nil && f.isMapping(n, join(path, "where")) {
		for i, key := range n.keys {
			axes = append(axes, Axis{normalizeAxisName(key.text), n.items[i].value()})
		}
	}
	return axes
}

func readAxisNames(n *node) (names []string) {
	if n != nil {
		for _, item := range n.asList() {
			names = append(names, normalizeAxisName(item.text))
		}
	}
	return names
}

// findTracedInput returns the first instance whose metadata has the type output, and from which an instance or its
// chain of first inputs takes a number.
func findTracedInput(in *Instance, output reflect.Type) []*Instance {
	for _, r := range in.References {
		if r.stage.Kind.Output == output && len(r.Sources) == 1 {
			return r.Sources
		}
	}
	if len(in.Stage.inputs) > 0 {
		for _, input := range in.Inputs[in.Stage.inputs[0].Key] {
			if found := findTracedInput(input, output); found != nil {
				return found
			}
		}
	}
	return nil
}

// fillTracedInputs fills in the inputs that were left out and can be traced.
func (in *Instance) fillTracedInputs() {
	for _, field := range in.Stage.inputs {
		if field.has("traced") && in.Inputs[field.Key] == nil {
			if found := findTracedInput(in, field.inputType); found != nil {
				in.Inputs[field.Key] = found
			}
		}
	}
}
