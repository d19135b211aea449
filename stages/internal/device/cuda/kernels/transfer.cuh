// Converts between the card's layout and the host's, which is [field][site][word] with the chains in order.
#pragma once
#include "common.cuh"

struct TransferArguments {
    Lattice lattice;
    word *host_layout;
    int spin_count;  // of each chain
    int is_upload;
};

extern "C" __global__ void convert_layout(const __grid_constant__ TransferArguments arguments) {
    word *spins = arguments.lattice.get_spins();
    int chain_bits[32];
#pragma unroll
    for (int chain = 0; chain < 32; chain++) chain_bits[chain] = get_chain_bit(chain, arguments.lattice.group_size);
    for (int spin = blockIdx.y * blockDim.x + threadIdx.x; spin < arguments.spin_count; spin += gridDim.y * blockDim.x) {
        word &ordered = arguments.host_layout[(size_t)spin * WORD_COUNT + blockIdx.x];
        const word source = arguments.is_upload ? ordered : spins[spin];
        word result = 0;
#pragma unroll
        for (int chain = 0; chain < 32; chain++) {
            const int bit = chain_bits[chain];
            result |= arguments.is_upload ? (source >> chain & 1) << bit : (source >> bit & 1) << chain;
        }
        (arguments.is_upload ? spins[spin] : ordered) = result;
    }
}
