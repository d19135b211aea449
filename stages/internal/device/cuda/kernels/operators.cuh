// Evaluates operators on blocks. A sample is one block of one chain; its index is block * CHAIN_COUNT + chain.
//
// A small block is turned into its row of a table. Otherwise the operators are computed from rows of floats, which hold
// one feature of every sample. All sums run in a fixed order with explicit fmaf, so they are the same on every card.
#pragma once
#include "common.cuh"

constexpr int OPERATOR_THREAD_COUNT = 256;

struct alignas(16) Quad {
    float values[4];
};

// Calls visit(index) for each index below count, with one warp for each index of each word.
template <class Visit>
__device__ inline void for_each_warp_item(int count, Visit visit) {
    const int warp_count = blockDim.x / 32;
    for (int index = blockIdx.y * warp_count + threadIdx.x / 32; index < count; index += gridDim.y * warp_count) visit(index);
}

// Calls visit(index) for each index below WORD_COUNT * count_per_word, with one thread for each.
template <class Visit>
__device__ inline void for_each_item(int count_per_word, Visit visit) {
    for (int index = blockIdx.y * blockDim.x + threadIdx.x; index < count_per_word; index += gridDim.y * blockDim.x)
        visit(blockIdx.x * count_per_word + index);
}

struct BlockArguments {
    Lattice lattice;
    void *output;
    Span corners;   // of sites
    Span products;  // of Product, counted from a corner
    int index_weights;  // the offset of an int for each product
};

// Returns the bits of products first to first + 31 for the chain of this lane.
__device__ inline word gather_product_bits(const BlockArguments &arguments, int block, int first) {
    const Lattice &lattice = arguments.lattice;
    const int lane = threadIdx.x & 31;
    word bits = 0;
    if (first + lane < arguments.products.count) {
        const Position corner(lattice.geometry, lattice.tables.get_array<int>(arguments.corners.offset)[block]);
        bits = lattice.tables.get_array<Product>(arguments.products.offset)[first + lane].evaluate(lattice, lattice.get_spins(), corner);
    }
    return __shfl_sync(ALL_CHAINS, transpose_warp(bits), get_chain_bit(lane, lattice.group_size));
}

// Sets output[sample] to the sum of the index weights of the products whose bit is set.
extern "C" __global__ void __launch_bounds__(OPERATOR_THREAD_COUNT) index_blocks(const __grid_constant__ BlockArguments arguments) {
    const int *weights = arguments.lattice.tables.get_array<int>(arguments.index_weights);
    const int product_count = arguments.products.count;
    bool is_binary = product_count < 32;
    for (int k = 0; k < product_count && is_binary; k++) is_binary = weights[k] == 1 << k;
    for_each_warp_item(arguments.corners.count, [&](int block) {
        int index = 0;
        for (int first = 0; first < product_count; first += 32) {
            const word bits = gather_product_bits(arguments, block, first);
            if (is_binary) index = bits;
            for (int k = 0; k < min(32, product_count - first) && !is_binary; k++) index += bits >> k & 1 ? weights[first + k] : 0;
        }
        ((int *)arguments.output)[block * CHAIN_COUNT + blockIdx.x * 32 + (threadIdx.x & 31)] = index;
    });
}

// Sets output[product][sample] to 1 or -1.
extern "C" __global__ void __launch_bounds__(OPERATOR_THREAD_COUNT) expand_blocks(const __grid_constant__ BlockArguments arguments) {
    const size_t sample_count = arguments.corners.count * CHAIN_COUNT;
    for_each_warp_item(arguments.corners.count, [&](int block) {
        float *column = (float *)arguments.output + block * CHAIN_COUNT + blockIdx.x * 32 + (threadIdx.x & 31);
        for (int first = 0; first < arguments.products.count; first += 32) {
            const word bits = gather_product_bits(arguments, block, first);
            for (int k = 0; k < min(32, arguments.products.count - first); k++) column[(first + k) * sample_count] = bits >> k & 1 ? -1 : 1;
        }
    });
}

enum Activation { IDENTITY, RELU, SQUARE, ACCUMULATE };

// A thread computes this many outputs of four samples.
constexpr int TILE_OUTPUT_COUNT = 8;

struct LayerArguments {
    Quad *rows;
    // [tile][1 + input][TILE_OUTPUT_COUNT]: the biases, and then the weights of each input.
    const Quad *weights;
    Span inputs;   // of rows
    Span outputs;  // of rows
    int quad_count;  // of a row
    int activation;
};

