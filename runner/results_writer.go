package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"blockspin/artifacts"
)

const (
	manifestName   = ".written.json"
	manifestFormat = 1
)

// The parts of a results directory beside its stages, under names that no stage can have.
const (
	recordSection = ""
	reportSection = ".report"
)

// manifest lists what a results directory was given, to tell that from the user's edits.
type manifest struct {
	Format int                        `json:"format"`
	Parts  map[string]manifestSection `json:"parts"`
}

type manifestSection struct {
	// Signature stands for all that the files were made from.
	Signature artifacts.Digest       `json:"signature"`
	Files     map[string]writtenFile `json:"files"`
}

type writtenFile struct {
	Digest artifacts.Digest `json:"digest"`
	Size   int64            `json:"size"`
	Time   int64            `json:"time"`
}

// resultsWriter keeps a results directory up to date. A file that the user has changed is never lost.
type resultsWriter struct {
	*Run
	root, scratch string
	manifest
	changed bool
}

// readManifest starts anew if there is none that it can read, so every file then counts as the user's.
func readManifest(root string) (l manifest) {
	if text, err := os.ReadFile(filepath.Join(root, manifestName)); err != nil || json.Unmarshal(text, &l) != nil ||
		l.Parts == nil {
		return manifest{manifestFormat, map[string]manifestSection{}}
	}
	return l
}

func (r *Run) newResultsWriter(root string) *resultsWriter {
	return &resultsWriter{Run: r, root: root, scratch: filepath.Join(root, ".partial"), manifest: readManifest(root)}
}

func (f *resultsWriter) isUnmodified(name string, w writtenFile) bool {
	info, err := os.Stat(filepath.Join(f.root, name))
	return err == nil && info.Size() == w.Size && info.ModTime().UnixNano() == w.Time
}

// update makes a part's files anew, unless they are untouched and would be the same. Those that come
// from the store as they are may be many and large, so they are read one at a time.
func (f *resultsWriter) update(name string, signature artifacts.Digest, stored artifacts.Files,
	build func() (Contents, error)) error {
	before, current := f.Parts[name], true
	for file, w := range before.Files {
		current = current && f.isUnmodified(file, w)
	}
	if current && before.Signature == signature {
		return nil
	}
	contents, err := build()
	if err == nil && !f.changed {
		err, f.changed = os.MkdirAll(f.scratch, 0o777), true
	}
	if err != nil {
		return err
	}
	now := manifestSection{signature, map[string]writtenFile{}}
	for file := range stored {
		contents[file] = nil
	}
	for file, w := range before.Files {
		if _, isWritten := contents[file]; !isWritten && filepath.IsLocal(file) {
			f.remove(file, w.Digest)
		}
	}
	for file, content := range contents {
		path := filepath.Join(f.root, file)
		digest, export := artifacts.DigestOf(content), func() error { return f.Store.Export(path, f.scratch, content) }
		if object, isStored := stored[file]; isStored {
			digest, export = object, func() error { return f.exportResult(path, object) }
		}
		if now.Files[file], err = f.put(path, digest, before.Files[file].Digest, export); err != nil {
			return err
		}
	}
	f.Parts[name] = now
	return nil
}

// remove takes away a file that is as it was written, and the directories that this empties.
func (f *resultsWriter) remove(name string, was artifacts.Digest) {
	if digest, _ := artifacts.DigestOfFile(filepath.Join(f.root, name), io.Discard); digest != was {
		return
	}
	for name != "." && os.Remove(filepath.Join(f.root, name)) == nil {
		name = filepath.Dir(name)
	}
}

func (f *resultsWriter) exportResult(path string, digest artifacts.Digest) error {
	err := f.Store.ExportObject(path, f.scratch, digest)
	if f.logIfLost(err) {
		err = f.invalidateDependents(err, digest, artifacts.Key{})
	}
	return err
}

// put calls export unless the file at path has the digest already. was is the digest with which it was last written.
func (f *resultsWriter) put(path string, digest, was artifacts.Digest, export func() error) (writtenFile, error) {
	present, err := artifacts.DigestOfFile(path, io.Discard)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	} else if err == nil && present != digest && present != was {
		extension := filepath.Ext(path)
		aside := fmt.Sprintf("%s.edited-%.8s%s", path[:len(path)-len(extension)], present, extension)
		if err = os.Rename(path, aside); err == nil {
			f.Log.Warn().Msgf("%s was edited; your version is now %s", path, aside)
		}
	}
	if err == nil && present != digest {
		err = export()
	}
	if err != nil {
		return writtenFile{}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return writtenFile{}, err
	}
	return writtenFile{digest, info.Size(), info.ModTime().UnixNano()}, nil
}

func (f *resultsWriter) close() error {
	if !f.changed {
		return nil
	}
	maps.DeleteFunc(f.Parts, func(_ string, p manifestSection) bool { return len(p.Files) == 0 })
	text, err := json.Marshal(f.manifest)
	return errors.Join(err, f.Store.Export(filepath.Join(f.root, manifestName), f.scratch, text), os.RemoveAll(f.scratch))
}

// ExportedTable reads a stage's main table from a results directory, unless it has been edited.
func ExportedTable(root, stage string) (*artifacts.Table, error) {
	files := readManifest(root).Parts[stage].Files
	name := escapeDistinctName(stage, true) + "/" + MainTable + ".parquet"
	if _, ok := files[name]; !ok {
		name = escapeName(stage) + "/" + MainTable + ".parquet"
	}
	content, err := os.ReadFile(filepath.Join(root, name))
	if err != nil {
		return nil, err
	}
	if files[name].Digest != artifacts.DigestOf(content) {
		return nil, fmt.Errorf("%s has been edited", name)
	}
	return artifacts.ReadTable(content)
}
