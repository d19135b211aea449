package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"blockspin/runner"
	"blockspin/schema"
)

// notation is how a graph language writes its start, a node, an edge and its end.
type notation struct {
	start, node, edge, end string
	newline                string
	escape                 func(string) string
}

var notations = map[string]notation{
	"dot": {"digraph {\n", "  s%d [shape=box, label=\"%s\"];\n", "  s%d -> s%d;\n", "}\n", `\n`,
		strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;").Replace},
	"mermaid": {"flowchart TD\n", "  s%d[\"%s\"]\n", "  s%d --> s%d\n", "", "<br>", func(text string) string {
		return regexp.MustCompile(`[^\pL\pN ,_-]`).ReplaceAllStringFunc(text, func(c string) string { return fmt.Sprintf("#%d;", []rune(c)[0]) })
	}},
}

// draw gives each stage one node, with its kind and the state of its instances.
func (n notation) draw(run *runner.Run) string {
	index, outcomes := map[*schema.Stage]int{}, map[*schema.Stage][]*runner.Outcome{}
	for _, o := range run.Outcomes {
		outcomes[o.Stage] = append(outcomes[o.Stage], o)
	}
	var out strings.Builder
	for i, stage := range run.Spec.Stages {
		if index[stage] = i; outcomes[stage] == nil {
			continue
		}
		fmt.Fprintf(&out, n.node, i, n.escape(stage.Name)+n.newline+stage.Kind.Name+n.newline+countStatuses(outcomes[stage]))
		for k, need := range stage.Needs {
			if !slices.Contains(stage.Needs[:k], need) {
				fmt.Fprintf(&out, n.edge, index[need], i)
			}
		}
	}
	for i, stage := range run.Spec.Stages {
		if stage.Parent != nil {
			fmt.Fprintf(&out, n.edge, i, index[stage.Parent.Stage])
		}
	}
	return n.start + out.String() + n.end
}
