package slurm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"blockspin/runner"
)

// cluster runs one of Slurm's commands and returns its output. No shell sees the arguments.
type cluster func(ctx context.Context, command string, args ...string) (string, error)

// meddling matches the variables that would hide jobs from a command, or make it wait.
var meddling = regexp.MustCompile(`^(SQUEUE_|SCANCEL_|SBATCH_(WAIT|CLUSTERS|ERROR)=|SLURM_CLUSTERS=)`)

func callSlurm(ctx context.Context, command string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	var complaint bytes.Buffer
	c := exec.CommandContext(ctx, command, args...)
	c.Env, c.Stderr, c.WaitDelay = slices.DeleteFunc(os.Environ(), meddling.MatchString), &complaint, time.Second
	output, err := c.Output()
	if ctx.Err() != nil && err != nil {
		err = ctx.Err()
	}
	if err != nil {
		err = fmt.Errorf("%s: %w%s", command, err, runner.Indented(complaint.String()))
	}
	return string(output), err
}

var (
	// transientRefusal matches the refusals of sbatch that may not last, or after which the job may exist.
	transientRefusal = regexp.MustCompile(`(?i)timed out|deadline exceeded|unable to contact|zero bytes|temporarily`)
	// submitLimitRefusal matches QOSMaxSubmitJobPerUserLimit, AssocGrpSubmitJobsLimit and the like.
	submitLimitRefusal = regexp.MustCompile(`SubmitJob`)
	// arrayLimits finds the settings that bound an array's highest index and its length.
	arrayLimits = regexp.MustCompile(`(?m)(?:^MaxArraySize *= *|\bmax_array_tasks=)(\d+)`)
)

func (c cluster) maxArraySize(ctx context.Context) int {
	config, _ := c(ctx, "scontrol", "show", "config") // some sites forbid it
	return parseArrayLimit(config)
}

func parseArrayLimit(config string) int {
	var limits []int
	for _, match := range arrayLimits.FindAllStringSubmatch(config, -1) {
		if limit, err := strconv.Atoi(match[1]); err == nil {
			limits = append(limits, limit)
		}
	}
	if limits == nil {
		return 1001 // Slurm's default
	}
	return slices.Min(limits)
}

// jobName is a job as we know it. Slurm's numbers come round again, and may be lost with a driver.
type jobName struct {
	array string
	index int
}

// listing is what squeue says of a job.
type listing struct{ id, state, reason string }

func onlyOurs(arrays []string) []string {
	return []string{"--user=" + strconv.Itoa(os.Getuid()), "--name=" + strings.Join(arrays, ",")}
}

func (c cluster) queue(ctx context.Context, arrays []string) (map[jobName]listing, error) {
	output, err := c(ctx, "squeue", append(onlyOurs(arrays), "--noheader", "--all", "--array", "--format=%j|%K|%F|%T|%r")...)
	if err != nil {
		return nil, err
	}
	return parseQueue(output), nil
}

// parseQueue passes over other lines, such as a site's banner.
func parseQueue(output string) map[jobName]listing {
	jobs := map[jobName]listing{}
	for line := range strings.Lines(output) {
		if fields := strings.SplitN(strings.TrimSpace(line), "|", 5); len(fields) == 5 {
			if index, err := strconv.Atoi(fields[1]); err == nil && index >= 0 {
				jobs[jobName{fields[0], index}] = listing{fields[2], fields[3], fields[4]}
			}
		}
	}
	return jobs
}

// cancel works after an interruption too.
func (c cluster) cancel(array string) error {
	_, err := c(context.Background(), "scancel", onlyOurs([]string{array})...)
	return err
}

// submit returns Slurm's number for the array.
func (c cluster) submit(ctx context.Context, p Profile, a *array, r request, command []string) (string, error) {
	args := slices.Clone(p.Options)
	partition := p.Partition
	if r.needsGPU {
		partition = cmp.Or(p.GPUPartition, partition)
	}
	if r.needsGPU && !slices.ContainsFunc(p.Options, isGPUOption) {
		args = append(args, "--gres=gpu:"+cmp.Or(p.GPUs, "1"))
	}
	for option, value := range map[string]string{"--partition=": partition, "--account=": p.Account} {
		if value != "" {
			args = append(args, option+value)
		}
	}
	// Slurm reads this path as a pattern. The script opens the log too, so only Slurm's own remarks are at stake.
	log := a.path("%a.log")
	if strings.ContainsAny(a.directory, `%\`) {
		log = os.DevNull
	}
	args = append(args, "--parsable", "--job-name="+a.name, fmt.Sprintf("--array=0-%d", len(a.jobs)-1),
		"--nodes=1", "--ntasks=1", fmt.Sprintf("--cpus-per-task=%d", r.cores), fmt.Sprintf("--mem=%dM", r.memory>>20),
		fmt.Sprintf("--time=%d", r.time/time.Minute), fmt.Sprintf("--signal=B:TERM@%d", min(time.Minute, r.time/4)/time.Second),
		"--no-requeue", // the driver submits again, so Slurm must not
		"--chdir="+a.directory, "--output="+log, "--open-mode=append", a.path(scriptFile), a.directory)
	output, err := c(ctx, "sbatch", append(args, command...)...)
	id, _, _ := strings.Cut(strings.TrimSpace(output), ";")
	return id, err
}
