package runner

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"blockspin/artifacts"
	"blockspin/schema"
)

// expansionInput is the name under which the results of added stages enter the key of the instance that added them.
const expansionInput = "(expansion)"

// Expansion is the access of an expanding stage to the stages that it adds. Only one goroutine may use it.
type Expansion struct {
	parent *Outcome
	stages *schema.Expansion
	// run has the added stages. It shares the jobs and the memory budget of the run of parent.
	run *Run
}

// unresolvedError stops an expansion at an added instance that has no result.
type unresolvedError struct{ outcome *Outcome }

func (e unresolvedError) Error() string { return "needs " + e.outcome.Label() }

// Field returns one of the expanding stage's own fields as written in the spec, or nil.
func (x *Expansion) Field(key string) any { return x.parent.GetField(key) }

// Run adds stages and returns once each instance has a result, has a tolerable failure, or is skipped because of one.
// Otherwise it returns an error, which the caller must return: that is also how a plan stops at what is not cached.
func (x *Expansion) Run(specs ...schema.StageSpec) error {
	stages, err := x.stages.Add(specs...)
	if err != nil {
		return err
	}
	previousCount := len(x.run.Outcomes)
	for _, stage := range stages {
		x.run.addInstances(stage.Instances...)
	}
	x.run.visitStages(stages)
	var unresolved *Outcome
	for _, o := range x.run.Outcomes[previousCount:] {
		lacksInput := slices.ContainsFunc(o.Needs(), func(in *schema.Instance) bool { return x.run.outcomes[in].Tolerated })
		o.Tolerated = o.hasRecordedFailure || o.Status == Skipped && lacksInput
		if !o.IsComplete() && (unresolved == nil || o.Status == Failed) {
			unresolved = o
		}
	}
	if unresolved != nil {
		return unresolvedError{unresolved}
	}
	return x.run.ctx.Err()
}

// EstimateCost validates stages without adding them, and returns their total cost with the largest of their memories.
// An instance that waits for a number from another stage counts as nothing.
func (x *Expansion) EstimateCost(specs ...schema.StageSpec) (total Cost, _ error) {
	stages, err := x.stages.Clone().Add(specs...)
	if err != nil {
		return total, err
	}
	for _, stage := range stages {
		for _, in := range stage.Instances {
			cost, _ := x.run.KindOf(stage).getCost(in)
			total.Seconds += cost.Seconds
			total.Disk += cost.Disk
			total.Memory = max(total.Memory, cost.Memory)
		}
	}
	return total, nil
}

// Outcomes returns the outcome of each instance of the added stage with a local name. A result must not depend on
// whether their Status is Ran or Cached, or on their labels, which contain the name of the expanding stage.
func (x *Expansion) Outcomes(name string) (outcomes []*Outcome) {
	for _, in := range x.stages.FindStage(name).Instances {
		outcomes = append(outcomes, x.run.outcomes[in])
	}
	return outcomes
}

// Table stacks a table of the finished instances of an added stage, with their axes as the first columns.
func (x *Expansion) Table(name, table string) (*artifacts.Table, error) {
	return x.run.concatenateTables(x.stages.FindStage(name).Instances, table, false)
}

// OwnTable returns a table of one finished instance, without its axes.
func (x *Expansion) OwnTable(o *Outcome, table string) (*artifacts.Table, error) {
	content, err := x.Read(o.Files[getTableFileName(table)])
	if err != nil {
		return nil, err
	}
	return artifacts.ReadTable(content)
}

// InputDigest returns the digest of a file of an added instance, or of an input of the expanding one.
func (x *Expansion) InputDigest(in *schema.Instance, name string) artifacts.Digest {
	return (&Context{run: x.run}).InputDigest(in, name)
}

// Read returns one of the Files of an outcome.
func (x *Expansion) Read(digest artifacts.Digest) ([]byte, error) { return x.run.readResult(digest) }

