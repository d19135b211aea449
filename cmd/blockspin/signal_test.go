//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The spec is a pipe that never ends, so each command is blocked in a call that knows no context.
func TestCommandsStopOnASignalWhileTheyRead(t *testing.T) {
	for _, name := range []string{"validate", "run", "plan", "status", "expand", "archive --to a.zip"} {
		directory := t.TempDir()
		pipe := filepath.Join(directory, "spec.yaml")
		must(0, syscall.Mkfifo(pipe, 0o666))
		command := exec.Command("blockspin", append(strings.Fields(name), pipe)...)
		command.Dir = directory
		must(0, command.Start())
		writer := must(os.OpenFile(pipe, os.O_WRONLY, 0)) // returns once the command has opened it
		must(0, command.Process.Signal(syscall.SIGTERM))
		timeout := time.AfterFunc(shutdownTimeout/2, func() { _ = command.Process.Kill() })
		if err := command.Wait(); command.ProcessState.ExitCode() != exitFailed {
			t.Errorf("%s ended with %v", name, err)
		}
		timeout.Stop()
		must(0, writer.Close())
	}
}
