package artifacts

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
)

// Command is the shell line that runs the restored spec.
func (index Index) Command() string {
	words := []string{"blockspin", "run", index.Spec}
	for _, setting := range index.Overrides {
		words = append(words, "--set", setting)
	}
	return shellescape.QuoteCommand(words)
}

// plainMarkdown keeps the user's text one paragraph of text.
func plainMarkdown(text string) string {
	markup := regexp.MustCompile("[\\\\`*_<>&|~#$!\\[\\]]|^[-+=]")
	return markup.ReplaceAllString(strings.Join(strings.Fields(text), " "), `\$0`)
}

func (l Link) markdown() string {
	if l.Address == "" || l.Address == l.Name {
		return plainMarkdown(l.Name)
	}
	return plainMarkdown(l.Name + " (" + l.Address + ")")
}

const readmeGuide = `
| path | holds |
| --- | --- |
| ´results/´ | start with ´report.html´. Tables are CSV, Parquet and LaTeX, figures SVG and PDF, and trained networks safetensors. ´run.json´ is the run record |
| ´spec/´ | the experiment, and the files that it reads |
| ´store/´ | the record of every result, and corpora and checkpoints by their SHA-256 |
| ´archive.json´, ´ro-crate-metadata.json´ | descriptions for programs |

This directory is the payload of a BagIt bag. In the directory above it, ´sha256sum -c manifest-sha256.txt´ checks every file.
blockspin is a program that finds the operator content of lattice models. With the version that ran the experiment,
where ARCHIVE is that directory or its zip:

    blockspin verify ARCHIVE               # checks every file
    blockspin verify ARCHIVE --recompute   # computes everything again, and compares
    blockspin restore ARCHIVE              # after which the next line finds every stage cached
    %s
`

func (about About) readme(index Index, omitted int) []byte {
	page := fmt.Appendf(nil, "# %s\n\n", plainMarkdown(about.Name))
	if about.Description != "" {
		page = fmt.Appendf(page, "%s\n\n", plainMarkdown(about.Description))
	}
	for _, author := range about.Authors {
		page = fmt.Appendf(page, "- Author: %s\n", strings.TrimSuffix(author.markdown()+", "+plainMarkdown(author.Affiliation), ", "))
	}
	if about.Citation.Name != "" {
		page = fmt.Appendf(page, "- Please cite: %s\n", about.Citation.markdown())
	}
	page = fmt.Appendf(page, "- Licence: %s\n- Run on %s by %s, and archived by %s\n",
		cmp.Or(about.License.markdown(), noLicense), index.Date.Format(time.DateOnly),
		plainMarkdown(about.RunProgram), plainMarkdown(about.Program))
	page = fmt.Appendf(page, strings.ReplaceAll(readmeGuide, "´", "`"), strings.NewReplacer("\n", "\n    ", "\r", "\r    ").Replace(index.Command()))
	if omitted > 0 {
		page = fmt.Appendf(page, "\n%d files of corpora are left out. A run that needs one samples it again, and checks it against its record.\n", omitted)
	}
	return page
}
