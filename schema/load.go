package schema

import (
	"cmp"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// header holds the fields of a spec beside its stages.
type header struct {
	Name        string `json:"name" doc:"the name of the results directory; by default the file's"`
	Description string `json:"description" doc:"a note for readers"`
	Seed        int64  `json:"seed" default:"1" min:"0" doc:"the seed of every stage that has none of its own"`
	Device      string `json:"device" default:"cpu" enum:"cpu,cuda" doc:"where the stages that can use a GPU compute"`
	Credit
}

// DefaultDevice is the device of a spec that names none.
const DefaultDevice = "cpu"

type loader struct {
	*errorList
	kinds     []Kind
	spec      *Spec
	stages    map[string]*Stage
	ordered   map[*Stage]bool
	instances int
	// mentions are those of the stage that is being resolved.
	mentions map[*node]*Stage
}

// Load reads a spec and applies settings of the form path=value to it. The error lists every
// error, one a line.
func Load(file string, text []byte, settings []string, kinds []Kind) (*Spec, error) {
	l := &loader{errorList: &errorList{}, kinds: kinds, stages: map[string]*Stage{}, ordered: map[*Stage]bool{}}
	root := parse(file, text, l.errorList)
	if root == nil {
		return nil, l.err()
	}
	for _, setting := range settings {
		root = l.override(root, setting)
	}
	l.spec = &Spec{File: file, Source: text, Overrides: settings, root: root, kinds: kinds}
	l.resolve(l.declare(root, l.readHeader(root, file)))
	if err := l.err(); err != nil {
		return nil, err
	}
	return l.spec, nil
}

// resolve appends declared stages to the spec, with their instances.
func (l *loader) resolve(stages []*Stage) {
	previousCount := len(l.spec.Stages)
	for _, s := range stages {
		s.mentions = map[*node]*Stage{}
		l.mentions = s.mentions
		l.link(s)
	}
	for _, s := range stages {
		l.order(s, nil)
	}
	for _, s := range l.spec.Stages[previousCount:] {
		l.mentions = s.mentions
		l.expand(s)
		for _, in := range findCaseConflicts(s.Instances, (*Instance).Label) {
			in.HasCaseConflict = true
		}
	}
	for _, s := range findCaseConflicts(stages, func(s *Stage) string { return s.Name }) {
		s.HasCaseConflict = true
	}
}

// findCaseConflicts returns the items whose names are equal to another's but for letter case.
func findCaseConflicts[T any](items []T, getName func(T) string) (conflicts []T) {
	firstByName := make(map[string]T, len(items))
	for _, item := range items {
		name := strings.ToLower(getName(item))
		if first, isTaken := firstByName[name]; isTaken {
			conflicts = append(conflicts, first, item)
		} else {
			firstByName[name] = item
		}
	}
	return conflicts
}

func (l *loader) override(root *node, setting string) *node {
	origin := &node{File: "--set " + setting}
	field, text, ok := strings.Cut(setting, "=")
	path := splitPath(strings.TrimSpace(field))
	if !ok || len(path) == 0 {
		l.add(origin, "", "expected path=value, as in stages.corpus.size=12")
		return root
	}
	if stages := root.child("stages"); len(path) > 2 && Fold(path[0]) == "stages" && stages != nil {
		stage := stages.child(path[1])
		if stage == nil {
			l.add(origin, "", "no stage is named %q", path[1])
			return root
		}
		if name := normalizeAxisName(strings.Join(path[2:], ".")); isSwept(stage, name) {
			l.add(origin, "", "the stage sweeps %s, so this would have no effect; set stages.%s.each instead", name, path[1])
		}
	}
	value := parse(origin.File, []byte(text), l.errorList)
	if value == nil {
		return root
	}
	changed := root.with(path, origin.Position, value)
	if changed == nil {
		l.add(origin, "", "the spec has no such field")
		return root
	}
	return changed
}

// isSwept reports whether a stage's each sets the field in every instance.
func isSwept(stage *node, name string) bool {
	each := stage.child("each")
	return each != nil && !slices.ContainsFunc(each.asList(), func(row *node) bool {
		return !slices.ContainsFunc(row.keys, func(key *node) bool { return normalizeAxisName(key.text) == name })
	})
}

// readHeader returns the seed that stages inherit.
func (l *loader) readHeader(root *node, file string) (seed *node) {
	h := header{Name: strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))}
	if root.shape == mapping {
		// Keys that start with x- hold anchors.
		extra := []string{"stages"}
		for _, key := range root.keys {
			if strings.HasPrefix(key.text, "x-") && len(extra) < 100 {
				extra = append(extra, key.text)
			}
		}
		d := &decoder{errorList: l.errorList}
		if d.decodeStruct(root, reflect.ValueOf(&h).Elem(), "", extra...); d.waiting > 0 {
			l.add(root.findNearest("seed"), "seed", "must be a number")
		}
	}
	l.checkName(root.findNearest("name"), h.Name, "name")
	l.spec.Name, l.spec.Description, l.spec.Credit = h.Name, h.Description, h.Credit
	l.spec.Device = cmp.Or(h.Device, DefaultDevice)
	return &node{Position: root.Position, shape: scalar, text: Text(float64(h.Seed))}
}

