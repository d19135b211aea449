// A libcuda.so.1 that runs the project's kernel source on the CPU, for tests. It includes NVIDIA's cuda.h, so
// the compiler checks each function's signature and symbol name against the real driver's.
//
// It enforces the driver's rules on contexts, launch limits and the bounds of copies. New device and shared memory
// is filled with a pattern, and a write past its end is an error. Two environment variables control it:
//   CUDA_EMULATOR_FAULT  old-driver, no-device, old-device, out-of-memory, wrong-result, or kernel-error:N,
//                        which fails the Nth launch and all later calls
//   CUDA_EMULATOR_CARD   small: little shared memory, and threads in descending order
#include <cuda.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>

#include "fibers.h"

#include "../kernels/kernels.cu"

namespace {
constexpr unsigned char FILL_PATTERN = 0xa5;
constexpr size_t GUARD_BYTES = 4096;

std::string read_setting(const char *name) { return getenv(name) ? getenv(name) : ""; }

std::string fault, card;
std::mutex mutex;
std::map<CUdeviceptr, size_t> allocations;
CUresult sticky_error = CUDA_SUCCESS;
long launch_count;
thread_local CUcontext current_context;

int get_shared_limit() { return card == "small" ? 512 : 227 << 10; }

struct Kernel {
    std::function<void(void *)> run;
    int shared_limit = 0;
};

template <class Arguments>
Kernel wrap_kernel(void (*function)(Arguments)) {
    return {[function](void *arguments) { function(*(Arguments *)arguments); }};
}

#define REGISTER_KERNEL(name) {#name, wrap_kernel(name)},
std::map<std::string, Kernel> kernels = {FOR_EACH_KERNEL(REGISTER_KERNEL)};

bool is_allocated(CUdeviceptr address, size_t byte_count) {
    auto next = allocations.upper_bound(address);
    return next != allocations.begin() && address + byte_count <= std::prev(next)->first + std::prev(next)->second;
}

bool is_guard_intact(const void *guard) {
    const unsigned char *bytes = (const unsigned char *)guard;
    return std::all_of(bytes, bytes + GUARD_BYTES, [](unsigned char byte) { return byte == FILL_PATTERN; });
}

// Runs an operation that needs a current context.
template <class Operation>
CUresult run_in_context(Operation operation) {
    std::lock_guard<std::mutex> lock(mutex);
    if (!current_context) return CUDA_ERROR_INVALID_CONTEXT;
    return sticky_error ? sticky_error : operation();
}

CUresult copy_memory(void *target, const void *source, CUdeviceptr device_address, size_t byte_count) {
    return run_in_context([&] {
        if (!is_allocated(device_address, byte_count)) return CUDA_ERROR_INVALID_VALUE;
        memcpy(target, source, byte_count);
        return CUDA_SUCCESS;
    });
}
}  // namespace

CUresult cuDriverGetVersion(int *version) {
    *version = read_setting("CUDA_EMULATOR_FAULT") == "old-driver" ? 11040 : CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuInit(unsigned) {
    fault = read_setting("CUDA_EMULATOR_FAULT");
    card = read_setting("CUDA_EMULATOR_CARD");
    sticky_error = CUDA_SUCCESS;
    launch_count = 0;
    return fault == "no-device" ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name) {
    switch (error) {
    case CUDA_ERROR_NO_DEVICE: *name = "CUDA_ERROR_NO_DEVICE"; break;
    case CUDA_ERROR_OUT_OF_MEMORY: *name = "CUDA_ERROR_OUT_OF_MEMORY"; break;
    case CUDA_ERROR_ILLEGAL_ADDRESS: *name = "CUDA_ERROR_ILLEGAL_ADDRESS"; break;
    default: *name = nullptr;
    }
    return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult, const char **text) {
    *text = "reported by the emulator";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int capacity, CUdevice) {
    snprintf(name, capacity, "CUDA emulator");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice) {
    switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = 1; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = fault == "old-device" ? 6 : 9; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = 0; break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: *value = get_shared_limit(); break;
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: *value = 1; break;
    default: return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice, unsigned flags) {
    return flags == CU_CTX_SCHED_BLOCKING_SYNC ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice) {
    *context = (CUcontext)&mutex;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) {
    current_context = context;
    return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
    *module = (CUmodule)&kernels;
    return run_in_context([&] { return strstr((const char *)image, ".entry") ? CUDA_SUCCESS : CUDA_ERROR_INVALID_PTX; });
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule, const char *name) {
    return run_in_context([&] {
        if (!kernels.count(name)) return CUDA_ERROR_NOT_FOUND;
        *function = (CUfunction)&kernels[name];
        return CUDA_SUCCESS;
    });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
    return run_in_context([&] {
        if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) return CUDA_ERROR_INVALID_VALUE;
        ((Kernel *)function)->shared_limit = value;
        return value <= get_shared_limit() ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
    });
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    *stream = (CUstream)&mutex;
    return run_in_context([&] { return flags == CU_STREAM_NON_BLOCKING ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE; });
}

