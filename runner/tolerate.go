package runner

import (
	"errors"
	"slices"

	"blockspin/artifacts"
	"blockspin/schema"
)

// ErrTolerable matches the errors that MarkTolerable returns.
var ErrTolerable = errors.New("tolerable failure")

// MarkTolerable marks a stage's error as one that follows from its settings and inputs alone, such as chains that do
// not equilibrate. The store records such a failure like a result, and a stage whose input has the tag tolerant runs
// without that instance.
func MarkTolerable(err error) error { return tolerableError{error: err} }

// MarkTolerableWithEvidence also records a small table of the measurements that led to err, which the report shows.
func MarkTolerableWithEvidence(err error, evidence *artifacts.Table) error {
	return tolerableError{err, evidence}
}

type tolerableError struct {
	error
	evidence *artifacts.Table
}

func (e tolerableError) Unwrap() []error { return []error{e.error, ErrTolerable} }

// InputError returns the failure of an instance of a tolerant input, or nil if it has a result.
func (c *Context) InputError(in *schema.Instance) error {
	if o := c.run.outcomes[in]; o != nil {
		return o.Err
	}
	return nil
}

// IsComplete reports whether the instance has a result, or a failure that the run can do without.
func (o *Outcome) IsComplete() bool { return o.Finished() || o.Tolerated }

// canRunWithout reports whether need has failed in a way that o tolerates.
func (o *Outcome) canRunWithout(need *Outcome) bool {
	return need.hasRecordedFailure && o.Tolerates(need.Instance)
}

// markTolerated sets Tolerated on each recorded failure that has consumers, all of which tolerate it.
func (r *Run) markTolerated() {
	if !slices.ContainsFunc(r.Outcomes, func(o *Outcome) bool { return o.hasRecordedFailure }) {
		return
	}
	tolerated := map[*Outcome]bool{}
	for _, consumer := range r.Outcomes {
		for _, in := range consumer.Needs() {
			need := r.outcomes[in]
			byOthers, hasOthers := tolerated[need]
			tolerated[need] = (byOthers || !hasOthers) && consumer.canRunWithout(need)
		}
	}
	for need, isTolerated := range tolerated {
		if isTolerated && !need.Tolerated {
			need.Tolerated = true
			r.Log.Warn().Msgf("%s is left out: %v", need.Label(), need.Err)
		}
	}
}
