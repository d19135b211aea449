package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"blockspin/runner"
	"blockspin/specs"
)

// timeout only tells a hang from a slow machine.
const timeout = 15 * time.Minute

// longSample takes some seconds.
const longSample = "corpus: {kind: sample, model: {name: ising-higgs, tanh_k: 0.3}, size: 8, chains: 512, snapshots: 2048, warmup: 2000, sweeps_between: 4000}"

// visit is a user's directory on the cluster that .ci/slurm starts.
type visit struct {
	*testing.T
	site, program, directory string
	// before is how much of Slurm's list of ended jobs is not ours.
	before int
}

func (v visit) at(t *testing.T, spec, profile string) *visit {
	v.T, v.directory = t, filepath.Join(t.TempDir(), `it's "a" $(directory); *`)
	if strings.Contains(t.Name(), "Quickstart") {
		v.directory += ` %j \n`
	}
	v.before = len(v.ended())
	must(0, os.MkdirAll(filepath.Join(v.directory, "bin"), 0o777))
	for name, text := range map[string]string{
		"a spec.yaml": spec, "site.yaml": "poll: 2s\nfile_delay: 2s\n" + profile,
		"bin/sbatch": fmt.Sprintf("#!/bin/sh\necho >>calls\nexec %s \"$@\"\n", must(exec.LookPath("sbatch"))),
	} {
		must(0, os.WriteFile(filepath.Join(v.directory, name), []byte(text), 0o777))
	}
	return &v
}

func (v *visit) command(args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(v.Context(), timeout)
	v.Cleanup(cancel)
	c := exec.CommandContext(ctx, v.program, args...)
	c.Dir, c.Env = v.directory, append(os.Environ(), "PATH="+filepath.Join(v.directory, "bin")+":"+os.Getenv("PATH"))
	c.Stdout, c.Stderr = new(bytes.Buffer), new(bytes.Buffer)
	return c
}

func (v *visit) start(args ...string) *exec.Cmd {
	c := v.command(append([]string{"run", "a spec.yaml", "--json", "--verbose"}, args...)...)
	must(0, c.Start())
	return c
}

func (v *visit) drive() *exec.Cmd { return v.start("--executor", "slurm", "--profile", "site.yaml") }

func (v *visit) digests(c *exec.Cmd) map[string]string {
	v.Helper()
	if err := c.Wait(); err != nil {
		v.Fatalf("%v\n%s", err, c.Stderr)
	}
	all := map[string]string{}
	for line := range strings.Lines(fmt.Sprint(c.Stdout)) {
		var report runner.Report
		must(0, json.Unmarshal([]byte(line), &report))
		all[report.Instance] = report.Digest.String()
	}
	return all
}

// equalsLocal waits for a driver. Its jobs must have begun each unit once, and given a local run's bytes.
func (v *visit) equalsLocal(driver *exec.Cmd) {
	v.Helper()
	got, local := v.digests(driver), v.start("--store", "local", "--out", "local-results")
	if expected := v.digests(local); len(expected) == 0 || !maps.Equal(got, expected) {
		v.Errorf("the digests are %v, and locally %v", got, expected)
	}
	const begun = "resumed=false"
	if there, here := strings.Count(v.logs(), begun), strings.Count(fmt.Sprint(local.Stderr), begun); there != here {
		v.Errorf("%d units were begun, and locally %d", there, here)
	}
	v.Logf("%d equal digests from %d calls of sbatch and %d jobs", len(got), v.calls(), strings.Count(v.logs(), "started on"))
}

func (v *visit) logs() (all string) {
	_ = filepath.Walk(filepath.Join(v.directory, ".blockspin/tmp"), func(path string, _ os.FileInfo, _ error) error {
		if strings.HasSuffix(path, ".log") {
			text, _ := os.ReadFile(path) // a driver may be clearing up
			all += string(text)
		}
		return nil
	})
	return all
}

func (v *visit) calls() int { return len(must(os.ReadFile(filepath.Join(v.directory, "calls")))) }

func (v *visit) ended() string {
	text, _ := os.ReadFile(filepath.Join(v.site, "ended-jobs")) // none may have yet
	return string(text[v.before:])
}

func (v *visit) until(what string, condition func() bool) {
	v.Helper()
	for start := time.Now(); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Since(start) > timeout {
			v.Fatalf("waited in vain for %s\n%s%s", what, v.logs(), v.ended())
		}
	}
}

