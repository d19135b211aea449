// Metropolis moves of any discrete model.
//
// The host writes the change of the action as unit * (sum of weight * bit - threshold), with positive integer weights.
// A move is accepted if that sum plus a random budget reaches the threshold. The budget is geometric, with
// P(budget >= k) = exp(-unit * k), so its binary digits are independent and each is one random mask. The sum is formed
// in bit planes, and the carry out of the last plane accepts.
#pragma once
#include "random.cuh"

struct WeightedProduct {
    Product product;
    // At most 2^plane_count.
    word weight;
};

struct LocalMove {
    Span colors;  // of Spans of sites
    Span terms;   // of WeightedProduct
    Span flips;   // of Factor
    // If set, the flips are two states of one spin, and the second inverts every term's bit.
    int is_exchange;
    int plane_count;
    // 2^plane_count - threshold.
    word constant;
    // The offset of plane_count + 2 probabilities: of each digit of the budget, of its overflow, and of trying the move.
    int thresholds;
};

template <int PLANE_COUNT>
__device__ inline word add_weight(word (&planes)[PLANE_COUNT], word weight, word chains) {
    word carry = 0;
#pragma unroll
    for (int plane = 0; plane < PLANE_COUNT; plane++) {
        const word digit = chains & broadcast_bit(weight, plane);
        const word sum = planes[plane] ^ digit ^ carry;
        carry = get_majority(planes[plane], digit, carry);
        planes[plane] = sum;
    }
    return carry | (chains & broadcast_bit(weight, PLANE_COUNT));
}

template <int PLANE_COUNT>
__device__ inline void run_local_move(const Lattice &lattice, const LocalMove move, const Randomness &randomness, Generator &generator) {
    word *spins = lattice.get_spins();
    const Span *colors = lattice.tables.get_array<Span>(move.colors.offset);
    const WeightedProduct *terms = lattice.tables.get_array<WeightedProduct>(move.terms.offset);
    const Factor *flips = lattice.tables.get_array<Factor>(move.flips.offset);
    MaskStream<PLANE_COUNT + 2> budget;
    for (int color = 0; color < move.colors.count; color++) {
        const int *sites = lattice.tables.get_array<int>(colors[color].offset);
        const int site_count = colors[color].count;
        for (int item = threadIdx.x; item < site_count; item += blockDim.x) {
            const Position position(lattice.geometry, sites[item]);
            budget.advance_independent(generator, randomness, lattice.tables.get_array<word>(move.thresholds));
            word planes[PLANE_COUNT];
#pragma unroll
            for (int plane = 0; plane < PLANE_COUNT; plane++) planes[plane] = budget.masks[plane];
            word tried = budget.masks[PLANE_COUNT + 1];
            word is_reversed = 0;
            if (move.is_exchange) {
                is_reversed = spins[position.locate_factor(lattice.geometry, flips[1])];
                tried &= spins[position.locate_factor(lattice.geometry, flips[0])] | is_reversed;
            }
            word accepted = budget.masks[PLANE_COUNT] | add_weight(planes, move.constant, ALL_CHAINS);
            for (int k = 0; k < move.terms.count; k++)
                accepted |= add_weight(planes, terms[k].weight, terms[k].product.evaluate(lattice, spins, position) ^ is_reversed);
            for (int k = 0; k < move.flips.count; k++) spins[position.locate_factor(lattice.geometry, flips[k])] ^= accepted & tried;
        }
        __syncthreads();
    }
}
