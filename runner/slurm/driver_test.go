package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"blockspin/artifacts"
	"blockspin/runner"
)

const oneToy = "a: {kind: toy, steps: 5}"

func results(run *runner.Run) (all []artifacts.Digest) {
	for _, o := range run.Outcomes {
		all = append(all, o.Files.Digest())
	}
	return all
}

func mentions(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error does not say %q: %v", part, err)
		}
	}
}

func TestSharedAndStreamedStagesGiveTheBytesOfALocalRun(t *testing.T) {
	const spec = `corpus: {kind: sample, model: {name: ising, beta: 0.3}, size: 4, chains: 1536, snapshots: 5000, keep: false},
  energy: {kind: observe, from: corpus}, note: {kind: script, from: energy, run: 'cp "$FROM/table.csv" "$OUT"'}`
	here := newSite(t)
	local := must(here.Execute(t.Context(), here.load("spec.yaml", spec)))
	s := newSite(t)
	s.Grain = time.Microsecond
	if run := s.run(spec); !slices.Equal(results(run), results(local)) {
		t.Error("the results differ")
	}
	// The jobs that sample also measure, and the driver reduces, so observe takes no job.
	if s.count("sbatch") != 2 || len(s.jobs) != 3+1 {
		t.Errorf("%d jobs in %d arrays, want one for each group of chains and one for the script", len(s.jobs), s.count("sbatch"))
	}
}

func TestAStageThatExtendsItsInputsDoesSoInJobs(t *testing.T) {
	const spec = `c: {kind: sample, model: {name: ising, beta: 0.44}, snapshots: 2048, keep: false, each: {size: [4, 6, 8]}},
  g: {kind: correlate, from: c}, d: {kind: dimensions, from: g, precision: {epsilon: 0.001}, max_snapshots: 4096}`
	here := newSite(t)
	local := must(here.Execute(t.Context(), here.load("spec.yaml", spec)))
	s := newSite(t)
	s.Poll = time.Second // so that a loaded machine does not split the arrivals of the three sizes
	if run := s.run(spec); !slices.Equal(results(run), results(local)) || s.count("sbatch") != 2 {
		t.Errorf("the results differ, or there were %d arrays and not one to sample and one to extend", s.count("sbatch"))
	}
}

func TestAddedStagesRunInJobsAndGiveTheBytesOfALocalRun(t *testing.T) {
	const spec = `study: {kind: spectrum, model: {name: ising, beta: 0.3}, budget: 0.2}`
	here := newSite(t)
	local := must(here.Execute(t.Context(), here.load("spec.yaml", spec)))
	s := newSite(t)
	if run := s.run(spec); !slices.Equal(results(run), results(local)) || len(s.jobs) == 0 {
		t.Errorf("the results differ, or none of the %d jobs sampled", len(s.jobs))
	}
}

func TestSharesWorkAtOnceAndComputeNothingTwice(t *testing.T) {
	s := newSite(t)
	onStep = func(*runner.Context, *toyPart, int) {
		s.steps.Add(1)
		until(func() bool { return s.steps.Load() >= 4 })
	}
	s.run("a: {kind: toy, parts: 12, seconds: 2400}")
	if s.expect(1, 12); len(s.jobs) != 4 {
		t.Errorf("%d jobs for four grains of work", len(s.jobs))
	}
}

func TestOneShareFinishesAloneAndTheOthersAreCancelled(t *testing.T) {
	s := newSite(t)
	s.launch = func(j *fakeJob, work func()) {
		if j.index != 2 {
			<-j.ctx.Done()
		}
		work()
	}
	s.run("a: {kind: toy, parts: 12, seconds: 2400}")
	s.expect(1, 12)
	s.each(func(j *fakeJob) {
		if j.index != 2 && j.ctx.Err() == nil {
			t.Errorf("job %d is left in the queue", j.index)
		}
	})
}

func TestLostSharesAreReplaced(t *testing.T) {
	s := newSite(t)
	s.launch = func(j *fakeJob, work func()) {
		if j.try > 1 {
			work()
		} else if j.index == 0 {
			<-j.ctx.Done()
		}
	}
	s.run("a: {kind: toy, parts: 12, seconds: 2400}")
	if s.expect(2, 12); len(s.jobs) != 4+3 {
		t.Errorf("%d jobs, want four and then three", len(s.jobs))
	}
}

