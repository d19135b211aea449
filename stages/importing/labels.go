package importing

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"blockspin/artifacts"
	"blockspin/schema"
	"blockspin/stages/internal/dataset"
)

// role is what a well-known name says about a column or an array.
type role string

// Each role lists its names. Samples that differ in a condition belong to different ensembles.
const (
	conditionRole  role = " temperature beta label y class phase target h coupling "
	stepRole       role = " step sweep iteration frame mcs "
	runRole        role = " run seed chain replica "
	recordRole     role = " energy magnetization index id n sample config configuration snapshot time "
	coordinateRole role = " i j k x z ix iy iz row col column site "
)

func getRole(name string) role {
	name = normalizeName(name)
	for _, candidate := range []role{conditionRole, stepRole, runRole, recordRole, coordinateRole} {
		if strings.Contains(string(candidate), " "+name+" ") {
			return candidate
		}
	}
	return ""
}

// hasRole reports whether name is that of a label.
func hasRole(name string) bool { return getRole(name) != "" && getRole(name) != coordinateRole }

var synonyms = [][2]string{
	{"temperature", " t ts temp temps temperatures kt "}, {"beta", " betas β "}, {"label", " labels y_train "},
	{"energy", " e energies "}, {"magnetization", " m mag mags magnetizations magnetisation "},
	{"index", " unnamed_0 index_level_0 "}, {"step", " steps "}, {"sweep", " sweeps "},
}

// normalizeName converts a name to lower case, removes its unit, and replaces synonyms.
func normalizeName(name string) string {
	name, _, _ = strings.Cut(strings.ToLower(name), "(")
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t_-:.\u00a0", r) }
	name = strings.Join(strings.FieldsFunc(name, isSeparator), "_")
	for _, synonym := range synonyms {
		if strings.Contains(synonym[1], " "+name+" ") {
			return synonym[0]
		}
	}
	return name
}

// The sources of labels.
const (
	fromColumn  = "column"
	fromComment = "comment"
	fromName    = "name"
	fromArray   = "array"
	fromFile    = "file"
	fromList    = "list"
	fromAxis    = "axis"
)

// label is a value that each sample has beside its spins.
type label struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	// Index is a column, a source file or an axis. Key is an array or an attribute.
	Index int    `json:"index"`
	Key   string `json:"key,omitempty"`
	// Values has one value for each file, for each index along an axis, or for each sample.
	Values      []any `json:"values,omitempty"`
	IsCondition bool  `json:"condition"`

	// isUnnamed is set if Name was generated.
	isUnnamed bool
}

// labelRequest is a label that the spec names. Its location is nil, a column or axis index, a name or a list of values.
type labelRequest struct {
	name     string
	location any
}

// sourceName is the name of the column, array or file that holds the label.
func (r labelRequest) sourceName() string {
	text, _ := r.location.(string)
	return cmp.Or(text, r.name)
}

func parseLabelRequests(labels any) (requests []labelRequest, _ error) {
	switch labels := labels.(type) {
	case nil:
	case string:
		return []labelRequest{{name: labels}}, nil
	case []any:
		for _, item := range labels {
			name, isName := item.(string)
			if !isName {
				return nil, newFieldError("labels", "%v is no name; list values as in {temperature: [1.5, 2]}", item)
			}
			requests = append(requests, labelRequest{name: name})
		}
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(labels)) {
			requests = append(requests, labelRequest{name, labels[name]})
		}
	default:
		return nil, newFieldError("labels", "needs a name, as in {temperature: %v}", labels)
	}
	return requests, nil
}

// alignAxes returns the axes first to end-1 of leadShape along which an array of labels runs.
func alignAxes(shape, leadShape []int) (first, end int, ok bool) {
	squeeze := func(shape []int) []int {
		return slices.DeleteFunc(slices.Clone(shape), func(length int) bool { return length == 1 })
	}
	shape = squeeze(shape)
	for end := range len(leadShape) + 1 {
		if slices.Equal(shape, squeeze(leadShape[:end])) ||
			slices.Equal(shape, []int{dataset.CountItems(leadShape[:end])}) {
			return 0, end, true
		}
	}
	if len(shape) != 1 {
		return 0, 0, false
	}
	first = slices.Index(leadShape, shape[0])
	return first, first + 1, first >= 0
}

