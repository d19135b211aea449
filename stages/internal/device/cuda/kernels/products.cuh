// Products of spins: derived fields, and each chain's count over lists of sites.
#pragma once
#include "common.cuh"

constexpr int PRODUCT_THREAD_COUNT = 256;

struct DeriveArguments {
    Lattice lattice;
    int products;  // the offset of one for each derived field; their factors are sampled fields
};

extern "C" __global__ void __launch_bounds__(PRODUCT_THREAD_COUNT) derive_fields(const __grid_constant__ DeriveArguments arguments) {
    const Lattice &lattice = arguments.lattice;
    const int site_count = lattice.geometry.site_count;
    word *spins = lattice.get_spins();
    for (int site = blockIdx.y * blockDim.x + threadIdx.x; site < site_count; site += gridDim.y * blockDim.x) {
        const Position position(lattice.geometry, site);
        const Product *product = lattice.tables.get_array<Product>(arguments.products);
        for (int field = lattice.sampled_field_count; field < lattice.geometry.field_count; field++, product++)
            spins[field * site_count + site] = product->evaluate(lattice, spins, position);
    }
}

// A lane adds at most 15 products, in a counter of this many bit planes.
constexpr int COUNTER_PLANE_COUNT = 4;

// One warp's work: at most 15 * 32 origins of one product.
struct CountTask {
    Product product;
    // The offset of the sites in Tables, or the first of them if they are consecutive.
    Span origins;
    int is_consecutive;
    int result;
};

struct CountArguments {
    Lattice lattice;
    int *counts;  // [result][chain], zero before the launch
    Span tasks;
};

// Counts, for each chain, the origins at which a product's bit is set.
extern "C" __global__ void __launch_bounds__(PRODUCT_THREAD_COUNT) count_products(const __grid_constant__ CountArguments arguments) {
    const Lattice &lattice = arguments.lattice;
    const word *spins = lattice.get_spins();
    const int lane = threadIdx.x & 31;
    const int warp_count = blockDim.x / 32;
    const int chain_bit = get_chain_bit(lane, lattice.group_size);
    for (int index = blockIdx.y * warp_count + threadIdx.x / 32; index < arguments.tasks.count; index += gridDim.y * warp_count) {
        const CountTask task = lattice.tables.get_array<CountTask>(arguments.tasks.offset)[index];
        word planes[COUNTER_PLANE_COUNT] = {};
        for (int k = lane; k < task.origins.count; k += 32) {
            const int site = task.is_consecutive ? task.origins.offset + k : lattice.tables.get_array<int>(task.origins.offset)[k];
            word carry = task.product.evaluate(lattice, spins, Position(lattice.geometry, site));
#pragma unroll
            for (int plane = 0; plane < COUNTER_PLANE_COUNT; plane++) {
                planes[plane] ^= carry;
                carry &= ~planes[plane];
            }
        }
        int count = 0;
#pragma unroll
        for (int plane = 0; plane < COUNTER_PLANE_COUNT; plane++)
            if (task.origins.count > (32 << plane) - 32) count += __popc(transpose_warp(planes[plane])) << plane;
        count = __shfl_sync(ALL_CHAINS, count, chain_bit);
        atomicAdd(&arguments.counts[(size_t)task.result * CHAIN_COUNT + blockIdx.x * 32 + lane], count);
    }
}
