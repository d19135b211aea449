package schema

import "fmt"

// Reference is a number that another stage computes: {from: STAGE, column: NAME, where: {...}}.
type Reference struct {
	Column string
	// Where selects the row, by columns of the table or by axes.
	Where Axes
	// Sources are the instances whose tables may hold the row.
	Sources []*Instance

	at    *node
	stage *Stage
}

// Errorf places an error at the reference.
func (r *Reference) Errorf(format string, args ...any) error {
	return ValidationError{Position: r.at.Position, Message: fmt.Sprintf(format, args...)}
}

func isReference(n *node) bool { return n.shape == mapping && n.child("from") != nil }

// references finds every reference below n.
func (l *loader) references(n *node, path string) (found []Reference) {
	for _, item := range n.items {
		if !isReference(item) {
			found = append(found, l.references(item, path)...)
			continue
		}
		if isRange(item) {
			l.add(item, path, "a range can only list the values of a field under each, as in each: {size: {from: 8, to: 16, step: 4}}")
			continue
		}
		l.checkKeys(item, path, "from", "column", "where")
		r := Reference{Column: "value", Where: l.readWhere(item, path), at: item,
			stage: l.findStage(item.child("from"), path)}
		if column := item.child("column"); column != nil {
			r.Column = column.text
		}
		if r.stage != nil {
			found = append(found, r)
		}
	}
	return found
}

// bind keeps the sources that agree with where, and otherwise with the instance that asks.
func (l *loader) bind(r Reference, in *Instance) Reference {
	for _, source := range r.stage.Instances {
		if source.Axes.agreesWith(r.Where.union(in.Axes)) {
			r.Sources = append(r.Sources, source)
		}
	}
	if len(r.Sources) == 0 {
		l.add(r.at, in.Stage.path(), "stage %q has no instance with %s", r.stage.Name, r.Where.union(in.Axes))
	}
	return r
}
