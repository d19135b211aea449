package simulation_test

import (
	"encoding/json"
	"errors"
	"maps"
	"sync/atomic"
	"testing"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages/internal/corpus"
	"blockspin/stages/internal/device"
	"blockspin/stages/internal/device/cpu"
	"blockspin/stages/internal/simulation"
	"blockspin/stages/internal/stagetest"
	"blockspin/stages/internal/update"
	"blockspin/stages/sample"
)

// countingDevice is the CPU under another name. It counts calls, and fails at failingSweep if that is positive.
type countingDevice struct {
	cpu.Device
	sweepCount, openCount atomic.Int64
	failingSweep          int
}

type countingChains struct {
	device.Chains
	owner *countingDevice
}

var errDeviceLost = errors.New("the device is lost")

func (*countingDevice) Name() string { return "counting" }

func (d *countingDevice) NewChains(plan *update.Plan, seed device.Seed) (device.Chains, error) {
	d.openCount.Add(1)
	chains, err := d.Device.NewChains(plan, seed)
	return countingChains{chains, d}, err
}

func (c countingChains) RunSweeps(firstSweep, count int) error {
	if c.owner.failingSweep > 0 && firstSweep+count > c.owner.failingSweep {
		return errDeviceLost
	}
	c.owner.sweepCount.Add(int64(count))
	return c.Chains.RunSweeps(firstSweep, count)
}

func (c countingChains) Close() error {
	c.owner.openCount.Add(-1)
	return c.Chains.Close()
}

// runOnDevice stores roundCount rounds of one batch on d, and returns the files of the shards.
func runOnDevice(b *stagetest.Bench, d *countingDevice, roundCount int) (files artifacts.Files, err error) {
	simulation.RegisterBackend(simulation.Backend{Device: d, Speedup: 1})
	const text = "stages: {c: {kind: sample, model: {name: ising, beta: 0.3}, size: 4, snapshots: 2, " +
		"warmup: 20, sweeps_between: 1}}"
	b.Inside(text, "c", func(c *runner.Context, from *schema.Instance) {
		schedule := simulation.Schedule{
			Source: simulation.Source{Layout: schema.MetadataOf[corpus.Outline](from).Layout, Device: d.Name()},
			Timing: simulation.Timing{Warmup: 100, Spacing: 3}, ChainCount: 512, SnapshotCount: 512 * roundCount,
		}
		job := simulation.Job{Context: c, Required: []simulation.Request{{Context: c, Unit: &simulation.ShardUnit{}}}}
		var all [][]artifacts.Files
		if all, err = job.Run(schedule.ListSegments()); err != nil {
			return
		}
		files = all[0][0]
		for _, shard := range simulation.ListShards(schedule.ListSegments()[0], files) {
			rows, readErr := corpus.ReadShard(c, shard.Digest, nil)
			err = readErr
			if err == nil && len(rows.Spins) != shard.Snapshots {
				err = errors.New("a shard has another size than its entry")
			}
			if err != nil {
				return
			}
		}
	})
	return files, err
}

func TestExtensionRunsOnlyTheSweepsAfterTheLastResumePoint(t *testing.T) {
	b, d := stagetest.New(t, sample.Kind), &countingDevice{}
	if _, err := runOnDevice(b, d, 35); err != nil || d.sweepCount.Swap(0) != 100+3*35 {
		t.Fatalf("the first run failed, or ran other sweeps than its own: %v", err)
	}
	extended, err := runOnDevice(b, d, 70)
	if sweepCount := d.sweepCount.Load(); err != nil || sweepCount != 3*(70-32) {
		t.Errorf("the extension ran %d sweeps, expected those from round 32 on: %v", sweepCount, err)
	}
	direct, err := runOnDevice(stagetest.New(t, sample.Kind), d, 70)
	if err != nil || !maps.Equal(extended, direct) {
		t.Errorf("the extended shards differ from those of a direct run: %v", err)
	}
}

func TestChainsAreClosedAfterAFailure(t *testing.T) {
	d := &countingDevice{failingSweep: 110}
	_, err := runOnDevice(stagetest.New(t, sample.Kind), d, 10)
	if !errors.Is(err, errDeviceLost) || d.openCount.Load() != 0 {
		t.Errorf("%d chains are open after the error %v", d.openCount.Load(), err)
	}
}

func TestSegmentsPartitionTheSnapshots(t *testing.T) {
	layout := corpus.Layout{}
	const text = `{"model": {"name": "ising", "dim": 2, "beta": 0.4}, "size": [256, 256]}`
	if err := json.Unmarshal([]byte(text), &layout); err != nil {
		t.Fatal(err)
	}
	for _, counts := range [][2]int{{2, 2}, {600, 601}, {1024, 300_000}, {70_000, 150_000}} {
		schedule := simulation.Schedule{
			Source: simulation.Source{Layout: layout}, Timing: simulation.Timing{Spacing: 5},
			ChainCount: counts[0], SnapshotCount: counts[1],
		}
		total := 0
		for _, segment := range schedule.ListSegments() {
			for _, size := range segment.ListShardSizes() {
				total += size
				if size*layout.SnapshotBytes() > corpus.MaxShardBytes {
					t.Errorf("%v: a shard of %d snapshots exceeds MaxShardBytes", counts, size)
				}
			}
		}
		if total != counts[1] {
			t.Errorf("%d chains give %d snapshots, expected %d", counts[0], total, counts[1])
		}
	}
}
