package importing

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"blockspin/schema"
	"blockspin/stages/internal/dataset"
)

// sourceFile is a user's file, or one that a script stage wrote.
type sourceFile struct {
	// name is relative to the spec or to the script's output directory, and path is what is opened.
	name, path string
}

// rung holds the files of one lattice size, with the labels in their names.
type rung struct {
	files  []sourceFile
	labels []label
	// side is the value of {size}, or zero.
	side int
	axes schema.Axes
}

const placeholderPattern = `\{(\w+)\}`

func cleanPath(name string) string { return filepath.ToSlash(filepath.Clean(name)) }

// convertToGlob replaces each {label} in pattern by *.
func convertToGlob(pattern string) schema.Path {
	return schema.Path(regexp.MustCompile(placeholderPattern).ReplaceAllString(cleanPath(pattern), "*"))
}

// matchFiles lists the files that match glob, among the output of the stage in from or else under directory.
func (p *Params) matchFiles(directory string, glob schema.Path) (files []sourceFile, _ error) {
	if p.From.Instances == nil {
		names, err := glob.Matches(directory)
		for _, name := range names {
			files = append(files, sourceFile{string(name), name.From(directory)})
		}
		return files, err
	}
	for name, storedPath := range p.From.Paths {
		if matches, _ := path.Match(string(glob), name); matches || name == string(glob) {
			files = append(files, sourceFile{name, storedPath})
		}
	}
	if files == nil {
		return nil, fmt.Errorf("%s wrote no file that matches %s; %s", p.From.Instances[0].Label(), glob,
			schema.Suggest(string(glob), slices.Sorted(maps.Keys(p.From.Paths))))
	}
	return files, nil
}

// listRungs sorts the files that path matches, and groups them by the value of {size}.
func (p *Params) listRungs(directory string) ([]*rung, error) {
	files, err := p.matchFiles(directory, convertToGlob(p.Path))
	if err != nil {
		return nil, err
	}
	if len(files) > maxFileCount {
		return nil, fmt.Errorf("matches %d files, and the limit is %d", len(files), maxFileCount)
	}
	sortFiles(files, `\d+(?:[.p,]\d+)?`)
	// A placeholder matches as much as it can, and a * as little.
	quoted := strings.NewReplacer(`\*`, `[^/]*?`, `\?`, `[^/]`, `\{`, `{`, `\}`, `}`).Replace(
		regexp.QuoteMeta(cleanPath(p.Path)))
	quoted = regexp.MustCompile(placeholderPattern).ReplaceAllString(quoted, `(?P<$1>[^/]*)`)
	pattern, err := regexp.Compile("^" + quoted + "$")
	if err != nil {
		return nil, err
	}
	rungs := map[int]*rung{}
	for _, file := range files {
		captures, side, labels := pattern.FindStringSubmatch(file.name), 0, []label(nil)
		for index, name := range pattern.SubexpNames()[1:] {
			if captures == nil {
				return nil, fmt.Errorf("{%s} cannot be found in %s; use only * and ? beside it", name, file.name)
			}
			var value any = captures[1+index]
			number := dataset.ParseNumber(captures[1+index])
			if number-number == 0 {
				value = number
			}
			if name = normalizeName(name); name != "size" {
				labels = append(labels, label{Name: name, Source: fromName, Values: []any{value}})
			} else if side = int(number); float64(side) != number || side < 2 {
				return nil, fmt.Errorf("{size} is %v in %s, and must be an integer of at least 2", value, file.name)
			}
		}
		if rungs[side] == nil {
			rungs[side] = &rung{side: side, labels: labels}
		} else {
			for index := range labels {
				rungs[side].labels[index].Values = append(rungs[side].labels[index].Values, labels[index].Values...)
			}
		}
		rungs[side].files = append(rungs[side].files, file)
	}
	return p.selectRungs(rungs)
}

// selectRungs returns the rung that the field size names, or else all rungs in ascending order.
func (p *Params) selectRungs(rungs map[int]*rung) (selected []*rung, _ error) {
	sides := slices.Sorted(maps.Keys(rungs))
	for _, side := range sides {
		if side > 0 && p.Size == nil {
			rungs[side].axes = schema.Axes{{Name: "size", Value: float64(side)}}
		}
		if side == 0 || p.Size == nil || side == p.Size[len(p.Size)-1] {
			selected = append(selected, rungs[side])
		}
	}
	if selected == nil {
		return nil, newFieldError("size", "is %v, and {size} in path has the values %v", p.Size, sides)
	}
	return selected, nil
}

