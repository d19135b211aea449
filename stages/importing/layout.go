package importing

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"blockspin/artifacts"
	"blockspin/stages/internal/dataset"
	"blockspin/stages/internal/lattice"
)

// layout is one way in which a file's values could form lattices.
type layout struct {
	// Size is in the order of the array's axes, after any transposition. The last is x.
	Size       lattice.Shape `json:"size"`
	FieldCount int           `json:"fields"`
	// IsFieldMajor is set if a sample holds one field after another, and not one site after another.
	IsFieldMajor bool `json:"field_major"`
	// LeadRank is the number of axes that index the rows.
	LeadRank     int    `json:"lead_rank"`
	IsTransposed bool   `json:"transposed"`
	Description  string `json:"layout"`

	sampleCount int
	// A conventional layout is chosen without any setting, unless another is conventional too.
	isConventional bool
}

// sampleLength is the number of values in a sample.
func (l layout) sampleLength() int { return dataset.CountItems(l.Size) * l.FieldCount }

// fileSize is Size in the order of the file's axes.
func (l layout) fileSize() []int {
	if l.IsTransposed {
		return dataset.ReverseShape(l.Size)
	}
	return l.Size
}

func formatSize(size []int) string { return artifacts.Join(size, "x") }

func (l layout) String() string {
	settings, sides := fmt.Sprintf("size: %d, dim: %d", l.Size[0], len(l.Size)), formatSize(l.fileSize())
	if !l.Size.Isotropic() {
		settings = "size: [" + artifacts.Join(l.fileSize(), ", ") + "]"
	}
	if len(l.Size) == 1 {
		sides = "a chain of " + sides
	}
	return fmt.Sprintf("%d of %s, %s (%s, fields: %d)", l.sampleCount, sides, l.Description, settings, l.FieldCount)
}

// constraints is what the spec says about the lattice. Zero values allow anything.
type constraints struct {
	size        []int
	dim         int
	fieldCounts []int
	// isLastSide is set if size gives only the last side, as {size} in a file name does.
	isLastSide bool
}

func (c constraints) allowsLayout(l layout) bool {
	hasSide := len(c.size) == 1 && l.Size[len(l.Size)-1] == c.size[0] && (c.isLastSide || l.Size.Isotropic())
	return (c.size == nil || hasSide || slices.Equal(c.size, l.fileSize())) &&
		(c.dim == 0 || c.dim == len(l.Size)) &&
		(c.fieldCounts == nil || slices.Contains(c.fieldCounts, l.FieldCount)) &&
		slices.Min(l.Size) >= 2 && l.sampleLength() <= dataset.MaxRowLength
}

// listLattices returns a layout for each number of fields and dimension. The constraints give its size if they can,
// and getSide otherwise.
func (c constraints) listLattices(getSide func(fieldCount, dim int) int) (layouts []layout) {
	fieldCounts := c.fieldCounts
	if fieldCounts == nil {
		fieldCounts = []int{1}
	}
	for _, fieldCount := range fieldCounts {
		for dim := 1; dim <= lattice.MaxDim; dim++ {
			size := slices.Repeat([]int{getSide(fieldCount, dim)}, dim)
			if len(c.size) == dim && dim > 1 {
				size = c.size
			}
			isSmall := math.Pow(float64(slices.Max(size)), float64(dim)) < 1e15
			if isSmall && slices.Min(size) > 0 && (dim <= 3 || c.dim == dim) {
				layouts = append(layouts, layout{Size: size, FieldCount: fieldCount, LeadRank: 1, isConventional: true})
			}
		}
	}
	return layouts
}

// listFlatLayouts returns the lattices of exactly length values.
func (c constraints) listFlatLayouts(description string, sampleCount, length int) (layouts []layout) {
	for _, l := range c.listLattices(func(fieldCount, dim int) int {
		return int(math.Round(math.Pow(float64(length/fieldCount), 1/float64(dim))))
	}) {
		if l.sampleLength() == length {
			l.Description, l.sampleCount = description, sampleCount
			layouts = append(layouts, l)
		}
	}
	return layouts
}

// listTableLayouts takes a table of width spins a row. blockHeight is the constant number of rows between empty lines
// or in a file, or zero. Up to slack values may remain at the end, as the padding of packed bits.
func (c constraints) listTableLayouts(rowCount, width, blockHeight, slack int) []layout {
	layouts := c.listFlatLayouts("a row each", rowCount, width)
	for _, l := range c.listLattices(func(fieldCount, _ int) int {
		if len(c.size) == 1 {
			return c.size[0]
		}
		return width / fieldCount
	}) {
		length, dim := l.sampleLength(), len(l.Size)
		rowIsLine := width == l.Size[dim-1]*l.FieldCount
		rowIsPlane := dim >= 3 && width == length/l.Size[0]
		isStream := width == l.FieldCount || rowCount == 1
		if rowCount*width%length > slack || rowCount*width < length || length == width {
			continue
		}
		if rowIsLine || rowIsPlane || isStream {
			l.Description, l.sampleCount, l.isConventional = "stacked", rowCount*width/length, !rowIsPlane
			if blockHeight > 1 && blockHeight*width == length && c.allowsLayout(l) {
				return []layout{l}
			}
			layouts = append(layouts, l)
		}
	}
	// A row that is slightly longer than a square may have labels that look like spins.
	side := int(math.Sqrt(float64(width)))
	if c.size == nil && c.dim == 0 && side >= 4 && side*side < width && width <= side*side+2 {
		layouts = append(layouts, layout{Size: []int{side, side}, FieldCount: 1, LeadRank: 1, sampleCount: rowCount,
			Description: "a row each, once labels names the other columns", isConventional: true})
	}
	return layouts
}

