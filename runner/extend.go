package runner

import (
	"fmt"

	"blockspin/artifacts"
	"blockspin/schema"
)

// Extend returns the files that an input would have if the stage that it takes its pieces from had
// been asked for the given amount. Their units count as the caller's own. edit may change the
// copy of that stage's parameters further.
func (c *Context) Extend(in *schema.Instance, amount int, edit func(params any)) (artifacts.Files, error) {
	from := in.Inputs[measuredInput][0]
	producer, consumer := c.newInlineContext(from), c.newInlineContext(in)
	if producer.kind.extend == nil {
		return nil, fmt.Errorf("%s cannot be extended", from.Label())
	}
	params := producer.kind.extend(from.Params, amount)
	edit(params)
	made, err := producer.kind.run(params, producer)
	if err != nil {
		return nil, fmt.Errorf("extending %s: %w", from.Label(), err)
	}
	files, err := putAll(c.run.Store.WithoutSync(), made.Files) // only this run reads them
	if err != nil {
		return nil, err
	}
	consumer.replaced = map[*schema.Instance]artifacts.Files{from: files}
	result, err := consumer.kind.run(in.Params, consumer)
	for _, t := range []*task{producer.task, consumer.task} {
		for unit := range t.units {
			c.task.addUnit(unit)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("extending %s: %w", in.Label(), err)
	}
	return putAll(c.run.Store.WithoutSync(), result.Files)
}

// newInlineContext is a context for another instance's work, which moves the caller's progress bar.
func (c *Context) newInlineContext(in *schema.Instance) *Context {
	t := &task{label: c.task.label, reservation: c.task.reservation, units: map[artifacts.Key]bool{}, prefix: in.Label() + ", "}
	return &Context{run: c.run, kind: c.run.KindOf(in.Stage), task: t, instance: in, caller: c.instance}
}
