package figure

// Definition declares how the report shows a kind of stage with the parameter struct P. Every field is optional.
type Definition[P any] struct {
	// Figures draws all instances of a stage. params are those of the first.
	Figures func(params *P, results Sweep) []Figure
	// Answer marks a kind whose result is what a reader looks for first. It returns either a verdict in a sentence,
	// or the columns of the summary table that matter most.
	Answer func(params *P, result Result) (sentence string, columns []string)
	// SummaryTable names the table that has those columns. By default it is the main table.
	SummaryTable string
}

// View is a Definition without its type parameter. Its functions are nil where those of the Definition are.
type View struct {
	Figures      func(results Sweep) []Figure
	Answer       func(result Result) (sentence string, columns []string)
	SummaryTable string
}

// Define returns the view that d declares.
func Define[P any](d Definition[P]) View {
	view := View{SummaryTable: d.SummaryTable}
	if d.Figures != nil {
		view.Figures = func(results Sweep) []Figure { return d.Figures(results[0].Params.(*P), results) }
	}
	if d.Answer != nil {
		view.Answer = func(result Result) (string, []string) { return d.Answer(result.Params.(*P), result) }
	}
	return view
}