// roundLabel restores the intended digits, as 1.84 for 1.8399999999999999 or for its float32.
func roundLabel(value any) any {
	x, isNumber := value.(float64)
	switch {
	case isNumber && x-x != 0:
		return nil
	case !isNumber || x == math.Trunc(x):
		return value
	case float64(float32(x)) == x:
		return dataset.ParseNumber(strconv.FormatFloat(x, 'g', -1, 32))
	}
	return dataset.ParseNumber(strconv.FormatFloat(x, 'g', 13, 64))
}

func (r *readPlan) findLabel(name string) int {
	return slices.IndexFunc(r.Labels, func(l label) bool { return l.Name == name })
}

// findRequestedColumns returns the name of each column that the spec's labels select, and removes those requests.
func (in *inspector) findRequestedColumns(table *dataset.Table) (names map[int]string, err error) {
	names = map[int]string{}
	in.requests = slices.DeleteFunc(in.requests, func(request labelRequest) bool {
		sourceName := normalizeName(request.sourceName())
		column := slices.IndexFunc(table.Names, func(name string) bool { return normalizeName(name) == sourceName })
		switch location := request.location.(type) {
		case []any:
			return false
		case float64:
			column = (int(location) + table.Width) % table.Width
			if location != math.Trunc(location) || location < float64(-table.Width) ||
				location >= float64(table.Width) {
				err = newFieldError("labels."+request.name, "is no column; they count from 0 to %d, or back from -1",
					table.Width-1)
			}
		}
		if column >= 0 {
			names[column] = normalizeName(request.name)
		}
		return column >= 0
	})
	return names, err
}

// addColumnLabels adds each column that is neither a spin nor a coordinate.
func (in *inspector) addColumnLabels(head tableHead, spins []int, requested map[int]string) {
	isUsed := make([]bool, head.Width)
	for _, column := range spins {
		isUsed[column] = true
	}
	for _, c := range in.Plan.Coordinates {
		isUsed[c.Column] = true
	}
	for column, isUsed := range isUsed {
		if isUsed {
			continue
		}
		l := label{Name: cmp.Or(requested[column], head.getName(column)), Source: fromColumn, Index: column}
		l.IsCondition = requested[column] != "" || getRole(l.Name) == conditionRole
		if stem, _ := splitName(l.Name); stem == "" {
			_, _, isCounter := head.detectCounter(column, countSites(in.Plan.Coordinates))
			hasFewValues := 2*len(head.collectValues(column, column+1, head.rowCount)) <= head.rowCount
			l.Name, l.isUnnamed = fmt.Sprint("column_", column), true
			l.IsCondition = !isCounter && (hasFewValues || in.Plan.Coordinates != nil || head.IsText[column])
		}
		in.Plan.Labels = append(in.Plan.Labels, l)
	}
}

// addArrayLabels adds the other arrays of a .npz file that run along the leading axes, and marks those axes.
func (in *inspector) addArrayLabels(leadShape []int, isLabelled map[int]bool) {
	for _, key := range slices.Sorted(maps.Keys(in.file.Members)) {
		array, err := in.file.Members[key].Read()
		if err != nil || slices.Contains(in.Plan.Arrays, key) { // it may be a pickled dictionary of settings
			continue
		}
		name := normalizeName(key)
		first, end, ok := alignAxes(array.Shape, leadShape)
		isRequested := name == normalizeName(in.Split) ||
			slices.ContainsFunc(in.requests, func(r labelRequest) bool { return normalizeName(r.sourceName()) == name })
		isGrid := !hasRole(name) && end == first+1 && len(leadShape) > 1 && array.Kind == 'f'
		isCondition := isRequested || isGrid || getRole(name) == conditionRole
		if ok && (isCondition || end > first) {
			in.Plan.Labels = append(in.Plan.Labels, label{
				Name: name, Source: fromArray, Key: key, IsCondition: isCondition, isUnnamed: strings.HasPrefix(key,
					"arr_"),
			})
			for axis := first; axis < end && isCondition; axis++ {
				isLabelled[axis] = true
			}
		}
	}
}

