//go:build cuda && linux

package main

import (
	"os"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestCUDACommands needs the emulator, which make test-cuda puts in LD_LIBRARY_PATH, since it injects faults.
func TestCUDACommands(t *testing.T) {
	testscript.Run(t, testscript.Params{Dir: "testdata/cuda", Setup: func(env *testscript.Env) error {
		env.Setenv("LD_LIBRARY_PATH", os.Getenv("LD_LIBRARY_PATH"))
		return nil
	}})
}
