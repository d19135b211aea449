package importing

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"blockspin/stages/internal/dataset"
	"blockspin/stages/internal/lattice"
)

// inspector infers from the first file of a rung how all of them are read.
type inspector struct {
	*Params
	directory   string
	opener      *dataset.Opener
	file        *dataset.File
	constraints constraints
	requests    []labelRequest
	// valueCount is the number of values in the first file.
	valueCount  int
	splitValues map[any]bool
	// inspectedSamples holds the values of the first samples that inferCoding decoded.
	inspectedSamples [][]float32
}

// inspectRung sets p.Plan, and returns the name of the split label.
func inspectRung(p *Params, directory string, r *rung) (splitName string, err error) {
	p.Plan = &plan{FileCount: len(p.files), SkipRows: p.SkipRows, Arrays: p.Array, KeepRepeats: p.KeepRepeats}
	p.Plan.Labels = r.labels
	for index, l := range r.labels {
		r.labels[index].IsCondition = !hasRole(l.Name) || getRole(l.Name) == conditionRole
	}
	in := &inspector{Params: p, directory: directory, opener: &dataset.Opener{SkipRows: p.SkipRows}}
	defer in.opener.Close()
	if in.requests, err = parseLabelRequests(p.Labels); err != nil {
		return "", err
	}
	if in.file, err = in.opener.Open(p.files[0].path, p.files[0].name); err != nil {
		return "", err
	}
	if in.file.Members != nil && p.Array == nil {
		if p.Plan.Arrays, err = selectArrays(in.file, p.files[0].name); err != nil {
			return "", err
		}
	}
	if err := in.collectConstraints(r.side); err != nil {
		return "", err
	}
	if err := in.inferLayout(); err != nil {
		return "", err
	}
	return p.splitName(), in.inferParts()
}

func (in *inspector) isPairs() bool { return in.Block > 0 || len(in.Plan.Arrays) == 2 }

func (in *inspector) collectConstraints(side int) error {
	c := constraints{size: in.Size}
	if side > 0 && in.Size == nil {
		c.size, c.isLastSide = []int{side}, true
	}
	dims := []int{in.Dim}
	if len(in.Size) > 1 {
		dims = append(dims, len(in.Size))
	}
	if in.Model != nil {
		alphabet := in.Model.Alphabet()
		dims, c.fieldCounts = append(dims, in.Model.Dimension()), []int{alphabet.Spins}
		if alphabet.Real() && alphabet.Spins == 2 {
			c.fieldCounts = []int{1, 2} // an angle or two components
		}
	}
	if in.Fields > 0 {
		c.fieldCounts = []int{in.Fields}
	}
	dims = slices.Compact(slices.DeleteFunc(dims, func(dim int) bool { return dim == 0 }))
	c.dim = cmp.Or(dims...)
	in.constraints = c
	switch {
	case len(in.Array) > 2:
		return newFieldError("array", "names more than a block and an environment; for several, sweep it with each")
	case len(dims) > 1 || c.dim > lattice.MaxDim:
		return newFieldError("dim", "size, dim and the model must agree on 1 to %d dimensions, and give %v",
			lattice.MaxDim, dims)
	case in.isPairs() && (c.size != nil || c.dim > 0 || c.fieldCounts != nil || in.Block > 0 &&
		len(in.Plan.Arrays) == 2):
		return newFieldError("block",
			"ready-cut pairs have no size, dim, fields or model, and two arrays need no block")
	case in.isPairs() && in.Boundary != nil:
		return newFieldError("boundary", "has no effect on ready-cut pairs")
	case in.Packed != "" && c.size == nil && !in.isPairs():
		return newFieldError("packed", "needs size, to distinguish spins from padding bits")
	}
	return nil
}

func (in *inspector) inferLayout() error {
	p := in.Plan
	p.LeadRank = 1
	table, shape, err := p.openTable(in.file, in.files[0].name)
	if err == nil && len(shape) > 2 && !in.isPairs() {
		err = in.inferArrayLayout(shape)
	} else if err == nil {
		err = in.inferTableLayout(table, shape)
	}
	if err != nil {
		return err
	}
	if table, shape, err = p.openTable(in.file, in.files[0].name); err != nil {
		return err
	}
	p.Width, p.Header = table.Width, hashNames(table.Names)
	if p.LeadRank != 1 || p.IsTransposed || len(shape) > 2 && !in.isPairs() {
		p.First, p.SpinCount, p.Columns = 0, table.Width, nil
	}
	return in.completeLabels(p.getLeadShape(shape))
}

