// Package specs holds the shipped experiments, so that an installed program has them.
package specs

import "embed"

// Files holds NAME.yaml for each example.
//
//go:embed *.yaml
var Files embed.FS
