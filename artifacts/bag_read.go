package artifacts

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// maxListBytes bounds each file of an archive that is parsed and so held in memory.
const maxListBytes = 256 << 20

// bag is a directory or a zip whose files are all as its manifests say.
type bag struct {
	copier
	entries map[string]bagEntry
	// digests is the payload, by plain names.
	digests Files
	close   func() error
}

type bagEntry struct {
	size int64
	open func() (io.ReadCloser, error)
}

func openBag(ctx context.Context, location string) (*bag, error) {
	info, err := os.Stat(location)
	if err != nil {
		return nil, err
	}
	b := &bag{copier: newCopier(ctx), entries: map[string]bagEntry{}, digests: Files{}, close: func() error { return nil }}
	if info.IsDir() {
		err = b.listDirectory(location)
	} else {
		err = b.listZip(location)
	}
	if err == nil {
		err = b.check()
	}
	if err != nil {
		return nil, errors.Join(err, b.close())
	}
	return b, nil
}

var errNoBag = errors.New("there is no " + bagDeclaration + ", so this is not an archive")

func (b *bag) list(name string, info fs.FileInfo, open func() (io.ReadCloser, error)) error {
	switch _, twice := b.entries[name]; {
	case info.IsDir():
	case !info.Mode().IsRegular():
		return fmt.Errorf("%q is a link or a device, and an archive holds only plain files", name)
	case twice:
		return fmt.Errorf("%q is there twice", name)
	default:
		b.entries[name] = bagEntry{info.Size(), open}
	}
	return nil
}

func (b *bag) listDirectory(root string) error {
	if _, err := os.Lstat(filepath.Join(root, bagDeclaration)); err != nil {
		return errNoBag
	}
	directory := os.DirFS(root)
	return fs.WalkDir(directory, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return b.list(name, info, func() (io.ReadCloser, error) { return directory.Open(name) })
	})
}

// listZip finds the bag at the top of the zip, or in a directory there.
func (b *bag) listZip(location string) error {
	r, err := zip.OpenReader(location)
	if err != nil {
		return fmt.Errorf("cut short, damaged or not a zip: %w", err)
	}
	b.close = r.Close
	i := slices.IndexFunc(r.File, func(f *zip.File) bool {
		return path.Base(f.Name) == bagDeclaration && strings.Count(f.Name, "/") <= 1
	})
	if i < 0 {
		return errNoBag
	}
	top, _ := path.Split(r.File[i].Name)
	for _, f := range r.File {
		if !isInside(strings.TrimSuffix(f.Name, "/")) {
			return fmt.Errorf("%q leads out of the archive", f.Name)
		}
		if name, inBag := strings.CutPrefix(f.Name, top); inBag {
			if err := b.list(name, f.FileInfo(), f.Open); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyEntry fails unless the file has the digest, if one is given.
func (b *bag) copyEntry(to io.Writer, name string, expected *Digest) error {
	entry, ok := b.entries[name]
	if !ok {
		return fmt.Errorf("%q is missing", name)
	}
	f, err := entry.open()
	if err != nil {
		return fmt.Errorf("%q cannot be read: %w", name, err)
	}
	defer func() { _ = f.Close() }()
	switch digest, _, err := b.copy(to, f); {
	case errors.Is(err, zip.ErrChecksum) || err == nil && expected != nil && digest != *expected:
		return fmt.Errorf("%q is damaged", name)
	case err != nil:
		return fmt.Errorf("%q: %w", name, err)
	}
	return nil
}

// extract copies a file of the payload.
func (b *bag) extract(to io.Writer, name string) error {
	return b.copyEntry(to, bagPayload+bagName(name), new(b.digests[name]))
}

func (b *bag) readEntry(name string, expected *Digest) ([]byte, error) {
	if size := b.entries[name].size; size < 0 || size > maxListBytes {
		return nil, fmt.Errorf("%q is larger than %d MiB", name, maxListBytes>>20)
	}
	var content bytes.Buffer
	err := b.copyEntry(&content, name, expected)
	return content.Bytes(), err
}

func (b *bag) read(name string) ([]byte, error) {
	return b.readEntry(bagPayload+bagName(name), new(b.digests[name]))
}

func (b *bag) readManifest(name string, expected *Digest) (Files, error) {
	text, err := b.readEntry(name, expected)
	if err != nil {
		return nil, err
	}
	files, err := parseManifest(string(text))
	if err != nil {
		return nil, fmt.Errorf("%q is damaged: %w", name, err)
	}
	return files, nil
}

func parseManifest(text string) (Files, error) {
	files := Files{}
	for line := range strings.Lines(text) {
		var digest Digest
		sum, name, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		name = strings.TrimLeft(name, " ")
		if _, twice := files[name]; twice || !isInside(name) || digest.UnmarshalText([]byte(sum)) != nil {
			return nil, fmt.Errorf("line %d is not a sum and the name of one more file", len(files)+1)
		}
		files[name] = digest
	}
	return files, nil
}

// check reads every file. The error has a line for each that is damaged, missing or unlisted.
func (b *bag) check() error {
	tags, err := b.readManifest(bagTagManifest, nil)
	if err != nil {
		return err
	}
	payload, err := b.readManifest(bagManifest, new(tags[bagManifest]))
	if err != nil {
		return err
	}
	errs := []error{b.copyEntry(io.Discard, bagDeclaration, new(tags[bagDeclaration])), b.copyEntry(io.Discard, bagInfo, new(tags[bagInfo]))}
	for _, name := range slices.Sorted(maps.Keys(b.entries)) {
		if _, listed := payload[name]; !listed && strings.HasPrefix(name, bagPayload) {
			errs = append(errs, fmt.Errorf("%q is not in the manifest", name))
		}
	}
	for _, spelled := range slices.Sorted(maps.Keys(payload)) {
		name, err := plainName(strings.TrimPrefix(spelled, bagPayload))
		if b.digests[name] = payload[spelled]; err == nil {
			err = b.extract(io.Discard, name)
		}
		if errs = append(errs, err); b.ctx.Err() != nil {
			return b.ctx.Err()
		}
	}
	return errors.Join(errs...)
}
