package slurm

import (
	"cmp"
	"math"
	"slices"
	"time"

	"blockspin/runner"
)

const (
	// programBytes is what a job holds beside its units.
	programBytes = 256 << 20
	// Forecasts of time are good to a factor of three, and garbage adds to those of memory.
	timeMargin, memoryMargin = 3, 1.5
	startUp                  = 5 * time.Minute
	// gpuUnitCount is the number of units that one GPU runs at once.
	gpuUnitCount = 32
)

// load is a task as the packing sees it.
type load struct {
	runner.Need
	// doubtful is set if it has no forecast, or has had a job that did not finish it.
	doubtful bool
	// running counts the shares of it that are still under way.
	running int
}

// request is what each job of an array asks for.
type request struct {
	cores  int
	memory uint64
	time   time.Duration
	// budget is the part of memory that units may fill.
	budget   float64
	needsGPU bool
}

// bundle is one job: whole tasks, or a share of one.
type bundle struct {
	loads         []*load
	share, shares int
	seconds       float64
}

func compareSeconds(a, b bundle) int { return cmp.Compare(a.seconds, b.seconds) }

// pack splits large tasks and bundles small ones, into jobs of about a grain or else into MaxJobs longer ones.
func (p Profile) pack(loads []*load) []bundle {
	work := min(p.Grain, p.timeLimit()/timeMargin).Seconds()
	if loads[0].Cost.Device == "" {
		work *= float64(p.Cores)
	} else {
		p.Cores = gpuUnitCount // a GPU's forecast is for all of its units together
	}
	for most := work; ; most *= 1.1 {
		if bundles := p.fill(loads, work, most); len(bundles) <= p.MaxJobs {
			return bundles
		}
	}
}

// fill makes jobs of up to most core-seconds. A doubtful task counts as a job's usual work at least,
// and one without a forecast as that for all the jobs that could share it.
func (p Profile) fill(loads []*load, work, most float64) (bundles []bundle) {
	open := -1
	for _, l := range loads {
		seconds := l.Cost.Seconds
		if seconds == 0 && l.doubtful {
			seconds = work * max(1, math.Ceil(float64(l.Width)/float64(p.Cores)))
		} else if l.doubtful {
			seconds = max(seconds, work)
		}
		if shares := int(math.Ceil(min(seconds/most, float64(l.Width)/float64(p.Cores)))); shares > 1 || l.running > 0 {
			for share := range shares - l.running {
				bundles = append(bundles, bundle{[]*load{l}, share, shares, seconds / float64(shares)})
			}
			continue
		}
		if open < 0 || bundles[open].seconds+seconds > most {
			open, bundles = len(bundles), append(bundles, bundle{})
		}
		bundles[open].loads, bundles[open].seconds = append(bundles[open].loads, l), bundles[open].seconds+seconds
	}
	return bundles
}

// request covers the most demanding of an array's jobs.
func (p Profile) request(bundles []bundle) request {
	var cores, units int
	var seconds, unitBytes float64
	doubtful := false
	for _, b := range bundles {
		usable, atOnce := 0, 0
		for _, l := range b.loads {
			width := max(l.Width, 1)
			// A unit or a script that stands alone may use any number of cores, but is not timed as if it did.
			if usable, atOnce = usable+width, atOnce+width; l.Width == 0 {
				usable = p.Cores
			}
			seconds = max(seconds, l.Cost.Seconds/float64(min(width, p.Cores*max(b.shares, 1))))
			unitBytes, doubtful = max(unitBytes, l.Cost.Memory), doubtful || l.doubtful
		}
		cores, units = max(cores, min(usable, p.Cores)), max(units, min(atOnce, p.Cores))
		seconds = max(seconds, b.seconds/float64(p.Cores))
	}
	r := request{cores: cores, memory: uint64(p.Memory), time: p.timeLimit()}
	r.needsGPU = bundles[0].loads[0].Cost.Device != ""
	if r.needsGPU {
		// Cores do not shorten a GPU's work, and its units are not bounded by their number.
		units, seconds = gpuUnitCount, slices.MaxFunc(bundles, compareSeconds).seconds
	}
	if !doubtful {
		r.memory = uint64(min(float64(p.Memory), programBytes+memoryMargin*unitBytes*float64(units)))
		r.time = time.Duration(math.Ceil(min(r.time.Minutes(), startUp.Minutes()+timeMargin*seconds/60))) * time.Minute
	}
	r.budget = max(unitBytes, math.Ceil(float64(r.memory+1-programBytes)/memoryMargin))
	return r
}
