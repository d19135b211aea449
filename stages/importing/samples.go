package importing

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"blockspin/artifacts"
	"blockspin/schema"
	"blockspin/stages/internal/dataset"
)

// readPlan says how files become samples.
type readPlan struct {
	// FileCount is the number of sample files. Any further files hold labels.
	FileCount int      `json:"files"`
	Arrays    []string `json:"arrays"`
	SkipRows  int      `json:"skip_rows"`
	// Every file has rows of Width values, and column names with the digest Header or none.
	Width  int    `json:"width"`
	Header string `json:"header"`
	// The spins are in Columns or, if that is nil, in SpinCount columns from First on.
	First     int      `json:"first"`
	SpinCount int      `json:"spin_count"`
	Columns   []int    `json:"columns"`
	Packing   *packing `json:"packing"`
	// Coordinates is set if there is a row for each site, and BlockLength for ready-cut pairs.
	Coordinates []coordinate `json:"coordinates"`
	BlockLength int          `json:"block"`
	layout
	Labels []label `json:"labels"`
}

// packing says that each ByteCount bytes hold BitCount spins, and then zeros.
type packing struct {
	IsBigEndian bool `json:"big_endian"`
	ByteCount   int  `json:"bytes"`
	BitCount    int  `json:"bits"`
}

// appendBits unpacks bytes, of which the first has the given offset in its file.
func (p *packing) appendBits(bits, bytes []float32, offset int) ([]float32, error) {
	for index, value := range bytes {
		if float32(int(value)) != value || value < -128 || value > 255 {
			return nil, fmt.Errorf("%v is not a byte", value)
		}
		usedCount := p.BitCount - (offset+index)%p.ByteCount*8
		for position := range 8 {
			shift := position
			if p.IsBigEndian {
				shift = 7 - position
			}
			if bit := int(value) >> shift & 1; position < usedCount {
				bits = append(bits, float32(bit))
			} else if bit != 0 {
				return nil, errors.New("a padding bit is not zero; check size and the bit order in packed")
			}
		}
	}
	return bits, nil
}

// countSpins returns the number of spins in cellCount cells.
func (r *readPlan) countSpins(cellCount int) int {
	if r.Packing == nil {
		return cellCount
	}
	return cellCount / r.Packing.ByteCount * r.Packing.BitCount
}

// appendSpins appends the spin columns of row.
func (r *readPlan) appendSpins(spins, row []float32) []float32 {
	if r.Columns == nil {
		return append(spins, row[r.First:][:r.SpinCount]...)
	}
	for _, column := range r.Columns {
		spins = append(spins, row[column])
	}
	return spins
}

func hashNames(names []string) string {
	if names == nil {
		return ""
	}
	return artifacts.DigestOf([]byte(strings.ToLower(strings.Join(names, "\n")))).String()
}

// openTable returns the rows of a file's samples, and their shape if they are an array.
func (r *readPlan) openTable(file *dataset.File, name string) (_ *dataset.Table, shape []int, err error) {
	if (file.Members != nil) != (r.Arrays != nil) {
		return nil, nil, fmt.Errorf("%s: array needs .npz files, and those cannot be mixed with other formats", name)
	}
	if file.Table != nil {
		return file.Table, nil, nil
	}
	var arrays [2]*dataset.Array
	arrays[0] = file.Array
	for index, key := range r.Arrays {
		if file.Members[key].Read == nil {
			keys := slices.Sorted(maps.Keys(file.Members))
			return nil, nil, fmt.Errorf("%s has no array %q; %s", name, key, schema.Suggest(key, keys))
		}
		if arrays[index], err = file.Members[key].Read(); err != nil {
			return nil, nil, err
		}
	}
	if r.IsTransposed {
		arrays[0] = arrays[0].Transpose()
	}
	if shape = arrays[0].Shape; len(shape) < r.LeadRank {
		return nil, nil, fmt.Errorf("%s has the shape %v, which has too few axes", name, shape)
	}
	if arrays[1] == nil {
		return arrays[0].ViewRows(r.LeadRank), shape, nil
	}
	table, err := dataset.JoinRows(arrays[0], arrays[1])
	return table, shape, err
}

// getLeadShape returns the shape of the axes that count the samples of an array, or nil for a table.
func (r *readPlan) getLeadShape(shape []int) []int {
	if shape == nil {
		return nil
	}
	if r.LeadRank != 1 {
		return shape[:r.LeadRank]
	}
	return []int{r.countSpins(shape[0]*r.SpinCount) / r.sampleLength()}
}

// sample is one lattice. The next overwrites it.
type sample struct {
	// values is in the file's order, and nil if the sample was skipped.
	values    []float32
	labels    []any
	fileIndex int
	// locate describes the position of values[index].
	locate func(index int) string
}

// labelReader returns a label, given a sample's first row and the sample's index in its file.
type labelReader func(row *dataset.Row, sampleIndex int) any

