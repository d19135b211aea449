package slurm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// toy is a stage of units that count to Steps, with a checkpoint after each step.
type toy struct {
	From    schema.Input[schema.Metadata] `json:"from" over:""`
	Salt    int                           `json:"salt" default:"0"`
	Parts   int                           `json:"parts" default:"1"`
	Steps   int                           `json:"steps" default:"1"`
	Fail    bool                          `json:"fail"`
	Seconds float64                       `json:"seconds" default:"1" key:"-"`
	Device  string                        `json:"device" key:"-"`
}

type toyPart struct{ Salt, Index, Steps int }

// onStep sees every step of the current test's toys.
var onStep func(c *runner.Context, p *toyPart, step int)

func (p *toyPart) Compute(c *runner.Context) (runner.Contents, error) {
	step := 0
	err := c.Persist(&step)
	for err == nil && step < p.Steps {
		onStep(c, p, step)
		step++
		err = c.Checkpoint()
	}
	return runner.Contents{"part": fmt.Append(nil, *p)}, err
}

func (p *toy) Cost() runner.Cost {
	return runner.Cost{Seconds: p.Seconds, Memory: 1 << 20, Device: p.Device}
}

func (p *toy) Run(c *runner.Context) (runner.Result, error) {
	parts := make([]artifacts.Files, p.Parts)
	err := c.Parallel(p.Parts, func(i int) (err error) {
		parts[i], err = c.Do(&toyPart{p.Salt, i, p.Steps})
		return err
	})
	if err == nil && p.Fail {
		err = errors.New("as asked")
	}
	return runner.Result{Files: runner.Contents{"parts": fmt.Append(nil, parts)}}, err
}

// site is a cluster whose jobs are goroutines.
type site struct {
	runner.Runner
	Profile
	t     *testing.T
	root  string
	steps atomic.Int64

	// launch stands for a job's life, and may call work. answer may overrule a command.
	launch func(j *fakeJob, work func())
	answer func(command string, honest func() (string, error)) (string, error)

	// details answers other queries: squeue's by the first 3 bytes of the format, and scontrol's by the last argument.
	details map[string]string
	// submitLimit bounds the jobs in the queue, unless it is zero.
	submitLimit int

	sync.Mutex
	jobs    []*fakeJob
	calls   map[string]int
	running sync.WaitGroup
}

type fakeJob struct {
	jobName
	// try counts the calls of sbatch, from 1.
	try                      int
	directory, state, reason string
	ctx                      context.Context
	signal                   func()
	args                     []string
}

func newSite(t *testing.T) *site {
	s := &site{t: t, root: t.TempDir(), Profile: must(ParseProfile("", nil)), calls: map[string]int{}}
	s.Runner = runner.Runner{
		Kinds: append(stages.Kinds(), runner.Define(runner.Definition[toy, schema.TableOutput]{
			Name: "toy", Units: runner.Units{"part": &toyPart{}}, Run: (*toy).Run, EstimateCost: (*toy).Cost,
		})),
		Store: must(artifacts.Open(filepath.Join(s.root, "store"))).WithoutSync(), Jobs: 2, CheckpointEvery: time.Hour, Log: zerolog.Nop(),
		OpenDevice: func(name string) (string, error) { return name, nil },
	}
	s.Poll, s.FileDelay = 20*time.Millisecond, 30*time.Millisecond
	s.launch = func(_ *fakeJob, work func()) { work() }
	s.answer = func(_ string, honest func() (string, error)) (string, error) { return honest() }
	onStep = func(*runner.Context, *toyPart, int) { s.steps.Add(1) }
	t.Cleanup(func() {
		s.each(func(j *fakeJob) { j.signal() })
		s.running.Wait()
	})
	return s
}

func (s *site) each(visit func(j *fakeJob)) {
	s.Lock()
	defer s.Unlock()
	for _, j := range s.jobs {
		visit(j)
	}
}

func (s *site) count(command string) int {
	s.Lock()
	defer s.Unlock()
	return s.calls[command]
}

func (s *site) mark(j *fakeJob, state, reason string) {
	s.Lock()
	defer s.Unlock()
	j.state, j.reason = state, reason
}

func option(args []string, name string) string {
	return args[slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, name) })][len(name):]
}

const fakeArraySize = 40