func slurmSays(command string, args ...string) string {
	return strings.TrimSpace(string(must(exec.Command(command, args...).Output())))
}

// midway returns the number of the job that samples, once it has begun.
func (v *visit) midway() (id string) {
	v.until("the sampler", func() bool { return strings.Contains(v.logs(), "computing") })
	time.Sleep(300 * time.Millisecond) // for some sweeps, which a checkpoint must keep
	// Scripts have no forecast, so they ask for all of the profile's memory.
	for line := range strings.Lines(slurmSays("squeue", "--noheader", "--states=running", "--format=%A %m")) {
		if fields := strings.Fields(line); fields[1] != "2G" {
			id = fields[0]
		}
	}
	return id
}

func (v *visit) recovers(driver *exec.Cmd, state string) {
	v.Helper()
	if v.equalsLocal(driver); !strings.Contains(v.logs(), "resumed=true") || !regexp.MustCompile("JobState=("+state+")").MatchString(v.ended()) {
		v.Errorf("no job ended as %s, or none went on from a checkpoint\n%s%s", state, v.logs(), v.ended())
	}
}

func TestOnSlurm(t *testing.T) {
	cluster := visit{site: os.Getenv("BLOCKSPIN_TEST_SLURM"), program: filepath.Join(t.TempDir(), "my $bin", "blockspin")}
	if cluster.site == "" {
		t.Skip("needs the cluster that .ci/slurm starts")
	}
	must(exec.Command("go", "build", "-o", cluster.program, ".").Output())
	const sampling = "stages: {" + longSample + "}"

	t.Run("QuickstartEqualsALocalRun", func(t *testing.T) {
		v := cluster.at(t, string(must(specs.Files.ReadFile("quickstart.yaml"))), "grain: 3s")
		v.equalsLocal(v.drive())
	})
	t.Run("EveryKindEqualsALocalRun", func(t *testing.T) {
		v := cluster.at(t, string(must(os.ReadFile("../../stages/testdata/pipeline.yaml"))), "grain: 1ms\nmax_jobs: 6")
		v.equalsLocal(v.drive())
	})
	t.Run("CancelledJobRecovers", func(t *testing.T) {
		v := cluster.at(t, sampling, "")
		driver := v.drive()
		slurmSays("scancel", v.midway())
		v.recovers(driver, "CANCELLED")
	})
	t.Run("PreemptedJobRecovers", func(t *testing.T) {
		v := cluster.at(t, sampling, "")
		driver := v.drive()
		slurmSays("scancel", "--batch", "--signal=STOP", v.midway())
		slurmSays("sbatch", "--partition=urgent", "--cpus-per-task=4", "--output=/dev/null", "--wrap=true")
		v.recovers(driver, "PREEMPTED|CANCELLED")
	})
	t.Run("TimeLimitRecovers", func(t *testing.T) {
		// The sampler is held still until Slurm wakes it with the warning, so that it is late on any machine.
		v := cluster.at(t, "stages: {"+longSample+`, slow: {kind: script, run: 'mkdir "$ONCE" && sleep 600; date -d @0 >"$OUT/x"'}}`, "time: 1m")
		t.Setenv("ONCE", filepath.Join(v.directory, "once"))
		driver := v.drive()
		slurmSays("scancel", "--batch", "--signal=STOP", v.midway())
		if v.recovers(driver, "COMPLETED"); strings.Contains(v.ended(), "JobState=TIMEOUT") || strings.Count(v.logs(), "interrupted") < 2 {
			t.Errorf("the jobs did not both end at the warning\n%s%s", v.logs(), v.ended())
		}
	})
	t.Run("KilledDriverSubmitsNoDuplicates", func(t *testing.T) {
		v := cluster.at(t, sampling, "")
		driver := v.drive()
		job := v.midway()
		slurmSays("scancel", "--batch", "--signal=STOP", job)
		must(0, driver.Process.Kill())
		_ = driver.Wait() // it was killed
		status := func(pattern string) bool {
			c := v.command("status", "a spec.yaml")
			return c.Run() == nil && regexp.MustCompile(pattern).MatchString(fmt.Sprint(c.Stdout))
		}
		v.until("the status", func() bool { return status(`(?s)corpus +0 +1 +0 .*no driver`) })
		driver = v.drive()
		v.until("the driver", func() bool { return status("a driver is at work") })
		time.Sleep(5 * time.Second) // for it to submit what it must not
		slurmSays("scancel", "--batch", "--signal=CONT", job)
		if v.equalsLocal(driver); v.calls() != 1 {
			t.Errorf("%d calls of sbatch", v.calls())
		}
	})
	t.Run("InterruptCancelsOnlyOurJobs", func(t *testing.T) {
		v := cluster.at(t, sampling, "")
		other := slurmSays("sbatch", "--parsable", "--hold", "--job-name=blockspin", "--output=/dev/null", "--wrap=true")
		defer slurmSays("scancel", other)
		driver := v.drive()
		v.midway()
		must(0, driver.Process.Signal(os.Interrupt))
		if _ = driver.Wait(); driver.ProcessState.ExitCode() != exitFailed {
			t.Errorf("the driver ended with %v", driver.ProcessState)
		}
		v.until("the other job alone", func() bool { return slurmSays("squeue", "--noheader", "--format=%A") == other })
		if !strings.Contains(v.logs(), "interrupted") {
			t.Errorf("the job was not interrupted\n%s", v.logs())
		}
	})
	t.Run("FailuresAreExplained", func(t *testing.T) {
		for profile, expected := range map[string]string{
			"": "it broke", "partition: nowhere": "invalid partition", "time: 3h": "PartitionTimeLimit", "options: [--constraint=none]": "Invalid feature",
			"partition: wide": "PartitionNodeLimit", "partition: short,wide": "Limit; change the profile",
			"options: [--qos=large]":           "QOSMinCpuNotSatisfied",
			"cores: 2\noptions: [--qos=small]": "QOSMaxCpuPerUserLimit (one job requests 2, and the limit is 1)",
		} {
			driver := cluster.at(t, "stages: {a: {kind: script, run: echo it broke; false}, b: {kind: script, from: a, run: 'true'}}", profile).drive()
			if driver.Wait() == nil || !strings.Contains(fmt.Sprint(driver.Stderr), expected) || !strings.Contains(fmt.Sprint(driver.Stdout), "skipped") {
				t.Errorf("with %q the run says\n%s", profile, driver.Stderr)
			}
		}
	})
	const scripts = `stages: {a: {kind: script, run: 'echo $i >"$OUT/n"', each: {params.i: [0, 1, 2, 3, 4, 5, 6, 7]}}}`
	t.Run("LimitOnSubmittedJobsShrinksTheArrays", func(t *testing.T) {
		v := cluster.at(t, scripts, "time: 10:00\nmemory: 512M\noptions: [--qos=few]")
		v.equalsLocal(v.drive())
	})
	t.Run("LimitOnAUsersCoresIsWaitedFor", func(t *testing.T) {
		slurmSays("sbatch", "--qos=small", "--output=/dev/null", "--wrap=sleep 10")
		v := cluster.at(t, scripts, "max_jobs: 1\noptions: [--qos=small]")
		v.equalsLocal(v.drive())
	})
	t.Run("SecondPartitionsLimitIsNoFailure", func(t *testing.T) {
		slurmSays("sbatch", "--cpus-per-task=4", "--output=/dev/null", "--wrap=sleep 10")
		v := cluster.at(t, scripts, "partition: main,short")
		v.equalsLocal(v.drive())
	})
	t.Run("MinimumOfAQOSRaisesTheRequest", func(t *testing.T) {
		v := cluster.at(t, "stages: {a: {kind: sample, model: {name: ising, beta: 0.3}, size: 4, chains: 512, snapshots: 512}}",
			"cores: 4\noptions: [--qos=large]")
		v.equalsLocal(v.drive())
	})
	t.Run("SweepOf1000TakesAtMost10Calls", func(t *testing.T) {
		tens := "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"
		v := cluster.at(t, fmt.Sprintf(`stages: {a: {kind: script, run: 'echo $i$j$k >"$OUT/n"', each: {params.i: %s, params.j: %[1]s, params.k: %[1]s}}}`, tens), "")
		if v.equalsLocal(v.drive()); v.calls() > 10 {
			t.Errorf("%d calls of sbatch", v.calls())
		}
	})
}
