//go:build unix

package script

import (
	"os/exec"
	"syscall"
)

// runAsGroup makes an interruption reach the shell's children, and leaves none of them running.
func runAsGroup(command *exec.Cmd) error {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGTERM) }
	err := command.Run()
	if command.Process != nil {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // usually there are none
	}
	return err
}
