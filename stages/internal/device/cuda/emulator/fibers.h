// Runs CUDA kernels on one CPU thread, with a fiber for each CUDA thread, so that they can be tested without a
// GPU. It finds wrong indexing and logic, and a barrier that not all threads reach. A fiber runs from one
// barrier to the next, in ascending or descending order, so most races show as a difference between the two.
#pragma once
#define CUDA_EMULATION
#include <ucontext.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <vector>

#define __device__
#define __global__
#define __grid_constant__
#define __launch_bounds__(...)

using std::max;
using std::min;

static struct {
    unsigned x, y;
} threadIdx, blockIdx, blockDim, gridDim;
static unsigned *shared_memory;

namespace fibers {
constexpr unsigned MAX_THREAD_COUNT = 1024;
constexpr size_t STACK_BYTES = 64 << 10;

struct Barrier {
    unsigned arrival_count, generation;
};

// swapcontext makes a system call, so it only starts a fiber. Later switches use these buffers.
struct JumpBuffer {
    void *slots[5];
};

static JumpBuffer scheduler, suspended[MAX_THREAD_COUNT];
static bool is_finished[MAX_THREAD_COUNT];
static std::function<void()> kernel;
static Barrier block_barrier, warp_barriers[32];
static unsigned long progress_count;
static unsigned long long exchanged[2][MAX_THREAD_COUNT];

__attribute__((noipa)) static void jump_to(JumpBuffer &target) { __builtin_longjmp(target.slots, 1); }

__attribute__((noipa)) static void switch_fiber(JumpBuffer &current, JumpBuffer &target) {
    if (!__builtin_setjmp(current.slots)) jump_to(target);
}

static void wait_at_barrier(Barrier &barrier, unsigned thread_count) {
    const unsigned generation = barrier.generation;
    progress_count++;
    if (++barrier.arrival_count == thread_count) barrier = {0, generation + 1};
    do switch_fiber(suspended[threadIdx.x], scheduler);
    while (barrier.generation == generation);
}

static void run_fiber() {
    for (;;) {
        switch_fiber(suspended[threadIdx.x], scheduler);
        kernel();
        is_finished[threadIdx.x] = true;
        progress_count++;
    }
}

// The compiler must take the call of this function for one that can jump back.
__attribute__((noipa)) static void start_context(ucontext_t *context) { setcontext(context); }

__attribute__((noipa)) static void create_fiber(unsigned thread) {
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = {new char[STACK_BYTES], 0, STACK_BYTES};
    makecontext(&context, run_fiber, 0);
    threadIdx.x = thread;
    if (!__builtin_setjmp(scheduler.slots)) start_context(&context);
}

// Runs the block that blockIdx names. Returns false on a deadlock.
static bool run_block(bool is_descending) {
    static unsigned fiber_count;
    for (; fiber_count < blockDim.x; fiber_count++) create_fiber(fiber_count);
    std::fill_n(is_finished, blockDim.x, false);
    for (;;) {
        const unsigned long previous_progress = progress_count;
        bool is_running = false;
        for (unsigned k = 0; k < blockDim.x; k++) {
            threadIdx.x = is_descending ? blockDim.x - 1 - k : k;
            if (!is_finished[threadIdx.x]) switch_fiber(scheduler, suspended[threadIdx.x]);
            is_running |= !is_finished[threadIdx.x];
        }
        if (!is_running || progress_count == previous_progress) return !is_running;
    }
}
}  // namespace fibers

inline void __syncthreads() { fibers::wait_at_barrier(fibers::block_barrier, blockDim.x); }

inline void __syncwarp() { fibers::wait_at_barrier(fibers::warp_barriers[threadIdx.x / 32], 32); }

// Alternate exchanges use different buffers, so one barrier is enough.
template <class T>
T __shfl_sync(unsigned, T value, int source_lane) {
    unsigned long long *buffer = fibers::exchanged[fibers::warp_barriers[threadIdx.x / 32].generation & 1];
    memcpy(&buffer[threadIdx.x], &value, sizeof value);
    __syncwarp();
    memcpy(&value, &buffer[(threadIdx.x & ~31) | source_lane], sizeof value);
    return value;
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, int lane_mask) {
    return __shfl_sync(mask, value, (threadIdx.x & 31) ^ lane_mask);
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned count) {
    return ((unsigned long long)high << 32 | low) << (count & 31) >> 32;
}

inline int __popc(unsigned value) { return __builtin_popcount(value); }

inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }

template <class T>
T atomicExch(T *address, T value) {
    std::swap(*address, value);
    return value;
}

template <class T>
T atomicOr(T *address, T value) {
    return atomicExch<T>(address, *address | value);
}

template <class T>
T atomicAdd(T *address, T value) {
    return atomicExch<T>(address, *address + value);
}