// Applies an affine layer. ACCUMULATE adds it to the outputs.
extern "C" __global__ void __launch_bounds__(OPERATOR_THREAD_COUNT) apply_layer(const __grid_constant__ LayerArguments arguments) {
    const int tile_count = (arguments.outputs.count + TILE_OUTPUT_COUNT - 1) / TILE_OUTPUT_COUNT;
    // The tiles of 32 quads go to neighboring warps, which then find the inputs in the cache.
    for_each_item(arguments.quad_count / WORD_COUNT * tile_count, [&](int index) {
        const int tile = index / 32 % tile_count;
        const int quad = index / 32 / tile_count * 32 + index % 32;
        const Quad *weights = arguments.weights + 2 * tile * (1 + arguments.inputs.count);
        const Quad *input = arguments.rows + (size_t)arguments.inputs.offset * arguments.quad_count + quad;
        Quad sums[TILE_OUTPUT_COUNT];
#pragma unroll
        for (int k = 0; k < 4 * TILE_OUTPUT_COUNT; k++) sums[k / 4].values[k % 4] = weights[k / 16].values[k / 4 % 4];
#pragma unroll 4
        for (int row = 0; row < arguments.inputs.count; row++, input += arguments.quad_count) {
            weights += 2;
            const Quad samples = *input, row_weights[2] = {weights[0], weights[1]};
#pragma unroll
            for (int k = 0; k < 4 * TILE_OUTPUT_COUNT; k++) {
                float &sum = sums[k / 4].values[k % 4];
                sum = fmaf(row_weights[k / 16].values[k / 4 % 4], samples.values[k % 4], sum);
            }
        }
#pragma unroll
        for (int k = 0; k < TILE_OUTPUT_COUNT; k++) {
            const int row = tile * TILE_OUTPUT_COUNT + k;
            if (row >= arguments.outputs.count) break;
            Quad &output = arguments.rows[(size_t)(arguments.outputs.offset + row) * arguments.quad_count + quad];
            const Quad previous = arguments.activation == ACCUMULATE ? output : Quad{};
#pragma unroll
            for (int sample = 0; sample < 4; sample++) {
                float &sum = sums[k].values[sample];
                sum = arguments.activation == RELU ? fmaxf(sum, 0) : arguments.activation == SQUARE ? sum * sum : sum + previous.values[sample];
            }
            output = sums[k];
        }
    });
}

// The operators of each sample, in rows of quad_count quads.
struct OperatorValues {
    const Quad *rows;
    const int *row_indices;  // of each sample; null if the row is the sample's own index
    const Quad *centers;     // subtracted from every row
    int quad_count;

    __device__ Quad load_quad(int block, int chain, int quad, const Quad &center) const {
        const int sample = block * CHAIN_COUNT + chain;
        Quad loaded = rows[(size_t)(row_indices ? row_indices[sample] : sample) * quad_count + quad];
#pragma unroll
        for (int k = 0; k < 4; k++) loaded.values[k] -= center.values[k];
        return loaded;
    }
};

// A weight times a product of rows.
struct RowProduct {
    Span factors;  // of rows
    float weight;
};

struct OutputArguments {
    OperatorValues lookup;  // gives the first lookup_count operators
    const float *rows;
    float *values;  // [sample][padded operator]
    Tables tables;
    Span operators;  // of Spans of RowProduct; the count is a multiple of 4
    int lookup_count;
    int sample_count;
};

// Sets each operator to its value in the table or to its sum of products of rows.
extern "C" __global__ void __launch_bounds__(OPERATOR_THREAD_COUNT) combine_rows(const __grid_constant__ OutputArguments arguments) {
    const Tables &tables = arguments.tables;
    for_each_item(arguments.sample_count / WORD_COUNT, [&](int sample) {
        for (int index = 0; index < arguments.operators.count; index++) {
            const Span terms = tables.get_array<Span>(arguments.operators.offset)[index];
            float sum = 0;
            if (index < arguments.lookup_count) {
                const Quad *row = arguments.lookup.rows + arguments.lookup.row_indices[sample] * arguments.lookup.quad_count;
                sum = row[index / 4].values[index % 4];
            }
            for (int term = 0; term < terms.count; term++) {
                const RowProduct product = tables.get_array<RowProduct>(terms.offset)[term];
                float value = 1;
                for (int k = 0; k < product.factors.count; k++)
                    value *= arguments.rows[(size_t)tables.get_array<int>(product.factors.offset)[k] * arguments.sample_count + sample];
                sum = fmaf(product.weight, value, sum);
            }
            arguments.values[(size_t)sample * arguments.operators.count + index] = sum;
        }
    });
}
