package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"blockspin/artifacts"
	"blockspin/runner"
)

func diffCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "diff RESULTS RESULTS",
		Short: "Compare two results directories by their parameters and results",
		Args:  withUsage(cobra.ExactArgs(2)),
		RunE: func(command *cobra.Command, args []string) error {
			var runs [2]runner.Record
			for i, directory := range args {
				text, err := os.ReadFile(filepath.Join(directory, runner.RecordName))
				if err == nil {
					err = json.Unmarshal(text, &runs[i])
				}
				if err != nil {
					return fmt.Errorf("%s is not a results directory: %w", directory, err)
				}
			}
			text := compareRuns(args, runs)
			if text == "" {
				text = "the two have the same parameters and results\n"
			}
			_, err := fmt.Fprint(command.OutOrStdout(), text)
			return markFailure(err)
		},
	}
}

func compareRuns(directories []string, runs [2]runner.Record) string {
	var out strings.Builder
	var stages []string
	reports, changed := [2]map[string]runner.Report{{}, {}}, map[string][]string{}
	for side, run := range runs {
		for _, report := range run.Stages {
			reports[side][report.Instance] = report
		}
	}
	for side, run := range runs {
		for _, report := range run.Stages {
			var notes []string
			other, shared := reports[1-side][report.Instance]
			if !shared {
				notes = []string{"only in " + directories[side]}
			} else if side == 0 {
				notes = runner.DiffRecipes(report.Recipe, other.Recipe)
				if fmt.Sprint(report.Digest) != fmt.Sprint(other.Digest) {
					notes = append(notes, "the results differ")
				}
			}
			if notes == nil {
				continue
			}
			if changed[report.Stage] == nil {
				stages = append(stages, report.Stage)
			}
			changed[report.Stage] = append(changed[report.Stage], report.Instance+": "+strings.Join(notes, "; "))
		}
	}
	for _, stage := range stages {
		fmt.Fprintf(&out, "%s\n%s\n", strings.Join(changed[stage], "\n"), compareTables(directories, stage))
	}
	return out.String()
}

// compareTables lists the rows that only one side has, the first's marked - and the second's +.
func compareTables(directories []string, stage string) []byte {
	tables, rows := [2]*artifacts.Table{{}, {}}, [2]map[string]bool{{}, {}}
	for side, directory := range directories {
		if table, err := runner.ExportedTable(directory, stage); err == nil {
			tables[side] = table
		}
		for _, row := range tables[side].Rows {
			rows[side][fmt.Sprint(row)] = true
		}
	}
	both := artifacts.NewTable("")
	for side, table := range tables {
		table.Rows = slices.DeleteFunc(table.Rows, func(row []any) bool { return rows[1-side][fmt.Sprint(row)] })
		table.AddColumn("", func(int) any { return "-+"[side : side+1] })
		both.Append(table)
	}
	if len(both.Rows) == 0 {
		return nil
	}
	return formatTable(both)
}