func TestASweepWhoseInputsComeOneByOneTakesFewArrays(t *testing.T) {
	s := newSite(t)
	var salts []string
	for i := range 24 {
		salts = append(salts, fmt.Sprint(i))
	}
	var node sync.Mutex
	s.launch = func(_ *fakeJob, work func()) {
		node.Lock()
		defer node.Unlock()
		work()
		time.Sleep(s.Poll)
	}
	s.run(`a: {kind: toy, seconds: 600, each: {salt: [` + strings.Join(salts, ", ") + `]}},
  b: {kind: script, from: a, over: [], run: 'cp "$FROM/parts" "$OUT"'}`)
	if s.count("sbatch") > 10 {
		t.Errorf("%d calls of sbatch", s.count("sbatch"))
	}
}

func TestArraysKeepToTheClustersLimit(t *testing.T) {
	s := newSite(t)
	s.Poll = time.Second // the driver then waits 125 ms for further arrivals, which a loaded machine needs
	s.run("a: {kind: toy, seconds: 600, each: {salt: [0, 1, 2, 3, 4, 5, 6, 7, 8], steps: [1, 2, 3, 4, 5]}}")
	s.expect(2, 9*15)
}

func TestInterruptedJobsGoOnFromTheirCheckpoints(t *testing.T) {
	s := newSite(t)
	onStep = func(*runner.Context, *toyPart, int) {
		if s.steps.Add(1) < 5 {
			s.each(func(j *fakeJob) { j.signal() })
		}
	}
	s.run(oneToy)
	s.expect(5, 5) // more often than maxStrikes, since each got further
}

func TestAScriptThatOutlastsEveryJobFails(t *testing.T) {
	s := newSite(t)
	s.launch = func(j *fakeJob, work func()) {
		time.AfterFunc(50*time.Millisecond, j.signal)
		work()
	}
	_, err := s.try("a: {kind: script, run: sleep 100}")
	mentions(t, err, "3 tries", "the job's last words")
	s.expect(maxStrikes, 0)
}

func TestJobsThatDieShowTheirLogAndStopOnlyTheirDependants(t *testing.T) {
	s := newSite(t)
	s.launch = func(j *fakeJob, work func()) {
		if slices.ContainsFunc(must(ReadOrder(j.directory)).Requests[j.index].Assignments, func(a runner.Assignment) bool { return a.Label == "a" }) {
			j.print(strings.Repeat("early\n", 5000) + "out of memory")
			return
		}
		work()
	}
	run, err := s.try("a: {kind: toy}, b: {kind: toy, from: a}, c: {kind: toy, salt: 1}")
	mentions(t, err, "a failed", "out of memory")
	// c shares a job with a at first.
	if got := fmt.Sprint(run.Outcomes[1].Status, " ", run.Outcomes[2].Status); got != "skipped ran" || len(err.Error()) > 1000 {
		t.Errorf("b and c are %s, with an error of %d bytes", got, len(err.Error()))
	}
}

func TestAFailedStageIsNotTriedAgainAndStatusShowsIt(t *testing.T) {
	const spec = "a: {kind: toy, fail: true}, b: {kind: toy, salt: 1}"
	s := newSite(t)
	run, err := s.try(spec)
	mentions(t, err, "a failed: as asked", "the job's last words")
	mentions(t, s.status(spec).Failures[run.Outcomes[0].Key], "as asked")
	if s.expect(1, 2); !run.Outcomes[1].Finished() {
		t.Error("b did not finish")
	}
}

func TestTheStoreOutweighsSqueue(t *testing.T) {
	for name, answer := range map[string]error{"fails": errors.New("squeue: down"), "forgets": nil} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.answer = func(command string, honest func() (string, error)) (string, error) {
				if command == "squeue" && s.steps.Load() > 0 {
					return "", answer
				}
				return honest()
			}
			onStep = func(*runner.Context, *toyPart, int) {
				s.steps.Add(1)
				s.afterPolls(maxBlind/5 + 1)
			}
			s.run(oneToy)
			s.expect(1, 5)
		})
	}
}

func TestAResultCountsWhileSlurmStillListsItsJob(t *testing.T) {
	s := newSite(t)
	s.launch = func(j *fakeJob, _ func()) {
		order := must(ReadOrder(j.directory))
		must(s.Serve(j.ctx, s.load("spec.yaml", oneToy), order.Requests[0]))
		<-j.ctx.Done()
	}
	s.run(oneToy)
	s.expect(1, 5)
}

