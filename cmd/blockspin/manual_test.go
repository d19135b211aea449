//go:build unix

package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/runner/slurm"
	"blockspin/schema"
	"blockspin/specs"
	"blockspin/stages"
)

var manualSeconds = flag.Float64("manual-seconds", 2,
	"the largest forecast, in CPU seconds, of a spec of the manual that is run")

var (
	codeBlock = regexp.MustCompile("(?ms)^```(yaml|sh)\n(.*?)^```")
	// commandLine leaves out a pipe, a redirection or a comment after the command.
	commandLine = regexp.MustCompile(`(?m)^(?:cd (\S+) && )?blockspin (.*?)(?:\s+[|>#].*)?$`)
	isWholeSpec = regexp.MustCompile(`(?m)^stages:`).MatchString
	// A spec may name files of the reader's own.
	lacksUserFile = regexp.MustCompile(`no such file|no file matches`).MatchString
)

// Every spec is loaded and planned, every fragment of one is checked against the JSON Schema, and every command line is
// parsed. Those that take little time are run too, in the order of their page.
func TestManualsSpecsAndCommandsWork(t *testing.T) {
	validate, runCount := compileJSONSchema(), 0
	pages := slices.Concat([]string{"../../README.md"}, must(filepath.Glob("../../docs/*.md")),
		must(filepath.Glob("../../docs/*/*.md")))
	for _, path := range pages {
		t.Run(strings.TrimPrefix(path, "../../"), func(t *testing.T) {
			page := &manualPage{t: t, directory: t.TempDir()}
			for _, block := range codeBlock.FindAllStringSubmatch(string(must(os.ReadFile(path))), -1) {
				switch language, text := block[1], block[2]; {
				case language == "sh":
					for _, line := range commandLine.FindAllStringSubmatch(strings.ReplaceAll(text, "\\\n", " "), -1) {
						page.checkCommand(filepath.Join(page.directory, line[1]), line[2])
					}
				case isWholeSpec(text):
					page.lastSpec = text
					must(0, os.WriteFile(filepath.Join(page.directory, "shown.yaml"), []byte(text), 0o666))
					page.checkCommand(page.directory, "run shown.yaml")
				case !isValidFragment(validate, text):
					t.Errorf("this is no valid part of a spec or of a Slurm profile:\n%s", text)
				}
			}
			runCount += page.runCount
		})
	}
	if runCount == 0 {
		t.Error("no command was run")
	}
}

// isValidFragment accepts top-level fields, stages, fields of a stage or of a custom model, or a Slurm profile. A
// fragment may also be a list of alternatives, one a line.
func isValidFragment(validate func([]byte) error, text string) bool {
	indented := strings.ReplaceAll("\n"+text, "\n", "\n      ")
	documents := []string{text + "\nstages: {}", "stages:" + indented,
		"stages:\n  a:\n    kind: sample\n    model:\n      name: custom" + indented}
	for _, kind := range stages.Kinds() {
		documents = append(documents, "stages:\n  a:\n      kind: "+kind.Name+indented)
	}
	_, profileErr := slurm.ParseProfile("profile.yaml", []byte(text))
	if profileErr == nil ||
		slices.ContainsFunc(documents, func(document string) bool { return validate([]byte(document)) == nil }) {
		return true
	}
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return len(lines) > 1 &&
		!slices.ContainsFunc(lines, func(line string) bool { return !isValidFragment(validate, line) })
}

// manualPage follows one page as a reader would.
type manualPage struct {
	t         *testing.T
	directory string
	// lastSpec is the text of the last whole spec, which is taken to be the next new file that a command names.
	lastSpec string
	// hasSkipped is set once a command was not run, so that later ones may lack its output.
	hasSkipped bool
	runCount   int
}

func (p *manualPage) checkCommand(directory, line string) {
	words := strings.Split(string(must(exec.Command("sh", "-fc", `printf '%s\0' `+line).Output())), "\x00")
	words = words[:len(words)-1]
	root := rootCommand()
	root.InitDefaultCompletionCmd()
	command, rest, err := root.Find(words)
	if err == nil {
		command.InitDefaultHelpFlag()
		command.InitDefaultVersionFlag()
		err = errors.Join(command.ParseFlags(rest), command.ValidateArgs(command.Flags().Args()))
	}
	if err != nil {
		p.t.Errorf("blockspin %s: %v", line, err)
		return
	}
	_, directoryErr := os.Stat(directory)
	isRunnable := directoryErr == nil && !regexp.MustCompile(`slurm|cuda|^status|^selftest`).MatchString(line)
	args := command.Flags().Args()
	switch {
	case directoryErr != nil && p.hasSkipped:
	case strings.Contains(command.Use, "SPEC"):
		isRunnable = p.prepareSpec(directory, command, isRunnable)
	case command.Name() != "init" && len(args) > 0 && p.hasSkipped:
		_, err := os.Stat(filepath.Join(directory, args[0]))
		isRunnable = isRunnable && err == nil
	}
	if !isRunnable {
		p.t.Logf("not run: blockspin %s", line)
		p.hasSkipped = true
		return
	}
	p.execute(directory, words...)
}

// prepareSpec writes and plans the spec that a command names, and reports whether the command can then be run.
func (p *manualPage) prepareSpec(directory string, command *cobra.Command, isRunnable bool) bool {
	args := command.Flags().Args()
	path := filepath.Join(directory, args[0])
	if _, err := os.Stat(path); err != nil {
		text, err := fs.ReadFile(specs.Files, filepath.Base(path))
		if err != nil && p.lastSpec == "" {
			return false // it is the reader's own
		} else if err != nil {
			text = []byte(p.lastSpec)
		}
		must(0, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, text, 0o666)))
	}
	settings, _ := command.Flags().GetStringArray("set")
	targets := slices.DeleteFunc(slices.Clone(args[1:]), func(name string) bool { return strings.Contains(name, ".") })
	spec, _, err := (&options{settings: settings}).load(append([]string{path}, targets...))
	if err != nil {
		if slices.ContainsFunc(strings.Split(err.Error(), "\n"), func(line string) bool { return !lacksUserFile(line) }) {
			p.t.Error(err)
		}
		return false
	}
	r := runner.Runner{Kinds: stages.Kinds(), Store: must(artifacts.Open(filepath.Join(directory, ".blockspin"))), Jobs: 1}
	seconds := estimateSeconds(r.Plan(p.t.Context(), spec))
	if !slices.Contains([]string{"run", "show", "archive"}, command.Name()) {
		return isRunnable
	}
	if !isRunnable || seconds > *manualSeconds || spec.Device != schema.DefaultDevice {
		return false
	}
	if command.Name() != "run" {
		words := []string{"run", args[0]}
		for _, setting := range settings {
			words = append(words, "--set", setting)
		}
		p.execute(directory, words...)
	}
	return true
}

// estimateSeconds counts a minute for each instance whose parameters are not known yet, and an hour for a script,
// which may need other programs.
func estimateSeconds(plan *runner.Run) (seconds float64) {
	for _, o := range plan.Outcomes {
		switch cost, _ := o.Cost(); {
		case o.Finished():
		case plan.KindOf(o.Stage).RunsCommands:
			seconds += 3600
		case o.Params == nil:
			seconds += 60
		default:
			seconds += cost.Seconds
		}
	}
	return seconds
}

func (p *manualPage) execute(directory string, words ...string) {
	command := exec.Command("blockspin", words...)
	command.Dir = directory
	p.runCount++
	if output, err := command.CombinedOutput(); err != nil {
		p.t.Error(fmt.Errorf("blockspin %s: %w\n%s", strings.Join(words, " "), err, output))
	}
}
