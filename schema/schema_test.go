package schema

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

type coupling struct {
	Beta float64 `json:"beta" default:"0.4" min:"0"`
}

type source struct {
	Size   int      `json:"size" required:"" min:"2" doc:"the side"`
	Count  int      `json:"count" default:"10000"`
	Model  coupling `json:"model"`
	Method string   `json:"method" default:"noisy-bits" enum:"noisy-bits,spectral"`
	Modes  int      `json:"modes" default:"8" when:"method=spectral"`
	Label  string   `json:"label"`
	Note   string   `json:"note" key:"-"`
	Seed   int64    `json:"seed" default:"seed"`
}

type dataMetadata struct{ size int }

func (dataMetadata) DescribeOutput() string { return "data" }

func (s *source) validate(Report) dataMetadata { return dataMetadata{s.Size} }

type sink struct {
	From  Input[dataMetadata] `json:"from" required:""`
	Other Input[dataMetadata] `json:"other"`
	Span  int                 `json:"span" default:"1"`
}

func (s *sink) validate(report Report) dataMetadata {
	size := s.From.Metadata().size
	if s.Span > size {
		report("span", "exceeds %d", size)
	}
	return dataMetadata{size}
}

type summary struct {
	From Input[dataMetadata] `json:"from" over:"size"`
}

var kinds = []Kind{
	NewKind("source", "", (*source).validate, nil),
	NewKind("sink", "", (*sink).validate, nil),
	NewKind[summary, TableOutput]("summary", "", nil, nil),
}

func load(t *testing.T, text string, settings ...string) *Spec {
	t.Helper()
	spec, err := Load("s.yaml", []byte(text), settings, kinds)
	if err != nil {
		t.Fatalf("%s\n%v", text, err)
	}
	return spec
}

func last(spec *Spec) *Stage { return spec.Stages[len(spec.Stages)-1] }

func TestSpellingDoesNotChangeSettings(t *testing.T) {
	const want = `{"count":10000,"label":"no","method":"noisy-bits","model":{"beta":0.4},"modes":0,"seed":1,"size":10}`
	for _, text := range []string{
		"stages: {a: {kind: source, size: 10, label: no}}",
		"seed: 1\nstages: {b: {label: 'no', count: 1e4, size: 010, kind: source, model: {beta: 4.0e-1}, note: x}}",
		"\ufeffstages:\r\n  a:\r\n    Kind: Source # comment\r\n\r\n    SIZE: 10.0\r\n    count: 10_000\r\n    label: no\r\n    method: Noisy_Bits\r\n",
		"x-a: &a {kind: source, size: 3}\nx-b: &b {<<: *a, size: 10}\nstages: {a: {<<: [*b, *a], label: no}}",
		"# note\n%YAML 1.2\n---\nstages: {a: {kind: source, label: no, size: 10}}",
		"---\nstages: {a: {kind: source, label: no, each: {size: [10]}}}\n---\n",
	} {
		settings, _ := Settings(last(load(t, text)).Instances[0].Params)
		if actual, _ := json.Marshal(settings); string(actual) != want {
			t.Errorf("%q gives %s", text, actual)
		}
	}
}

func TestAllErrorsAreReportedWithTheirPosition(t *testing.T) {
	_, err := Load("s.yaml", []byte(`stages:
  a: {kind: source, size: 1.5, cuont: 3, modes: 2, model: {beta: 0,44}}
  b:
    kind: source
    size: 4
    size: 5
  c: {kind: sink, from: b, span: 5}
  d: {kind: sink, from: missing, span: .nan}
  e: {kind: sink, from: f}
  f: {kind: sink, from: e}
  g: {kind: sorce}
  h: {kind: source, each: {model.beta: [-1]}}
`), nil, kinds)
	const want = `s.yaml:2:27: stages.a.size: must be at least 2, not 1.5
s.yaml:2:32: stages.a: unknown field "cuont"; did you mean "count"?
s.yaml:2:42: stages.a.modes: has no effect unless method is spectral
s.yaml:2:68: stages.a.model: stray "44" after a comma; write numbers with a decimal point
s.yaml:6:5: duplicate key "size"; it is already set on line 5
s.yaml:7:34: stages.c.span: exceeds 4
s.yaml:8:25: stages.d.from: no stage is named "missing"; choose from a, b, c, d, e, f, g, h
s.yaml:8:40: stages.d.span: ".nan" is not a finite decimal number
s.yaml:9:6: stages.e: stages form a cycle: e needs f needs e
s.yaml:11:13: stages.g.kind: unknown kind "sorce"; did you mean "source"?
s.yaml:12:6: stages.h: missing field "size": the side
s.yaml:12:41: stages.h.model.beta: must be at least 0, not -1`
	if fmt.Sprint(err) != want {
		t.Errorf("got\n%v\nwant\n%s", err, want)
	}
}

