package runner

import (
	"maps"
	"slices"

	"blockspin/artifacts"
	"blockspin/schema"
)

// measuredInput is the field whose instances ListMeasurements measures.
const measuredInput = "from"

// LiveProducer declares a kind whose instances may store no shards. Such an instance is live: it computes the units of
// the stages that measure it together with its own, and a stage that must read its shards has them made temporarily.
type LiveProducer[P any] struct {
	// StoreShards returns parameters that store shards, or nil if params already do.
	StoreShards func(params *P) *P
	// IsPeer reports whether two instances of a stage run the same simulation, so that either can serve the other.
	IsPeer func(params, other *P) bool
	// ShardUnit is the name in Units of the unit whose files are the shards.
	ShardUnit string
	// IndexFile is the file of the result that lists the shards. It is the only one that differs between a live and a
	// stored instance, and is left out of the keys of consumers.
	IndexFile string
	// RecipeFile is the file that defines the corpus in either case. Released results lack it.
	RecipeFile string
}

// eraseParams returns the declaration without its type parameter. It keeps nil.
func (l *LiveProducer[P]) eraseParams() *LiveProducer[any] {
	if l == nil {
		return nil
	}
	erased := &LiveProducer[any]{ShardUnit: l.ShardUnit, IndexFile: l.IndexFile, RecipeFile: l.RecipeFile}
	erased.StoreShards = func(params *any) *any {
		if stored := l.StoreShards((*params).(*P)); stored != nil {
			return new(any(stored))
		}
		return nil
	}
	erased.IsPeer = func(params, other *any) bool { return l.IsPeer((*params).(*P), (*other).(*P)) }
	return erased
}

// Subscription is a request for a result that a live producer can compute while it runs.
type Subscription struct {
	// Producer is the instance whose corpus is requested.
	Producer *schema.Instance
	// Context belongs to the kind of the units. What it computes is not among the running stage's units.
	Context *Context
	// Measurements holds the templates from ListMeasurements. If it is empty, the request is for shards.
	Measurements []Unit
}

// getConsumerDigest returns the digest of an instance's result as it enters the keys of its consumers.
func (o *Outcome) getConsumerDigest() artifacts.Digest {
	if o.kind.live == nil {
		return o.digest
	}
	if _, hasRecipe := o.Files[o.kind.live.RecipeFile]; !hasRecipe {
		return o.digest
	}
	files := maps.Clone(o.Files)
	delete(files, o.kind.live.IndexFile)
	return files.Digest()
}

// isLive reports whether a settled instance stores no shards.
func (o *Outcome) isLive() bool {
	return o.kind.live != nil && o.Params != nil && o.kind.live.StoreShards(&o.Params) != nil
}

// hasResult is Finished for an instance that another goroutine may still be resolving.
func (o *Outcome) hasResult() bool {
	select {
	case <-o.done:
		return o.Finished()
	default:
		return false
	}
}

// listConsumers returns the instances in the run that have producer as an input.
func (r *Run) listConsumers(producer *schema.Instance) (consumers []*Outcome) {
	for _, stage := range r.Spec.Stages {
		for _, in := range stage.Instances {
			for _, inputs := range in.Inputs {
				if r.outcomes[in] != nil && slices.Contains(inputs, producer) {
					consumers = append(consumers, r.outcomes[in])
					break
				}
			}
		}
	}
	return consumers
}

// canMeasureLive reports whether o takes producer only through the input that its kind can measure live.
func (o *Outcome) canMeasureLive(producer *schema.Instance) bool {
	for field, inputs := range o.Inputs {
		if field != measuredInput && slices.Contains(inputs, producer) {
			return false
		}
	}
	return o.kind.listMeasurements != nil
}

// listPrerequisites returns what must have a result before the measurements of o can be defined. Of the measured
// instances themselves, only the settings are needed.
func (o *Outcome) listPrerequisites() []*schema.Instance {
	measured := o.Inputs[measuredInput]
	isMeasured := func(in *schema.Instance) bool { return slices.Contains(measured, in) }
	prerequisites := slices.DeleteFunc(o.Needs(), isMeasured)
	for _, reference := range o.References {
		prerequisites = append(prerequisites, reference.Sources...)
	}
	for _, in := range measured {
		prerequisites = append(prerequisites, in.Needs()...)
	}
	return prerequisites
}

// trySettle settles instances if all prerequisites have a result, and reports whether they are settled.
func (r *Run) trySettle(prerequisites []*schema.Instance, instances ...*schema.Instance) bool {
	if slices.ContainsFunc(prerequisites, func(in *schema.Instance) bool { return !r.outcomes[in].hasResult() }) {
		return false
	}
	// An instance reports its own error when it is resolved.
	return !slices.ContainsFunc(instances, func(in *schema.Instance) bool { return r.outcomes[in].settle() != nil })
}

// trySettleConsumer is trySettle for an instance and for those that it measures.
func (r *Run) trySettleConsumer(o *Outcome) bool {
	return r.trySettle(o.listPrerequisites(), append(slices.Clone(o.Inputs[measuredInput]), o.Instance)...)
}

// awaitPrerequisites delays a live producer until the stages that measure it can be defined, except for those that
// themselves wait for it.
func (r *Run) awaitPrerequisites(producer *Outcome) {
	if !producer.isLive() {
		return
	}
	for _, consumer := range r.listConsumers(producer.Instance) {
		prerequisites := consumer.listPrerequisites()
		if !consumer.canMeasureLive(producer.Instance) || !r.addWaitEdges(producer, prerequisites) {
			continue
		}
		for _, in := range prerequisites {
			<-r.outcomes[in].done
		}
	}
}

