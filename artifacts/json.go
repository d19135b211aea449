package artifacts

import (
	"encoding/json"
	"fmt"
)

// Reader gives the content of stored files.
type Reader interface {
	Read(Digest) ([]byte, error)
}

// ReadJSON decodes a stored file.
func ReadJSON(r Reader, digest Digest, into any) error {
	content, err := r.Read(digest)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, into)
}

// ReadVersioned is ReadJSON for a value whose field at format must then be the expected version.
func ReadVersioned(r Reader, digest Digest, what string, into any, format *int, expected int) error {
	err := ReadJSON(r, digest, into)
	if err == nil && *format != expected {
		err = fmt.Errorf("%s has format %d, and this program reads %d", what, *format, expected)
	}
	return err
}
