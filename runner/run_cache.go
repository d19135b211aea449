package runner

import (
	"bytes"
	"context"
	"encoding/gob"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"blockspin/artifacts"
	"blockspin/schema"
)

// CachedOutput is what a run with nothing to do tells the user.
type CachedOutput struct {
	Output             []byte
	Summary, Directory string
}

// runCache lets the same call be answered without parsing or opening anything, as long as no file
// that the run looked at has been touched. At any doubt the run takes place as usual.
type runCache struct {
	Call artifacts.Digest
	CachedOutput
	// Stamps stands for the sizes and times of Paths, and Contents for what is in Sources.
	Paths            []string
	Sources          []schema.Path
	Stamps, Contents artifacts.Digest
}

// HashFileStats stands for the sizes and times of some files.
func HashFileStats(paths ...string) artifacts.Digest {
	var stamps []byte
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			stamps = strconv.AppendInt(append(strconv.AppendInt(stamps, info.Size(), 16), ' '), info.ModTime().UnixNano(), 16)
		}
		stamps = append(stamps, '\n')
	}
	return artifacts.DigestOf(stamps)
}

// LoadRunCache returns the answer to a call if nothing has changed since it last ran to its end.
func (r Runner) LoadRunCache(spec string, overrides []string, call artifacts.Digest) (CachedOutput, bool) {
	var last runCache
	content := r.Store.GetRunCache(r.Identity(spec, overrides))
	if gob.NewDecoder(bytes.NewReader(content)).Decode(&last) != nil || last.Call != call ||
		HashFileStats(last.Paths...) != last.Stamps {
		return CachedOutput{}, false
	}
	sources, err := (&Run{Spec: &schema.Spec{File: spec},
		runState: &runState{ctx: context.Background()}}).hashSources(last.Sources)
	return last.CachedOutput, err == nil && sources.Digest() == last.Contents
}

// listUnitPaths returns the paths of the records of an instance's units, and of those of their files that are kept.
func (r *Run) listUnitPaths(o *Outcome) (paths []string) {
	for _, key := range o.units {
		paths = append(paths, r.Store.RecordPath(key))
		if unit, _ := r.Store.Record(key); unit != nil { // the next run finds what fails here
			for _, digest := range unit.Files {
				if !r.Store.Dropped(digest) {
					paths = append(paths, r.Store.Path(digest))
				}
			}
		}
	}
	return paths
}

// SaveRunCache does nothing unless the run is complete. Then it marks every instance cached, as the
// next run would find it, and keeps the answer.
func (r *Run) SaveRunCache(call artifacts.Digest, answer func() (CachedOutput, error)) (err error) {
	if slices.ContainsFunc(r.Outcomes, func(o *Outcome) bool { return !o.IsComplete() }) {
		return nil
	}
	id := r.Identity(r.Spec.File, r.Spec.Overrides)
	now, sources := runCache{Call: call, Paths: []string{r.Store.ExperimentPath(id), r.Store.DamageReportPath(),
		filepath.Join(r.Directory, manifestName)}}, artifacts.Files{}
	for _, o := range r.Outcomes {
		if o.Elapsed = 0; o.Finished() {
			o.Status = Cached
		}
		now.Paths, now.Sources = append(now.Paths, r.Store.RecordPath(o.Key)), append(now.Sources, o.listSources()...)
		for _, digest := range o.Files {
			now.Paths = append(now.Paths, r.Store.Path(digest))
		}
		now.Paths = append(now.Paths, r.listUnitPaths(o)...)
		maps.Copy(sources, o.sources)
	}
	for _, part := range r.written.Parts {
		for name := range part.Files {
			now.Paths = append(now.Paths, filepath.Join(r.Directory, name))
		}
	}
	slices.Sort(now.Sources)
	now.Sources, now.Stamps, now.Contents = slices.Compact(now.Sources), HashFileStats(now.Paths...), sources.Digest()
	var content bytes.Buffer
	if now.CachedOutput, err = answer(); err == nil {
		err = gob.NewEncoder(&content).Encode(now)
	}
	if err == nil {
		_ = r.Store.PutRunCache(id, content.Bytes()) // the next run can do without
	}
	return err
}