// listArrayLayouts takes an array of three or more axes. isLabelled reports whether a label runs along an axis.
func (c constraints) listArrayLayouts(shape []int, isLabelled func(axis int) bool) []layout {
	const maxInferredFields = 6
	rank := len(shape)
	layouts := c.listFlatLayouts("along the last axis", 0, shape[rank-1])
	for index := range layouts {
		layouts[index].LeadRank, layouts[index].isConventional = rank-1, false
	}
	for dim := 1; dim <= min(rank, lattice.MaxDim); dim++ {
		lead := rank - dim
		scalar := layout{Size: shape[lead:], FieldCount: 1, LeadRank: lead, Description: "in the last axes"}
		scalar.isConventional = scalar.Size.Isotropic() && (lead < 2 || shape[lead-1] != shape[lead] || isLabelled(0))
		if dim > 1 && (dim <= 3 || scalar.isConventional || c.dim == dim) {
			layouts = append(layouts, scalar)
		}
		if lead == 0 {
			continue
		}
		for _, l := range []layout{
			{Size: shape[lead:], FieldCount: shape[lead-1], IsFieldMajor: true, Description: "field by field"},
			{Size: shape[lead-1 : rank-1], FieldCount: shape[rank-1], Description: "with the fields last"},
		} {
			l.LeadRank = lead - 1
			couldBeSamples := l.IsFieldMajor && (l.LeadRank == 0 || isLabelled(l.LeadRank))
			couldBeSide := l.FieldCount == l.Size[0] || l.LeadRank >= 2 && shape[l.LeadRank-1] == l.Size[0]
			l.isConventional = dim > 1 && l.Size.Isotropic() && l.FieldCount <= maxInferredFields &&
				!couldBeSamples && !couldBeSide
			if (l.isConventional || c.fieldCounts != nil) && (l.FieldCount > 1 || !l.IsFieldMajor) {
				layouts = append(layouts, l)
			}
		}
	}
	for index := range layouts {
		layouts[index].sampleCount = dataset.CountItems(shape[:layouts[index].LeadRank])
	}
	return layouts
}

// listTransposedLayouts returns those with the samples on the last axis, as MATLAB and Julia store them. None is
// conventional: it needs a size, and without one it makes other unconventional layouts ambiguous.
func (c constraints) listTransposedLayouts(shape []int) (layouts []layout) {
	reversed := dataset.ReverseShape(shape)
	candidates := c.listFlatLayouts("", reversed[0], shape[0])
	if len(shape) > 2 {
		candidates = c.listArrayLayouts(reversed, func(int) bool { return false })
	}
	for _, l := range candidates {
		isLongAxis := l.LeadRank == 1 && reversed[0] > 4*slices.Max(reversed[1:])
		if l.LeadRank > 0 && (l.isConventional || isLongAxis || len(c.size) > 1 && l.LeadRank == 1) {
			l.IsTransposed, l.isConventional, l.Description = true, false, "with the samples last"
			layouts = append(layouts, l)
		}
	}
	return layouts
}

// selectLayout returns the only candidate that the constraints allow, or the only conventional one among those.
// subject describes the file for messages.
func (c constraints) selectLayout(subject string, candidates []layout) (layout, error) {
	filter := func(layouts []layout, keep func(layout) bool) []layout {
		return slices.DeleteFunc(slices.Clone(layouts), func(l layout) bool { return !keep(l) })
	}
	allowed := filter(candidates, c.allowsLayout)
	for _, isPreferred := range []func(layout) bool{
		func(l layout) bool { return l.isConventional },
		func(l layout) bool { return c.size != nil && !l.IsTransposed },
		// An axis of length 2 holds the components, if the model may have two.
		func(l layout) bool { return len(c.fieldCounts) > 1 && l.isConventional && l.IsFieldMajor },
	} {
		if preferred := filter(allowed, isPreferred); len(preferred) > 0 {
			allowed = preferred
		}
	}
	const labelAdvice = "name any columns that are not spins in labels"
	possible := filter(candidates, constraints{}.allowsLayout)
	switch {
	case len(allowed) == 1 && (allowed[0].isConventional || c.size != nil || c.dim > 0 && !allowed[0].IsTransposed):
		return allowed[0], nil
	case len(allowed) > 0:
		return layout{}, fmt.Errorf("%s, which could be %s. Set size and dim, and fields if that differs",
			subject, formatLayouts(allowed))
	case len(possible) > 0:
		return layout{}, fmt.Errorf("%s, which does not fit the size, dim, fields or model that are set; it could be "+
			"%s. Correct those, or %s", subject, formatLayouts(possible), labelAdvice)
	}
	return layout{}, fmt.Errorf("%s, which makes no whole lattices of up to %d values. Set size and dim, %s, and "+
		"check that no row is missing", subject, dataset.MaxRowLength, labelAdvice)
}

func formatLayouts(layouts []layout) string {
	texts := make([]string, len(layouts))
	for index, l := range layouts {
		texts[index] = l.String()
	}
	return strings.Join(texts, "; or ")
}