// inferPacking finds the shortest line, plane or lattice that was padded to whole bytes. bytes holds the first
// values of a table with byteCount in a row. In a stream, the padded unit may span rows.
func (in *inspector) inferPacking(bytes []float32, byteCount int, isStream bool) {
	packing := &packing{IsBigEndian: in.Packed == "big", ByteCount: 1, BitCount: 8}
	in.Plan.Packing = packing
	var exact []int
	size := in.constraints.size
	for rank := 1; rank <= lattice.MaxDim && size != nil; rank++ {
		sides := size[max(0, len(size)-rank):]
		if len(size) == 1 {
			sides = slices.Repeat(size, rank)
		}
		for _, fieldCount := range append([]int{1}, in.constraints.fieldCounts...) {
			if math.Pow(float64(slices.Max(sides)), float64(len(sides))) > 1e15 {
				continue
			}
			bitCount := fieldCount * dataset.CountItems(sides)
			packing.ByteCount, packing.BitCount = (bitCount+7)/8, bitCount
			fits := isStream && packing.ByteCount <= len(bytes) || byteCount%packing.ByteCount == 0
			if _, err := packing.appendBits(nil, bytes, 0); fits && bitCount%8 != 0 && err == nil {
				return
			}
			if packing.ByteCount == byteCount && !isStream {
				exact = append(exact, bitCount)
			}
		}
	}
	packing.ByteCount, packing.BitCount = 1, 8
	if exact != nil { // if its padding is not zero, reading it reports that
		packing.ByteCount, packing.BitCount = byteCount, slices.Max(exact)
	}
}

func (in *inspector) inferArrayLayout(shape []int) (err error) {
	in.valueCount = dataset.CountItems(shape)
	last, c := len(shape)-1, in.constraints
	candidates := c.listTransposedLayouts(shape)
	if in.Packed != "" {
		in.Plan.LeadRank = last
		table, _, _ := in.Plan.openTable(in.file, in.files[0].name) // it has been opened before
		head, err := readHead(table, 1<<17)
		if err != nil {
			return err
		}
		in.inferPacking(head.values, shape[last], false)
		shape, candidates = append(slices.Clone(shape[:last]), in.Plan.countSpins(shape[last])), nil
	}
	candidates = append(c.listArrayLayouts(shape, func(axis int) bool {
		for name, member := range in.file.Members {
			if getRole(name) == conditionRole && (axis > 0 || shape[1] == shape[last]) {
				if array, err := member.Read(); err == nil && slices.Equal(array.Shape, shape[axis:axis+1]) {
					return true
				}
			}
		}
		return false
	}), candidates...)
	subject := fmt.Sprintf("%s has the shape %s", in.files[0].name, formatSize(shape))
	in.Plan.layout, err = c.selectLayout(subject, candidates)
	return err
}

// countRows also returns the constant number of rows in a block, or zero, and adds the labels in comments.
func (in *inspector) countRows(table *dataset.Table) (rowCount, blockHeight int, _ error) {
	isRegular, attributes := true, map[string]float64(nil)
	err := table.Scan(math.MaxInt, func(row *dataset.Row) error {
		if row.StartsBlock && blockHeight == 0 {
			blockHeight = rowCount
		}
		isRegular = isRegular && (blockHeight == 0 || row.StartsBlock == (rowCount%blockHeight == 0))
		attributes = row.Attributes
		rowCount++
		return nil
	})
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		l := label{Name: normalizeName(key), Source: fromComment, Key: key, IsCondition: getRole(key) == conditionRole}
		if (l.IsCondition || getRole(key) == stepRole || getRole(key) == runRole) && in.Plan.findLabel(l.Name) < 0 {
			in.Plan.Labels = append(in.Plan.Labels, l)
		}
	}
	if !isRegular {
		blockHeight = 0
	}
	if blockHeight == 0 && in.Plan.FileCount > 1 {
		blockHeight = rowCount
	}
	return rowCount, blockHeight, err
}