// addWaitEdges records that producer waits for others. It returns false, and records nothing, if that closes a cycle.
func (r *Run) addWaitEdges(producer *Outcome, others []*schema.Instance) bool {
	r.waiting.Lock()
	defer r.waiting.Unlock()
	visited := map[*schema.Instance]bool{}
	for queue := slices.Clone(others); len(queue) > 0; queue = queue[1:] {
		if in := queue[0]; !visited[in] {
			visited[in] = true
			queue = append(append(queue, in.Needs()...), r.outcomes[in].awaits...)
		}
	}
	if visited[producer.Instance] {
		return false
	}
	producer.awaits = append(producer.awaits, others...)
	return true
}

// listPeers returns producer, followed by the other instances of its stage that run the same simulation.
func (r *Run) listPeers(producer *Outcome) []*Outcome {
	peers := []*Outcome{producer}
	for _, in := range producer.Stage.Instances {
		other := r.outcomes[in]
		if other == nil || other == producer || !r.trySettle(in.Needs(), in) {
			continue
		}
		if producer.kind.live.IsPeer(&producer.Params, &other.Params) {
			peers = append(peers, other)
		}
	}
	return peers
}

// GetInstance returns the instance whose Run was given this context.
func (c *Context) GetInstance() *schema.Instance { return c.instance }

// ForInput returns a context for the units of an input's kind. They count as units of the running stage.
func (c *Context) ForInput(in *schema.Instance) *Context {
	return &Context{run: c.run, kind: c.run.KindOf(in.Stage), task: c.task, instance: in}
}

// ListSubscriptions returns what the unfinished stages of the run will ask of a producer and of its peers, as far as
// it can be defined now. If another stage runs the producer with changed parameters, it returns what the inputs of
// that stage measure. The list affects only which units are cached early, and never a result.
func (c *Context) ListSubscriptions(producer *schema.Instance) (subscriptions []Subscription) {
	r := c.run
	if r.outcomes[producer] == nil {
		return nil
	}
	peers := []*Outcome{r.outcomes[producer]}
	if c.caller == nil {
		peers = r.listPeers(peers[0])
	}
	for _, peer := range peers {
		if !peer.isLive() {
			if peer != peers[0] && !peer.hasResult() {
				subscriptions = append(subscriptions, Subscription{peer.Instance, c.newSubscriberContext(peer), nil})
			}
			continue
		}
		for _, consumer := range r.listConsumers(peer.Instance) {
			isRequested := !consumer.hasResult()
			if c.caller != nil {
				isRequested = slices.Contains(c.caller.Needs(), consumer.Instance)
			}
			if !isRequested {
				continue
			}
			if subscription, isDefined := c.defineSubscription(peer, consumer); isDefined {
				subscriptions = append(subscriptions, subscription)
			}
		}
	}
	return subscriptions
}

// defineSubscription returns what consumer asks of a live producer, and whether that is known yet.
func (c *Context) defineSubscription(producer, consumer *Outcome) (_ Subscription, isDefined bool) {
	shardRequest := Subscription{producer.Instance, c.newSubscriberContext(producer), nil}
	if !consumer.canMeasureLive(producer.Instance) {
		return shardRequest, true
	}
	if !c.run.trySettleConsumer(consumer) {
		return Subscription{}, false
	}
	subscriber := c.newSubscriberContext(consumer)
	units, err := consumer.kind.listMeasurements(consumer.Params, subscriber, producer.Instance)
	isDefined = err == nil // otherwise the consumer reports the error when it runs
	if len(units) == 0 {
		return shardRequest, isDefined
	}
	return Subscription{producer.Instance, subscriber, units}, isDefined
}

func (c *Context) newSubscriberContext(o *Outcome) *Context {
	t := &task{label: c.task.label, reservation: c.task.reservation, units: map[artifacts.Key]bool{}}
	return &Context{run: c.run, kind: o.kind, task: t, instance: o.Instance}
}

// listLiveInputs returns the inputs of o that have a result without shards.
func (r *Run) listLiveInputs(o *Outcome) (inputs []*Outcome) {
	for _, field := range slices.Sorted(maps.Keys(o.Inputs)) {
		for _, in := range o.Inputs[field] {
			if input := r.outcomes[in]; input.hasResult() && input.isLive() {
				inputs = append(inputs, input)
			}
		}
	}
	return inputs
}

// addLiveCost adds to the cost of o that of the work which is done in the same pass: the measurements of a live
// producer, or the simulations that a consumer has to repeat.
func (r *Run) addLiveCost(o *Outcome, cost Cost) Cost {
	add := func(other *Outcome, share float64) {
		otherCost, _ := other.Cost()
		cost.Seconds += share * otherCost.Seconds
		cost.Memory = max(cost.Memory, otherCost.Memory)
	}
	if o.isLive() {
		for _, consumer := range r.listConsumers(o.Instance) {
			if consumer.canMeasureLive(o.Instance) && r.trySettleConsumer(consumer) {
				add(consumer, 1/float64(len(consumer.Inputs[measuredInput])))
			}
		}
	}
	for _, input := range r.listLiveInputs(o) {
		if input.Status == Cached && o.canMeasureLive(input.Instance) {
			add(input, 1)
		}
	}
	return cost
}

// listSubscriberLabels returns the instances that a worker must know of to serve the same subscriptions for o.
func (r *Run) listSubscriberLabels(o *Outcome) (labels []string) {
	producers := r.listLiveInputs(o)
	if o.kind.live != nil {
		producers = append(producers, o)
	}
	for _, producer := range producers {
		for _, peer := range r.listPeers(producer) {
			if peer != producer {
				labels = append(labels, peer.Label())
			}
			if !peer.isLive() {
				continue
			}
			for _, consumer := range r.listConsumers(peer.Instance) {
				labels = append(labels, consumer.Label())
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(labels)))
}