// sampleScanner assembles rows into samples.
type sampleScanner struct {
	*readPlan
	sample
	table        *dataset.Table
	labelReaders []labelReader
	// labelValues holds each label's list or file, and rawLabels the current sample's labels before rounding.
	labelValues [][]any
	rawLabels   []any
	// totalCount counts the samples of the earlier files. sampleCount and cellCount count within the current file.
	totalCount, sampleCount, cellCount int
	// buffer holds filledCount values of the current sample. rowIndices has the Row.Index+1 of each of its rows.
	buffer, spins, bits, firstRow []float32
	filledCount                   int
	rowIndices                    []int
}

// scanSamples visits every sample, and decodes the values of at least about one in stride.
func (r *readPlan) scanSamples(
	opener *dataset.Opener, files []sourceFile, stride int, visit func(*sample) error,
) error {
	s := &sampleScanner{readPlan: r, buffer: make([]float32, r.sampleLength())}
	s.labels, s.rawLabels, s.locate = make([]any, len(r.Labels)), make([]any, len(r.Labels)), s.locateValue
	s.rowIndices = make([]int, (r.sampleLength()+r.SpinCount-1)/r.SpinCount)
	for _, l := range r.Labels {
		values, err := l.Values, error(nil)
		if l.Source == fromFile {
			if values, err = readLabelFile(files[l.Index]); err != nil {
				return err
			}
		}
		s.labelValues = append(s.labelValues, values)
	}
	hasLabelColumn := slices.ContainsFunc(r.Labels, func(l label) bool { return l.Source == fromColumn })
	if hasLabelColumn || r.countSpins(r.SpinCount) != r.sampleLength() {
		stride = 1
	}
	isPerSample := make([]bool, len(r.Labels))
	for index, source := range files[:r.FileCount] {
		s.fileIndex, s.totalCount, s.sampleCount, s.cellCount = index, s.totalCount+s.sampleCount, 0, 0
		if err := s.openFile(opener, source, isPerSample); err != nil {
			return err
		}
		if err := s.table.Scan(stride, func(row *dataset.Row) error { return s.addRow(row, visit) }); err != nil {
			return err
		}
		if s.filledCount > 0 && (r.Packing == nil || s.filledCount >= 8) {
			return fmt.Errorf("%s ends after %d of a sample's %d values", source.name, s.filledCount, len(s.buffer))
		}
		s.filledCount = 0
	}
	for index, l := range r.Labels {
		if count := s.totalCount + s.sampleCount; isPerSample[index] && len(s.labelValues[index]) != count {
			return fmt.Errorf("there are %d values of %s for %d samples", len(s.labelValues[index]), l.Name, count)
		}
	}
	return nil
}

func readLabelFile(source sourceFile) ([]any, error) {
	var opener dataset.Opener
	defer opener.Close()
	file, err := opener.Open(source.path, source.name)
	switch {
	case err != nil:
		return nil, err
	case file.Table != nil:
		return file.Table.ReadCells()
	case file.Array != nil:
		return file.Array.ViewRows(0).ReadCells()
	}
	return nil, fmt.Errorf("%s holds several arrays; save the labels as .npy or text", source.name)
}

// openFile sets table and labelReaders. It marks the labels that have one value for each sample of all files.
func (s *sampleScanner) openFile(opener *dataset.Opener, source sourceFile, isPerSample []bool) error {
	file, err := opener.Open(source.path, source.name)
	if err != nil {
		return err
	}
	table, shape, err := s.openTable(file, source.name)
	switch {
	case err != nil:
		return err
	case table.Width != s.Width || shape == nil && (s.LeadRank != 1 || s.IsTransposed):
		return fmt.Errorf("%s has rows of %d values, and the first file has rows of %d; for several sizes, write path "+
			"as in 'L{size}.npy'", source.name, table.Width, s.Width)
	case table.Names != nil && s.Header != "" && hashNames(table.Names) != s.Header:
		return fmt.Errorf("%s has other column names than the first file, or has them in another order", source.name)
	}
	s.table, s.labelReaders = table, make([]labelReader, len(s.Labels))
	leadShape := s.getLeadShape(shape)
	for index, l := range s.Labels {
		values := s.labelValues[index]
		first, end, isAligned := alignAxes([]int{len(values)}, leadShape)
		if l.Source == fromArray {
			if file.Members[l.Key].Read == nil {
				return fmt.Errorf("%s lacks the first file's array %s", source.name, l.Key)
			}
			array, err := file.Members[l.Key].Read()
			if err == nil {
				values, err = array.ViewRows(0).ReadCells()
			}
			if err != nil {
				return err
			}
			if first, end, isAligned = alignAxes(array.Shape, leadShape); !isAligned {
				return fmt.Errorf("%s has the shape %v, and the samples %v", array.Name, array.Shape, leadShape)
			}
		}
		if l.Source == fromAxis && len(leadShape) <= l.Index {
			return fmt.Errorf("%s has no axis %d", source.name, l.Index)
		}
		var read labelReader
		switch {
		case l.Source == fromColumn:
			read = func(row *dataset.Row, _ int) any { return row.Cell(l.Index) }
		case l.Source == fromComment:
			read = func(row *dataset.Row, _ int) any {
				if value, ok := row.Attributes[l.Key]; ok {
					return value
				}
				return nil
			}
		case l.Source == fromAxis:
			stride := dataset.CountItems(leadShape[l.Index+1:])
			read = func(_ *dataset.Row, sample int) any { return float64(sample / stride % leadShape[l.Index]) }
		case l.Values != nil && len(values) == s.FileCount:
			read = func(*dataset.Row, int) any { return values[s.fileIndex] }
		case l.Source == fromArray || isAligned && len(leadShape) > 1 && end == first+1:
			stride := dataset.CountItems(leadShape[end:])
			read = func(_ *dataset.Row, sample int) any { return values[sample/stride%len(values)] }
		default:
			isPerSample[index] = true
			read = func(_ *dataset.Row, sample int) any { return values[min(s.totalCount+sample, len(values)-1)] }
		}
		s.labelReaders[index] = read
	}
	return nil
}

