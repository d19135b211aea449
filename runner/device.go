package runner

import (
	"fmt"
	"sync"
)

// deviceStreamCount is the number of units that may run on an accelerator at once. Each has a stream of its own and
// mostly waits, so they do not count toward --jobs.
const deviceStreamCount = 32

// openDevice opens an accelerator once for the run, and returns its description. The name "" stands for the CPU.
func (r *Run) openDevice(name string) (description string, err error) {
	if name == "" || !r.executor().InProcess() {
		return "", nil
	}
	if r.OpenDevice == nil {
		return "", fmt.Errorf("this program has no support for the device %s", name)
	}
	open, _ := r.devices.LoadOrStore(name, sync.OnceValues(func() (string, error) { return r.OpenDevice(name) }))
	return open.(func() (string, error))()
}
