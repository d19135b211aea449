package artifacts

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

const awkwardName = "results/100% ~\n.txt "

// smallArchive has one stage of one unit, whose file has the given content.
func smallArchive(t testing.TB, name string, shard []byte) string {
	s, to := must(Open(t.TempDir())), filepath.Join(t.TempDir(), name)
	defer must(s.LockShared(t.Context()))()
	unit := &Record{Recipe: []byte(`"unit"`), Files: Files{"shard": must(s.Put(shard))}}
	stage := &Record{Recipe: []byte(`"stage"`), Files: Files{"result": must(s.Put([]byte("result")))}, Units: []Key{KeyOf(unit.Recipe)}}
	must(0, s.PutRecord(unit))
	must(0, s.PutRecord(stage))
	index := Index{Spec: "spec/a.yaml", Date: time.Unix(1e9, 0).UTC(), Keys: map[string]Key{"a": KeyOf(stage.Recipe)}}
	w := must(CreateArchive(t.Context(), to, "a", index))
	defer w.Discard()
	must(0, w.Add(index.Spec, []byte("stages: {}")))
	must(0, w.Add(awkwardName, []byte("result")))
	must(0, w.AddStore(s, func(*Record) bool { return false }))
	must(w.Finish(About{Name: "a", Program: "test"}))
	return to
}

func expectError(t *testing.T, location, mention string) {
	t.Helper()
	if _, err := OpenArchive(t.Context(), location); err == nil || !strings.Contains(err.Error(), mention) {
		t.Errorf("got %v, want a refusal that names %s", err, mention)
	}
}

func TestArchiveRestoresFilesAndRecords(t *testing.T) {
	for _, name := range []string{"directory", "one.zip"} {
		a, directory, s := must(OpenArchive(t.Context(),
			smallArchive(t, name, []byte("spins")))), t.TempDir(), must(Open(t.TempDir()))
		must(0, a.Restore(directory, s, Identity{Spec: a.Spec}))
		must(0, a.Close())
		must(s.Verify())
		unit := must(s.Record(KeyOf([]byte(`"unit"`))))
		if string(must(s.Get(unit.Files["shard"]))) != "spins" ||
			string(must(os.ReadFile(filepath.Join(directory, awkwardName)))) != "result" {
			t.Errorf("%s gives other contents", name)
		}
	}
}

func TestEveryDamagedOrMissingFileIsNamed(t *testing.T) {
	root, files := smallArchive(t, "directory", []byte("spins")), 0
	must(0, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if entry.IsDir() {
			return err
		}
		path := filepath.Join(root, name)
		sound := must(os.ReadFile(path))
		must(0, os.WriteFile(path, append([]byte("!"), sound[1:]...), 0o666))
		expectError(t, root, name)
		must(0, os.Remove(path))
		expectError(t, root, name)
		files++
		return os.WriteFile(path, sound, 0o666)
	}))
	if files < 10 {
		t.Errorf("only %d files were damaged", files)
	}
	must(0, os.WriteFile(filepath.Join(root, "data/extra"), nil, 0o666))
	expectError(t, root, "data/extra")
}

func TestDamagedZipIsRefused(t *testing.T) {
	path := smallArchive(t, "one.zip", []byte("many spins"))
	sound := must(os.ReadFile(path))
	must(0, os.WriteFile(path, bytes.Replace(sound, []byte("many spins"), []byte("many spuns"), 1), 0o666))
	expectError(t, path, DigestOf([]byte("many spins")).String())
	must(0, os.WriteFile(path, sound[:len(sound)/2], 0o666))
	expectError(t, path, "cut short")
}

func TestEntriesThatLeadOutAreRefused(t *testing.T) {
	sound := must(zip.OpenReader(smallArchive(t, "one.zip", nil)))
	defer func() { _ = sound.Close() }()
	for name, mode := range map[string]fs.FileMode{"a/../../x": 0, "/x": 0, "a/link": fs.ModeSymlink, "a/bagit.txt": 0} {
		var content bytes.Buffer
		w, header, path := zip.NewWriter(&content), &zip.FileHeader{Name: name}, filepath.Join(t.TempDir(), "bad.zip")
		for _, f := range sound.File {
			must(0, w.Copy(f))
		}
		header.SetMode(mode)
		must(w.CreateHeader(header))
		must(0, w.Close())
		must(0, os.WriteFile(path, content.Bytes(), 0o666))
		expectError(t, path, filepath.Base(name))
	}
	for text, mention := range map[string]string{
		`{"format": 1, "spec": "spec/../../a"}`: "leads out", `{"format": 1, "spec": "spec/a", "folders": [".git"]}`: "leads out",
		`{"format": 2, "spec": 5}`: "newer blockspin",
	} {
		if _, err := parseIndex([]byte(text)); err == nil || !strings.Contains(err.Error(), mention) {
			t.Errorf("%s gives %v", text, err)
		}
	}
	if _, err := parseRecords([]byte(`{"files": {"../x": "` + Digest{}.String() + `"}}`)); err == nil {
		t.Error("a record may name a file outside the results")
	}
}

func TestRestoreFollowsNoLinkOutOfItsDirectory(t *testing.T) {
	a, directory, outside := must(OpenArchive(t.Context(), smallArchive(t, "directory", nil))), t.TempDir(), t.TempDir()
	must(0, os.Symlink(outside, filepath.Join(directory, ResultsDirectory)))
	if a.Restore(directory, must(Open(t.TempDir())), Identity{}) == nil || len(must(os.ReadDir(outside))) > 0 {
		t.Error("the link was followed")
	}
}

