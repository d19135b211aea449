package schema

import (
	"maps"
	"slices"
)

// listCandidates lists what an input can give one instance, by the axes that it brings along.
func (l *loader) listCandidates(s *Stage, field Field) (candidates []point) {
	path := join(s.path(), field.Key)
	for _, chosen := range s.selections[field.Key] {
		candidates = append(candidates, l.applySelection(chosen, field.Key, path)...)
	}
	if field.gathers() {
		names := slices.DeleteFunc(listAxisNames(candidates), func(axis string) bool { return !field.gathersByDefault(axis) })
		if n := s.node.child("over"); n != nil {
			names = readAxisNames(n)
			l.requireAxes(n, join(s.path(), "over"), names, listAxisNames(candidates))
		}
		return gather(candidates, field.Key, names)
	}
	if findDuplicate(candidates) != nil {
		// Only the stage that they come from tells these apart.
		for i, candidate := range candidates {
			candidates[i].axes = Axes{{field.Key, candidate.inputs[field.Key][0].Label()}}.union(candidate.axes)
		}
	}
	if duplicate := findDuplicate(candidates); duplicate != nil {
		l.add(s.node.child(field.Key), path, "lists %s twice", duplicate.inputs[field.Key][0].Label())
	}
	return candidates
}

func (l *loader) requireAxes(at *node, path string, names, present []string) {
	for _, name := range names {
		if !slices.Contains(present, name) {
			l.add(at, path, "%q is not among the input's swept fields; %s", name, Suggest(name, present))
		}
	}
}

// applySelection drops the axes that where fixes, and renames the ignored ones so that they join nothing.
func (l *loader) applySelection(chosen selection, key, path string) (candidates []point) {
	before := len(l.list)
	l.requireAxes(chosen.at, path, slices.Concat(chosen.where.listNames(), chosen.ignore), chosen.stage.Axes)
	for _, instance := range chosen.stage.Instances {
		if len(instance.Axes.only(chosen.where.listNames()...)) < len(chosen.where) ||
			!instance.Axes.agreesWith(chosen.where) {
			continue
		}
		axes := instance.Axes.without(chosen.where.listNames()...)
		for i, axis := range axes {
			if slices.Contains(chosen.ignore, axis.Name) {
				axes[i].Name = key + "." + axis.Name
			}
		}
		candidates = append(candidates, point{axes: axes, inputs: map[string][]*Instance{key: {instance}}})
	}
	if len(candidates) == 0 && len(l.list) == before {
		l.add(chosen.at, path, "stage %q has no instance with %s", chosen.stage.Name, chosen.where)
	}
	return candidates
}

// gather merges the candidates that differ only along the named axes, or along axes that merely
// follow them, as snapshots does in [{size: 4, snapshots: 1e6}, {size: 8, snapshots: 3e5}].
func gather(candidates []point, key string, names []string) (groups []point) {
	gathered := slices.Clone(names)
	for _, name := range listAxisNames(candidates) {
		at, values, follows := map[string]any{}, map[any]bool{}, true
		for _, candidate := range candidates {
			id, value := candidate.axes.only(names...).getKey(), candidate.axes.Get(name)
			earlier, seen := at[id]
			follows = follows && (!seen || earlier == value)
			at[id], values[value] = value, true
		}
		if follows && len(values) > 1 {
			gathered = append(gathered, name)
		}
	}
	index, widest := map[string]int{}, 0
	for i := range candidates {
		candidates[i].axes = candidates[i].axes.without(gathered...)
		widest = max(widest, len(candidates[i].axes))
	}
	for _, candidate := range candidates {
		if _, seen := index[candidate.axes.getKey()]; !seen && len(candidate.axes) == widest {
			index[candidate.axes.getKey()], groups = len(groups), append(groups,
				point{axes: candidate.axes, inputs: map[string][]*Instance{}})
		}
	}
	for _, candidate := range candidates {
		// A candidate with fewer axes goes into every group that it agrees with.
		matches, placed := groups, false
		if len(candidate.axes) == widest {
			matches = groups[index[candidate.axes.getKey()]:][:1]
		}
		for _, group := range matches {
			if group.axes.agreesWith(candidate.axes) {
				group.inputs[key], placed = append(group.inputs[key], candidate.inputs[key]...), true
			}
		}
		if !placed {
			groups = append(groups, candidate)
		}
	}
	return groups
}

// joinInput pairs points with the candidates that agree on shared axes. Nothing is dropped silently.
func (l *loader) joinInput(s *Stage, points, candidates []point, key string) (joined []point) {
	at, path, taken := s.node.child(key), join(s.path(), key), make([]bool, len(candidates))
	const advice = "inputs join on the fields that both sweep, so select with where or set a field aside with ignore"
	common := findCommonAxes(slices.Concat(points, candidates))
	matches := map[string][]int{}
	for i, candidate := range candidates {
		id := candidate.axes.only(common...).getKey()
		matches[id] = append(matches[id], i)
	}
	for _, p := range points {
		before := len(joined)
		for _, i := range matches[p.axes.only(common...).getKey()] {
			if candidate := candidates[i]; p.axes.agreesWith(candidate.axes) {
				inputs := maps.Clone(candidate.inputs)
				maps.Copy(inputs, p.inputs)
				joined, taken[i] = append(joined, point{p.axes.union(candidate.axes), p.fields, inputs}), true
			}
		}
		if len(joined) == before {
			l.add(at, path, "has no instance that goes with %s; %s", p.axes, advice)
			return nil
		}
		if len(joined) > maxInstances {
			l.add(at, path, "gives more than %d instances", maxInstances)
			return nil
		}
	}
	// A stage's own sweep may pick out some of its first input's instances.
	if i := slices.Index(taken, false); i >= 0 && len(points[0].inputs) > 0 {
		l.add(at, path, "nothing goes with its instance %s; %s", candidates[i].axes, advice)
	}
	return joined
}

func findCommonAxes(points []point) []string {
	common := points[0].axes
	for _, p := range points {
		common = common.only(p.axes.listNames()...)
	}
	return common.listNames()
}
