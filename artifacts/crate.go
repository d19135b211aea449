package artifacts

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
)

const (
	crateFile    = "ro-crate-metadata.json"
	crateVersion = "https://w3id.org/ro/crate/1.3"
	noLicense    = "No licence was given, so all rights are reserved."
)

// About is what an archive tells its readers. Links are whole addresses, or empty.
type About struct {
	Name, Description string
	Authors           []Author
	License, Citation Link
	// Program made the archive, and RunProgram computed its results. Each is a name, a space and a version.
	Program, RunProgram string
}

// Link is a name, and where to find what it names.
type Link struct{ Name, Address string }

// Author is a person, whose address is an ORCID.
type Author struct {
	Link
	Affiliation string
}

type entity = map[string]any

// The system's own table of media types differs from machine to machine.
var mediaTypes = map[string]string{
	".csv": "text/csv", ".html": "text/html", ".json": "application/json", ".md": "text/markdown",
	".parquet": "application/vnd.apache.parquet", ".pdf": "application/pdf", ".png": "image/png",
	".svg": "image/svg+xml", ".tex": "text/x-tex", ".txt": "text/plain", ".yaml": "application/yaml",
}

// fileID is a file's name as a relative address.
func fileID(name string) string { return (&url.URL{Path: bagName(name)}).String() }

// crate is the RO-Crate metadata. The store is one part, since its files mean nothing one by one.
func (about About) crate(index Index, bag *bagWriter) []byte {
	root := entity{
		"@id": "./", "@type": "Dataset", "name": about.Name, "datePublished": index.Date.Format(time.RFC3339), "license": noLicense,
		"description": cmp.Or(about.Description, "The results of the blockspin experiment "+about.Name+"."),
	}
	graph := []entity{{"@id": crateFile, "@type": "CreativeWork", "conformsTo": entity{"@id": crateVersion}, "about": entity{"@id": "./"}}, root}
	described := map[string]bool{}
	add := func(id, kind, name string, more entity) entity {
		if !described[id] {
			e := entity{"@id": id, "@type": kind, "name": name}
			maps.Copy(e, more)
			described[id], graph = true, append(graph, e)
		}
		return entity{"@id": id}
	}
	var authors []entity
	for i, author := range about.Authors {
		person := entity{}
		if author.Affiliation != "" {
			person["affiliation"] = add("#"+url.PathEscape(author.Affiliation), "Organization", author.Affiliation, nil)
		}
		authors = append(authors, add(cmp.Or(author.Address, fmt.Sprint("#author/", i+1)), "Person", author.Name, person))
		root["author"] = authors
	}
	if about.License.Name != "" {
		root["license"] = add(about.License.Address, "CreativeWork", about.License.Name, entity{
			"description": "The licence " + about.License.Name + ", whose text is at " + about.License.Address,
		})
	}
	// The id of a citation must be a URL, so a reference without one is only text.
	if about.Citation.Name != "" {
		root["creditText"] = about.Citation.Name
	}
	if about.Citation.Address != "" {
		root["citation"] = add(about.Citation.Address, "ScholarlyArticle", about.Citation.Name, nil)
	}
	parts := []entity{add(storeDirectory+"/", "Dataset",
		"Records of all results, with corpora and checkpoints by their SHA-256", nil)}
	results := []entity{}
	for _, name := range slices.Sorted(maps.Keys(bag.digests)) {
		if isUnder(storeDirectory, name) {
			continue
		}
		file := add(fileID(name), "File", path.Base(name), entity{
			"contentSize": fmt.Sprint(bag.sizes[name]), "encodingFormat": cmp.Or(mediaTypes[strings.ToLower(path.Ext(name))], "application/octet-stream"),
		})
		if parts = append(parts, file); isUnder(ResultsDirectory, name) {
			results = append(results, file)
		}
	}
	root["hasPart"] = parts
	// Software must have a url. The program has no site, so that is the README, which says what it is and how to use it.
	programName, programVersion, _ := strings.Cut(about.RunProgram, " ")
	program := add("#program/1", "SoftwareApplication", programName, entity{"version": programVersion, "url": readmeFile})
	root["mentions"] = add("#run/1", "CreateAction", "The run of "+about.Name, entity{
		"instrument": program, "object": entity{"@id": fileID(index.Spec)}, "result": results,
	})
	text, _ := json.MarshalIndent(entity{"@context": crateVersion + "/context", "@graph": graph}, "", " ") // plain data
	return text
}
