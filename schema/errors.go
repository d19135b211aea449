package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/hashicorp/go-multierror"
)

// Position is a place in a spec, or in a setting from the command line.
type Position struct {
	File         string
	Line, Column int
}

// ValidationError is one thing that is wrong with a spec.
type ValidationError struct {
	Position
	Field, Message string
}

func (f ValidationError) Error() string {
	parts := []string{f.File, f.Field, f.Message}
	if f.Line > 0 {
		parts[0] = fmt.Sprintf("%s:%d:%d", f.File, f.Line, f.Column)
	}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": ")
}

// Report records an error in a field, given by its path below the struct being checked.
type Report = func(field, format string, args ...any)

type errorList struct{ list []ValidationError }

func (f *errorList) add(at *node, field, format string, args ...any) {
	f.list = append(f.list, ValidationError{at.Position, field, fmt.Sprintf(format, args...)})
}

// newReport places errors at the named field of n, or as near to it as the spec goes.
func (f *errorList) newReport(n *node, path string) Report {
	return func(field, format string, args ...any) {
		f.add(n.findNearest(field), join(path, field), format, args...)
	}
}

// maxErrorsListed keeps the errors of a generated spec from filling the screen.
const maxErrorsListed = 200

// err lists the errors in the order of the file. The instances of a sweep often share one.
func (f *errorList) err() error {
	slices.SortStableFunc(f.list, func(a, b ValidationError) int {
		return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(a.Column, b.Column))
	})
	all, seen := &multierror.Error{ErrorFormat: formatOnePerLine}, map[ValidationError]bool{}
	for _, report := range f.list {
		if !seen[report] && len(seen) < maxErrorsListed {
			all = multierror.Append(all, report)
		}
		seen[report] = true
	}
	if len(seen) > maxErrorsListed {
		all = multierror.Append(all, fmt.Errorf("and %d more errors", len(seen)-maxErrorsListed))
	}
	return all.ErrorOrNil()
}

func formatOnePerLine(errs []error) string {
	lines := make([]string, len(errs))
	for i, err := range errs {
		lines[i] = err.Error()
	}
	return strings.Join(lines, "\n")
}

func join(path, field string) string {
	if path == "" || field == "" {
		return path + field
	}
	return path + "." + field
}

// findNearest returns the choice of which word is likely a misspelling, or "".
func findNearest(word string, choices []string) string {
	best, distance := "", min(3, len(word)/2+1)
	for _, choice := range choices {
		if len(word) > len(choice)+distance {
			continue
		}
		if d := levenshtein.ComputeDistance(Fold(word), Fold(choice)); d < distance {
			best, distance = choice, d
		}
	}
	return best
}

// Suggest ends a message about an unknown word, with the nearest choice or with all of them.
func Suggest(word string, choices []string) string {
	switch best := findNearest(word, choices); {
	case best != "":
		return fmt.Sprintf("did you mean %q?", best)
	case len(choices) == 0:
		return "there are none"
	case len(choices) > 20:
		return "choose from " + strings.Join(choices[:20], ", ") + ", ..."
	}
	return "choose from " + strings.Join(choices, ", ")
}