CUresult cuStreamSynchronize(CUstream) {
    return run_in_context([] { return CUDA_SUCCESS; });
}

CUresult cuMemAllocHost(void **address, size_t byte_count) {
    return run_in_context([&] { return (*address = malloc(byte_count)) ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY; });
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t byte_count, CUstream) {
    return run_in_context([&] {
        if (fault == "out-of-memory") return CUDA_ERROR_OUT_OF_MEMORY;
        *address = (CUdeviceptr)memset(malloc(byte_count + GUARD_BYTES), FILL_PATTERN, byte_count + GUARD_BYTES);
        allocations[*address] = byte_count;
        return CUDA_SUCCESS;
    });
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream) {
    return run_in_context([&] {
        if (!allocations.count(address)) return CUDA_ERROR_INVALID_VALUE;
        if (!is_guard_intact((char *)address + allocations[address])) sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
        allocations.erase(address);
        free((void *)address);
        return sticky_error;
    });
}

CUresult cuMemsetD32Async(CUdeviceptr address, unsigned value, size_t word_count, CUstream) {
    const std::vector<unsigned> values(word_count, value);
    return copy_memory((void *)address, values.data(), address, 4 * word_count);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr target, const void *source, size_t byte_count, CUstream) {
    return copy_memory((void *)target, source, target, byte_count);
}

CUresult cuMemcpyDtoHAsync(void *target, CUdeviceptr source, size_t byte_count, CUstream) {
    const CUresult result = copy_memory(target, (void *)source, source, byte_count);
    if (fault == "wrong-result") *(char *)target ^= 1;
    return result;
}

// As on a card, a kernel's own error is reported by the next call.
CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x,
                        unsigned block_y, unsigned block_z, unsigned shared_bytes, CUstream, void **arguments, void **) {
    return run_in_context([&] {
        const Kernel &kernel = *(Kernel *)function;
        const bool is_valid = grid_x >= 1 && grid_y >= 1 && grid_y <= 65535 && grid_z * block_y * block_z == 1 &&
                              block_x >= 1 && block_x <= fibers::MAX_THREAD_COUNT &&
                              (int)shared_bytes <= kernel.shared_limit;
        if (!is_valid) return CUDA_ERROR_INVALID_VALUE;
        if (fault == "kernel-error:" + std::to_string(++launch_count)) sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
        fibers::kernel = [&] { kernel.run(arguments[0]); };
        gridDim = {grid_x, grid_y};
        blockDim = {block_x, 1};
        std::vector<unsigned char> shared(shared_bytes + GUARD_BYTES);
        shared_memory = (unsigned *)shared.data();
        for (unsigned block = 0; block < grid_x * grid_y && !sticky_error; block++) {
            blockIdx = {block % grid_x, block / grid_x};
            std::fill(shared.begin(), shared.end(), FILL_PATTERN);
            if (!fibers::run_block(card == "small")) sticky_error = CUDA_ERROR_LAUNCH_FAILED;
            if (!is_guard_intact(&shared[shared_bytes])) sticky_error = CUDA_ERROR_ILLEGAL_ADDRESS;
        }
        return CUDA_SUCCESS;
    });
}