// inferColumns divides the columns into coordinates, spins and labels.
func (in *inspector) inferColumns(table *dataset.Table) (head tableHead, spins []int, err error) {
	p := in.Plan
	if table.Width > dataset.MaxRowLength {
		return head, nil, fmt.Errorf("a row has %d values, and the limit is %d", table.Width, dataset.MaxRowLength)
	}
	for _, valueCount := range []int{1 << 17, 2 * dataset.MaxRowLength} {
		if head, err = readHead(table, valueCount); err == nil && !in.isPairs() && in.Packed == "" {
			p.Coordinates, err = head.findCoordinates(in.constraints.dim)
		}
		if !errors.Is(err, errShortHead) {
			break
		}
	}
	if err != nil {
		return head, nil, err
	}
	requested, err := in.findRequestedColumns(table)
	isLabel := map[int]bool{}
	for column := range requested {
		isLabel[column] = true
	}
	if len(p.Coordinates) > 0 {
		spins = head.findSiteSpins(p.Coordinates, isLabel)
	} else if p.Coordinates = nil; !in.isPairs() {
		spins = head.findIndexedSpins(isLabel)
	}
	if spins == nil && p.Coordinates == nil {
		spins = head.findCentralSpins(isLabel, in.Packed != "" || len(p.Arrays) == 2)
	}
	if spins == nil || err != nil {
		return head, nil, cmp.Or(err, fmt.Errorf("%s has no column of spins", in.files[0].name))
	}
	in.addColumnLabels(head, spins, requested)
	p.First, p.SpinCount = spins[0], len(spins)
	if !slices.IsSorted(spins) || spins[len(spins)-1] >= p.First+len(spins) {
		p.Columns = spins
	}
	return head, spins, nil
}

func (in *inspector) inferTableLayout(table *dataset.Table, shape []int) error {
	p, c := in.Plan, in.constraints
	labelCount := len(p.Labels)
	head, spins, err := in.inferColumns(table)
	if err != nil {
		return err
	}
	rowCount, blockHeight := 0, 0
	if shape != nil {
		rowCount = shape[0]
	} else if rowCount, blockHeight, err = in.countRows(table); err != nil {
		return err
	}
	in.valueCount = rowCount * table.Width
	width, slack := len(spins), 0
	if in.Packed != "" {
		var bytes []float32
		for row := range slices.Chunk(head.values, head.Width) {
			bytes = p.appendSpins(bytes, row)
		}
		isStream := width == 1 && len(shape) != 2
		in.inferPacking(bytes, width, isStream)
		if width = p.countSpins(width); isStream {
			rowCount, width, blockHeight, slack = p.countSpins(rowCount), 1, p.countSpins(blockHeight), 7
		}
	}
	subject := fmt.Sprintf("%s has %d rows of %d spins", in.files[0].name, rowCount, width)
	var candidates []layout
	switch {
	case in.isPairs():
		p.layout = layout{Size: []int{1}, FieldCount: width, LeadRank: 1, Description: "ready-cut pairs"}
		if p.BlockLength = in.Block; in.Block == 0 {
			blocks, _ := in.file.Members[p.Arrays[0]].Read() // it has been read before
			p.BlockLength = dataset.CountItems(blocks.Shape[1:])
		}
		if p.BlockLength >= width || width > maxPairLength {
			return newFieldError("block", "%s, which must be more than the block's %d and at most %d",
				subject, p.BlockLength, maxPairLength)
		}
		return nil
	case p.Coordinates != nil:
		siteCount, size := countSites(p.Coordinates), []int(nil)
		for _, coordinate := range p.Coordinates {
			size = append(size, coordinate.Extent)
		}
		subject = fmt.Sprintf("%s has %d rows, and coordinates that span %s", in.files[0].name, rowCount,
			formatSize(size))
		if len(size) > lattice.MaxDim || siteCount > rowCount {
			return fmt.Errorf("%s; they must number every site in steps of 1", subject)
		}
		if len(size) > 1 {
			c.size, c.dim = size, len(size)
		}
		c.fieldCounts = []int{width}
		candidates = c.listFlatLayouts("a row a site", rowCount/siteCount, siteCount*width)
		candidates = slices.DeleteFunc(candidates, func(l layout) bool { return !c.allowsLayout(l) })
	case width <= 3 && len(spins) < table.Width && c.size == nil:
		return fmt.Errorf("%s beside other columns, of which none counts the sites in order; name them i, j and k in "+
			"a header, check that no row is missing, or set size", subject)
	default:
		candidates = c.listTableLayouts(rowCount, width, blockHeight, slack)
		if len(shape) == 2 && len(spins) == table.Width && in.Packed == "" && len(p.Labels) == labelCount {
			candidates = append(candidates, c.listTransposedLayouts(shape)...)
		}
	}
	if p.layout, err = in.constraints.selectLayout(subject, candidates); err != nil {
		return err
	}
	if table.Names != nil && p.FieldCount > 1 && p.sampleLength() == len(spins) { // as in x0, x1, ..., y0, y1, ...
		getStem := func(position int) string {
			stem, _ := splitName(table.Names[spins[position]])
			return stem
		}
		p.IsFieldMajor = getStem(0) == getStem(1) && getStem(0) != getStem(len(spins)/p.FieldCount)
	}
	return nil
}
