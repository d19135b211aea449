package slurm

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"blockspin/artifacts"
	"blockspin/runner"
)

// The files in an array's directory, beside each job's INDEX.log and INDEX.end.
const (
	orderFile  = "order"
	scriptFile = "job.sh"
	// closedFile says that none of the jobs is needed any more.
	closedFile = "closed"
	endSuffix  = ".end"

	format = 1
	// script is the same for every job, so that names and paths are only ever arguments.
	script = `#!/bin/sh
exec >>"$1/$SLURM_ARRAY_TASK_ID.log" 2>&1
shift
exec "$@"
`
)

// Order tells an array's jobs what to do. It holds the spec, which the user may edit meanwhile.
type Order struct {
	Format    int      `json:"format"`
	Store     string   `json:"store"`
	File      string   `json:"file"`
	Spec      []byte   `json:"spec"`
	Overrides []string `json:"overrides,omitempty"`
	// Kernels are the driver's, so that every host gives the same bytes.
	Kernels   string                 `json:"kernels"`
	Cores     int                    `json:"cores"`
	Memory    float64                `json:"memory"`
	FileDelay time.Duration          `json:"file_delay_ns"`
	Requests  []runner.WorkerRequest `json:"errands"`
}

// ending is the last thing that a job writes, unless it is killed outright.
type ending struct {
	Format int `json:"format"`
	runner.WorkerResult
	Interrupted bool `json:"interrupted"`
}

// array is one call of sbatch.
type array struct {
	directory, name string
	// id is Slurm's number, once known.
	id   string
	jobs []*job
	// unsettled holds the keys that have neither a result nor a failure.
	unsettled map[artifacts.Key]bool
	// refusal is what sbatch said, if it failed.
	refusal error
	closed  bool
	// isMaximal is set if its jobs request all the cores and memory that the profile allows.
	isMaximal bool
	// diagnoses holds the final answers of diagnosePending, by reason.
	diagnoses map[string]string
}

type job struct {
	*array
	runner.WorkerRequest
	index int
	// listing is empty if the job was not in the last answer of squeue.
	listing
	ending *ending
	// left is when it was first seen to have ended, or to be missing from the queue.
	left time.Time
	// over is set once nothing more is expected of it, and trouble then says what ended it.
	over    bool
	trouble string
	// blocker says why Slurm would never start it.
	blocker string
}

func newArray(directory string, requests []runner.WorkerRequest) *array {
	a := &array{directory: directory, name: filepath.Base(directory), unsettled: map[artifacts.Key]bool{}, diagnoses: map[string]string{}}
	for i, request := range requests {
		a.jobs = append(a.jobs, &job{array: a, WorkerRequest: request, index: i})
		for _, assignment := range request.Assignments {
			a.unsettled[assignment.Key] = true
		}
	}
	return a
}

// createArray comes before sbatch, so that no job can exist that a later driver would not find.
func createArray(store *artifacts.Store, notes string, order Order) (*array, error) {
	a := newArray(filepath.Join(notes, "blockspin-"+strings.ToLower(rand.Text()[:16])), order.Requests)
	if err := store.PutNote(a.path(orderFile), order); err != nil {
		return nil, err
	}
	return a, os.WriteFile(a.path(scriptFile), []byte(script), 0o666)
}

// ReadOrder reads the order in an array's directory.
func ReadOrder(directory string) (*Order, error) {
	order, err := artifacts.ReadNote[Order](filepath.Join(directory, orderFile))
	switch {
	case err != nil:
		return nil, err
	case order == nil:
		return nil, fmt.Errorf("%s holds no order: %w", directory, fs.ErrNotExist)
	case order.Format != format:
		return nil, fmt.Errorf("%s has the format %d, and this program reads %d; use the blockspin that submitted it", directory, order.Format, format)
	}
	return order, nil
}

// loadArrays finds what earlier drivers of an experiment have submitted.
func loadArrays(notes string) (arrays []*array, _ error) {
	entries, _ := os.ReadDir(notes) // there may have been none
	for _, entry := range entries {
		directory := filepath.Join(notes, entry.Name())
		order, err := ReadOrder(directory)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, artifacts.ErrLost) {
			continue // its jobs cannot start
		} else if err != nil {
			return nil, err
		}
		a := newArray(directory, order.Requests)
		a.look(time.Now())
		arrays = append(arrays, a)
	}
	return arrays, nil
}

func (a *array) path(name string) string { return filepath.Join(a.directory, name) }

// look reads the endings that are new. Listing the directory also makes NFS check its cache of names.
func (a *array) look(now time.Time) {
	entries, _ := os.ReadDir(a.directory) // squeue still tells
	for _, entry := range entries {
		a.closed = a.closed || entry.Name() == closedFile
		number, isEnding := strings.CutSuffix(entry.Name(), endSuffix)
		if i, err := strconv.Atoi(number); isEnding && err == nil && i >= 0 && i < len(a.jobs) && a.jobs[i].ending == nil {
			if e, _ := artifacts.ReadNote[ending](a.path(entry.Name())); e != nil && e.Format == format {
				a.jobs[i].ending, a.jobs[i].left = e, now
			}
		}
	}
}

// lifeKey names the lock that a job holds while it runs.
func lifeKey(directory string, index int) artifacts.Key {
	return artifacts.KeyOf(fmt.Appendf(nil, "job %s %d", filepath.Base(directory), index))
}

// driverKey names the lock that an experiment's driver holds.
func driverKey(notes string) artifacts.Key {
	return artifacts.KeyOf([]byte("driver " + filepath.Base(notes)))
}

func (j *job) String() string {
	if j.array.id == "" {
		return fmt.Sprintf("job %d of %s", j.index, j.name)
	}
	return fmt.Sprintf("job %s_%d", j.array.id, j.index)
}

func (j *job) log() string { return j.path(strconv.Itoa(j.index) + ".log") }

// logEnd quotes the last lines that the job, or Slurm on its behalf, has printed.
func (j *job) logEnd() string {
	tail, err := runner.Tail(j.log())
	if err != nil {
		return "\n" + j.String() + " left no log; every node must see the store, at the same path"
	}
	return fmt.Sprintf("\nthe log of %s, %s, ends:%s", j, j.log(), tail)
}
