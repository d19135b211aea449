package runner

import (
	"os"
	"strings"
)

// Tail quotes the last lines of a log, to follow a message.
func Tail(path string) (string, error) {
	const mostBytes, mostLines = 4000, 20
	log, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = log.Close() }()
	info, err := log.Stat()
	if err != nil {
		return "", err
	}
	tail := make([]byte, mostBytes)
	n, _ := log.ReadAt(tail, max(info.Size()-mostBytes, 0)) // a short log ends early
	lines := strings.Split(strings.TrimRight(string(tail[:n]), "\n"), "\n")
	return Indented(strings.Join(lines[max(len(lines)-mostLines, 0):], "\n")), nil
}

// Indented sets another program's output on lines of its own, to follow a message.
func Indented(text string) string {
	return strings.ReplaceAll(strings.TrimRight("\n"+text, "\n"), "\n", "\n    ")
}