// resolveExpansion replays the kind's Expand function, and stores its result unless the store has it.
func (r *Run) resolveExpansion(o *Outcome) (err error) {
	defer recoverToError(&err)
	if err := o.settle(); err != nil {
		return err
	}
	x := &Expansion{parent: o, stages: o.NewExpansion()}
	x.run = &Run{
		Runner: r.Runner, Spec: x.stages.Spec(), runState: r.runState,
		outcomes: maps.Clone(r.outcomes), undispatchedCounts: map[*schema.Stage]*atomic.Int64{},
	}
	o.expansion = x.run
	start := time.Now()
	result, err := o.kind.expand(o.Params, x)
	// Another version of the kind may have added other stages than the replay asks for.
	if err != nil && r.readsStored && r.computeKey(o) == nil {
		if record := r.findOutdated(o); record != nil {
			o.Status, o.expansion = Cached, nil
			return r.adoptRecord(o, record)
		}
	}
	if unresolved, ok := errors.AsType[unresolvedError](err); ok {
		o.skipFor(unresolved.outcome)
		return nil
	} else if err != nil {
		return err
	}
	if err := r.computeKey(o); err != nil {
		return err
	}
	record, err := r.findRecord(o)
	o.Status = Cached
	switch {
	case record != nil || err != nil:
	case r.planning || r.worker != nil:
		o.Status = Pending
		return nil
	default:
		o.Status = Ran
		record, err = r.storeResult(start, o, result, nil)
	}
	if err != nil {
		return err
	}
	return r.adoptRecord(o, record)
}

// listExpansionDigests returns the digests of the results of the instances that o has added, in order.
func (o *Outcome) listExpansionDigests() (digests []artifacts.Digest) {
	for _, child := range o.expansion.Outcomes {
		digests = append(digests, child.digest)
	}
	return digests
}

// mergeExpansions makes the added stages part of the run. Each precedes the stage that added it.
func (r *Run) mergeExpansions() {
	addedStages := map[*schema.Stage][]*schema.Stage{}
	var outcomes []*Outcome
	for _, o := range r.Outcomes {
		if child := o.expansion; child != nil {
			child.mergeExpansions()
			addedStages[o.Stage] = append(addedStages[o.Stage], child.Spec.Stages...)
			outcomes = append(outcomes, child.Outcomes...)
		}
		outcomes = append(outcomes, o)
	}
	if len(addedStages) == 0 {
		return
	}
	for _, o := range outcomes {
		r.outcomes[o.Instance] = o
	}
	merged := *r.Spec
	merged.Stages = nil
	for _, stage := range r.Spec.Stages {
		merged.Stages = append(append(merged.Stages, addedStages[stage]...), stage)
	}
	r.Spec, r.Outcomes = &merged, outcomes
}

// mayExpandInto reports whether a stage that the run has not completed may yet add a stage of the given name.
func (r *Run) mayExpandInto(name string) bool {
	return slices.ContainsFunc(r.Spec.Stages, func(stage *schema.Stage) bool {
		return r.KindOf(stage).expand != nil && slices.ContainsFunc(stage.Instances, func(in *schema.Instance) bool {
			return strings.HasPrefix(name, in.Label()+".") && (r.outcomes[in] == nil || !r.outcomes[in].Finished())
		})
	})
}

// FormatSpec writes the run's spec with the stages that have been added so far.
func (r *Run) FormatSpec() ([]byte, error) {
	return r.Spec.Format(func(stage *schema.Stage) bool {
		return r.KindOf(stage).expand != nil && len(r.listFinished(stage.Instances)) == len(stage.Instances)
	})
}

// findInstanceOrParent returns the instance with a label, or else the one whose expansion would have that label.
func findInstanceOrParent(instances map[string]*schema.Instance, label string) (*schema.Instance, error) {
	for prefix, found := label, true; found; prefix, _, found = strings.CutLast(prefix, ".") {
		if in := instances[prefix]; in != nil {
			return in, nil
		}
	}
	return nil, fmt.Errorf("has no instance %s", label)
}
