package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"blockspin/artifacts"
	"blockspin/schema"
)

// keySources returns the sources as they enter an instance's key.
func (k *Kind) keySources(sources artifacts.Files) artifacts.Files {
	if !k.ignoreSourceNames {
		return sources
	}
	numbered := artifacts.Files{}
	for i, name := range slices.Sorted(maps.Keys(sources)) {
		numbered[fmt.Sprint("file ", i+1)] = sources[name]
	}
	return numbered
}

func (o *Outcome) listSources() []schema.Path {
	if o.kind.listSources == nil || o.Params == nil {
		return nil
	}
	return o.kind.listSources(o.Params)
}

// hashSources reads files anew on every run, since a file can change and keep its size and time.
func (r *Run) hashSources(sources []schema.Path) (artifacts.Files, error) {
	files := artifacts.Files{}
	var matched []schema.Path
	for _, source := range sources {
		paths, err := source.Matches(r.Spec.Directory())
		if err != nil {
			return nil, err
		}
		matched = append(matched, paths...)
	}
	for _, source := range matched {
		root := source.From(r.Spec.Directory())
		add := func(name string) (err error) {
			files[filepath.ToSlash(filepath.Join(string(source), name))], err = r.hashOnce(filepath.Join(root, name))
			return err
		}
		info, err := os.Stat(root)
		if err == nil && info.IsDir() {
			err = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				return add(name)
			})
		} else if err == nil {
			err = add("")
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// hashOnce spares the instances of a sweep from each reading the same file.
func (r *Run) hashOnce(path string) (artifacts.Digest, error) {
	once, _ := r.hashes.LoadOrStore(path, sync.OnceValues(func() (artifacts.Digest, error) {
		stamp := HashFileStats(path)
		digest, err := artifacts.DigestOfFile(path, cancellableWriter{r.ctx, io.Discard})
		r.hashed.Store(digest, hashedSource{path, stamp})
		return digest, err
	}))
	return once.(func() (artifacts.Digest, error))()
}

// cancellableWriter fails once its context is done, which ends the copy of a large file.
type cancellableWriter struct {
	ctx    context.Context
	writer io.Writer
}

func (w cancellableWriter) Write(content []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.writer.Write(content)
}

// hashedSource is a user's file, with its stamp from before it was read.
type hashedSource struct {
	path  string
	stamp artifacts.Digest
}

// locateInputFiles maps the name of each file of an instance's inputs, tables aside, to its path in the store.
func (r *Run) locateInputFiles(in *schema.Instance) map[string]string {
	paths := map[string]string{}
	for _, inputs := range in.Inputs {
		for name, digest := range r.outcomes[inputs[0]].Files {
			if _, isTable := parseTableFileName(name); !isTable {
				paths[name] = r.Store.Path(digest)
			}
		}
	}
	return paths
}

// SourceDigest returns the digest of one of the stage's own files, for a unit to find it by.
func (c *Context) SourceDigest(path schema.Path) artifacts.Digest {
	return c.task.sources[string(path)]
}

// WithSources calls read with the places of users' files, and fails if one has changed since it was hashed.
func (c *Context) WithSources(digests []artifacts.Digest, read func(paths []string) error) error {
	var files []hashedSource
	var paths []string
	for _, digest := range digests {
		file, ok := c.run.hashed.Load(digest)
		if !ok {
			// It is a file of an input. Reading it verifies it.
			if _, err := c.Read(digest); err != nil {
				return err
			}
			path := c.run.Store.Path(digest)
			file = hashedSource{path, HashFileStats(path)}
		}
		files, paths = append(files, file.(hashedSource)), append(paths, file.(hashedSource).path)
	}
	err := read(paths)
	for _, file := range files {
		if HashFileStats(file.path) != file.stamp {
			return fmt.Errorf("%s changed while it was read; run again once it is complete", file.path)
		}
	}
	return err
}

// CopySources puts the stage's files under directory, at their paths relative to the spec. The copies
// are what its key says, whatever happens to the originals.
func (c *Context) CopySources(directory string) error {
	for name, expected := range c.task.sources {
		from, to := filepath.Join(c.run.Spec.Directory(), name), filepath.Join(directory, name)
		if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return err
		}
		f, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o755)
		if err != nil {
			return err
		}
		actual, err := artifacts.DigestOfFile(from, cancellableWriter{c.run.ctx, f})
		if err = errors.Join(err, f.Close()); err != nil {
			return err
		}
		if actual != expected {
			return fmt.Errorf("%s changed as the stage began%w", from, errRetry)
		}
	}
	return nil
}
