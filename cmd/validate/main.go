// Command validate runs models with known answers from a scan to their spectrum, on fresh seeds, and
// prints how far the results are from those answers in units of their errors. It also runs models that
// must get no spectrum. Arguments select some models by name. It fails if a target is missed.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"blockspin/artifacts"
	"blockspin/runner"
	"blockspin/schema"
	"blockspin/stages"
)

func main() {
	firstSeed := flag.Int("seed", 0, "the first seed; by default a random one")
	seedCount := flag.Int("seeds", 3, "the number of seeds")
	jobCount := flag.Int("jobs", runtime.GOMAXPROCS(0), "the number of cores to use")
	flag.Parse()
	if *firstSeed == 0 {
		*firstSeed = 1 + rand.IntN(1e6)
	}
	for _, name := range flag.Args() {
		if !slices.ContainsFunc(panel, func(e experiment) bool { return e.name == name }) {
			log.Fatalf("the panel has no model named %q", name)
		}
	}
	fmt.Printf("Seeds %d to %d.\n\n", *firstSeed, *firstSeed+*seedCount-1)
	fmt.Println("| model | half | seed | verdict | results, each with its pull |\n| --- | --- | ---: | --- | --- |")
	var outcomes []outcome
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		for _, e := range panel {
			if flag.NArg() > 0 && !slices.Contains(flag.Args(), e.name) {
				continue
			}
			o, err := runExperiment(e, seed, *jobCount)
			if err != nil {
				log.Fatalf("%s with seed %d: %v", e.name, seed, err)
			}
			fmt.Printf("| %s | %s | %d | %s | %s |\n", e.name, e.half, seed, o.verdict, o.formatResults())
			outcomes = append(outcomes, o)
		}
	}
	fmt.Println()
	if !printSummary(os.Stdout, outcomes) {
		os.Exit(1)
	}
}

// runExperiment uses a store of its own, which it removes.
func runExperiment(e experiment, seed, jobCount int) (outcome, error) {
	directory, err := os.MkdirTemp("", "blockspin-validate-")
	if err != nil {
		return outcome{}, err
	}
	defer func() { _ = os.RemoveAll(directory) }()
	store, err := artifacts.Open(directory)
	if err != nil {
		return outcome{}, err
	}
	spec, err := e.loadSpec(seed)
	if err != nil {
		return outcome{}, err
	}
	r := runner.Runner{
		Kinds:           stages.Kinds(),
		Store:           store,
		Jobs:            jobCount,
		CheckpointEvery: time.Hour,
		Log:             zerolog.Nop(),
	}
	run, err := r.Execute(context.Background(), spec)
	if err != nil {
		return outcome{}, err
	}
	return readOutcome(e, run)
}

func (e experiment) loadSpec(seed int) (*schema.Spec, error) {
	return schema.Load(e.name+".yaml", []byte(e.formatSpec(seed)), nil, runner.SchemaKinds(stages.Kinds()))
}