func (s *sampleScanner) locateValue(index int) string {
	if s.Packing != nil {
		index = 0
	}
	position := (s.sampleCount*len(s.buffer) + index) % s.SpinCount
	column := s.First + position
	if s.Columns != nil {
		column = s.Columns[position]
	}
	return s.table.Locate(s.rowIndices[index/s.SpinCount]-1, column)
}

// startSample reads the labels from a sample's first row.
func (s *sampleScanner) startSample(row *dataset.Row) {
	sampleIndex := s.sampleCount
	if s.LeadRank > 1 {
		sampleIndex = row.Index // an array in Fortran order is not visited in C order
	}
	for index, read := range s.labelReaders {
		if raw := read(row, sampleIndex); raw != s.rawLabels[index] {
			s.rawLabels[index], s.labels[index] = raw, roundLabel(raw)
		}
	}
	clear(s.rowIndices)
}

func (s *sampleScanner) finishSample(values []float32, visit func(*sample) error) error {
	s.values = values
	err := visit(&s.sample)
	s.sampleCount, s.filledCount = s.sampleCount+1, 0
	return err
}

func (s *sampleScanner) addRow(row *dataset.Row, visit func(*sample) error) (err error) {
	var spins []float32
	if row.Values != nil && s.Columns == nil {
		spins = row.Values[s.First:][:s.SpinCount]
	} else if row.Values != nil {
		s.spins = s.appendSpins(s.spins[:0], row.Values)
		spins = s.spins
	}
	if s.Packing != nil && spins != nil {
		if s.bits, err = s.Packing.appendBits(s.bits[:0], spins, s.cellCount); err != nil {
			return fmt.Errorf("%s: %w", s.table.Locate(row.Index, s.First), err)
		}
		spins = s.bits
	}
	s.cellCount += s.SpinCount
	if row.Values == nil || s.filledCount == 0 && len(spins) == len(s.buffer) {
		s.startSample(row)
		s.rowIndices[0] = row.Index + 1
		return s.finishSample(spins, visit)
	}
	for len(spins) > 0 && err == nil {
		if s.filledCount == 0 {
			s.startSample(row)
			s.firstRow = append(s.firstRow[:0], row.Values[:min(len(row.Values), 1<<16)]...)
		}
		var offset int
		if offset, err = s.findOffset(row); err != nil {
			return err
		}
		count := copy(s.buffer[offset:], spins)
		s.rowIndices[offset/s.SpinCount] = row.Index + 1
		spins, s.filledCount = spins[count:], s.filledCount+count
		if s.filledCount == len(s.buffer) {
			err = s.finishSample(s.buffer, visit)
		}
	}
	return err
}

// findOffset returns where a row's spins belong in the sample, and checks that the row is part of it.
func (s *sampleScanner) findOffset(row *dataset.Row) (int, error) {
	for index := range s.Labels {
		l := &s.Labels[index]
		isChecked := l.IsCondition && l.Source == fromColumn && l.Index < len(s.firstRow)
		if isChecked && math.Float32bits(row.Values[l.Index]) != math.Float32bits(s.firstRow[l.Index]) {
			return 0, fmt.Errorf("%s: %s changes after %d of a sample's %d values; a row may be missing above",
				s.table.Locate(row.Index, l.Index), l.Name, s.filledCount, len(s.buffer))
		}
	}
	if s.Coordinates == nil {
		return s.filledCount, nil
	}
	site := 0
	for _, c := range s.Coordinates {
		value := row.Values[c.Column]
		position := int(value) - c.Low
		if float32(int(value)) != value || position < 0 || position >= c.Extent {
			return 0, fmt.Errorf("%s: %v is not a coordinate from %d to %d",
				s.table.Locate(row.Index, c.Column), row.Cell(c.Column), c.Low, c.Low+c.Extent-1)
		}
		site = site*c.Extent + position
	}
	if s.rowIndices[site] != 0 {
		return 0, fmt.Errorf("%s: this site occurs again before its sample is complete; a row may be missing or "+
			"duplicated above", s.table.Locate(row.Index, s.Coordinates[0].Column))
	}
	return site * s.SpinCount, nil
}