// sortFiles orders names by the values of the numbers that numberPattern matches, so that 2 precedes 10.
func sortFiles(files []sourceFile, numberPattern string) {
	pattern, keys := regexp.MustCompile(numberPattern), map[string]string{}
	for _, file := range files {
		keys[file.name] = pattern.ReplaceAllStringFunc(file.name, func(number string) string {
			fraction := strings.TrimLeft(number, "0123456789")
			whole := number[:len(number)-len(fraction)]
			return fmt.Sprintf("%020s%.20s", whole, strings.TrimLeft(fraction, ".p,")+strings.Repeat("0", 20))
		})
	}
	slices.SortFunc(files, func(a, b sourceFile) int {
		return cmp.Or(cmp.Compare(keys[a.name], keys[b.name]), cmp.Compare(a.name, b.name))
	})
}

// checkFileOrder refuses a list with one value for each file if the names suggest another assignment than their order.
func checkFileOrder(files []sourceFile, values []any) error {
	pattern, isInOrder, inAnyName := regexp.MustCompile(`(-?)(\d+)([._p,]\d+)?`), true, map[any]bool{}
	for index, file := range files {
		inName := map[any]bool{}
		for _, match := range pattern.FindAllStringSubmatch(file.name, -1) {
			whole := dataset.ParseNumber(match[2])
			decimal := dataset.ParseNumber(match[2] + "." + strings.TrimLeft(match[3], "._p,"))
			inName[whole], inName[decimal] = true, true
			if match[1] == "-" {
				inName[math.Copysign(whole, -1)], inName[math.Copysign(decimal, -1)] = true, true
			}
		}
		maps.Copy(inAnyName, inName)
		isInOrder = isInOrder && inName[values[index]]
	}
	byIntegers := slices.Clone(files)
	sortFiles(byIntegers, `\d+`)
	isPermuted := !slices.ContainsFunc(values, func(value any) bool { return !inAnyName[value] })
	if isInOrder || !isPermuted && slices.Equal(byIntegers, files) {
		return nil
	}
	return fmt.Errorf("the order of the values is ambiguous: the first two, %v and %v, would go to %s and %s; "+
		"take the label from the names, as in path: 'T{temperature}.npy', or rename the files",
		values[0], values[1], files[0].name, files[1].name)
}

// selectArrays returns the name of the array of samples, or those of the blocks and the environments.
func selectArrays(file *dataset.File, fileName string) ([]string, error) {
	for _, pair := range [][]string{{"block", "environment"}, {"blocks", "environments"}, {"V", "E"}} {
		if file.Members[pair[0]].Read != nil && file.Members[pair[1]].Read != nil {
			return pair, nil
		}
	}
	names := slices.Sorted(maps.Keys(file.Members))
	if unknown := slices.DeleteFunc(slices.Clone(names), hasRole); len(unknown) > 0 {
		names = unknown
	}
	countBytes := func(name string) uint64 { return file.Members[name].ByteCount }
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(countBytes(b), countBytes(a)) })
	largest, err := file.Members[names[0]].Read()
	if err != nil {
		return nil, err
	}
	// A smaller array holds samples too if it has as many axes, and those could be a lattice.
	candidates := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		if 3*countBytes(name) > 2*countBytes(names[0]) {
			return false
		}
		other, err := file.Members[name].Read()
		rank := len(largest.Shape)
		if err != nil || other.IsText() || len(other.Shape) != rank || rank < 2 {
			return true
		}
		root := math.Sqrt(float64(other.Shape[1]))
		return rank == 2 && other.Shape[1] != largest.Shape[1] && (root < 4 || root != math.Trunc(root)) ||
			rank > 2 && dataset.CountItems(other.Shape) < 4*other.Shape[0]
	})
	if len(candidates) > 1 {
		return nil, newFieldError("array", "%s has several arrays that could be the samples: %s; set array to one, "+
			"or sweep it with each", fileName, strings.Join(candidates, ", "))
	}
	return candidates, nil
}
