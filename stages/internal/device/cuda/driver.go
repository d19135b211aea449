package cuda

import (
	"fmt"
	"runtime"
	"unsafe"
)

// status is a CUresult.
type status int32

// devicePointer is a CUdeviceptr.
type devicePointer uint64

func (p devicePointer) addWords(count int) devicePointer { return p + devicePointer(4*count) }

// Constants of the driver API, from cuda.h.
const (
	statusOutOfMemory status = 2
	statusNoDevice    status = 100

	attributeMultiprocessorCount = 16
	attributeCapabilityMajor     = 75
	attributeCapabilityMinor     = 76
	attributeSharedMemoryOptIn   = 97
	attributeMemoryPools         = 115

	functionMaxDynamicSharedBytes = 8
	contextBlockingSync           = 0x04
	streamNonBlocking             = 0x01
)

// driver holds the functions of libcuda.so.1. Each field's tag is the symbol that cuda.h maps its name to.
type driver struct {
	Init              func(flags uint32) status                                     `symbol:"cuInit"`
	GetVersion        func(version *int32) status                                   `symbol:"cuDriverGetVersion"`
	GetErrorName      func(code status, name **byte) status                         `symbol:"cuGetErrorName"`
	GetErrorString    func(code status, text **byte) status                         `symbol:"cuGetErrorString"`
	GetDevice         func(device *int32, ordinal int32) status                     `symbol:"cuDeviceGet"`
	GetDeviceName     func(name *byte, capacity, device int32) status               `symbol:"cuDeviceGetName"`
	GetAttribute      func(value *int32, attribute, device int32) status            `symbol:"cuDeviceGetAttribute"`
	SetContextFlags   func(device int32, flags uint32) status                       `symbol:"cuDevicePrimaryCtxSetFlags_v2"`
	RetainContext     func(context *uintptr, device int32) status                   `symbol:"cuDevicePrimaryCtxRetain"`
	SetContext        func(context uintptr) status                                  `symbol:"cuCtxSetCurrent"`
	LoadModule        func(module *uintptr, image string) status                    `symbol:"cuModuleLoadData"`
	GetFunction       func(function *uintptr, module uintptr, name string) status   `symbol:"cuModuleGetFunction"`
	SetFunctionOption func(function uintptr, attribute, value int32) status         `symbol:"cuFuncSetAttribute"`
	CreateStream      func(stream *uintptr, flags uint32) status                    `symbol:"cuStreamCreate"`
	SynchronizeStream func(stream uintptr) status                                   `symbol:"cuStreamSynchronize"`
	AllocatePinned    func(address *unsafe.Pointer, byteCount int) status           `symbol:"cuMemAllocHost_v2"`
	Allocate          func(to *devicePointer, byteCount int, stream uintptr) status `symbol:"cuMemAllocAsync"`
	Free              func(address devicePointer, stream uintptr) status            `symbol:"cuMemFreeAsync"`

	Fill     func(to devicePointer, value uint32, wordCount int, stream uintptr) status `symbol:"cuMemsetD32Async"`
	Upload   func(to devicePointer, from *byte, byteCount int, stream uintptr) status   `symbol:"cuMemcpyHtoDAsync_v2"`
	Download func(to *byte, from devicePointer, byteCount int, stream uintptr) status   `symbol:"cuMemcpyDtoHAsync_v2"`

	Launch func(function uintptr, gridX, gridY, gridZ, blockX, blockY, blockZ, sharedBytes uint32,
		stream uintptr, arguments *unsafe.Pointer, extra uintptr) status `symbol:"cuLaunchKernel"`
}

// checkStatus returns nil for success, and otherwise an error that names the operation and the driver's cause.
func (d *driver) checkStatus(operation string, code status) error {
	if code == 0 {
		return nil
	}
	var name, text *byte
	d.GetErrorName(code, &name)
	d.GetErrorString(code, &text)
	cause := fmt.Sprintf("%s: %s (%s, code %d)", operation, readCString(text), readCString(name), code)
	switch code {
	case statusNoDevice:
		return fmt.Errorf("cuda: no GPU is visible; check nvidia-smi and CUDA_VISIBLE_DEVICES: %s", cause)
	case statusOutOfMemory:
		return fmt.Errorf("cuda: the GPU has too little free memory; use fewer chains, or lower --memory, "+
			"which bounds the batches that run at once: %s", cause)
	}
	return fmt.Errorf("cuda: %s", cause)
}

// readCString copies a NUL-terminated string. The driver gives nil for a code that it does not know.
func readCString(text *byte) string {
	if text == nil {
		return "unknown"
	}
	length := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(text), length)) != 0 {
		length++
	}
	return string(unsafe.Slice(text, length))
}

// callInContext makes a driver call with the context current. The current context belongs to an OS thread.
func (d *driver) callInContext(context uintptr, operation string, call func() status) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	code := d.SetContext(context)
	if code == 0 {
		code = call()
	}
	return d.checkStatus(operation, code)
}
