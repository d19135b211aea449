package runner

import (
	"fmt"
	"path"
	"regexp"
	"strings"
	"sync"

	"blockspin/artifacts"
	"blockspin/schema"
)

// unsafeInNames matches what some file system refuses or drops. reservedNames matches the devices of Windows, which are
// reserved in any letter case and with any extension.
var (
	unsafeInNames = regexp.MustCompile(`[\x00-\x1f/\\:*?"<>|%]|^\.|[. ]$`)
	reservedNames = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)`)
	})
)

// escapeName returns a name that every file system accepts for a directory.
func escapeName(name string) string {
	escapeByte := func(c string) string { return fmt.Sprintf("%%%02X", c[0]) }
	name = unsafeInNames.ReplaceAllStringFunc(name, escapeByte)
	if reservedNames().MatchString(name) {
		name = escapeByte(name) + name[1:]
	}
	if len(name) > 200 {
		name = fmt.Sprintf("%.40s~%.16s", name, artifacts.DigestOf([]byte(name)))
	}
	return name
}

// escapeDistinctName is escapeName for one of several names in a directory. If another differs from it only in letter
// case, which macOS and Windows ignore, a name that has capitals gets a suffix.
func escapeDistinctName(name string, hasCaseConflict bool) string {
	if hasCaseConflict && name != strings.ToLower(name) {
		return fmt.Sprintf("%s~%.8s", escapeName(name), artifacts.DigestOf([]byte(name)))
	}
	return escapeName(name)
}

// StageFile is the path in a results directory of one of a stage's files.
func StageFile(stage *schema.Stage, name string) string {
	if parent := stage.Parent; parent != nil && (parent.HasCaseConflict || parent.Stage.HasCaseConflict) {
		return path.Join(escapeDistinctName(stage.Name, true), name)
	}
	return path.Join(escapeDistinctName(stage.Name, stage.HasCaseConflict), name)
}

// getInstanceFile is the path in a results directory of one of an instance's files.
func getInstanceFile(in *schema.Instance, name string) string {
	return StageFile(in.Stage, path.Join(escapeDistinctName(in.Axes.String(), in.HasCaseConflict), name))
}
