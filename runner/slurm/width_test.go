package slurm

import (
	"testing"
	"time"
)

func TestOneCorpusSpreadsOverMoreThan128Cores(t *testing.T) {
	const batchCount = 130
	s := newSite(t)
	s.Grain, s.Cores, s.MaxJobs = time.Nanosecond, 1, 1000
	s.launch = func(j *fakeJob, work func()) {
		if j.index != 0 { // one share can finish alone
			<-j.ctx.Done()
			return
		}
		work()
	}
	s.run(`c: {kind: sample, model: {name: ising, beta: 0.1}, size: 2, chains: 66560, snapshots: 66560, warmup: 20,
  sweeps_between: 1, keep: false}`)
	if len(s.jobs) != batchCount {
		t.Errorf("%d jobs were submitted, expected one for each of %d batches", len(s.jobs), batchCount)
	}
}