func (s *site) call(_ context.Context, command string, args ...string) (string, error) {
	s.Lock()
	s.calls[command]++
	s.Unlock()
	return s.answer(command, func() (output string, _ error) {
		switch command {
		case "sbatch":
			return s.sbatch(args)
		case "squeue":
			if format := option(args, "--format="); !strings.HasPrefix(format, "%j") {
				return s.details[format[:3]], nil
			}
		case "scontrol":
			if args[1] != "config" {
				return s.details[args[len(args)-1]], nil
			}
			return fmt.Sprintf("MailProg = /bin/true\nMaxArraySize            = %d\n", fakeArraySize), nil
		}
		s.each(func(j *fakeJob) {
			switch {
			case !slices.Contains(strings.Split(option(args, "--name="), ","), j.array) || j.state == "":
			case command == "scancel":
				j.signal()
			default:
				output += fmt.Sprintf("%s|%d|%d|%s|%s\n", j.array, j.index, j.try, j.state, j.reason)
			}
		})
		return output, nil
	})
}

func (s *site) sbatch(args []string) (string, error) {
	last := must(strconv.Atoi(option(args, "--array=0-")))
	if last >= fakeArraySize {
		return "", errors.New("sbatch: Invalid job array specification")
	}
	s.Lock()
	defer s.Unlock()
	queued := slices.DeleteFunc(slices.Clone(s.jobs), func(j *fakeJob) bool { return j.state == "" })
	if s.submitLimit != 0 && len(queued)+last >= s.submitLimit {
		return "", errors.New("sbatch: error: AssocMaxSubmitJobLimit")
	}
	for index := range last + 1 {
		j := &fakeJob{jobName: jobName{option(args, "--job-name="), index}, try: s.calls["sbatch"], directory: args[len(args)-1], state: "PENDING", reason: "Priority"}
		j.args = args
		j.ctx, j.signal = context.WithCancel(context.Background())
		s.jobs = append(s.jobs, j)
		s.running.Go(func() {
			defer s.mark(j, "", "")
			s.launch(j, func() {
				s.mark(j, "RUNNING", "None")
				s.work(j)
			})
		})
	}
	return fmt.Sprintln(s.calls["sbatch"]), nil
}

func (s *site) work(j *fakeJob) {
	j.print("the job's last words")
	if order, err := ReadOrder(j.directory); err == nil && j.ctx.Err() == nil {
		_ = order.Work(j.ctx, s.Runner, j.directory, j.index) // the driver reports it
	}
}

func (j *fakeJob) print(text string) {
	_ = os.WriteFile(filepath.Join(j.directory, fmt.Sprint(j.index, ".log")), []byte(text+"\n"), 0o666) // the directory may be gone
}

func (s *site) load(name, stages string) *schema.Spec {
	return must(schema.Load(filepath.Join(s.root, name), []byte("stages: {"+stages+"}"), nil, runner.SchemaKinds(s.Kinds)))
}

func (s *site) drive(ctx context.Context, name, stages string, detach bool) (*runner.Run, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	r := s.Runner
	r.Executor = &Executor{Profile: s.Profile, Detach: detach, cluster: s.call}
	run, err := r.Execute(ctx, s.load(name, stages))
	if run == nil {
		return nil, err
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		s.t.Error("the run hangs")
	}
	return run, errors.Join(err, run.Err())
}

func (s *site) try(stages string) (*runner.Run, error) {
	return s.drive(s.t.Context(), "spec.yaml", stages, false)
}

// run must finish every instance.
func (s *site) run(stages string) *runner.Run {
	s.t.Helper()
	run, err := s.try(stages)
	if err != nil || slices.ContainsFunc(run.Outcomes, func(o *runner.Outcome) bool { return !o.Finished() }) {
		s.t.Fatalf("the run did not finish: %v", err)
	}
	return run
}

func (s *site) expect(arrays int, steps int64) {
	s.t.Helper()
	if s.count("sbatch") != arrays || s.steps.Load() != steps {
		s.t.Errorf("%d calls of sbatch and %d steps, want %d and %d", s.count("sbatch"), s.steps.Load(), arrays, steps)
	}
}

func (s *site) status(stages string) Status {
	return must(look(s.t.Context(), s.Plan(s.t.Context(), s.load("spec.yaml", stages)), s.call))
}

// until waits for what another goroutine will bring about.
func until(condition func() bool) {
	for start := time.Now(); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			panic("waited in vain")
		}
	}
}

// afterPolls waits until the driver has asked squeue several times more.
func (s *site) afterPolls(n int) {
	before := s.count("squeue")
	until(func() bool { return s.count("squeue") >= before+n })
}