func TestRestoreKeepsAnotherResultOfTheSameRecipe(t *testing.T) {
	s, open := must(Open(t.TempDir())), func(shard string) *Archive {
		return must(OpenArchive(t.Context(), smallArchive(t, "directory", []byte(shard))))
	}
	must(0, open("ours").Restore(t.TempDir(), s, Identity{}))
	err := open("theirs").Restore(t.TempDir(), s, Identity{})
	if err == nil || must(s.Record(KeyOf([]byte(`"unit"`)))).Files["shard"] != DigestOf([]byte("ours")) {
		t.Errorf("the record was not kept: %v", err)
	}
}

func TestArchivesAreStreamed(t *testing.T) {
	content, directory := make([]byte, 16<<20), t.TempDir()
	must(0, os.WriteFile(filepath.Join(directory, "large"), content, 0o666))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	w := must(CreateArchive(t.Context(), filepath.Join(directory, "a.zip"), "a", Index{Spec: "spec/large"}))
	must(w.Copy("spec/large", filepath.Join(directory, "large"), DigestOf(content)))
	must(0, w.AddStore(must(Open(directory)), nil))
	must(w.Finish(About{}))
	a := must(OpenArchive(t.Context(), filepath.Join(directory, "a.zip")))
	must(0, a.Restore(directory, must(Open(t.TempDir())), Identity{}))
	must(0, a.Close())
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > uint64(len(content)/4) {
		t.Errorf("%d bytes were allocated for a file of %d", after.TotalAlloc-before.TotalAlloc, len(content))
	}
}

// FuzzOpenArchive checks that a changed zip is refused, or else holds the very same files.
func FuzzOpenArchive(f *testing.F) {
	path := smallArchive(f, "one.zip", []byte("spins"))
	sound, expected := must(os.ReadFile(path)), must(OpenArchive(f.Context(), path))
	must(0, expected.Close())
	for at := 0; at < len(sound); at += 97 {
		f.Add(uint(at), []byte{0xff})
	}
	f.Fuzz(func(t *testing.T, at uint, patch []byte) {
		changed := bytes.Clone(sound)
		copy(changed[at%uint(len(changed)):], patch)
		must(0, os.WriteFile(path, changed, 0o666))
		if a, err := OpenArchive(t.Context(), path); err == nil {
			if !maps.Equal(a.bag.digests, expected.bag.digests) || a.bag.extract(io.Discard, awkwardName) != nil {
				t.Error("a changed archive was accepted")
			}
			must(0, a.Close())
		}
	})
}

// FuzzArchiveLists checks that no list in an archive yields a name that leads out of a directory.
func FuzzArchiveLists(f *testing.F) {
	zero := Digest{}.String()
	for _, seed := range []string{awkwardName, "~2E~2E/x", zero + "  data/x\n", `{"format":1,"spec":"spec/a"}`, `{"files":{"/a":"` + zero + `"}}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		names, _ := parseManifest(text)
		if names == nil {
			names = Files{}
		}
		if name, err := plainName(text); err == nil {
			names[name] = Digest{}
		}
		if index, err := parseIndex([]byte(text)); err == nil {
			names[index.Spec] = Digest{}
		}
		records, _ := parseRecords([]byte(text))
		for _, record := range records {
			for name := range record.Files {
				names[strings.TrimPrefix(name, "/")] = Digest{}
			}
		}
		for name := range names {
			if !strings.HasPrefix(filepath.Join("target", name), "target"+string(filepath.Separator)) {
				t.Errorf("%q leads out", name)
			}
		}
		if name, _ := plainName(bagName(text)); isInside(text) && name != text {
			t.Errorf("%q comes back as %q", text, name)
		}
	})
}

// The rules are the MUSTs of RO-Crate 1.3 on the root, on citations and on software.
func TestCrateMeetsTheSpecification(t *testing.T) {
	for _, address := range []string{"", "https://doi.org/10.5555/1"} {
		about := About{Name: "a", RunProgram: "blockspin 1a2b3c", Citation: Link{"A paper", address}}
		var crate struct {
			Context string   `json:"@context"`
			Graph   []entity `json:"@graph"`
		}
		must(0, json.Unmarshal(about.crate(Index{Spec: "spec/a.yaml"}, &bagWriter{}), &crate))
		required := map[any][]string{
			"./": {"name", "description", "datePublished", "license", "creditText"}, "#program/1": {"name", "url", "version"},
		}
		for _, e := range crate.Graph {
			for _, property := range required[e["@id"]] {
				if value, _ := e[property].(string); value == "" {
					t.Errorf("%s has no %s", e["@id"], property)
				}
			}
			delete(required, e["@id"])
			if citation, _ := e["citation"].(entity); citation != nil && (address == "" || citation["@id"] != address) {
				t.Errorf("the citation's id is %s, for the address %q", citation["@id"], address)
			}
		}
		if crate.Context != "https://w3id.org/ro/crate/1.3/context" || len(required) > 0 {
			t.Errorf("the context is %s, and %v are missing", crate.Context, required)
		}
	}
}

// If this fails after an upgrade of the Parquet library, raise EncodingVersion, and then replace the digest.
func TestParquetBytesArePinnedToTheEncodingVersion(t *testing.T) {
	table := NewTable("name", "count", "value")
	table.Add("a", 1, 0.5)
	table.Add(nil, 2, nil)
	shard := &Shard{Layout: "{}"}
	shard.Add(1, 2, []byte{3, 4})
	actual := fmt.Sprintf("%d %.16s", EncodingVersion, DigestOf(append(must(table.Parquet()), must(shard.Parquet())...)))
	if actual != "2 2f1aa51e6b5cbe8b" {
		t.Errorf("the version and the digest are %s", actual)
	}
}
