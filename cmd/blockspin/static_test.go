//go:build !cuda

package main

import (
	"os/exec"
	"strings"
	"testing"
)

func TestStaticBinarySaysHowToGetTheCUDABackEnd(t *testing.T) {
	output, err := exec.Command("blockspin", "selftest", "--device", "cuda").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "TAGS=cuda") {
		t.Errorf("got %v and %q", err, output)
	}
}
