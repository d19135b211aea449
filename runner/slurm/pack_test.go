package slurm

import (
	"flag"
	"testing"
	"time"

	"pgregory.net/rapid"

	"blockspin/runner"
)

func loadOf(seconds, memory float64, width int) *load {
	return &load{Cost: runner.Cost{Seconds: seconds, Memory: memory}, Width: width, doubtful: seconds == 0}
}

func TestPackingPlacesEveryTaskWithinTheProfile(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		must(0, flag.Set("rapid.seed", "1"))
	}
	rapid.Check(t, func(r *rapid.T) {
		p := must(ParseProfile("", nil))
		p.Cores, p.MaxJobs = rapid.IntRange(1, 64).Draw(r, "cores"), rapid.IntRange(1, 200).Draw(r, "jobs")
		var loads []*load
		for range rapid.IntRange(1, 300).Draw(r, "tasks") {
			loads = append(loads, loadOf(rapid.Float64Range(0, 1e9).Draw(r, "seconds"), rapid.Float64Range(0, 2<<30).Draw(r, "memory"), rapid.IntRange(0, 500).Draw(r, "width")))
		}
		bundles, places := p.pack(loads), map[*load]int{}
		asked := p.request(bundles)
		for _, b := range bundles {
			for _, l := range b.loads {
				if places[l]++; b.shares > 1 && len(b.loads) > 1 || l.Cost.Memory > asked.budget {
					r.Fatalf("%+v does not fit %+v", b, asked)
				}
			}
		}
		for _, l := range loads {
			if places[l] < 1 || places[l] > max(l.Width, 1) {
				r.Fatalf("%+v has %d jobs", l, places[l])
			}
		}
		if len(bundles) > p.MaxJobs || asked.cores < 1 || asked.cores > p.Cores || asked.memory > uint64(p.Memory) || asked.time > p.timeLimit() || asked.time < time.Minute {
			r.Fatalf("%d jobs ask for %+v", len(bundles), asked)
		}
	})
}

func TestRequestsFollowTheForecast(t *testing.T) {
	p := must(ParseProfile("", nil))
	p.Cores, p.Memory, p.Time = 4, 16<<30, 4*60
	for name, c := range map[string]struct {
		loads, jobs, cores int
		load               *load
		memory             uint64
		minutes            time.Duration
	}{
		"a small sweep":  {10000, 5, 4, loadOf(1, 64<<20, 2), (256 + 4*96) << 20, 35},
		"two groups":     {1, 1, 2, loadOf(2400, 1<<30, 2), (256 + 2*1536) << 20, 65},
		"many groups":    {1, 32, 4, loadOf(128*1200, 1<<30, 128), (256 + 4*1536) << 20, 65},
		"one long unit":  {1, 1, 4, loadOf(1e6, 1<<30, 0), (256 + 1536) << 20, 240},
		"a few scripts":  {7, 7, 4, loadOf(0, 0, 0), 16 << 30, 240},
		"no forecast":    {1, 3, 4, loadOf(0, 0, 9), 16 << 30, 240},
		"scripts galore": {10000, 100, 4, loadOf(0, 0, 0), 16 << 30, 240},
	} {
		var loads []*load
		for range c.loads {
			loads = append(loads, new(*c.load))
		}
		bundles := p.pack(loads)
		// Where max_jobs binds, the packing may stay a tenth below it.
		if got := p.request(bundles); len(bundles) > c.jobs || 10*len(bundles) < 9*c.jobs || got.cores != c.cores || got.memory != c.memory || got.time != c.minutes*time.Minute {
			t.Errorf("%s: %d jobs ask for %+v", name, len(bundles), got)
		}
	}
}
