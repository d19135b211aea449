package artifacts

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"
	"unicode"
)

// The files of a BagIt bag (RFC 8493).
const (
	bagDeclaration = "bagit.txt"
	bagInfo        = "bag-info.txt"
	bagManifest    = "manifest-sha256.txt"
	bagTagManifest = "tagmanifest-sha256.txt"
	bagPayload     = "data/"
)

// bagName spells a file's name for a bag, with ~ and two hexadecimal digits for an unsafe byte.
// Manifests spell % and line ends in one way by the RFC and in another by its reference library,
// which also strips white space from a line's end. Names without any of these suit both.
func bagName(name string) string {
	var spelled strings.Builder
	end := len(strings.TrimRightFunc(name, unicode.IsSpace))
	for i, c := range []byte(name) {
		if c < ' ' || i >= end || strings.IndexByte(`%~\`, c) >= 0 {
			fmt.Fprintf(&spelled, "~%02X", c)
		} else {
			spelled.WriteByte(c)
		}
	}
	return spelled.String()
}

// plainName undoes bagName, and refuses a name that could lead out of a directory.
func plainName(spelled string) (string, error) {
	name, err := url.PathUnescape(strings.ReplaceAll(spelled, "~", "%"))
	if err != nil || !isInside(name) || bagName(name) != spelled {
		return "", fmt.Errorf("%q is not a safe name for a file", spelled)
	}
	return name, nil
}

func isInside(name string) bool { return name != "." && fs.ValidPath(name) && filepath.IsLocal(name) }

// copier hashes what it copies, through one buffer, and stops when its context ends.
type copier struct {
	ctx    context.Context
	buffer []byte
}

func newCopier(ctx context.Context) copier { return copier{ctx, make([]byte, 256<<10)} }

func (c copier) copy(to io.Writer, from io.Reader) (Digest, int64, error) {
	hash := sha256.New()
	size, err := io.CopyBuffer(io.MultiWriter(hash, to), interruptible{c.ctx, from}, c.buffer)
	return Digest(hash.Sum(nil)), size, err
}

type interruptible struct {
	ctx context.Context
	io.Reader
}

func (r interruptible) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