// addRequestedLabel adds or renames the label of a request, and reports whether it could be located.
func (in *inspector) addRequestedLabel(request labelRequest, leadShape []int, isLabelled map[int]bool) (bool, error) {
	l := label{Name: normalizeName(request.name), IsCondition: true}
	values, isList := request.location.([]any)
	axis, isAxis := request.location.(float64)
	existing := in.Plan.findLabel(normalizeName(request.sourceName()))
	files, matchErr := in.matchFiles(in.directory, schema.Path(cleanPath(request.sourceName())))
	var err error
	switch {
	case isList:
		if len(values) == 0 || slices.ContainsFunc(values,
			func(value any) bool { return artifacts.Text(value) == "" }) {
			return false, errors.New("must list numbers or words")
		}
		l.Source, l.Values = fromList, values
		if len(values) != in.Plan.FileCount {
			isLabelled[slices.Index(leadShape, len(values))] = true
		} else if len(values) > 1 {
			err = checkFileOrder(in.files[:len(values)], values)
		}
	case isAxis:
		if axis < 0 || axis >= float64(len(leadShape)) {
			return false, fmt.Errorf("is no leading axis of the samples, which have the shape %v", leadShape)
		}
		l.Source, l.Index, isLabelled[int(axis)] = fromAxis, int(axis), true
	case existing >= 0:
		in.Plan.Labels[existing].Name, in.Plan.Labels[existing].IsCondition = l.Name, true
		in.Plan.Labels[existing].isUnnamed = false
		return true, nil
	case matchErr == nil && len(files) == 1:
		l.Source, l.Index, isLabelled[0] = fromFile, len(in.files), true
		in.files = append(in.files, files[0])
		if request.location == nil {
			l.Name, l.isUnnamed = "label", true
		}
	case request.location != nil:
		return false, fmt.Errorf("%v is no column, array or file", request.location)
	default:
		return false, nil
	}
	in.Plan.Labels = append(in.Plan.Labels, l)
	return true, err
}

// completeLabels adds the labels of arrays, files, lists and axes, and gives unnamed ones the spec's remaining names.
func (in *inspector) completeLabels(leadShape []int) error {
	p, isLabelled := in.Plan, map[int]bool{}
	in.addArrayLabels(leadShape, isLabelled)
	var names []string
	for _, request := range in.requests {
		isLocated, err := in.addRequestedLabel(request, leadShape, isLabelled)
		if err != nil {
			return fieldError{"labels." + request.name, err}
		}
		if !isLocated {
			names = append(names, normalizeName(request.name))
		}
	}
	// The last axis without a label counts the samples, and any before it are labels.
	previous := -1
	for axis, length := range leadShape {
		if length > 1 && !isLabelled[axis] {
			if previous >= 0 {
				p.Labels = append(p.Labels, label{
					Name: fmt.Sprint("axis_",
						previous), Source: fromAxis, Index: previous, IsCondition: true, isUnnamed: true,
				})
			}
			previous = axis
		}
	}
	var unnamed []*label
	for index, l := range p.Labels {
		if l.isUnnamed && (l.IsCondition || len(p.Labels) == 1) {
			unnamed = append(unnamed, &p.Labels[index])
		}
	}
	split := in.splitName()
	if split != "" && p.findLabel(split) < 0 && names == nil && len(unnamed) == 1 {
		names = []string{split}
	}
	for index, name := range names {
		if index == len(unnamed) {
			return newFieldError("labels", "%s has no label named %s and no unnamed one; give its location, as in "+
				"{%[2]s: 0} for a column or {%[2]s: labels.npy}", in.files[0].name, name)
		}
		unnamed[index].Name, unnamed[index].IsCondition = name, true
	}
	names = []string{"chain", "sweep", "spins", "size", "snapshots", "value", "error", ""} // other columns have these
	reservedCount := len(names)
	for index := range p.Labels {
		for slices.Contains(names, p.Labels[index].Name) {
			p.Labels[index].Name += "_"
		}
		names = append(names, p.Labels[index].Name)
	}
	if split != "" && p.findLabel(split) < 0 {
		return newFieldError("split", "no label is named %s; %s", split, schema.Suggest(split, names[reservedCount:]))
	}
	if split != "" {
		p.Labels[p.findLabel(split)].IsCondition = true
	}
	return nil
}

// splitName is the label that has an instance for each value, or "".
func (p *Params) splitName() string {
	if name := normalizeName(p.Split); name != "none" {
		return name
	}
	return ""
}

func compareLabels(a, b any) int {
	x, aIsNumber := a.(float64)
	y, bIsNumber := b.(float64)
	if aIsNumber && bIsNumber {
		return cmp.Compare(x, y)
	}
	return cmp.Compare(artifacts.Text(a), artifacts.Text(b))
}
