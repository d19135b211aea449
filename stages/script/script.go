// Package script runs a user's own command as a cached stage.
package script

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
)

// Kind is the stage kind script.
var Kind = runner.Define(runner.Definition[Params, schema.FilesOutput]{
	Name: "script", Doc: "Runs a command of your own, and caches the files that it writes.",
	Version:      1,
	Validate:     (*Params).Validate,
	Run:          (*Params).Run,
	ListSources:  (*Params).Sources,
	RunsCommands: true,
})

var _ schema.Checker = (*Params)(nil)

// maxOutput bounds what a script writes, since it is held in memory and copied to results/.
const maxOutput = 2 << 30

// Params are the settings of a script stage.
type Params struct {
	Command string                        `json:"run" required:"" doc:"a command for sh, which writes its results under $OUT"`
	From    schema.Input[schema.Metadata] `json:"from" over:"" doc:"stages whose files it reads, from $FROM or from $INPUTS/1, $INPUTS/2, ..."`
	Files   []schema.Path                 `json:"files" default:"[]" doc:"files and directories that it reads, relative to the spec; it runs among copies of these"`
	Values  map[string]any                `json:"params" default:"{}" doc:"values that it gets as environment variables, and as JSON in the file $PARAMS"`
	// Gathered is in the key because the script can read it.
	Gathered []map[string]any
}

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// Check implements schema.Checker.
func (p *Params) Check(report schema.Report) {
	if p.Command = strings.TrimSpace(p.Command); p.Command == "" {
		report("run", "is empty")
	}
	for _, name := range slices.Sorted(maps.Keys(p.Values)) {
		if !variableName.MatchString(name) || slices.Contains([]string{"OUT", "FROM", "INPUTS", "PARAMS"}, name) {
			report("params."+name, "must be letters, digits and _, and not OUT, FROM, INPUTS or PARAMS, since it names an environment variable")
		}
	}
	slices.Sort(p.Files)
	p.Files = slices.Compact(p.Files)
}

// Validate checks the parameters against their inputs.
func (p *Params) Validate(schema.Report) schema.FilesOutput {
	p.Gathered = p.From.Gathered()
	return schema.FilesOutput{}
}

// Sources implements runner.Definition.ListSources.
func (p *Params) Sources() []schema.Path { return p.Files }

// Run implements runner.Definition.Run.
func (p *Params) Run(c *runner.Context) (runner.Result, error) {
	root, giveBack, err := c.Scratch()
	if err != nil {
		return runner.Result{}, err
	}
	place, err := p.prepare(c, root)
	if err == nil {
		err = place.execute(c, p.Command)
	}
	if err != nil {
		_ = os.RemoveAll(root) // or gc does
		return runner.Result{}, err
	}
	defer giveBack() // but not after a failure, when something may still be writing there
	return collect(place.out)
}

func collect(out string) (runner.Result, error) {
	files, table, total := runner.Contents{}, artifacts.NewTable("file", "bytes", "digest"), int64(0)
	err := fs.WalkDir(os.DirFS(out), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := os.Stat(filepath.Join(out, name))
		if err != nil {
			return err
		}
		if total += info.Size(); total > maxOutput {
			return fmt.Errorf("the script wrote more than %d GiB", maxOutput>>30)
		} else if !info.Mode().IsRegular() {
			return fmt.Errorf("$OUT/%s is not a plain file", name)
		}
		files[name], err = os.ReadFile(filepath.Join(out, name))
		table.Add(name, len(files[name]), artifacts.DigestOf(files[name]).String())
		return err
	})
	if err == nil && len(files) == 0 {
		err = errors.New(`the script wrote nothing under $OUT, the only directory that is kept; write to it as in > "$OUT/result.txt"`)
	}
	return runner.Result{Tables: map[string]*artifacts.Table{runner.MainTable: table}, Files: files}, err
}
