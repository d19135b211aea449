package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"blockspin/artifacts"
	"blockspin/schema"
)

// ArchiveSummary counts what an archive holds, and the units' files that it leaves out.
type ArchiveSummary struct {
	artifacts.FileCount
	Omitted int
}

// Archive writes a plan in which every instance is cached to a directory or a zip. The results come
// from the store and not from the results directory, which gives only the run record. The units of the
// kinds that omit accepts go without their files.
func (r *Run) Archive(to string, present Presenter, omit func(Kind) bool) (ArchiveSummary, error) {
	index, sources, inputs := artifacts.Index{Overrides: r.Spec.Overrides, Keys: map[string]artifacts.Key{}}, []schema.Path{}, artifacts.Files{}
	for _, o := range r.Outcomes {
		if o.Status != Skipped {
			index.Keys[o.Label()] = o.Key
		}
		sources = append(sources, o.listSources()...)
		maps.Copy(inputs, o.sources)
	}
	if i := slices.IndexFunc(sources, func(p schema.Path) bool { return filepath.IsAbs(string(p)) }); i >= 0 {
		return ArchiveSummary{}, fmt.Errorf("%s would not be found on another machine; write it relative to the spec",
			sources[i])
	}
	slices.Sort(sources)
	home := r.getArchivedSpecDirectory(sources)
	for _, source := range slices.Compact(sources) {
		if info, err := os.Stat(filepath.Join(r.Spec.Directory(), string(source))); err == nil && info.IsDir() {
			index.Directories = append(index.Directories, path.Join(home, string(source)))
		}
	}
	record := r.loadRunRecord()
	index.Spec = path.Join(home, filepath.Base(r.Spec.File))
	index.Date, _ = time.Parse(time.RFC3339, record.Started) // loadRunRecord has made sure
	w, err := artifacts.CreateArchive(r.ctx, to, escapeName(r.Spec.Name), index)
	if err != nil {
		return ArchiveSummary{}, err
	}
	defer w.Discard()
	if err = r.archiveInputs(w, index.Spec, inputs); err == nil {
		err = r.archiveResults(w, record, index.Date, present)
	}
	if err == nil {
		err = w.AddStore(r.Store, func(unit *artifacts.Record) bool {
			var header recipe
			return json.Unmarshal(unit.Recipe, &header) == nil && slices.ContainsFunc(r.Kinds, func(k Kind) bool { return k.Name == header.Kind && omit(k) })
		})
	}
	if err != nil {
		return ArchiveSummary{}, err
	}
	tally, err := w.Finish(r.describeArchive(record))
	return ArchiveSummary{tally, w.Omitted}, err
}

// getArchivedSpecDirectory is the spec's directory in the archive: as deep as its paths climb, and under the real
// names, since such a path may come down again.
func (r *Run) getArchivedSpecDirectory(sources []schema.Path) string {
	depth := 0
	for _, source := range sources {
		steps := append(strings.Split(string(source), "/"), "")
		depth = max(depth, slices.IndexFunc(steps, func(step string) bool { return step != ".." }))
	}
	directory, _ := filepath.Abs(r.Spec.Directory())
	names := append(slices.Repeat([]string{"_"}, depth), strings.Split(filepath.ToSlash(directory), "/")[1:]...)
	return path.Join(append([]string{artifacts.SpecDirectory}, names[len(names)-depth:]...)...)
}

func (r *Run) archiveInputs(w *artifacts.ArchiveWriter, spec string, inputs artifacts.Files) error {
	added := map[string]bool{spec: true}
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		if to := path.Join(path.Dir(spec), name); !added[to] {
			added[to] = true
			if _, err := w.Copy(to, filepath.Join(r.Spec.Directory(), name), inputs[name]); err != nil {
				return err
			}
		}
	}
	return w.Add(spec, r.Spec.Source)
}

