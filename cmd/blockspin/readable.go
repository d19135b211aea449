package main

import (
	"bytes"
	"strings"
	"text/tabwriter"

	"blockspin/artifacts"
	"blockspin/stages/report"
)

// formatTable lays a table out for a terminal.
func formatTable(table *artifacts.Table) []byte {
	var out bytes.Buffer
	aligned := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, line := range report.Readable(table) {
		texts := make([]string, len(line))
		for i, cell := range line {
			texts[i] = cell.Text
		}
		_, _ = aligned.Write([]byte(strings.Join(texts, "\t") + "\n")) // a buffer takes every write
	}
	_ = aligned.Flush()
	var trimmed []byte
	for line := range bytes.Lines(out.Bytes()) {
		trimmed = append(append(trimmed, bytes.TrimRight(line, " \n")...), '\n')
	}
	return trimmed
}
