package stages

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"

	"blockspin/schema"
	"blockspin/stages/internal/device"
	"blockspin/stages/internal/device/cpu"
	"blockspin/stages/internal/device/cuda"
	"blockspin/stages/internal/selftest"
)

// openDevice returns a device by name, with its description and the number of batches that it runs at once.
func openDevice(name string) (_ device.Device, description string, batchCount int, err error) {
	switch name {
	case schema.DefaultDevice:
		coreCount := runtime.GOMAXPROCS(0)
		return cpu.Device{}, fmt.Sprintf("%d cores, %s kernels", coreCount, Kernels()), coreCount, nil
	case cuda.Name:
		description, err = cuda.Default.Open()
		return cuda.Default, description, cuda.StreamCount, err
	}
	return nil, "", 0, fmt.Errorf("--device takes %s or %s, not %q", schema.DefaultDevice, cuda.Name, name)
}

// OpenDevice implements runner.Runner.OpenDevice.
func OpenDevice(name string) (description string, err error) {
	_, description, _, err = openDevice(name)
	return description, err
}

// TestDevice checks a device against exact results and then times it. It writes a line for each check and rate.
func TestDevice(ctx context.Context, name string, out io.Writer) error {
	d, description, batchCount, err := openDevice(name)
	if err != nil {
		return err
	}
	printLine := func(format string, arguments ...any) {
		_, writeErr := fmt.Fprintf(out, format+"\n", arguments...)
		err = errors.Join(err, writeErr)
	}
	printLine("%s: %s\n\nexactness", name, description)
	results, checkErr := selftest.CheckExactness(ctx, d)
	if checkErr != nil {
		return checkErr
	}
	failureCount := 0
	for _, result := range results {
		if result.Err == nil {
			printLine("  ok      %s", result.Name)
			continue
		}
		failureCount++
		printLine("  FAILED  %s: %v", result.Name, result.Err)
	}
	if failureCount > 0 {
		return fmt.Errorf("%d of %d checks failed; do not use this device", failureCount, len(results))
	}
	printLine("\nspins swept per nanosecond, with %d chains", batchCount*device.ChainCount)
	rates, rateErr := selftest.MeasureRates(ctx, d, batchCount)
	for _, rate := range rates {
		printLine("  %8.1f  %s", rate.SpinsPerNanosecond, rate.Name)
	}
	return errors.Join(err, rateErr)
}
