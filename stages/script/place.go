package script

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
)

// place is where a script runs. Nothing of the user's is ever pasted into its command.
type place struct {
	work, out, log string
	environment    []string
}

func (p *Params) prepare(c *runner.Context, root string) (place, error) {
	// The working directory lies deep enough for paths that start with ../ to stay inside root.
	depth := 0
	for _, file := range p.Files {
		depth = max(depth, strings.Count(string(file)+"/", "../"))
	}
	inputs, params := filepath.Join(root, "inputs"), filepath.Join(root, "params.json")
	pl := place{work: filepath.Join(root, "work"+strings.Repeat("/_", depth)), out: filepath.Join(root, "out"), log: filepath.Join(root, "log")}
	pl.environment = append(os.Environ(), "OUT="+pl.out, "PARAMS="+params, "INPUTS="+inputs, "FROM="+filepath.Join(inputs, "1"))
	for name, value := range p.Values {
		text, isText := value.(string)
		if !isText {
			text = string(asJSON(value))
		}
		pl.environment = append(pl.environment, name+"="+text)
	}
	err := errors.Join(empty(root, "work", "out", "params.json", "log"), empty(filepath.Join(root, "work")), empty(pl.out), os.MkdirAll(pl.work, 0o777), os.MkdirAll(pl.out, 0o777),
		overwrite(params, asJSON(p.Values)), c.CopySources(pl.work))
	for i, in := range p.From.Instances {
		if err == nil {
			err = copyInput(c, in, p.Gathered[i], filepath.Join(inputs, strconv.Itoa(i+1)))
		}
	}
	return pl, err
}

// empty removes what an earlier script left in a directory.
func empty(directory string, except ...string) (err error) {
	entries, _ := os.ReadDir(directory) // it may be new
	for _, entry := range entries {
		// Removing through a link would reach the user's own files.
		if !slices.Contains(except, entry.Name()) || entry.Type()&fs.ModeSymlink != 0 {
			err = errors.Join(err, os.RemoveAll(filepath.Join(directory, entry.Name())))
		}
	}
	return err
}

// overwrite does not empty the file first, which makes ext4 flush it on closing.
func overwrite(path string, content []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	return errors.Join(err, f.Truncate(int64(len(content))), f.Close())
}

func asJSON(value any) []byte {
	text, _ := json.Marshal(value) // it is in the key already
	return text
}

// copyInput copies and never links, so that a script cannot harm the store.
func copyInput(c *runner.Context, in *schema.Instance, axes map[string]any, directory string) error {
	write := func(name string, content []byte) error {
		path := filepath.Join(directory, name)
		return errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, content, 0o666))
	}
	files, err := c.InputFiles(in)
	if err == nil && len(axes) > 0 {
		files["axes.json"] = asJSON(axes)
	}
	for name, content := range files {
		err = errors.Join(err, write(name, content))
	}
	if err != nil || !in.Stage.Kind.Produces[corpus.Outline]() {
		return err
	}
	manifest, err := corpus.Open(c, c.InputDigest(in, corpus.FileName))
	for i := 0; i < len(manifest.Shards) && err == nil; i++ {
		var content []byte
		if content, err = c.Read(manifest.Shards[i].Digest); err == nil {
			err = write(fmt.Sprintf("shards/%06d.parquet", i), content)
		}
	}
	return err
}

var shell = sync.OnceValues(func() (string, error) { return exec.LookPath("sh") })

func (pl place) execute(c *runner.Context, line string) error {
	sh, err := shell()
	if err != nil {
		return err
	}
	log, err := os.Create(pl.log)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	command := exec.CommandContext(c.Lifetime(), sh, "-e", "-c", line)
	command.Dir, command.Env, command.Stdout, command.Stderr, command.WaitDelay = pl.work, pl.environment, log, log, 2*time.Second
	switch err := runAsGroup(command); {
	case c.Err() != nil:
		return context.Canceled
	case err != nil:
		return fmt.Errorf("the script ended with %w%s", err, pl.ending())
	}
	return nil
}

// ending is the last of what the script printed.
func (pl place) ending() string {
	tail, _ := runner.Tail(pl.log) // the exit status can do without
	if strings.Contains(tail, "No such file") || strings.Contains(tail, "not found") {
		tail += runner.Indented("(a script sees only the files that its stage lists under files)")
	}
	return tail
}
