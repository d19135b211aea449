package slurm

import (
	"maps"
	"reflect"
	"strings"
	"testing"
	"time"
)

const fullProfile = "\ufeffpartition: 'a b'\r\naccount: 007\ncores: 010\nmemory: 8GiB\ntime: 48h\ngrain: 30m\nmax_jobs: 5\npoll: 1m\ndevice: cuda\ngpus: h100:1\ngpu_partition: gpu\nfile_delay: 0s\noptions: [--qos=long, --exclusive]\n"

func TestEveryFieldOfAProfileIsRead(t *testing.T) {
	want := Profile{"a b", "007", []string{"--qos=long", "--exclusive"}, 10, 8 << 30, 48 * 60, "cuda", "h100:1", "gpu", 30 * time.Minute, 5, time.Minute, 0}
	if got := must(ParseProfile("p", []byte(fullProfile))); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

// The expected values are what squeue 22.05 reports for the same arguments of sbatch, where it accepts them.
func TestTimesAndSizesMeanWhatTheyDoInSlurm(t *testing.T) {
	for text, expected := range map[string]Minutes{
		"90": 90, "30:01": 31, "12:00:00": 720, "1-2": 1560, "1-2:03": 1563, "0:0:61": 2, "1:90:00": 150, "1h30m": 90,
	} {
		if actual := must(ParseProfile("p", []byte("time: "+text))).Time; actual != expected {
			t.Errorf("time %s is %d minutes, expected %d", text, actual, expected)
		}
	}
	for text, expected := range map[string]Bytes{
		"512M": 512 << 20, "4000": 4000 << 20, "1g": 1 << 30, "4GB": 4 << 30, "600000K": 600000 << 10, "1.5 GiB": 3 << 29,
	} {
		if actual := must(ParseProfile("p", []byte("memory: "+text))).Memory; actual != expected {
			t.Errorf("memory %s is %d bytes, expected %d", text, actual, expected)
		}
	}
}

func TestBadProfilesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"partiton: x":                      `p:1:1: unknown field "partiton"; did you mean "partition"`,
		"cores: 2\ncores: 3":               `p:2:1: duplicate key "cores"`,
		"cores: 1.5\ntime: 0":              "not a whole number\np:2:7: time: expected a time",
		"cores: {from: x}":                 "only a spec",
		"time: UNLIMITED":                  "expected a time",
		"memory: 400":                      "expected a size",
		"gpus: h100":                       "a type and a count",
		"gpus: 1\noptions: [--gres=gpu:1]": "conflicts",
		"poll: 1ms":                        "from 1s",
		"account:":                         "has no value",
		"options: [-J, x]":                 "--name=value",
		"options: [--qos long]":            "--name=value",
		"options: [--job=x]":               "--job-name is for blockspin",
		"[1]":                              "expected fields",
		"cores: 2\n---\nmax_jobs: 1":       "second YAML document",
	} {
		_, err := ParseProfile("p", []byte(text))
		mentions(t, err, want)
	}
}

func TestSlurmsAnswersAreRead(t *testing.T) {
	queue := parseQueue("Welcome!\nx|3|17|RUNNING|None\nx|N/A|18|PENDING|None\ny|0|19|PENDING|ReqNodeNotAvail, Reserved|down\n")
	if !maps.Equal(queue, map[jobName]listing{{"x", 3}: {"17", "RUNNING", "None"}, {"y", 0}: {"19", "PENDING", "ReqNodeNotAvail, Reserved|down"}}) {
		t.Errorf("the queue is %v", queue)
	}
	for config, want := range map[string]int{
		"": 1001, "MaxArraySize            = 0\n": 0,
		"MaxArraySize            = 5000\nSchedulerParameters     = defer,max_array_tasks=200\n": 200,
	} {
		if got := parseArrayLimit(config); got != want {
			t.Errorf("%q gives the limit %d", config, got)
		}
	}
}

func FuzzParsers(f *testing.F) {
	f.Add(fullProfile)
	f.Add("x|3|17|RUNNING|None\nMaxArraySize = 40\n")
	f.Fuzz(func(t *testing.T, text string) {
		for name := range parseQueue(text) {
			if name.index < 0 || !strings.Contains(text, name.array) {
				t.Errorf("the queue has %v", name)
			}
		}
		if parseArrayLimit(text) < 0 {
			t.Error("the limit is negative")
		}
		if p, err := ParseProfile("p", []byte(text)); err == nil {
			if r := p.request(p.pack([]*load{loadOf(1e4, 1<<20, 8)})); r.cores < 1 || r.time < time.Minute || r.memory > uint64(p.Memory) {
				t.Errorf("%+v asks for %+v", p, r)
			}
		}
	})
}
