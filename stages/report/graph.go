package report

import (
	"fmt"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"blockspin/schema"
)

// The graph's measures, in pixels.
const nodeWidth, nodeHeight, nodeGap, layerGap = 156, 46, 14, 38

// graph has the stages in layers, each below all that it needs.
type graph struct {
	Width, Height int
	Nodes         []node
	// Edges are SVG paths.
	Edges []string
}

type node struct {
	*section
	X, Y int
}

// label fits the node.
func (n node) label() string {
	name := []rune(n.Name)
	if n.Parent != nil {
		name = name[len([]rune(n.Parent.Stage.Name)):]
	}
	if len(name) > 18 {
		return string(name[:17]) + "…"
	}
	return string(name)
}

func layOut(sections []*section) graph {
	laid, layerOf := graph{}, map[*schema.Stage]int{}
	for _, s := range sections {
		layerOf[s.Stage] = 0
		for _, need := range s.Needs {
			if layer, shown := layerOf[need]; shown {
				layerOf[s.Stage] = max(layerOf[s.Stage], layer+1)
			}
		}
	}
	// A stage sinks to just above the first that needs it, which keeps edges short.
	lowest := map[*schema.Stage]int{}
	for _, s := range slices.Backward(sections) {
		if layer, needed := lowest[s.Stage]; needed {
			layerOf[s.Stage] = layer
		}
		for _, need := range s.Needs {
			if layer, needed := lowest[need]; !needed || layerOf[s.Stage]-1 < layer {
				lowest[need] = layerOf[s.Stage] - 1
			}
		}
	}
	// An edge that passes a layer has a place of its own there, so that it crosses no node.
	widths, at := map[int]int{}, map[*schema.Stage]node{}
	take := func(layer, width int) (x, y int) {
		x, y = widths[layer]+1, layer*(nodeHeight+layerGap)+1
		widths[layer] += width + nodeGap
		laid.Width, laid.Height = max(laid.Width, x+width+1), max(laid.Height, y+nodeHeight+1)
		return x, y
	}
	for _, s := range sections {
		x, y := take(layerOf[s.Stage], nodeWidth)
		at[s.Stage] = node{s, x, y}
		laid.Nodes = append(laid.Nodes, at[s.Stage])
	}
	for _, to := range laid.Nodes {
		for k, need := range to.Needs {
			from, shown := at[need]
			if !shown || slices.Contains(to.Needs[:k], need) {
				continue
			}
			x, y := from.X+nodeWidth/2, from.Y+nodeHeight
			edge := fmt.Sprintf("M%d %d", x, y)
			bend := func(toX int) string { return fmt.Sprintf("c0 %d %d %[1]d %[2]d %d", layerGap/2, toX-x, layerGap-6) }
			for layer := layerOf[need] + 1; layer < layerOf[to.Stage]; layer++ {
				lane, _ := take(layer, 1)
				edge, x = edge+bend(lane)+fmt.Sprint("v", nodeHeight+6), lane
			}
			laid.Edges = append(laid.Edges, edge+bend(to.X+nodeWidth/2+max(min((x-to.X-nodeWidth/2)/4, 60), -60))+"v5")
		}
	}
	return laid
}

func (laid graph) svg() g.Node {
	number := func(name string, n int) g.Node { return g.Attr(name, fmt.Sprint(n)) }
	edge := func(path string) g.Node {
		return g.El("path", h.Class("edge"), g.Attr("d", path), g.Attr("marker-end", "url(#arrow)"))
	}
	box := func(n node) g.Node {
		return h.A(h.Href("#"+n.ID), g.El("g", g.Attr("transform", fmt.Sprintf("translate(%d %d)", n.X, n.Y)),
			g.If(n.Finished < len(n.Instances), h.Class("unfinished")), h.TitleEl(g.Text(n.Name)),
			g.El("rect", number("width", nodeWidth), number("height", nodeHeight), number("rx", 4)),
			g.El("text", number("x", 10), number("y", 19), g.Text(n.label())),
			g.El("text", number("x", 10), number("y", 36), h.Class("kind"), g.Text(n.kind()))))
	}
	return g.El("svg", h.Class("graph"), number("width", laid.Width), number("height", laid.Height), h.Aria("label", "The graph of stages"),
		g.Raw(`<marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto"><path d="M0 0L8 4L0 8z"/></marker>`),
		g.Map(laid.Edges, edge), g.Map(laid.Nodes, box))
}
