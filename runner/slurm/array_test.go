package slurm

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// A job that waits in the queue while the program is upgraded reads the order that the earlier release wrote.
func TestReleasedOrderKeepsItsRequests(t *testing.T) {
	const released = `{"format":1,"store":"store","file":"spec.yaml","spec":"c3RhZ2VzOg==","kernels":"avx2","cores":4,
"memory":1e9,"file_delay_ns":5,"errands":[{"assignments":[{"instance":"corpus","beside":["other"]}],"share":1,"shares":2}]}`
	directory := t.TempDir()
	content := fmt.Appendf(nil, "%s\n%x\n", released, sha256.Sum256([]byte(released)))
	if err := os.WriteFile(filepath.Join(directory, orderFile), content, 0o600); err != nil {
		t.Fatal(err)
	}
	order := must(ReadOrder(directory))
	if len(order.Requests) != 1 || string(order.Spec) != "stages:" || order.Cores != 4 || order.FileDelay != 5 {
		t.Fatalf("the order is %+v", order)
	}
	request := order.Requests[0]
	if request.Share != 1 || request.Shares != 2 || request.Assignments[0].Label != "corpus" {
		t.Errorf("the request is %+v, expected share 1 of 2 of corpus", request)
	}
}
