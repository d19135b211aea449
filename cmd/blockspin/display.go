package main

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"
	"github.com/spf13/cobra"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"blockspin/runner"
)

// logEvery is how often a long phase is logged where there are no bars.
const logEvery = 15 * time.Second

// display shows a run's progress on standard error: bars on a terminal, and log lines.
type display struct {
	log  zerolog.Logger
	bars *mpb.Progress // nil without a terminal

	mutex  sync.Mutex
	active map[string]*activity
}

type activity struct {
	bar    *mpb.Bar
	phase  atomic.Value
	logged time.Time
}

func newDisplay(command *cobra.Command) *display {
	d := &display{log: logger(command, os.Stderr), active: map[string]*activity{}}
	if isTerminal() && !logsJSON(command) {
		d.bars = mpb.New(mpb.WithOutput(os.Stderr), mpb.WithWidth(30))
		d.log = logger(command, d.bars)
	}
	return d
}

// Progress implements runner.Observer.
func (d *display) Progress(label, phase string, done, total int64) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	a := d.active[label]
	if a == nil {
		a = &activity{logged: time.Now()}
		d.active[label] = a
	}
	a.phase.Store(phase)
	if d.bars == nil {
		if time.Since(a.logged) > logEvery {
			a.logged = time.Now()
			d.log.Info().Str("stage", label).Msgf("%s: %s, %d%%", label, phase, 100*done/total)
		}
		return
	}
	if a.bar == nil {
		a.bar = d.bars.AddBar(0,
			mpb.PrependDecorators(decor.Name(label, decor.WCSyncSpaceR)),
			mpb.AppendDecorators(decor.Percentage(decor.WC{W: 5}), decor.Any(func(decor.Statistics) string { return "  " + a.phase.Load().(string) })))
	} else if time.Since(a.logged) < 50*time.Millisecond {
		return // each update is a round trip to the bar's goroutine
	}
	a.logged = time.Now()
	a.bar.SetTotal(total, false)
	a.bar.SetCurrent(done)
}

// Finished implements runner.Observer.
func (d *display) Finished(o *runner.Outcome) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if a := d.active[o.Label()]; a != nil && a.bar != nil {
		a.bar.Abort(true)
	}
	delete(d.active, o.Label())
	switch o.Status {
	case runner.Ran:
		message := fmt.Sprintf("%s ran in %v", o.Label(), o.Elapsed.Round(10*time.Millisecond))
		if o.IncludesQueueTime {
			message += ", including its time in the queue"
		}
		d.log.Info().Str("stage", o.Label()).Float64("seconds", o.Elapsed.Seconds()).Msg(message)
	case runner.Failed:
		if errors.Is(o.Err, runner.ErrTolerable) { // the end of the run says whether it matters
			d.log.Warn().Str("stage", o.Label()).Msgf("%s has no result", o.Label())
			return
		}
		d.log.Error().Str("stage", o.Label()).Msgf("%s failed", o.Label())
	}
}

func (d *display) close() {
	if d.bars != nil {
		d.bars.Wait()
	}
}
