package schema

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// Limits on a spec, far above what people write.
const (
	MaxBytes     = 8 << 20
	maxNodes     = 2_000_000 // with aliases expanded
	maxNameBytes = 80
	// maxSeparators bounds the values as written, before the YAML library allocates about 300 bytes for each.
	maxSeparators = 500_000
	maxDepth      = 40
	maxInstances  = 100_000
)

type parser struct {
	*errorList
	file    string
	nodes   int
	refused bool
}

// parse returns nil if the text cannot be read as one YAML document.
func parse(file string, text []byte, f *errorList) *node {
	p := &parser{errorList: f, file: file}
	root := &node{Position: Position{file, 1, 1}}
	if len(text) > MaxBytes {
		f.add(root, "", "a spec may have at most %d MiB", MaxBytes>>20)
		return nil
	}
	if count := bytes.Count(text, []byte(",")) + bytes.Count(text, []byte("\n")); count > maxSeparators {
		f.add(root, "", "a spec may have at most %d commas and line breaks, and this has %d", maxSeparators, count)
		return nil
	}
	// The library refuses the directive of YAML 1.2. The versions differ in how scalars are typed, which it is not asked.
	if bytes.Contains(text, []byte("%YAML")) {
		text = versionDirective().ReplaceAll(text, []byte("${1}1.1"))
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return root
		} else if err != nil {
			p.addSyntaxError(err, text)
			return nil
		}
		switch n := p.convert(document.Content[0], 0); {
		case p.refused:
			return nil
		case root.shape == null:
			root = n
		case n.shape != null:
			f.add(n, "", "a second YAML document starts here, and there may be only one; remove the ---")
		}
	}
}

// versionDirective matches %YAML 1.2 where only comments and other directives precede it.
var versionDirective = compileLazily(`\A(\x{feff}?(?:[ \t]*(?:[#%].*)?\r?\n)*%YAML[ \t]+)1\.2\b`)

// invisibleCharacters are hard to see, or come along when a spec is pasted.
var invisibleCharacters = map[string]func() *regexp.Regexp{
	"this line is indented with a tab; YAML needs spaces": compileLazily(`^ *(\t)\s*[^\s#]`),
	"this is a no-break space; type a plain one":          compileLazily(`^(?:\s*|[^#"']*:)(\x{a0})`),
	"this is a Markdown fence; remove the line":           compileLazily("^(```)"),
}

func (p *parser) addSyntaxError(err error, text []byte) {
	at, message := &node{Position: Position{p.file, 1, 1}}, err.Error()
	if cause, ok := errors.AsType[*yaml.LoadError](err); ok {
		at.Line, at.Column, message = max(cause.Mark.Line, 1), max(cause.Mark.Column, 1), cause.Message
		if start := cause.ContextMark; start.Line > 0 && start.Line != cause.Mark.Line {
			message += fmt.Sprintf(", %s that starts on line %d", cause.ContextMsg, start.Line)
		}
		if cause.Message == "did not find expected key" ||
			strings.HasPrefix(cause.Message, "mapping values are not allowed") {
			message += "; check this line's indentation, and quote text that contains a colon"
		}
	}
	// The library may notice such a character only a line or two later.
	for i, line := range bytes.Split(text, []byte("\n")) {
		for cause, getPattern := range invisibleCharacters {
			if m := getPattern().FindSubmatchIndex(line); m != nil && i+2 >= at.Line {
				p.add(&node{Position: Position{p.file, i + 1, m[2] + 1}}, "", "%s", cause)
				return
			}
		}
	}
	p.add(at, "", "not valid YAML: %s", message)
}

func (p *parser) convert(y *yaml.Node, depth int) *node {
	n := &node{Position: Position{p.file, y.Line, y.Column}}
	if p.nodes++; (p.nodes > maxNodes || depth > maxDepth) && !p.refused {
		p.add(n, "", "with its aliases expanded, a spec may have at most %d values, nested %d deep", maxNodes, maxDepth)
		p.refused = true
	}
	switch {
	case p.refused:
	case y.Kind == yaml.AliasNode:
		return p.convert(y.Alias, depth+1)
	case y.Kind == yaml.MappingNode:
		p.convertMapping(y, n, depth)
	case y.Kind == yaml.SequenceNode:
		n.shape = sequence
		for _, item := range y.Content {
			n.items = append(n.items, p.convert(item, depth+1))
		}
	case y.ShortTag() != "!!null":
		n.shape, n.text, n.quoted = scalar, y.Value, y.Style != 0
	}
	return n
}

func (p *parser) convertMapping(y *yaml.Node, n *node, depth int) {
	n.shape = mapping
	seen := map[string]*node{}
	add := func(key, value *node) {
		seen[key.text], n.keys, n.items = key, append(n.keys, key), append(n.items, value)
	}
	var merged []*node
	for i := 0; i < len(y.Content); i += 2 {
		key, value := p.convert(y.Content[i], depth+1), p.convert(y.Content[i+1], depth+1)
		switch first := seen[key.text]; {
		case p.refused:
			return
		case y.Content[i].ShortTag() == "!!merge":
			merged = append(merged, value.asList()...)
		case key.shape != scalar:
			p.add(key, "", "a key must be a word")
		case first != nil:
			p.add(key, "", "duplicate key %q; it is already set on line %d", key.text, first.Line)
		default:
			add(key, value)
		}
	}
	for _, source := range merged {
		if source.shape != mapping {
			p.add(source, "", "<< merges only mappings")
		}
		for i, key := range source.keys {
			if seen[key.text] == nil {
				add(key, source.items[i])
			}
		}
	}
}
