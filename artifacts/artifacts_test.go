package artifacts

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newStore(t testing.TB) *Store {
	s := must(Open(t.TempDir()))
	t.Cleanup(must(s.LockShared(t.Context())))
	return s
}

func TestDirectoryWithOtherThingsIsNotTakenForAStore(t *testing.T) {
	root := t.TempDir()
	if err := os.MkdirAll(filepath.Join(root, "tmp", "thesis"), 0o777); err != nil {
		t.Fatal(err)
	}
	if _, err := must(Open(root)).LockShared(t.Context()); err == nil {
		t.Error("gc would empty its directory tmp")
	}
}

func TestEveryFlippedBitIsFound(t *testing.T) {
	s := newStore(t)
	d := must(s.Put([]byte("abc")))
	if !strings.HasPrefix(d.String(), "ba7816bf8f01cfea") { // FIPS 180 example
		t.Errorf("digest %s", d)
	}
	record := &Record{Recipe: []byte(`{"a":1}`), Files: Files{"f": d}}
	if err := s.PutRecord(record); err != nil || !reflect.DeepEqual(must(s.Record(KeyOf(record.Recipe))), record) {
		t.Fatalf("the record did not come back: %v", err)
	}
	for path, read := range map[string]func() error{
		s.Path(d):                                func() error { _, err := s.Get(d); return err },
		s.path(records, DigestOf(record.Recipe)): func() error { _, err := s.Record(KeyOf(record.Recipe)); return err },
	} {
		whole := must(os.ReadFile(path))
		for i := range whole {
			damaged := bytes.Clone(whole)
			damaged[i] ^= 0x10
			if err := errors.Join(os.Remove(path), os.WriteFile(path, damaged, 0o666), read()); !errors.Is(err, ErrLost) {
				t.Fatalf("%s, byte %d: %v", path, i, err)
			}
		}
	}
	if must(s.Put([]byte("abc"))); string(must(s.Get(d))) != "abc" {
		t.Error("Put must mend a damaged file")
	}
}

func TestNewerStoreIsRefused(t *testing.T) {
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, "format"), []byte("blockspin store 2\n"), 0o444); err != nil {
		t.Fatal(err)
	}
	if _, err := Open(root); err == nil {
		t.Error("opened")
	}
}

func TestTableFormats(t *testing.T) {
	table := NewTable("name", "n", "x", "empty")
	table.Add("=1+1", 3, -0.5)
	table.Add("a,\"b\"", nil, math.NaN(), "")
	for _, expected := range []*Table{table, NewTable("none")} {
		if actual := must(ReadTable(must(expected.Parquet()))); !reflect.DeepEqual(actual, expected) {
			t.Errorf("got %v, want %v", actual, expected)
		}
	}
	if actual := string(table.CSV()); actual != "name,n,x,empty\n'=1+1,3,-0.5,\n\"a,\"\"b\"\"\",,,\n" {
		t.Errorf("got %q", actual)
	}
	if actual := string(table.JSON()); !strings.Contains(actual, `{"name": "a,\"b\"", "n": null, "x": null, "empty": null}`) {
		t.Errorf("got %s", actual)
	}
}

func TestShardOfManyPagesComesBackWhole(t *testing.T) {
	shard, random := &Shard{Layout: "{}"}, rand.NewChaCha8([32]byte{})
	for i := range int32(5000) {
		spins := make([]byte, 1001)
		must(random.Read(spins))
		shard.Chain, shard.Sweep, shard.Spins = append(shard.Chain, i), append(shard.Sweep, int64(i)<<32), append(shard.Spins, spins)
	}
	content := must(shard.Parquet())
	if !reflect.DeepEqual(must(ReadShard(content)), shard) || !bytes.Equal(content, must(shard.Parquet())) {
		t.Error("the shard changed")
	}
}

func TestSafetensorsLayout(t *testing.T) {
	content := must(Tensors{"w": NewTensor([]float32{1, -2}, 1, 2)}.Safetensors("test 1", 7))
	const header = `{"__metadata__":{"blockspin.about":"7","blockspin.format":"test 1"},"w":{"dtype":"F32","shape":[1,2],"data_offsets":[0,8]}}     `
	if expected := "\x80\x00\x00\x00\x00\x00\x00\x00" + header + "\x00\x00\x80\x3f\x00\x00\x00\xc0"; string(content) != expected {
		t.Errorf("got %q", content)
	}
	about, values := 0, make([]float32, 2)
	if err := Fill(values, must(ReadSafetensors(content, "test 1", &about)), "w"); err != nil || about != 7 || values[1] != -2 {
		t.Errorf("got %v, %v, %v", about, values, err)
	}
	if _, err := ReadSafetensors(content, "test 2", &about); err == nil {
		t.Error("read another format")
	}
}

func FuzzReadSafetensors(f *testing.F) {
	f.Add(must(Tensors{"w": NewTensor([]float32{1, -2})}.Safetensors("test 1", 7)))
	f.Fuzz(func(t *testing.T, content []byte) {
		tensors, _ := ReadSafetensors(content, "test 1", new(any))
		if Fill(make([]float32, 2), tensors, "w") == nil && len(content) < 16 {
			t.Error("read more than the file holds")
		}
	})
}

// Parquet is parsed only after its digest is checked, so what must stand any bytes is these readers.
func FuzzStoreReaders(f *testing.F) {
	f.Add([]byte(`{"recipe":{},"files":{"a":"`+DigestOf(nil).String()+`"},"units":[],"keys":{},"unfinished":"2027-01-02T00:00:00Z"}`), true)
	f.Add([]byte("null"), true)
	s := newStore(f)
	f.Fuzz(func(t *testing.T, content []byte, sealed bool) {
		if sealed {
			content = appendChecksum(content)
		}
		for _, directory := range []string{objects, records, experiments, checkpoints} {
			if err := s.Export(s.path(directory, Digest{}), s.root, content); err != nil {
				t.Fatal(err)
			}
		}
		_, _ = s.Checkpoint(Key{})
		_, _ = s.FindGarbage(func(Identity) bool { return false })
		if _, err := s.Verify(); err == nil {
			t.Error("an object under a wrong name passed")
		}
	})
}
