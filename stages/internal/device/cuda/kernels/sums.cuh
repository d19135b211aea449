// Sums of operators over blocks, and of their products over pairs of blocks, for each chain.
#pragma once
#include "operators.cuh"

struct alignas(8) WeightedBlock {
    int block;
    float weight;
};

struct BlockSum {
    Span blocks;  // of WeightedBlock
    int result;
};

struct BlockSumArguments {
    OperatorValues values;
    Tables tables;
    float *results;  // [result][padded operator][chain]
    Span sums;       // of BlockSum, with distinct results
};

// Adds weighted sums of the operators to the results.
extern "C" __global__ void __launch_bounds__(OPERATOR_THREAD_COUNT) sum_blocks(const __grid_constant__ BlockSumArguments arguments) {
    const int quad_count = arguments.values.quad_count;
    for_each_item(32 * quad_count * arguments.sums.count, [&](int index) {
        const int quad = index % quad_count;
        const int chain = index / quad_count % CHAIN_COUNT;
        const BlockSum sum = arguments.tables.get_array<BlockSum>(arguments.sums.offset)[index / quad_count / CHAIN_COUNT];
        const Quad center = arguments.values.centers[quad];
        Quad total = {};
#pragma unroll 4
        for (int term = 0; term < sum.blocks.count; term++) {
            const WeightedBlock block = arguments.tables.get_array<WeightedBlock>(sum.blocks.offset)[term];
            const Quad values = arguments.values.load_quad(block.block, chain, quad, center);
#pragma unroll
            for (int k = 0; k < 4; k++) total.values[k] = fmaf(block.weight, values.values[k], total.values[k]);
        }
#pragma unroll
        for (int k = 0; k < 4; k++) arguments.results[((size_t)(sum.result * quad_count + quad) * 4 + k) * CHAIN_COUNT + chain] += total.values[k];
    });
}

struct PairSumArguments {
    OperatorValues values;
    float *results;  // [j (j + 1) / 2 + i][chain] for padded operators i <= j
    int pair_count;  // pair p is the blocks 2p and 2p + 1
};

// Adds the sum over pairs (a, b) of O_i(a) O_j(b) + O_i(b) O_j(a) to the results. A thread has 4 x 4 of them.
extern "C" __global__ void __launch_bounds__(OPERATOR_THREAD_COUNT) sum_pair_products(const __grid_constant__ PairSumArguments arguments) {
    const OperatorValues &values = arguments.values;
    const int tile_count = values.quad_count * (values.quad_count + 1) / 2;
    for_each_item(32 * tile_count, [&](int index) {
        const int chain = index / tile_count;
        int first_quad = index % tile_count, second_quad = 0;
        while (first_quad > second_quad) first_quad -= ++second_quad;
        const Quad first_center = values.centers[first_quad], second_center = values.centers[second_quad];
        float sums[16] = {};
#pragma unroll 2
        for (int pair = 0; pair < arguments.pair_count; pair++) {
#pragma unroll
            for (int end = 0; end < 2; end++) {
                const Quad first = values.load_quad(2 * pair + end, chain, first_quad, first_center);
                const Quad second = values.load_quad(2 * pair + 1 - end, chain, second_quad, second_center);
#pragma unroll
                for (int k = 0; k < 16; k++) sums[k] = fmaf(first.values[k % 4], second.values[k / 4], sums[k]);
            }
        }
#pragma unroll
        for (int k = 0; k < 16; k++) {
            const int i = 4 * first_quad + k % 4, j = 4 * second_quad + k / 4;
            if (i <= j) arguments.results[(size_t)(j * (j + 1) / 2 + i) * CHAIN_COUNT + chain] += sums[k];
        }
    });
}
