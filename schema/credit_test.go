package schema

import (
	"strings"
	"testing"
)

const oneStage = "\nstages: {a: {kind: source, size: 2}}"

func TestCreditTakesShortForms(t *testing.T) {
	spec := load(t, "authors: [A, {name: B, orcid: 'https://orcid.org/0000-0002-1694-233X'}]\nlicense: mit\ncitation: a paper"+oneStage)
	if len(spec.Authors) != 2 || spec.Authors[0].Name != "A" || spec.Authors[1].Address() != "https://orcid.org/0000-0002-1694-233X" ||
		spec.LicenseAddress() != "https://spdx.org/licenses/MIT" || spec.Citation.Text != "a paper" {
		t.Errorf("got %+v", spec.Credit)
	}
}

func TestBadCreditIsRefused(t *testing.T) {
	for text, expected := range map[string]string{
		"authors: {name: A, orcid: 0000-0002-1825-0098}":                                          "not an ORCID",
		"authors: [{name: A, orcid: 0000-0002-1825-0097}, {name: B, orcid: 0000-0002-1825-0097}]": "an earlier author",
		"authors: {affiliation: A}":                                                               "name",
		"license: 'javascript:print()'":                                                           "neither an SPDX identifier",
		"license: CC-BY":                                                                          "neither an SPDX identifier",
		"license: CC-BY-4":                                                                        `did you mean "CC-BY-`,
		"license: proprietary":                                                                    "neither an SPDX identifier",
		"citation: {doi: 11.5555/1}":                                                              "not a DOI",
	} {
		if _, err := Load("s.yaml", []byte(text+oneStage), nil, kinds); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}