// loadRunRecord is the results directory's run record if it is of these very results. Otherwise it says
// only what the store knows.
func (r *Run) loadRunRecord() (last Record) {
	file := filepath.Join(r.Out, escapeName(r.Spec.Name), RecordName)
	text, err := os.ReadFile(file)
	if err == nil {
		err = json.Unmarshal(text, &last)
	}
	_, undated := time.Parse(time.RFC3339, last.Started)
	if errors.Join(err, undated) == nil && slices.Equal(last.Overrides, r.Spec.Overrides) && slices.EqualFunc(last.Stages, r.Outcomes, func(report Report, o *Outcome) bool {
		return report.Instance == o.Label() && (o.Tolerated || report.Digest != nil && *report.Digest == o.digest)
	}) {
		return last
	}
	r.Log.Warn().Msgf("%s is missing or of another run, so the archive's run record has no machine and no durations; name the run's directory with --out", file)
	var newest time.Time
	for _, o := range r.Outcomes {
		if info, err := os.Stat(r.Store.RecordPath(o.Key)); err == nil && info.ModTime().After(newest) {
			newest = info.ModTime()
		}
	}
	last = r.buildRunRecord(newest, 0)
	last.Machine = Machine{Program: r.Program}
	if slices.ContainsFunc(r.Outcomes, func(o *Outcome) bool { return o.Outdated }) {
		last.Program = "blockspin of an unknown earlier version"
	}
	return last
}

// archiveResults writes a results directory with its manifest. Restored files get the archive's date, so
// that the next run finds them untouched and keeps the run record.
func (r *Run) archiveResults(w *artifacts.ArchiveWriter, record Record, date time.Time, present Presenter) error {
	root, signatures := path.Join(artifacts.ResultsDirectory, escapeName(r.Spec.Name)), r.hashSections()
	signatures[reportSection] = r.hashReportInputs()
	all := manifest{manifestFormat, map[string]manifestSection{}}
	add := func(name string, stored artifacts.Files, build func() (Contents, error)) error {
		contents, err := build()
		if err != nil {
			return err
		}
		files := map[string]writtenFile{}
		for _, file := range slices.Sorted(maps.Keys(stored)) {
			size, err := w.Copy(path.Join(root, file), r.Store.Path(stored[file]), stored[file])
			if err != nil {
				return err
			}
			files[file] = writtenFile{stored[file], size, date.UnixNano()}
			delete(contents, file)
		}
		for _, file := range slices.Sorted(maps.Keys(contents)) {
			if err := w.Add(path.Join(root, file), contents[file]); err != nil {
				return err
			}
			files[file] = writtenFile{artifacts.DigestOf(contents[file]), int64(len(contents[file])), date.UnixNano()}
		}
		all.Parts[name] = manifestSection{signatures[name], files}
		return nil
	}
	for _, stage := range r.Spec.Stages {
		if err := add(stage.Name, r.listStoredFiles(stage),
			func() (Contents, error) { return r.encodeTables(stage) }); err != nil {
			return fmt.Errorf("%s: %w", stage.Name, err)
		}
	}
	err := errors.Join(add(recordSection, nil, func() (Contents, error) { return r.encodeRunRecord(record) }),
		add(reportSection, nil, func() (Contents, error) { return present(r) }))
	text, _ := json.Marshal(all) // plain data
	return errors.Join(err, w.Add(path.Join(root, manifestName), text))
}

func (r *Run) describeArchive(record Record) artifacts.About {
	s := r.Spec
	about := artifacts.About{
		Name: s.Name, Description: strings.TrimSpace(s.Description), Program: r.Program, RunProgram: record.Program,
		License: artifacts.Link{Name: s.License, Address: s.LicenseAddress()}, Citation: artifacts.Link{Name: s.Citation.Text, Address: s.Citation.Address()},
	}
	for _, author := range s.Authors {
		about.Authors = append(about.Authors,
			artifacts.Author{Name: author.Name, Address: author.Address(), Affiliation: author.Affiliation})
	}
	return about
}
