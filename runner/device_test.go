package runner

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"blockspin/schema"
)

func TestDeviceIsOpenedOnceAndHasItsOwnJobs(t *testing.T) {
	l, openCount := newTestRunner(t), 0
	l.Jobs, meter.pause = 1, 100*time.Millisecond
	l.OpenDevice = func(name string) (string, error) {
		openCount++
		return "a " + name + " card", nil
	}
	text := []byte("device: CUDA\nstages: {a: {kind: toy, parts: 3, each: {salt: [1, 2]}}}")
	spec := must(schema.Load("a.yaml", text, nil, SchemaKinds(l.Kinds)))
	for range 2 {
		run := must(l.Execute(t.Context(), spec))
		if device := run.Outcomes[1].Report().Device; openCount != 1 || meter.mostRunning != 6 || device != "a cuda card" {
			t.Errorf("%q was opened %d times, and ran %d units at once", device, openCount, meter.mostRunning)
		}
	}

	l.OpenDevice = func(string) (string, error) { return "", errors.New("no driver") }
	run, err := l.try("a: {kind: toy, salt: 3, device: cuda}, b: {kind: toy, salt: 4}")
	if statuses(run) != "[failed ran]" || !strings.Contains(fmt.Sprint(err), "no driver") {
		t.Errorf("without a driver: %s, %v", statuses(run), err)
	}
}
