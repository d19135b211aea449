//go:build cuda && linux

package cuda

import (
	"fmt"
	"reflect"

	"github.com/ebitengine/purego"
)

// loadDriver binds the driver's functions from a shared library. Importing purego makes a binary dynamically
// linked, so this file needs the build tag cuda.
func loadDriver(libraryName string) (*driver, error) {
	library, err := purego.Dlopen(libraryName, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, fmt.Errorf("cuda: no NVIDIA driver was found; install one, or use --device cpu: %w", err)
	}
	functions := new(driver)
	for field, function := range reflect.ValueOf(functions).Elem().Fields() {
		symbol := field.Tag.Get("symbol")
		address, err := purego.Dlsym(library, symbol)
		if err != nil {
			return nil, fmt.Errorf("cuda: the NVIDIA driver is too old: it lacks %s; %s", symbol, driverRequirement)
		}
		purego.RegisterFunc(function.Addr().Interface(), address)
	}
	return functions, nil
}