func (l *loader) checkName(at *node, name, path string) {
	if strings.TrimSpace(name) == "" || len(name) > maxNameBytes || strings.ContainsFunc(name, unicode.IsControl) {
		l.add(at, path, "a name is one line of 1 to %d bytes", maxNameBytes)
	}
}

func (l *loader) declare(root, seed *node) (stages []*Stage) {
	all := root.child("stages")
	if all == nil || len(all.keys) == 0 {
		l.add(root.findNearest("stages"), "",
			"a spec needs stages, each under its name, as in stages: {corpus: {kind: sample, ...}}")
		return nil
	}
	var kinds []string
	for _, kind := range l.kinds {
		kinds = append(kinds, kind.Name)
	}
	for i, key := range all.keys {
		s := &Stage{Name: key.text, spec: l.spec, node: all.items[i], seed: seed, selections: map[string][]selection{},
			isInvalid: true}
		l.checkName(key, s.Name, "stages")
		if len(splitPath(s.Name)) != 1 || splitPath(s.Name)[0] != s.Name {
			l.add(key, "stages", "the name %q has a dot or a bracket, which paths of fields use", s.Name)
		}
		if l.isMapping(s.node, s.path()) {
			s.node = l.expandRanges(s.node, s.path())
			if k := l.readChoice(s.node, "kind", s.path(), kinds); k >= 0 {
				s.setKind(l.kinds[k])
			}
			if description := s.node.child("description"); description != nil {
				s.Description = description.text
			}
		}
		l.stages[s.Name], stages = s, append(stages, s)
	}
	return stages
}

// link finds the stages that s needs.
func (l *loader) link(s *Stage) {
	if s.isInvalid {
		return
	}
	before := len(l.list)
	for _, field := range s.inputs {
		s.selections[field.Key] = l.readSelections(s, field)
		for _, chosen := range s.selections[field.Key] {
			s.Needs = append(s.Needs, chosen.stage)
		}
	}
	fields := s.node.without(s.fixedKeys...)
	if each := s.node.child("each"); each != nil {
		if followed := l.stages[each.text]; followed != nil {
			s.Needs = append(s.Needs, followed)
			l.mentions[each] = followed
		}
		for _, row := range each.asList() {
			if row.child("from") == nil {
				fields.items = append(fields.items, row)
			}
		}
	}
	for _, r := range l.references(fields, s.path()) {
		s.Needs = append(s.Needs, r.stage)
	}
	s.isInvalid = len(l.list) > before
}

// order appends s to the spec after what it needs. trail holds the stages that wait for it.
func (l *loader) order(s *Stage, trail []*Stage) {
	if done, seen := l.ordered[s]; done {
		return
	} else if seen {
		var names []string
		for _, member := range trail[slices.Index(trail, s):] {
			names, member.isInvalid = append(names, member.Name), true
		}
		l.add(s.node, s.path(), "stages form a cycle: %s needs %s", strings.Join(names, " needs "), s.Name)
		return
	}
	l.ordered[s], trail = false, append(trail, s)
	for _, need := range s.Needs {
		l.order(need, trail)
	}
	l.ordered[s], l.spec.Stages = true, append(l.spec.Stages, s)
}

// expand makes the instances of s. Where its inputs are invalid, its own fields are still checked.
func (l *loader) expand(s *Stage) {
	if s.Kind.Params == nil || l.instances > maxInstances {
		s.isInvalid = true
		return
	}
	before := len(l.list)
	points := l.sweep(s)
	s.isInvalid = s.isInvalid || len(l.list) > before ||
		slices.ContainsFunc(s.Needs, func(need *Stage) bool { return need.isInvalid })
	for _, field := range s.inputs {
		if s.isInvalid || len(s.selections[field.Key]) == 0 {
			continue
		}
		var joined []point
		if candidates := l.listCandidates(s, field); len(l.list) == before {
			joined = l.joinInput(s, points, candidates, field.Key)
		}
		if s.isInvalid = len(l.list) > before; !s.isInvalid {
			points = joined
		}
	}
	if l.instances += len(points); l.instances > maxInstances {
		l.add(s.node, s.path(), "a spec may have at most %d stage instances", maxInstances)
		s.isInvalid = true
		return
	}
	var axes Axes
	for _, p := range points {
		p.fields = applySupplies(p.fields, s.Kind)
		in := &Instance{Stage: s, Axes: p.axes, Inputs: p.inputs, fields: p.fields}
		if !s.isInvalid {
			for _, r := range l.references(p.fields.without(s.fixedKeys...), s.path()) {
				in.References = append(in.References, l.bind(r, in))
			}
			in.fillTracedInputs()
		}
		parts := in.decode(&decoder{errorList: l.errorList, stage: s})
		if in.deferred = in.Params == nil; parts == nil {
			parts = []part{{}}
		}
		for _, part := range parts {
			one := *in
			one.Axes, one.Params, one.Metadata, one.label = p.axes.union(part.axes), part.params, part.metadata, s.Name
			if len(one.Axes) > 0 {
				one.label += "[" + one.Axes.String() + "]"
			}
			s.Instances, axes = append(s.Instances, &one), axes.union(one.Axes)
		}
	}
	s.Axes = axes.listNames()
	// Which instances it has is not known, so those who take it are spared errors that follow from that.
	s.isInvalid = s.isInvalid || s.Kind.split != nil && len(l.list) > before
}