func TestBadSpecsNameTheCause(t *testing.T) {
	const a = "stages: {a: {kind: source, each: {size: [4, 8]}}, "
	bomb := "a0: &a0 [x, x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, expected := range map[string]string{
		"":                        "needs stages",
		"stages:\n\ta: 1":         "2:1: this line is indented with a tab",
		"name:\u00a0a\nstages: 1": "1:6: this is a no-break space",
		"stages:\n  a:\n    kind: source\n   size: 4":                        "s.yaml:4:4: not valid YAML",
		"stages:\n  a:\n    kind: source\n     size: 4":                      "s.yaml:4:10: not valid YAML",
		"stages:\n  a: {kind: source\n  b: {}":                               "starts on line 2",
		"a: [" + strings.Repeat("1,", 3_500_000) + "]":                       "at most 500000 commas",
		a + "b: {kind: source, each: {size: {from: 4, to: 9, step: 2}}}}":    "do not lead from 4 to 9",
		a + "b: {kind: source, each: {size: {from: 4, to: 9}}}}":             "either count or step",
		a + "b: {kind: source, each: {size: {from: 4, to: 9, count: 1e9}}}}": "from 2 to 100000",
		a + "b: {kind: source, each: {size: {from: 4, to: 9, count: 3}}}}":   "6.5 is not a whole number",
		a + "b: {kind: source, each: {size: {from: a, to: 9, count: 3}}}}":   "not a finite decimal",
		a + "b: {kind: source, size: {from: 4, to: 8, count: 3}}}":           "under each",
		"stages: [":                                                  "not valid YAML",
		"a: &a [*a]":                                                 "aliases expanded",
		bomb:                                                         "aliases expanded",
		a + "}\n---\nb: 1":                                           "second YAML document",
		a + "b.c: {kind: source}}":                                   "has a dot",
		a + "b: {kind: source, size: 2.5}}":                          "not a whole number",
		a + "b: {kind: source, size: '2,5'}}":                        "has a comma",
		a + "b: {kind: source, size: [2, 4]}}":                       "under each",
		a + "b: {kind: source, size: }}":                             "has no value",
		a + "b: {kind: source, each: {size: [4, 4.0]}}}":             "size=4 twice",
		a + "b: {kind: source, size: 4, each: {sise: [4]}}}":         `did you mean "size"`,
		a + "b: {kind: sink, from: a, over: size}}":                  `unknown field "over"`,
		a + "b: {kind: sink, from: {stage: a, where: {size: 5}}}}":   "no instance with size=5",
		a + "b: {kind: sink, from: {stage: a, ignore: seed}}}":       "not among",
		a + "b: {kind: summary, from: a}, c: {kind: sink, from: b}}": "gives a table",
		a + "b: {kind: source, each: {size: 4}}, c: {kind: sink, from: a, other: b}}": "goes with size=8",
	} {
		if _, err := Load("s.yaml", []byte(text), nil, kinds); !strings.Contains(fmt.Sprint(err), expected) {
			t.Errorf("%.100q: got %v, want %q", text, err, expected)
		}
	}
}

func TestRangeEqualsItsTypedValues(t *testing.T) {
	getLabels := func(values string) (labels []string) {
		for _, in := range last(load(t, "stages: {a: {kind: source, size: 2, each: {model.beta: "+values+"}}}")).Instances {
			labels = append(labels, in.Label())
		}
		return labels
	}
	for written, typed := range map[string]string{
		"{from: 0.40, to: 0.48, count: 9}":      "[0.40, 0.41, 0.42, 0.43, 0.44, 0.45, 0.46, 0.47, 0.48]",
		"{from: 0.1, to: 0.7, step: 0.2}":       "[0.1, 0.3, 0.5, 0.7]",
		"{From: 3, to: 1, step: -1}":            "[3, 2, 1]",
		"[0, {from: 1e-3, to: 3e-3, count: 3}]": "[0, 0.001, 0.002, 0.003]",
	} {
		if actual := getLabels(written); !slices.Equal(actual, getLabels(typed)) {
			t.Errorf("%s gives %v", written, actual)
		}
	}
}

