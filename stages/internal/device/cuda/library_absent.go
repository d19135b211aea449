//go:build !(cuda && linux)

package cuda

import "errors"

// loadDriver always fails in the static binary, which cannot load shared libraries.
func loadDriver(string) (*driver, error) {
	return nil, errors.New("cuda: this binary was built without the CUDA back end; " +
		"on Linux, build it with `make build TAGS=cuda` or install the package whose name ends in -cuda")
}
