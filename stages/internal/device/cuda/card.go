package cuda

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"regexp"
	"sync"
)

// kernelPTX is built from kernels/kernels.cu by `make ptx`. The driver compiles it for the card, and caches that.
//
//go:embed kernels/kernels.ptx
var kernelPTX string

const (
	libraryName = "libcuda.so.1"
	// minDriverVersion is that of the toolkit that built the PTX, as 1000 major + 10 minor.
	minDriverVersion  = 12020
	driverRequirement = "the back end needs one for CUDA 12.2 or later (release 535)"
	// minCapability is the PTX's target, as 10 major + minor.
	minCapability = 75
	// StreamCount is the largest number of hardware queues that the driver can be asked for.
	StreamCount = 32
)

// card is the first visible GPU, with the kernels loaded.
type card struct {
	*driver
	name                string
	multiprocessorCount int
	// sharedBytes is the most shared memory that a thread block can have. Results do not depend on it.
	sharedBytes int
	context     uintptr
	kernels     map[string]uintptr

	mutex       sync.Mutex
	idleStreams []*stream
}

// openCard loads the driver from a shared library, checks it and the card, and compiles the kernels.
func openCard(library string) (*card, error) {
	// With the default of 8 queues, streams wait for each other and most multiprocessors stay idle.
	if _, isSet := os.LookupEnv("CUDA_DEVICE_MAX_CONNECTIONS"); !isSet {
		if err := os.Setenv("CUDA_DEVICE_MAX_CONNECTIONS", fmt.Sprint(StreamCount)); err != nil {
			return nil, err
		}
	}
	functions, err := loadDriver(library)
	if err != nil {
		return nil, err
	}
	c := &card{driver: functions, kernels: map[string]uintptr{}}
	var version, device int32
	if err := c.checkStatus("reading the driver's version", c.GetVersion(&version)); err != nil {
		return nil, err
	}
	if version < minDriverVersion {
		return nil, fmt.Errorf("cuda: the NVIDIA driver is too old: it supports CUDA %d.%d; %s",
			version/1000, version%1000/10, driverRequirement)
	}
	if err := c.checkStatus("initializing the driver", c.Init(0)); err != nil {
		return nil, err
	}
	if err := c.checkStatus("selecting the GPU", c.GetDevice(&device, 0)); err != nil {
		return nil, err
	}
	if err := c.readProperties(device); err != nil {
		return nil, err
	}
	// Blocking synchronization leaves the cores to other units while a stream waits.
	if err := c.checkStatus("configuring the context", c.SetContextFlags(device, contextBlockingSync)); err != nil {
		return nil, err
	}
	if err := c.checkStatus("creating the context", c.RetainContext(&c.context, device)); err != nil {
		return nil, err
	}
	return c, c.loadKernels()
}

func (c *card) readProperties(device int32) error {
	var name [256]byte
	err := c.checkStatus("reading the GPU's name", c.GetDeviceName(&name[0], int32(len(name)-1), device))
	c.name = readCString(&name[0])
	readAttribute := func(attribute int32) int {
		var value int32
		err = errors.Join(err, c.checkStatus("reading the GPU's attributes", c.GetAttribute(&value, attribute, device)))
		return int(value)
	}
	c.multiprocessorCount = readAttribute(attributeMultiprocessorCount)
	c.sharedBytes = readAttribute(attributeSharedMemoryOptIn)
	major := readAttribute(attributeCapabilityMajor)
	minor := readAttribute(attributeCapabilityMinor)
	hasMemoryPools := readAttribute(attributeMemoryPools) != 0
	switch {
	case err != nil:
		return err
	case 10*major+minor < minCapability:
		return fmt.Errorf("cuda: %s has compute capability %d.%d, and the back end needs 7.5 or later", c.name, major, minor)
	case !hasMemoryPools:
		return fmt.Errorf("cuda: %s does not support stream-ordered memory allocation, which the back end needs", c.name)
	}
	return nil
}

func (c *card) loadKernels() error {
	var module uintptr
	err := c.callInContext(c.context, "compiling the kernels", func() status { return c.LoadModule(&module, kernelPTX) })
	if err != nil {
		return err
	}
	for _, entry := range regexp.MustCompile(`\.entry (\w+)\(`).FindAllStringSubmatch(kernelPTX, -1) {
		var function uintptr
		err := c.callInContext(c.context, "loading "+entry[1], func() status {
			if code := c.GetFunction(&function, module, entry[1]); code != 0 {
				return code
			}
			return c.SetFunctionOption(function, functionMaxDynamicSharedBytes, int32(c.sharedBytes))
		})
		if err != nil {
			return err
		}
		c.kernels[entry[1]] = function
	}
	return nil
}