func TestInputsJoinSelectAndGather(t *testing.T) {
	const stages = `stages:
  a: {kind: source, each: {size: [4, 8], seed: [1, 2]}}
  b: {kind: source, each: {size: [4, 8]}}
  c: {kind: source, size: 6}
  d: {kind: source, size: 12}
  rows: {kind: source, each: [{size: 4, count: 9}, {size: 8, count: 5}]}
  z: `
	for stage, expected := range map[string]string{
		"{kind: sink, from: {stage: a, where: {seed: 2}}, other: b}": "z[size=4]<a[size=4,seed=2]<b[size=4] z[size=8]<a[size=8,seed=2]<b[size=8]",
		"{kind: sink, from: c, other: {stage: b, ignore: size}}":     "z[other.size=4]<c<b[size=4] z[other.size=8]<c<b[size=8]",
		"{kind: sink, from: c, each: {span: [1, 2]}}":                "z[span=1]<c z[span=2]<c",
		"{kind: sink, from: [c, d]}":                                 "z[from=c]<c z[from=d]<d",
		"{kind: summary, from: a}":                                   "z[seed=1]<a[size=4,seed=1]<a[size=8,seed=1] z[seed=2]<a[size=4,seed=2]<a[size=8,seed=2]",
		"{kind: summary, from: a, over: [size, seed]}":               "z<a[size=4,seed=1]<a[size=4,seed=2]<a[size=8,seed=1]<a[size=8,seed=2]",
		"{kind: summary, from: [c, b], over: []}":                    "z[size=4]<c<b[size=4] z[size=8]<c<b[size=8]",
		"{kind: summary, from: [rows, d]}":                           "z<rows[size=4,count=9]<rows[size=8,count=5]<d",
	} {
		var actual []string
		for _, in := range last(load(t, stages+stage)).Instances {
			label := in.Label()
			for _, need := range in.Needs() {
				label += "<" + need.Label()
			}
			actual = append(actual, label)
		}
		if strings.Join(actual, " ") != expected {
			t.Errorf("%s gives %v", stage, actual)
		}
	}
}

func TestReferenceIsCheckedWhenItsValueArrives(t *testing.T) {
	spec := load(t, "stages: {b: {kind: source, size: {from: a, column: n}}, a: {kind: source, size: 4}}")
	in := last(spec).Instances[0]
	if in.Params != nil || in.Needs()[0].Label() != "a" {
		t.Fatal("b must wait for a")
	}
	if err := in.Settle([]float64{1}); !strings.Contains(fmt.Sprint(err), "s.yaml:1:34: stages.b.size: must be at least 2") {
		t.Errorf("got %v", err)
	}
	if err := in.Settle([]float64{6}); err != nil || in.Params.(*source).Size != 6 {
		t.Errorf("got %v, %v", in.Params, err)
	}
}

func TestSettingsOverrideFields(t *testing.T) {
	const text = "stages: {a: {kind: source, each: {size: [4]}}}"
	actual := last(load(t, text, "seed=7", "stages.a.model.beta=0.5",
		"stages.a.each.size=[6]")).Instances[0].Params.(*source)
	if actual.Seed != 7 || actual.Model.Beta != 0.5 || actual.Size != 6 {
		t.Errorf("got %+v", actual)
	}
	for _, setting := range []string{"seed", "stages.b.size=4", "stages.a.size=6", "stages.a.kind.x=1", "stages.a.sise=2"} {
		if _, err := Load("s.yaml", []byte(text), []string{setting}, kinds); !strings.HasPrefix(fmt.Sprint(err), "--set "+setting) {
			t.Errorf("%s: got %v", setting, err)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add("seed: 2\nstages:\n  a: &a {kind: source, each: {size: [4, 8], model.beta: {from: 1, to: 2, count: 3}}}\n  b: {<<: *a, each: [{size: 4}]}\n"+
		"  c: {kind: sink, from: [a, {stage: b, where: {size: 4}, ignore: []}], span: {from: a, column: x}}\n"+
		"  d: {kind: summary, from: c, over: size}\n", "stages.c.span=1")
	f.Fuzz(func(t *testing.T, text, setting string) {
		if spec, err := Load("s.yaml", []byte(text), []string{setting}, kinds); (spec == nil) == (err == nil) {
			t.Errorf("got both or neither of a spec and an error: %v", err)
		}
	})
}