func TestARunEndsIfSqueueNeverAnswers(t *testing.T) {
	s := newSite(t)
	s.launch = func(*fakeJob, func()) {}
	s.answer = func(command string, honest func() (string, error)) (string, error) {
		if command == "squeue" {
			return "", errors.New("squeue: down")
		}
		return honest()
	}
	_, err := s.try(oneToy)
	mentions(t, err, "squeue: down")
	s.expect(1, 0)
}

func TestLateFilesAreWaitedFor(t *testing.T) {
	s := newSite(t)
	s.FileDelay = 10 * time.Second
	s.launch = func(j *fakeJob, work func()) {
		if j.try == 1 { // the result comes after the job has left the queue
			s.mark(j, "", "")
			s.afterPolls(3)
			s.work(j)
			return
		}
		input := s.Store.RecordPath(s.Plan(j.ctx, s.load("spec.yaml", oneToy)).Outcomes[0].Key)
		must(0, os.Rename(input, input+".late"))
		time.AfterFunc(200*time.Millisecond, func() { must(0, os.Rename(input+".late", input)) })
		work()
	}
	s.run(oneToy + ", b: {kind: toy, from: a, salt: 1}")
	s.expect(2, 6)
}

func TestRefusalsOfSbatch(t *testing.T) {
	for _, c := range []struct {
		message        string
		taken, mending bool
		calls          int
	}{
		{"invalid partition specified: x", false, false, 1},
		{"Socket timed out on send/recv operation", false, true, 2},
		{"Socket timed out on send/recv operation", true, true, 1},
	} {
		s := newSite(t)
		s.answer = func(command string, honest func() (string, error)) (string, error) {
			if command != "sbatch" || s.count("sbatch") > 1 {
				return honest()
			} else if c.taken {
				must(honest())
			}
			return "", errors.New(c.message)
		}
		if _, err := s.try(oneToy); (err == nil) != c.mending || s.count("sbatch") != c.calls {
			t.Errorf("%+v: %d calls, and %v", c, s.count("sbatch"), err)
		} else if !c.mending {
			mentions(t, err, c.message)
		}
	}
}

func TestPendingJobFailsOnlyIfItCanNeverStart(t *testing.T) {
	const inMain, inBoth = "main|lab|normal|2|1G|30:00|N/A", "main,short|lab|normal|2|1G|30:00|N/A"
	const open, short = "QoS=N/A MaxTime=UNLIMITED MinNodes=0", "QoS=N/A MaxTime=00:05:00"
	type details = map[string]string
	for _, c := range []struct {
		reason      string
		details     details
		isPermanent bool
	}{
		{"PartitionTimeLimit", nil, true},
		{"PartitionTimeLimit", details{"%P|": inBoth, "main": open, "short": short}, false},
		{"PartitionTimeLimit", details{"%P|": inBoth}, false},
		{"PartitionNodeLimit", details{"%P|": inBoth, "main": "QoS=N/A MinNodes=2", "short": short}, true},
		{"PartitionNodeLimit", details{"%P|": inMain, "main": open}, false},
		{"QOSMinCpuNotSatisfied", nil, true},
		{"AssocMaxMemPerNode", details{"%P|": inBoth, "main": open, "short": short}, true},
		{"QOSMaxCpuPerUserLimit", details{"%P|": inMain, "qos=normal": "MaxTRESPU=cpu=1(0),mem=N(0)", "job": "job 7"}, true},
		{"QOSMaxCpuPerUserLimit", details{"%P|": inMain, "qos=normal": "MaxTRESPU=cpu=2(2),mem=N(0)"}, false},
		{"QOSMaxCpuPerUserLimit", details{"%P|": inMain, "job": "job 7"}, false},
		{"QOSMaxCpuPerUserLimit", nil, true},
		{"AssocGrpMemLimit", details{"%P|": inMain, "accounts=lab": "GrpTRES=cpu=N(0),mem=512(0)"}, true},
		{"AssocGrpMemLimit", details{"%P|": inMain, "accounts=lab": "UserName=other(54321) GrpTRES=mem=512(0)"}, false},
		{"Resources", nil, false},
	} {
		s := newSite(t)
		s.details = c.details
		s.launch = func(j *fakeJob, work func()) {
			s.mark(j, "PENDING", c.reason)
			before := s.count("squeue")
			until(func() bool { return j.ctx.Err() != nil || !c.isPermanent && s.count("squeue") > before+8 })
			work()
		}
		if _, err := s.try(oneToy); (err != nil) != c.isPermanent {
			t.Errorf("%+v gives the error %v", c, err)
		} else if c.isPermanent {
			if mentions(t, err, c.reason); s.jobs[0].ctx.Err() == nil {
				t.Errorf("%+v leaves the job in the queue", c)
			}
		}
	}
}

