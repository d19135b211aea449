package artifacts

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// bagWriter writes a bag in a scratch directory beside its place, and moves it there once it is whole
// and on the disk, since its user may then give up the store.
type bagWriter struct {
	copier
	to, scratch string
	date        time.Time
	// zip is nil if the bag is a directory. Its entries lie in the directory top.
	zip  *zip.Writer
	file *os.File
	top  string
	// synced has the outcome of the last sync of the zip, once that has ended.
	synced chan error

	digests Files
	sizes   map[string]int64
	payload FileCount
}

// IsZip reports whether an archive of this name is written as a zip and not as a directory.
func IsZip(path string) bool { return strings.EqualFold(filepath.Ext(path), ".zip") }

func createBag(ctx context.Context, to, top string, date time.Time) (w *bagWriter, err error) {
	w = &bagWriter{copier: newCopier(ctx), to: filepath.Clean(to), top: top, date: date, digests: Files{}, sizes: map[string]int64{}}
	if err = errors.Join(w.checkVacant(), os.MkdirAll(filepath.Dir(w.to), 0o777)); err != nil {
		return nil, err
	}
	if w.scratch, err = os.MkdirTemp(filepath.Dir(w.to), ".partial-*"); err != nil || !IsZip(w.to) {
		return w, err
	}
	if w.file, err = os.Create(w.partial()); err != nil {
		w.discard()
		return nil, err
	}
	w.zip, w.synced = zip.NewWriter(w.file), make(chan error, 1)
	w.synced <- nil
	return w, nil
}

func (w *bagWriter) partial() string { return filepath.Join(w.scratch, "bag") }

func (w *bagWriter) checkVacant() error {
	if _, err := os.Lstat(w.to); err == nil {
		return fmt.Errorf("%s exists already; remove it or choose another name", w.to)
	}
	return nil
}

// discard removes whatever has not been moved into place.
func (w *bagWriter) discard() {
	_ = w.file.Close() // it may be closed or absent
	_ = os.RemoveAll(w.scratch)
}

func (w *bagWriter) write(name string, content io.Reader) (Digest, int64, error) {
	if w.zip != nil {
		// Spins and weights do not compress, and a compressor's output changes with its version.
		header := &zip.FileHeader{Name: w.top + "/" + name, Method: zip.Store, Modified: w.date}
		header.SetMode(0o644)
		entry, err := w.zip.CreateHeader(header)
		if err = errors.Join(err, w.startSync()); err != nil {
			return Digest{}, 0, err
		}
		return w.copy(entry, content)
	}
	path := filepath.Join(w.partial(), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return Digest{}, 0, err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return Digest{}, 0, err
	}
	digest, size, err := w.copy(f, content)
	return digest, size, errors.Join(err, f.Sync(), f.Close())
}

// startSync keeps the disk busy while the next files are read and hashed.
func (w *bagWriter) startSync() (err error) {
	select {
	case err = <-w.synced:
		go func() { w.synced <- w.file.Sync() }()
	default:
	}
	return err
}

// add writes a file of the payload.
func (w *bagWriter) add(name string, content io.Reader) (Digest, error) {
	if _, twice := w.digests[name]; twice || !isInside(name) {
		return Digest{}, fmt.Errorf("%q cannot be the name of a file in the archive", name)
	}
	digest, size, err := w.write(bagPayload+bagName(name), content)
	w.digests[name], w.sizes[name] = digest, size
	w.payload = FileCount{w.payload.Files + 1, w.payload.Bytes + size}
	return digest, err
}

// finish writes the tag files, and moves the bag into place.
func (w *bagWriter) finish(program string) error {
	var manifest, tagManifest bytes.Buffer
	for _, name := range slices.Sorted(maps.Keys(w.digests)) {
		fmt.Fprintf(&manifest, "%s  %s\n", w.digests[name], bagPayload+bagName(name))
	}
	info := fmt.Sprintf("Bag-Software-Agent: %s\nBagging-Date: %s\nPayload-Oxum: %d.%d\n",
		program, w.date.Format(time.DateOnly), w.payload.Bytes, w.payload.Files)
	for _, tag := range [][2]string{
		{bagDeclaration, "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n"}, {bagInfo, info}, {bagManifest, manifest.String()},
	} {
		digest, _, err := w.write(tag[0], strings.NewReader(tag[1]))
		if err != nil {
			return err
		}
		fmt.Fprintf(&tagManifest, "%s  %s\n", digest, tag[0])
	}
	_, _, err := w.write(bagTagManifest, &tagManifest)
	if err == nil && w.zip != nil {
		err = errors.Join(w.zip.Close(), <-w.synced, w.file.Sync(), w.file.Close())
	}
	if err = errors.Join(err, w.checkVacant()); err != nil {
		return err
	}
	return os.Rename(w.partial(), w.to)
}
