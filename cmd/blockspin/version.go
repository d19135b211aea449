package main

import (
	"runtime/debug"
	"strings"
)

// release is set by the Makefile.
var release string

// exportedCommit is filled in by git archive, as .gitattributes asks. In a clone it keeps its placeholder.
const exportedCommit = "$Format:%h$"

// unknownVersion is that of a build to which neither make, git archive nor Go has given the commit.
const unknownVersion = "devel-unknown-commit"

func getVersion() string {
	info, _ := debug.ReadBuildInfo()
	return chooseVersion(release, exportedCommit, info)
}

// chooseVersion returns a version that names the commit, from the first source that has it. info may be nil.
func chooseVersion(release, exportedCommit string, info *debug.BuildInfo) string {
	switch {
	case release != "":
		return release
	case !strings.HasPrefix(exportedCommit, "$"):
		return exportedCommit
	case info == nil:
		return unknownVersion
	}
	settings := map[string]string{}
	for _, setting := range info.Settings {
		settings[setting.Key] = setting.Value
	}
	revision := settings["vcs.revision"]
	if revision == "" {
		return unknownVersion
	}
	revision = revision[:min(len(revision), 12)]
	if settings["vcs.modified"] == "true" {
		return revision + "-dirty"
	}
	return revision
}
