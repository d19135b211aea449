// Package artifacts holds the content-addressed store and the formats of the files in it.
// docs/formats.md describes both.
package artifacts

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
)

// Digest is the SHA-256 of a file's content.
type Digest [sha256.Size]byte

// Key is the SHA-256 of a recipe: everything that defines a result.
type Key [sha256.Size]byte

// DigestOf hashes a file's content.
func DigestOf(content []byte) Digest { return sha256.Sum256(content) }

// KeyOf hashes a recipe.
func KeyOf(recipe []byte) Key { return sha256.Sum256(recipe) }

// DigestOfFile hashes a file without holding it in memory, and copies it to also.
func DigestOfFile(path string, also io.Writer) (Digest, error) {
	f, err := os.Open(path)
	if err != nil {
		return Digest{}, err
	}
	hash := sha256.New()
	_, err = io.Copy(io.MultiWriter(hash, also), f)
	return Digest(hash.Sum(nil)), errors.Join(err, f.Close())
}

func (d Digest) String() string { return hex.EncodeToString(d[:]) }

func (k Key) String() string { return Digest(k).String() }

// MarshalText writes hexadecimal.
func (d Digest) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// MarshalText writes hexadecimal.
func (k Key) MarshalText() ([]byte, error) { return Digest(k).MarshalText() }

// UnmarshalText reads hexadecimal.
func (d *Digest) UnmarshalText(text []byte) error {
	if len(text) != 2*len(d) {
		return fmt.Errorf("%q is not a SHA-256 sum", text)
	}
	_, err := hex.Decode(d[:], text)
	return err
}

// UnmarshalText reads hexadecimal.
func (k *Key) UnmarshalText(text []byte) error { return (*Digest)(k).UnmarshalText(text) }
