package schema

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/github/go-spdx/v2/spdxexp/spdxlicenses"
)

// Credit is what the report and an archive say of a spec's makers. None of it enters a key.
type Credit struct {
	Authors  []Author `json:"authors" short:"name" doc:"who made the experiment; a name alone will do for each"`
	License  string   `json:"license" doc:"the licence of the results, as an SPDX identifier such as CC-BY-4.0 or as a web address"`
	Citation Citation `json:"citation" short:"text" doc:"the publication to cite; its text alone will do"`
}

// Author is a person.
type Author struct {
	Name        string `json:"name" required:"" doc:"the full name"`
	ORCID       string `json:"orcid" doc:"the ORCID iD"`
	Affiliation string `json:"affiliation" doc:"the institution"`
}

// Citation is a publication.
type Citation struct {
	Text string `json:"text" doc:"the reference as it should be printed"`
	DOI  string `json:"doi" doc:"its DOI"`
}

const (
	orcidSite = "https://orcid.org/"
	doiSite   = "https://doi.org/"
)

var (
	orcidForm = compileLazily(`^(\d{4}-){3}\d{3}[\dX]$`)
	doiForm   = compileLazily(`^10\.[\d.]+/\S+$`)
	webForm   = compileLazily(`^https?://[^\s<>"]+$`)
)

// Check implements Checker.
func (c *Credit) Check(report Report) {
	if c.License != "" && !webForm().MatchString(c.License) {
		// SPDX identifiers match in any letter case, and deprecated ones stay valid.
		identifiers := slices.Concat(spdxlicenses.GetLicenses(), spdxlicenses.GetDeprecated())
		if i := slices.IndexFunc(identifiers, func(id string) bool { return strings.EqualFold(id, c.License) }); i >= 0 {
			c.License = identifiers[i]
		} else if nearest := findNearest(c.License, identifiers); nearest != "" {
			report("license", "%q is not an SPDX identifier; did you mean %q?", c.License, nearest)
		} else {
			report("license", "%q is neither an SPDX identifier, such as CC-BY-4.0, nor a web address", c.License)
		}
	}
	seen := map[string]bool{}
	for i, author := range c.Authors {
		if seen[author.ORCID] {
			report(fmt.Sprintf("authors[%d].orcid", i), "an earlier author has the same")
		}
		seen[author.ORCID] = author.ORCID != ""
	}
}

// LicenseAddress is empty without a licence.
func (c Credit) LicenseAddress() string {
	if c.License != "" && !webForm().MatchString(c.License) {
		return "https://spdx.org/licenses/" + c.License
	}
	return c.License
}

// Check implements Checker.
func (a *Author) Check(report Report) {
	if strings.TrimSpace(a.Name) == "" {
		report("name", "is empty")
	}
	if a.ORCID = strings.TrimPrefix(a.ORCID, orcidSite); a.ORCID != "" && !isORCID(a.ORCID) {
		report("orcid", "%q is not an ORCID iD: four groups of four digits, the last of which checks the rest", a.ORCID)
	}
}

// isORCID includes the check digit of ISO 7064 MOD 11-2, so that a slip credits no stranger.
func isORCID(id string) bool {
	if !orcidForm().MatchString(id) {
		return false
	}
	total := 0
	for _, digit := range strings.ReplaceAll(id[:len(id)-1], "-", "") {
		total = (total + int(digit-'0')) * 2
	}
	return id[len(id)-1] == "0123456789X"[(12-total%11)%11]
}

// Address is empty without an ORCID.
func (a Author) Address() string { return buildURL(orcidSite, a.ORCID) }

// Check implements Checker.
func (c *Citation) Check(report Report) {
	if c.DOI = strings.TrimPrefix(c.DOI, doiSite); c.DOI != "" && !doiForm().MatchString(c.DOI) {
		report("doi", "%q is not a DOI, which starts as in 10.1103/", c.DOI)
	}
	if c.Text == "" && c.DOI != "" {
		c.Text = "doi:" + c.DOI
	}
}

// Address is empty without a DOI.
func (c Citation) Address() string { return buildURL(doiSite, c.DOI) }

func buildURL(site, id string) string {
	if id == "" {
		return ""
	}
	return site + (&url.URL{Path: id}).EscapedPath()
}
