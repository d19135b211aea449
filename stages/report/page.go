package report

import (
	_ "embed"
	"fmt"
	"net/url"
	"slices"

	g "maragu.dev/gomponents"
	h "maragu.dev/gomponents/html"

	"blockspin/runner"
)

//go:embed report.css
var reportStyle string

// The page is built from nodes, which escape their text. html/template would keep the linker from
// dropping unused methods, and the program would be half as large again and slower to start.
func (p page) html() g.Node {
	verdictOrder := moveToFront(p.Answers, func(s *section) bool { return s.Verdicts != nil })
	tableOrder := moveToFront(p.Answers, func(s *section) bool { return slices.Contains(s.Answer.Lines[0], Cell{Text: "delta"}) })
	return h.Doctype(h.HTML(h.Lang("en"),
		h.Head(
			h.Meta(h.Charset("utf-8")),
			h.Meta(h.Name("viewport"), h.Content("width=device-width, initial-scale=1")),
			h.Meta(g.Attr("http-equiv", "Content-Security-Policy"), h.Content("default-src 'none'; style-src 'unsafe-inline'; img-src data:")),
			h.Link(h.Rel("icon"), h.Href("data:,")),
			h.TitleEl(g.Text(p.Name)), h.StyleEl(g.Raw(reportStyle))),
		h.Body(p.header(), h.Main(p.troubles(), g.Map(p.Abridged, aside),
			part("Answer", g.Map(verdictOrder, (*section).verdictHTML), g.Map(tableOrder, (*section).answerHTML),
				p.renderOmitted(), g.If(len(p.Answers) == 0, paragraph("", "No stage has finished.")),
				aside("Errors are one standard deviation, and brackets hold their last digits: 1.224(12) is 1.224 ± 0.012.")),
			part("Evidence", g.Map(p.Evidence, (*section).evidenceHTML)),
			part("Stages", scrolling(layOut(p.Sections).svg())),
			part("Spec", paragraph("", "Each stage's fields as they were run, with defaults filled in, and the start of each result's SHA-256."),
				g.Map(p.Sections, (*section).settingsHTML), h.H3(g.Text("As written")), h.Pre(h.Class("scroll source"), g.Text(p.Written)),
				g.Map(p.Overrides, func(setting string) g.Node { return h.P(h.Code(g.Text("--set " + setting))) }))),
			p.footer())))
}

// moveToFront returns the sections that isFirst selects and then the others, each in their order.
func moveToFront(sections []*section, isFirst func(*section) bool) []*section {
	isOther := func(s *section) bool { return !isFirst(s) }
	return append(slices.DeleteFunc(slices.Clone(sections), isOther), slices.DeleteFunc(slices.Clone(sections), isFirst)...)
}

func part(title string, content ...g.Node) g.Node {
	return h.Section(h.ID(title), h.H2(g.Text(title)), g.Group(content), g.Text("\n"))
}

// paragraph is left out if there is no text.
func paragraph(class, text string) g.Node {
	return g.If(text != "", h.P(g.If(class != "", h.Class(class)), g.Text(text)))
}

func aside(text string) g.Node { return paragraph("aside", text) }

func scrolling(content g.Node) g.Node { return h.Div(h.Class("scroll"), content) }

// link is plain text without an address. The spec's loader lets only web addresses through.
func link(address, text string) g.Node {
	if address == "" {
		return g.Text(text)
	}
	return h.A(h.Href(address), g.Text(text))
}

func fileLink(path, text string) g.Node { return link((&url.URL{Path: path}).String(), text) }

func (p page) header() g.Node {
	var authors g.Group
	for i, author := range p.Authors {
		authors = append(authors, g.If(i > 0, g.Text(", ")), link(author.Address(), author.Name), g.If(author.Affiliation != "", g.Textf(" (%s)", author.Affiliation)))
	}
	return h.Header(h.H1(g.Text(p.Name)), paragraph("description", p.Description), g.If(authors != nil, h.P(authors)),
		h.Nav(g.Map([]string{"Answer", "Evidence", "Stages", "Spec"}, func(title string) g.Node { return link("#"+title, title) })))
}

// renderFailure says why an instance has no result, with the evidence that it left.
func renderFailure(o *runner.Outcome) g.Node {
	content := g.Group{g.Text(" has not been run")}
	switch o.Status {
	case runner.Failed:
		content = g.Group{g.Text(" failed:"), h.Pre(g.Text(fmt.Sprintf("%.3000s", o.Report().Reason)))}
	case runner.Skipped:
		content = g.Group{g.Text(" was skipped: " + o.Report().Reason)}
	}
	if o.Evidence != nil {
		content = append(content, tableView{Lines: Readable(o.Evidence)}.rowsHTML())
	}
	return h.Li(h.Code(g.Text(o.Label())), content)
}

func (p page) renderOmitted() g.Node {
	return g.If(p.Omitted != nil, h.Details(h.Class("trouble"),
		h.Summary(g.Text("Some instances failed, and the results were found without them.")),
		h.Ul(g.Map(p.Omitted, renderFailure))))
}

func (p page) troubles() g.Node {
	return g.If(p.Unfinished > 0, h.Section(h.Class("trouble"),
		h.P(h.Strong(g.Text("This experiment is not complete.")),
			g.Textf(" There is no result for %d of its %d stage instances. What did finish is below.", p.Unfinished, p.Total)),
		h.Ul(g.Map(p.Troubles, renderFailure), g.If(len(p.Troubles) < p.Unfinished, h.Li(g.Text("and more"))))))
}

func (p page) footer() g.Node {
	return h.Footer(
		g.If(p.Citation.Text != "", h.P(g.Text("Please cite: "), link(p.Citation.Address(), p.Citation.Text))),
		g.If(p.License != "", h.P(g.Text("Licence: "), link(p.LicenseAddress(), p.License))),
		h.P(g.Textf("Made by %s. The machine and the times are in ", p.Program), fileLink(runner.RecordName, runner.RecordName), g.Text(".")))
}