func TestJobBelowTheMinimumOfItsQOSIsResubmittedWithAllCores(t *testing.T) {
	s := newSite(t)
	s.Cores = 4
	s.launch = func(j *fakeJob, work func()) {
		if option(j.args, "--cpus-per-task=") != "4" {
			s.mark(j, "PENDING", "QOSMinCpuNotSatisfied")
			<-j.ctx.Done()
		}
		work()
	}
	s.run(oneToy)
	s.expect(2, 5)
}

func TestArraysShrinkToTheLimitOnSubmittedJobs(t *testing.T) {
	const spec = "a: {kind: toy, seconds: 600, each: {salt: [0, 1, 2, 3, 4, 5, 6, 7]}}"
	s := newSite(t)
	s.submitLimit = 5
	s.launch = func(_ *fakeJob, work func()) {
		s.afterPolls(2 * maxStrikes)
		work()
	}
	if s.run(spec); len(s.jobs) != 8 || s.steps.Load() != 8 {
		t.Errorf("%d jobs took %d steps, expected 8 and 8", len(s.jobs), s.steps.Load())
	}
	s = newSite(t)
	s.submitLimit = -1
	_, err := s.try(spec)
	mentions(t, err, "AssocMaxSubmitJobLimit")
}

func TestOnlyJobsThatComputeOnAGPURequestOne(t *testing.T) {
	s := newSite(t)
	s.Partition, s.GPUPartition, s.GPUs = "batch", "gpu", "h100:1"
	s.run("a: {kind: toy, device: cuda, parts: 64, seconds: 6000}, b: {kind: toy, salt: 1}")
	var requests []string
	for _, j := range s.jobs {
		requests = append(requests, fmt.Sprint(option(j.args, "--partition="), slices.Contains(j.args, "--gres=gpu:h100:1")))
	}
	slices.Sort(requests)
	if actual := strings.Join(requests, " "); actual != "batchfalse gputrue gputrue" {
		t.Errorf("the jobs request %s, expected one without a GPU and one for each 32 units", actual)
	}
}

func TestDetachedJobsArePickedUpAndOnlyOursAreCancelled(t *testing.T) {
	s := newSite(t)
	var open atomic.Bool
	s.launch = func(j *fakeJob, work func()) {
		until(func() bool { return open.Load() || j.ctx.Err() != nil })
		work()
	}
	run := must(s.drive(t.Context(), "spec.yaml", oneToy, true))
	must(s.drive(t.Context(), "other.yaml", "b: {kind: toy, salt: 1}", true))
	if status := s.status(oneToy); run.Outcomes[0].Status != runner.Pending || status.Standings[run.Outcomes[0].Key] != Queued || status.Driven {
		t.Errorf("after detaching it is %q, and the status is %+v", run.Outcomes[0].Status, status)
	}

	ctx, interrupt := context.WithCancel(t.Context())
	s.running.Go(func() {
		s.afterPolls(3)
		interrupt()
	})
	must(s.drive(ctx, "other.yaml", "b: {kind: toy, salt: 1}", false))
	if s.jobs[0].ctx.Err() != nil || s.jobs[1].ctx.Err() == nil {
		t.Error("the wrong jobs were cancelled")
	}

	var during Status
	s.running.Go(func() {
		s.afterPolls(3)
		during = s.status(oneToy)
		open.Store(true)
	})
	s.run(oneToy)
	if s.expect(2, 5); !during.Driven {
		t.Error("status did not see the driver")
	}
}

func TestAFileEditedInTheQueueIsNotStoredUnderTheOldKey(t *testing.T) {
	s := newSite(t)
	input := filepath.Join(s.root, "input")
	must(0, os.WriteFile(input, []byte("old"), 0o666))
	s.launch = func(_ *fakeJob, work func()) {
		must(0, os.WriteFile(input, []byte("new"), 0o666))
		work()
	}
	run := s.run(`a: {kind: script, files: [input], run: 'cp input "$OUT"'}`)
	old := must(ReadOrder(s.jobs[0].directory)).Requests[0].Assignments[0].Key
	if got := must(s.Store.Get(run.Outcomes[0].Files["input"])); string(got) != "new" || must(s.Store.Record(old)) != nil {
		t.Errorf("the result is %q, or the old key has a record", got)
	}
}
