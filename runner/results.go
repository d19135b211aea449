package runner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"blockspin/artifacts"
	"blockspin/schema"
)

// RecordName is the run record's file in a results directory.
const RecordName = "run.json"

// Record describes the last run that changed a results directory.
type Record struct {
	Format    int      `json:"format"`
	Name      string   `json:"name"`
	Overrides []string `json:"overrides,omitempty"`
	Machine
	Started string   `json:"started"`
	Seconds float64  `json:"seconds"`
	Stages  []Report `json:"stages"`
}

// Machine says where a run took place. None of it enters a key.
type Machine struct {
	Program  string `json:"program"`
	Platform string `json:"platform"`
	Host     string `json:"host"`
	Kernels  string `json:"kernels"`
	Jobs     int    `json:"jobs"`
}

// Report is an instance's line in run --json and in the run record.
type Report struct {
	Stage    string            `json:"stage"`
	Instance string            `json:"instance"`
	Axes     map[string]any    `json:"axes,omitempty"`
	Status   Status            `json:"status"`
	Digest   *artifacts.Digest `json:"digest"`
	Seconds  float64           `json:"seconds"`
	Device   string            `json:"device,omitempty"`
	Reason   string            `json:"reason,omitempty"`
	Recipe   json.RawMessage   `json:"recipe,omitempty"`
}

// Report describes the outcome, without its recipe.
func (o *Outcome) Report() Report {
	report := Report{Stage: o.Stage.Name, Instance: o.Label(), Axes: map[string]any{}, Status: o.Status, Reason: o.Reason}
	report.Seconds, report.Device = roundSeconds(o.Elapsed), o.Device
	for _, axis := range o.Axes {
		report.Axes[axis.Name] = axis.Value
	}
	if o.Finished() {
		report.Digest = &o.digest
	} else if o.Err != nil {
		report.Reason = o.Err.Error()
	}
	return report
}

// updateResults holds the results directory's lock while edit brings its parts up to date.
func (r *Run) updateResults(edit func(f *resultsWriter) error) error {
	r.Directory = filepath.Join(r.Out, escapeName(r.Spec.Name))
	absolute, _ := filepath.Abs(r.Directory)
	unlock, err := r.Store.Lock(context.Background(), artifacts.KeyOf([]byte(absolute)), func(wait func() error) error { return wait() })
	if err != nil {
		return err
	}
	defer unlock()
	f := r.newResultsWriter(r.Directory)
	r.written = f.manifest
	return errors.Join(edit(f), f.close())
}

// writeResults makes the results directory a readable copy of the run's results. Stages that the run
// did not visit keep their files.
func (r *Run) writeResults() error {
	return r.updateResults(func(f *resultsWriter) (err error) {
		signatures, present := r.hashSections(), map[string]bool{recordSection: true, reportSection: true}
		for _, stage := range r.Spec.Stages {
			present[stage.Name] = true
			if signature, visited := signatures[stage.Name]; visited {
				err = errors.Join(err, f.update(stage.Name, signature, r.listStoredFiles(stage),
					func() (Contents, error) { return r.encodeTables(stage) }))
			}
		}
		for name := range f.Parts {
			if !present[name] && !r.mayExpandInto(name) {
				err = errors.Join(err, f.update(name, artifacts.Digest{}, nil, func() (Contents, error) { return nil, nil }))
			}
		}
		if slices.ContainsFunc(r.Outcomes, func(o *Outcome) bool { return o.Status != Cached }) {
			f.Parts[recordSection] = manifestSection{Files: f.Parts[recordSection].Files}
		}
		return errors.Join(err, f.update(recordSection, signatures[recordSection], nil, func() (Contents, error) {
			return r.encodeRunRecord(r.buildRunRecord(r.started, time.Since(r.started)))
		}))
	})
}

// hashSections has those of the stages that the run visited, and of its record.
func (r *Run) hashSections() map[string]artifacts.Digest {
	all, whole := map[string]artifacts.Digest{}, fmt.Append(slices.Clip(r.Spec.Source), r.Spec.Overrides)
	for _, stage := range r.Spec.Stages {
		if slices.ContainsFunc(stage.Instances, func(in *schema.Instance) bool { return r.outcomes[in] != nil }) {
			signature := r.hashStageResults(stage)
			all[stage.Name], whole = signature, append(whole, signature[:]...)
		}
	}
	all[recordSection] = artifacts.DigestOf(whole)
	return all
}

// hashStageResults changes whenever a stage's files under results/ would.
func (r *Run) hashStageResults(stage *schema.Stage) artifacts.Digest {
	var text []byte
	for _, o := range r.listFinished(stage.Instances) {
		text = append(append(text, o.Label()...), o.digest[:]...)
		if o.kind.annotate != nil {
			params, _ := json.Marshal(o.Params) // as for its key
			text = append(text, params...)
		}
	}
	return artifacts.DigestOf(text)
}

// encodeTables has each of a stage's tables, over all of its instances.
func (r *Run) encodeTables(stage *schema.Stage) (Contents, error) {
	contents := Contents{}
	for _, name := range r.TableNames(stage) {
		table, err := r.Table(stage, name)
		if err != nil {
			return nil, err
		}
		contents[StageFile(stage, name+".csv")] = table.CSV()
		if contents[StageFile(stage, name+".parquet")], err = table.Parquet(); err != nil {
			return nil, err
		}
	}
	return contents, nil
}

// listStoredFiles are the files that go from the store to the results directory as they are. They take the
// place of a table's file of the same name.
func (r *Run) listStoredFiles(stage *schema.Stage) artifacts.Files {
	files := artifacts.Files{}
	for _, o := range r.listFinished(stage.Instances) {
		for name, digest := range o.Files {
			if _, isTable := parseTableFileName(name); !isTable {
				files[getInstanceFile(o.Instance, name)] = digest
			}
		}
	}
	return files
}

func (r *Run) buildRunRecord(started time.Time, took time.Duration) Record {
	record := Record{
		Format: 1, Name: r.Spec.Name, Overrides: r.Spec.Overrides, Machine: r.Machine,
		Started: started.UTC().Format(time.RFC3339), Seconds: roundSeconds(took),
	}
	for _, o := range r.Outcomes {
		report := o.Report()
		report.Recipe = o.recipe
		record.Stages = append(record.Stages, report)
	}
	return record
}

func (r *Run) encodeRunRecord(record Record) (Contents, error) {
	text, err := json.MarshalIndent(record, "", " ")
	return Contents{"spec.yaml": r.Spec.Source, RecordName: text}, err
}

func roundSeconds(d time.Duration) float64 { return float64(d.Milliseconds()) / 1000 }
