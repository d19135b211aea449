package slurm

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"blockspin/schema"
)

// Profile describes a site. None of it enters a key.
type Profile struct {
	Partition string `json:"partition"`
	Account   string `json:"account"`
	// Options are further options of sbatch.
	Options []string `json:"options"`
	// Cores, Memory and Time are the most that one job asks for. By default that suits most clusters.
	Cores  int     `json:"cores" default:"1" min:"1" max:"4096"`
	Memory Bytes   `json:"memory" default:"2GiB"`
	Time   Minutes `json:"time" default:"1h"`
	// Device is the default for --device. Only jobs that compute on a GPU request GPUs, in GPUPartition if it is set.
	Device       string `json:"device" enum:"cpu,cuda"`
	GPUs         string `json:"gpus"`
	GPUPartition string `json:"gpu_partition"`
	// Grain is how long a job should last, and MaxJobs the most that are submitted at once for one kind of stage.
	Grain   time.Duration `json:"grain" default:"10m" min:"1ms"`
	MaxJobs int           `json:"max_jobs" default:"100" min:"1" max:"100000"`
	// Poll is the time between calls of squeue, and FileDelay how late a file may appear on another host.
	Poll      time.Duration `json:"poll" default:"30s" min:"1s"`
	FileDelay time.Duration `json:"file_delay" default:"90s"`
}

// ParseProfile reads YAML, which may be empty. The error lists every invalid field, one a line.
func ParseProfile(file string, text []byte) (p Profile, err error) {
	err = schema.Decode(file, text, &p)
	return p, err
}

func (p Profile) timeLimit() time.Duration { return time.Duration(p.Time) * time.Minute }

// Bytes is the memory of a job.
type Bytes uint64

var memoryPattern = regexp.MustCompile(`(?i)^(\d+(?:\.\d+)?) ?(?:([KMGT])(?:i?B)?)?$`)

// parseMemory reads a size as sbatch does: units are powers of 1024, and the default is M.
func parseMemory(text string) (Bytes, bool) {
	match := memoryPattern.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	number, _ := strconv.ParseFloat(match[1], 64) // the pattern matched a number
	size := math.Ldexp(number, 10*strings.Index(" KMGT", strings.ToUpper(cmp.Or(match[2], "M"))))
	return Bytes(min(size, 1<<50)), size <= 1<<50
}

// UnmarshalText reads a size such as 512M or 4GiB.
func (b *Bytes) UnmarshalText(text []byte) error {
	size, ok := parseMemory(string(text))
	if *b = size; !ok || size < 2*programBytes {
		return fmt.Errorf("expected a size such as 512M or 4G, of at least %dM, not %q", 2*programBytes>>20, text)
	}
	return nil
}

// Minutes is the time limit of a job.
type Minutes int

var timePattern = regexp.MustCompile(`^(?:(\d{1,4})-)?(\d{1,7})(?::(\d{1,7}))?(?::(\d{1,7}))?$`)

// parseMinutes reads sbatch's formats M, M:S, H:M:S, D-H, D-H:M and D-H:M:S, and rounds up as it does.
func parseMinutes(text string) (int, bool) {
	match := timePattern.FindStringSubmatch(text)
	if match == nil {
		return 0, false
	}
	secondsPerUnit := []int{86400, 3600, 60, 1}
	if match[1] == "" && match[4] == "" {
		secondsPerUnit = []int{0, 60, 1, 0}
	}
	seconds := 0
	for index, field := range match[1:] {
		count, _ := strconv.Atoi(field) // an absent field counts as zero
		seconds += count * secondsPerUnit[index]
	}
	return (seconds + 59) / 60, true
}

// UnmarshalText reads a time in one of sbatch's formats, or with units as in 12h.
func (m *Minutes) UnmarshalText(text []byte) error {
	minutes, isSlurmFormat := parseMinutes(string(text))
	if duration, err := time.ParseDuration(string(text)); !isSlurmFormat && err == nil {
		minutes = int(duration / time.Minute)
	}
	if *m = Minutes(minutes); minutes < 1 || minutes > 365*24*60 {
		return fmt.Errorf("expected a time such as 12:00:00, 2-00 or 48h, from a minute to a year, not %q", text)
	}
	return nil
}

var (
	gpusPattern      = regexp.MustCompile(`^([\w.-]+:)?[1-9]\d*$`)
	gpuOptionPattern = regexp.MustCompile(`^--(gpus[\w-]*=|gres=.*gpu)`)
)

func isGPUOption(option string) bool { return gpuOptionPattern.MatchString(option) }

// reserved lists the options of sbatch that the driver sets, or that would hide jobs from it.
var reserved = strings.Fields(`account array chdir clusters cpus-per-task dependency error job-name mem mem-per-cpu
	no-requeue nodes ntasks open-mode output parsable partition quiet requeue signal test-only time wait wrap help usage version uid`)

// Check implements schema.Checker.
func (p *Profile) Check(report schema.Report) {
	if p.GPUs != "" && !gpusPattern.MatchString(p.GPUs) {
		report("gpus", "expected a count, or a type and a count as in h100:1, not %q", p.GPUs)
	}
	if p.GPUs != "" && slices.ContainsFunc(p.Options, isGPUOption) {
		report("gpus", "conflicts with the GPUs in options, which every job requests; set only one of them")
	}
	for _, option := range p.Options {
		name, _, _ := strings.Cut(option, "=")
		name, long := strings.CutPrefix(name, "--")
		// sbatch takes the start of a name for the whole.
		taken := slices.IndexFunc(reserved, func(r string) bool { return strings.HasPrefix(r, name) })
		if !long || name == "" || strings.ContainsAny(name, " \t") {
			report("options", "write %q as --name or --name=value", option)
		} else if taken >= 0 {
			report("options", "--%s is for blockspin to set, from the other fields where there is one", reserved[taken])
		}
	}
}
