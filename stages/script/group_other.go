//go:build !unix

package script

import "os/exec"

func runAsGroup(command *exec.Cmd) error { return command.Run() }
