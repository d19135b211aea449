package schema

import "slices"

// point is an instance in the making: its axes, its fields, and the instances that it takes.
type point struct {
	axes   Axes
	fields *node
	inputs map[string][]*Instance
}

// listAxisNames lists every axis that some point has, in order of appearance.
func listAxisNames(points []point) []string {
	var all Axes
	for _, p := range points {
		all = all.union(p.axes)
	}
	return all.listNames()
}

// sweep expands a stage's each into one point for each combination or row.
func (l *loader) sweep(s *Stage) []point {
	each, path := s.node.child("each"), join(s.path(), "each")
	points := []point{{fields: s.node.without("each")}}
	switch {
	case each == nil:
		return points
	case each.shape == scalar && l.stages[each.text] != nil:
		base := points[0]
		for i, in := range l.stages[each.text].Instances {
			points = append(points[:i], point{axes: in.Axes, fields: base.fields})
		}
	case len(each.items) == 0:
		l.add(each, path, "expected lists of values, as in {size: [4, 8]}, rows, as in [{size: 4}, {size: 8}], or the name of a stage")
		return nil
	case each.shape == sequence:
		points = l.sweepRows(s, points[0], each)
	default:
		for k, key := range each.keys {
			values := each.items[k].asList()
			if len(values) == 0 || len(values)*len(points) > maxInstances {
				l.add(each.items[k], path, "a sweep needs from 1 to %d instances", maxInstances)
				return nil
			}
			var wider []point
			for _, p := range points {
				for _, value := range values {
					wider = append(wider, l.assign(s, p, key, value))
				}
			}
			points = wider
		}
	}
	if duplicate := findDuplicate(points); duplicate != nil {
		l.add(each, path, "lists the instance %s twice", duplicate.axes)
	}
	return points
}

func (l *loader) sweepRows(s *Stage, base point, each *node) (points []point) {
	for _, row := range each.items {
		if !l.isMapping(row, join(s.path(), "each")) {
			continue
		}
		p := base
		for k, key := range row.keys {
			p = l.assign(s, p, key, row.items[k])
		}
		points = append(points, p)
	}
	return points
}

func (l *loader) assign(s *Stage, p point, key, value *node) point {
	path, name := splitPath(key.text), normalizeAxisName(key.text)
	fields := p.fields.with(path, key.Position, value)
	switch {
	case len(path) == 0 || fields == nil:
		l.add(key, join(s.path(), "each"), "the stage has no field %q to sweep", key.text)
	case findWord(path[0], s.fixedKeys) >= 0:
		l.add(key, join(s.path(), "each"), "%s cannot be swept; to take several stages, list them as the input", key.text)
	case p.axes.Get(name) != nil:
		l.add(key, join(s.path(), "each"), "sweeps %s twice", name)
	default:
		return point{axes: append(slices.Clip(p.axes), Axis{name, value.value()}), fields: fields}
	}
	return p
}

func findDuplicate(points []point) *point {
	seen := map[string]bool{}
	for i, p := range points {
		id := p.axes.getKey()
		if seen[id] {
			return &points[i]
		}
		seen[id] = true
	}
	return nil
}
