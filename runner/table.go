package runner

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"blockspin/artifacts"
	"blockspin/schema"
)

// TableNames lists the tables of a stage's finished instances.
func (r *Run) TableNames(stage *schema.Stage) []string {
	names := map[string]bool{}
	for _, o := range r.listFinished(stage.Instances) {
		for file := range o.Files {
			if name, ok := parseTableFileName(file); ok {
				names[name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(names))
}

func (r *Run) listFinished(instances []*schema.Instance) (outcomes []*Outcome) {
	for _, in := range instances {
		if o := r.outcomes[in]; o != nil && o.Finished() {
			outcomes = append(outcomes, o)
		}
	}
	return outcomes
}

// Table stacks the named table of a stage's finished instances, with their axes as the first
// columns and with the stage's annotations.
func (r *Run) Table(stage *schema.Stage, name string) (*artifacts.Table, error) {
	return r.concatenateTables(stage.Instances, name, true)
}

// OwnTable returns the main table of one finished instance.
func (r *Run) OwnTable(o *Outcome) (*artifacts.Table, error) {
	return r.concatenateTables([]*schema.Instance{o.Instance}, MainTable, false)
}

func (r *Run) concatenateTables(instances []*schema.Instance, name string, annotate bool) (*artifacts.Table, error) {
	all := artifacts.NewTable(slices.Clone(instances[0].Stage.Axes)...)
	for _, o := range r.listFinished(instances) {
		digest, ok := o.Files[getTableFileName(name)]
		if !ok {
			continue
		}
		content, err := r.readResult(digest)
		if err != nil {
			return nil, err
		}
		table, err := artifacts.ReadTable(content)
		if err != nil {
			return nil, err
		}
		if annotate && o.kind.annotate != nil && !o.Outdated {
			o.kind.annotate(o.Params, table)
		}
		for _, axis := range o.Axes {
			if !slices.Contains(table.Columns, axis.Name) {
				table.AddColumn(axis.Name, func(int) any { return convertAxisValue(axis.Value) })
			}
		}
		all.Append(table)
	}
	return all, nil
}

// GetContentDigest returns a digest of a result in which each table stands for its values, however they are encoded.
func (r *Run) GetContentDigest(o *Outcome) (artifacts.Digest, error) {
	files := maps.Clone(o.Files)
	for file := range o.Files {
		if name, isTable := parseTableFileName(file); isTable {
			table, err := r.concatenateTables([]*schema.Instance{o.Instance}, name, false)
			if err != nil {
				return artifacts.Digest{}, err
			}
			files[file] = artifacts.DigestOf(table.CSV())
		}
	}
	return files.Digest(), nil
}

func convertAxisValue(value any) any {
	if x, ok := value.(float64); ok && x == math.Trunc(x) && math.Abs(x) < 1<<53 {
		return int(x)
	}
	return value
}

// resolveReferences looks up the numbers that an instance takes from other stages.
func (r *Run) resolveReferences(in *schema.Instance) error {
	numbers := make([]float64, len(in.References))
	for i, ref := range in.References {
		table, err := r.concatenateTables(ref.Sources, MainTable, false)
		if err != nil {
			return err
		}
		if numbers[i], err = lookUpReference(table, ref); err != nil {
			return ref.Errorf("the table of %s %v", ref.Sources[0].Stage.Name, err)
		}
	}
	if in.InspectsInputs() {
		in.InputPaths = r.locateInputFiles(in)
	}
	return in.Settle(numbers)
}

func lookUpReference(table *artifacts.Table, ref schema.Reference) (float64, error) {
	for _, axis := range append(schema.Axes{{Name: ref.Column}}, ref.Where...) {
		if !slices.Contains(table.Columns, axis.Name) {
			return 0, fmt.Errorf("has no column %q; %s", axis.Name, schema.Suggest(axis.Name, table.Columns))
		}
	}
	var cells []any
	var note string
	for row := range table.Rows {
		differs := func(axis schema.Axis) bool {
			return convertAxisValue(table.Cell(row, axis.Name)) != convertAxisValue(axis.Value)
		}
		if !slices.ContainsFunc(ref.Where, differs) {
			cells = append(cells, table.Cell(row, ref.Column))
			note = artifacts.Text(table.Cell(row, "note"))
		}
	}
	if len(cells) != 1 {
		return 0, fmt.Errorf("has %d rows that match; select exactly one with where", len(cells))
	}
	number, ok := artifacts.Number(cells[0])
	if !ok && note != "" {
		return 0, fmt.Errorf("has no number in that row of the column %q: %s", ref.Column, note)
	}
	if !ok {
		return 0, fmt.Errorf("has no number in that row of the column %q", ref.Column)
	}
	return number, nil
}
