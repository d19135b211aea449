// Package schema turns a YAML experiment into checked stage instances. It knows nothing of what
// the stages do: their parameter structs describe themselves, by the tags listed at Field.
package schema

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
)

// Spec is a checked experiment.
type Spec struct {
	Name        string
	Description string
	// Device is inherited by the fields whose default is "device".
	Device string
	Credit
	// Source is the text of File, and Overrides are the settings that were applied to it.
	File      string
	Source    []byte
	Overrides []string
	// Stages are in the order of the file, except that each follows those that it needs.
	Stages []*Stage

	root  *node
	kinds []Kind
}

// Directory is what paths in the spec are relative to.
func (s *Spec) Directory() string { return filepath.Dir(s.File) }

// Stage is one entry of a spec's stages.
type Stage struct {
	Name        string
	Description string
	Kind        Kind
	Axes        []string
	Instances   []*Instance
	// Needs lists the stages that this one takes inputs or numbers from.
	Needs []*Stage
	// HasCaseConflict is set if the name of another stage differs from this one's only in letter case.
	HasCaseConflict bool
	// Parent is the instance whose expansion has added the stage, or nil.
	Parent *Instance

	spec       *Spec
	node, seed *node
	selections map[string][]selection
	// mentions maps the nodes that name other stages to those stages.
	mentions  map[*node]*Stage
	isInvalid bool
	inputs    []Field
	// commonKeys are read by the loader and not by the kind. Those and the inputs cannot be swept.
	commonKeys, fixedKeys []string
}

func (s *Stage) path() string { return "stages." + s.Name }

func (s *Stage) setKind(kind Kind) {
	s.Kind, s.isInvalid, s.commonKeys = kind, false, []string{"kind", "description", "each"}
	for _, field := range Fields(kind.Params) {
		if field.IsInput() {
			s.inputs, s.fixedKeys = append(s.inputs, field), append(s.fixedKeys, field.Key)
		}
	}
	if slices.ContainsFunc(s.inputs, Field.gathers) {
		s.commonKeys = append(s.commonKeys, "over")
	}
	s.fixedKeys = append(s.fixedKeys, s.commonKeys...)
}

// Instance is a stage at one point of its sweep.
type Instance struct {
	Stage  *Stage
	Axes   Axes
	Inputs map[string][]*Instance
	// Params points to the kind's struct. If the instance or one of its inputs has References,
	// Params and Metadata are nil until Settle.
	Params     any
	Metadata   Metadata
	References []Reference
	// HasCaseConflict is set if the label of another instance differs from this one's only in letter case.
	HasCaseConflict bool
	// InputPaths maps the name of each file of the inputs to its path in the store. The runner sets it before Settle if
	// the instance InspectsInputs.
	InputPaths map[string]string

	fields *node
	// numbers holds the values of References, once the instance is settled.
	numbers  map[*node]float64
	label    string
	deferred bool
}

// Label names the instance, as in ladder[size=8].
func (in *Instance) Label() string { return in.label }

// Errorf places an error at the instance's stage.
func (in *Instance) Errorf(format string, args ...any) error {
	return ValidationError{in.fields.Position, "stages." + in.Label(), fmt.Sprintf(format, args...)}
}

// Needs lists the instances that must finish first.
func (in *Instance) Needs() []*Instance {
	var needs []*Instance
	for _, field := range in.Stage.inputs {
		needs = append(needs, in.Inputs[field.Key]...)
	}
	for _, r := range in.References {
		needs = append(needs, r.Sources...)
	}
	return needs
}

// Tolerates reports whether the instance takes need only through inputs that have the tag tolerant.
func (in *Instance) Tolerates(need *Instance) bool {
	requiresInput := func(field Field) bool {
		return !field.has("tolerant") &&
			slices.Contains(in.Inputs[field.Key], need)
	}
	requiresNumber := func(r Reference) bool { return slices.Contains(r.Sources, need) }
	return !slices.ContainsFunc(in.Stage.inputs, requiresInput) && !slices.ContainsFunc(in.References, requiresNumber)
}

// InspectsInputs reports whether the instance's metadata depends on the files of its inputs, and so waits for Settle.
func (in *Instance) InspectsInputs() bool {
	isSet := func(field Field) bool { return len(in.Inputs[field.Key]) > 0 }
	return in.Stage.Kind.split != nil && slices.ContainsFunc(in.Stage.inputs, isSet)
}

// Settle completes an instance whose inputs are settled, given the value of each reference.
func (in *Instance) Settle(numbers []float64) error {
	if !in.deferred {
		return nil
	}
	in.Params = nil
	d := &decoder{errorList: &errorList{}, stage: in.Stage, numbers: map[*node]float64{}}
	for i, r := range in.References {
		d.numbers[r.at] = numbers[i]
	}
	in.numbers = d.numbers
	if parts := in.decode(d); len(parts) > 0 && parts[0].axes != nil {
		d.add(in.fields, in.Stage.path(), "cannot both split and take a number from another stage")
	}
	return d.err()
}

// decode leaves Params nil if something is wrong or not yet known.
func (in *Instance) decode(d *decoder) (parts []part) {
	s, before := in.Stage, len(d.list)
	params := reflect.New(s.Kind.Params)
	d.decodeStruct(in.fields, params.Elem(), s.path(), s.commonKeys...)
	ready := len(d.list) == before && d.waiting == 0
	for _, field := range s.inputs {
		inputs := in.Inputs[field.Key]
		params.Elem().FieldByIndex(field.Index).Addr().Interface().(inputBinder).bind(inputs, in)
		ready = ready && (len(inputs) > 0 || in.fields.child(field.Key) == nil) &&
			!slices.ContainsFunc(inputs, func(input *Instance) bool { return input.Params == nil })
	}
	if !ready {
		return nil
	}
	in.Metadata = s.Kind.validate(params.Interface(), d.newReport(in.fields, s.path()))
	if len(d.list) > before {
		return nil
	}
	if in.InspectsInputs() && in.InputPaths == nil {
		return nil
	}
	parts = []part{{nil, params.Interface(), in.Metadata}}
	if s.Kind.split != nil {
		parts = s.Kind.split(params.Interface(), s.spec.Directory(), d.newReport(in.fields, s.path()))
	}
	if parts != nil {
		in.Params, in.Metadata = parts[0].params, parts[0].metadata
	}
	return parts
}
