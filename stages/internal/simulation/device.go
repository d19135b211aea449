package simulation

import (
	"fmt"
	"sync"

	"blockspin/stages/internal/device"
	"blockspin/stages/internal/device/cpu"
	"blockspin/stages/internal/device/cuda"
)

// Backend is a device with its speed.
type Backend struct {
	device.Device
	// Speedup is how many times as fast as one core the device advances one batch. It scales the sweeps between two
	// chances for a checkpoint, and the work below which a state is replayed rather than stored.
	Speedup float64
}

// backends holds a Backend for each name that Source.Device can have, other than the CPU's.
var backends sync.Map

// cudaSpeedup is an estimate for a card that runs as many batches as it can at once.
const cudaSpeedup = 4

func init() { RegisterBackend(Backend{cuda.Default, cudaSpeedup}) }

// RegisterBackend makes a device other than the CPU available to the sources that name it.
func RegisterBackend(backend Backend) { backends.Store(backend.Name(), backend) }

// FindBackend returns the device with the name in Source.Device.
func FindBackend(name string) (Backend, error) {
	if name == "" {
		return Backend{cpu.Device{}, 1}, nil
	}
	backend, found := backends.Load(name)
	if !found {
		return Backend{}, fmt.Errorf("these chains ran on the unknown device %q", name)
	}
	return backend.(Backend), nil
}
