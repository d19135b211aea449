package main

import (
	"runtime/debug"
	"testing"
)

func TestVersionNamesTheCommitOrSaysThatItCannot(t *testing.T) {
	stamped := func(modified string) *debug.BuildInfo {
		return &debug.BuildInfo{Settings: []debug.BuildSetting{
			{Key: "vcs.revision", Value: "0123456789abcdef0123"}, {Key: "vcs.modified", Value: modified},
		}}
	}
	for expected, actual := range map[string]string{
		"v2":                 chooseVersion("v2", "abc", stamped("false")),
		"abc":                chooseVersion("", "abc", nil),
		"0123456789ab":       chooseVersion("", "$placeholder$", stamped("false")),
		"0123456789ab-dirty": chooseVersion("", "$placeholder$", stamped("true")),
		unknownVersion:       chooseVersion("", "$placeholder$", &debug.BuildInfo{}),
	} {
		if actual != expected {
			t.Errorf("the version is %q, expected %q", actual, expected)
		}
	}
}
