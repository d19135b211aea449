package report

import (
	"fmt"
	"slices"
	"strings"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"blockspin/runner"
	"blockspin/stages/internal/figure"
)

// longestOpenTable is the number of rows up to which a main table is shown unasked.
const longestOpenTable = 16

// kind names the stage's kind and counts its instances.
func (s *section) kind() string {
	if s.Finished < len(s.Instances) {
		return fmt.Sprintf("%s, %d of %d done", s.Kind.Name, s.Finished, len(s.Instances))
	} else if s.Finished > 1 {
		return fmt.Sprintf("%s ×%d", s.Kind.Name, s.Finished)
	}
	return s.Kind.Name
}

func (s *section) title() g.Node {
	return g.Group{g.Text(s.Name + " "), h.Span(h.Class("kind"), g.Text(s.kind()))}
}

func (s *section) answerHTML() g.Node {
	// A verdict stands above all tables, and its own table is evidence.
	if !s.leads {
		return nil
	}
	content := g.Group{h.H3(g.Text(s.Name))}
	if s.Answer.Rows > 0 {
		content = append(content, s.Answer.html())
	}
	content = append(content, figuresHTML(s.Lead))
	if source := s.refusalSource; source != nil {
		if source != s {
			content = append(content, figuresHTML(source.Lead))
		}
		for _, table := range source.Tables {
			if table.Name == evidenceTable {
				content = append(content, aside("The tests behind this verdict:"), table.html())
			}
		}
	}
	return content
}

func (s *section) verdictHTML() g.Node {
	class := "verdict"
	if s.isRefusal {
		class += " refusal"
	}
	return g.Map(slices.Concat(s.Verdicts, s.Sentences), func(sentence string) g.Node {
		return h.P(h.Class(class), renderLabel(sentence+" "), h.A(h.Href("#"+s.ID), h.Class("aside"), g.Text("see "+s.Name)))
	})
}

func (s *section) evidenceHTML() g.Node {
	table := func(t tableView) g.Node {
		name, rows := g.Node(g.Group{g.Text("Table "), h.Code(g.Text(t.Name))}), "rows"
		if t.Name == runner.MainTable {
			name = g.Text("Main table")
		}
		if t.Rows == 1 {
			rows = "row"
		}
		isShownAbove := s.leads && len(s.Answer.Lines[0]) >= len(t.Lines[0]) || t.Rows == 0
		return h.Details(g.If(t.Name == runner.MainTable && t.Rows <= longestOpenTable && !isShownAbove, g.Attr("open")),
			h.Summary(name, g.Textf(", %d %s", t.Rows, rows)), t.html())
	}
	content := g.Group{
		paragraph("", s.Description), g.Map(s.Notes, aside), g.If(!s.leads, figuresHTML(s.Lead)), figuresHTML(s.Figures),
		g.Map(s.Tables, table), g.If(s.Finished == 0, aside("No result.")),
	}
	if s.Parent != nil { // one of the many steps of another stage
		return h.Details(h.ID(s.ID), h.Class("step"), h.Summary(s.title()), content)
	}
	return h.Section(h.ID(s.ID), h.H3(s.title()), content)
}

func (s *section) settingsHTML() g.Node {
	field := func(f [2]string) g.Node { return g.Group{h.Dt(g.Text(f[0])), h.Dd(g.Text(f[1]))} }
	return h.Details(h.Summary(s.title()), h.Dl(g.Map(s.Settings.Shared, field)), s.Settings.Own.rowsHTML())
}

// formats links a file under each of the extensions.
func formats(file string, extensions ...string) g.Node {
	var links g.Group
	for i, extension := range extensions {
		name := map[string]string{"parquet": "Parquet", "tex": "LaTeX"}[extension]
		if name == "" {
			name = strings.ToUpper(extension)
		}
		links = append(links, g.If(i > 0, g.Text(" · ")), fileLink(file+"."+extension, name))
	}
	return h.Span(h.Class("files"), links)
}

func figuresHTML(figures []figureView) g.Node {
	return g.If(len(figures) > 0, h.Div(h.Class("figures"), g.Map(figures, func(f figureView) g.Node {
		return h.Figure(g.If(f.Wide, h.Class("wide")), h.Div(h.Role("img"), h.Aria("label", figure.Plain(f.Caption)), g.Raw(f.SVG)), // whose text is escaped
			h.FigCaption(renderLabel(figure.TypesetOperators(f.Caption)+" "), formats(f.File, "svg", "pdf", "csv")))
	})))
}

func (t tableView) html() g.Node {
	extensions := []string{"csv", "parquet"}
	if t.HasLaTeX {
		extensions = append(extensions, "tex")
	}
	return g.Group{t.rowsHTML(), h.P(h.Class("aside"), formats(t.File, extensions...))}
}

func (t tableView) rowsHTML() g.Node {
	lines := typesetTable(t.Lines)
	header, rows := lines[0], lines[1:]
	// A final note goes below its row, where it is read without scrolling sideways.
	width := len(header)
	if width > 1 && header[width-1].Text == "note" {
		width--
	}
	renderRow := func(row []Cell) g.Node {
		var note g.Node
		if len(row) > width && row[width].Text != "" {
			note = h.Tr(h.Td(h.Class("note"), h.ColSpan(fmt.Sprint(width)), h.Div(renderLabel(row[width].Text))))
		}
		return h.TBody(h.Tr(g.Map(row[:width], Cell.html)), note, g.Text("\n"))
	}
	renderName := func(c Cell) g.Node { return h.Th(renderLabel(c.Text)) }
	return g.Group{
		scrolling(h.Table(h.THead(h.Tr(g.Map(header[:width], renderName))), g.Map(rows, renderRow))),
		g.If(t.Rows > len(rows), aside(fmt.Sprintf("These are the first %d of %d rows.", len(rows), t.Rows))),
	}
}

// html sets a number with a true minus and a raised exponent.
func (c Cell) html() g.Node {
	if !c.IsNumber {
		return h.Td(g.If(len(figure.Plain(c.Text)) > 40, h.Class("long")), renderLabel(c.Text))
	}
	signed := func(number string) g.Node { return g.Text(strings.ReplaceAll(number, "-", "−")) }
	mantissa, exponent := c.power()
	return h.Td(signed(mantissa), g.If(exponent != "", g.Group{g.Text("×10"), h.Sup(signed(exponent))}))
}
