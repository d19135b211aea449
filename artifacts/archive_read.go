package artifacts

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Archive is an archive whose every file has been checked.
type Archive struct {
	Index
	Payload FileCount

	bag     *bag
	records map[Key]*Record
	// holders names a file of the payload for each digest in it.
	holders map[Digest]string
}

// OpenArchive reads a whole archive, and writes and runs nothing. The error names each file that
// is damaged.
func OpenArchive(ctx context.Context, location string) (*Archive, error) {
	bag, err := openBag(ctx, location)
	if err != nil {
		return nil, err
	}
	a := &Archive{bag: bag, holders: map[Digest]string{}}
	for name, digest := range bag.digests {
		a.holders[digest] = name
		a.Payload = FileCount{a.Payload.Files + 1, a.Payload.Bytes + bag.entries[bagPayload+bagName(name)].size}
	}
	index, indexErr := bag.read(indexFile)
	records, recordsErr := bag.read(recordsFile)
	if err = errors.Join(indexErr, recordsErr); err == nil {
		err = a.parse(index, records)
	}
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return a, nil
}

// Close releases the archive's file.
func (a *Archive) Close() error { return a.bag.close() }

func (a *Archive) parse(index, records []byte) (err error) {
	if a.Index, err = parseIndex(index); err != nil {
		return fmt.Errorf("%q: %w", bagPayload+indexFile, err)
	}
	if _, ok := a.bag.digests[a.Spec]; !ok {
		return fmt.Errorf("%q is missing", bagPayload+a.Spec)
	}
	if a.records, err = parseRecords(records); err != nil {
		return fmt.Errorf("%q: %w", bagPayload+recordsFile, err)
	}
	for _, label := range slices.Sorted(maps.Keys(a.Keys)) {
		record := a.records[a.Keys[label]]
		if record == nil || slices.ContainsFunc(record.Units, func(unit Key) bool { return a.records[unit] == nil }) {
			return fmt.Errorf("%q lacks a record of %q", bagPayload+recordsFile, label)
		}
		for name, digest := range record.Files {
			if a.holders[digest] == "" {
				return fmt.Errorf("the file %q of %q is missing", name, label)
			}
		}
	}
	return nil
}

func parseIndex(text []byte) (index Index, err error) {
	// A later format may not even fit the struct, but its number is read all the same.
	if err = json.Unmarshal(text, &index); index.Format > archiveFormat || err == nil && index.Format != archiveFormat {
		return index, fmt.Errorf("the archive has format %d, and this program reads %d; use a newer blockspin", index.Format, archiveFormat)
	} else if err != nil {
		return index, err
	}
	for _, name := range append([]string{index.Spec}, index.Directories...) {
		if !isInside(name) || !isUnder(SpecDirectory, name) {
			return index, fmt.Errorf("%q leads out of the directory %s", name, SpecDirectory)
		}
	}
	return index, nil
}

func isUnder(directory, name string) bool { return strings.HasPrefix(name+"/", directory+"/") }

// parseRecords checks the names of files too, since a later run writes them under results/.
func parseRecords(text []byte) (map[Key]*Record, error) {
	records := map[Key]*Record{}
	for line := range bytes.Lines(text) {
		record := new(Record)
		if err := json.Unmarshal(line, record); err != nil {
			return nil, err
		}
		for name := range record.Files {
			if !isInside(strings.TrimPrefix(name, "/")) {
				return nil, fmt.Errorf("%q is not a safe name for a file", name)
			}
		}
		records[KeyOf(record.Recipe)] = record
	}
	return records, nil
}
