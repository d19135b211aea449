// Definitions that all kernels share.
//
// A launch serves 512 chains. Their lattices are stored as [word][field][site], where a word holds one
// spin of 32 chains and a set bit is -1. blockIdx.x selects the word, so thread blocks never interact.
//
// Each kernel takes one struct by value. The Go file of the same name mirrors its layout.
#pragma once

typedef unsigned int word;

constexpr int WORD_COUNT = 16;
constexpr int CHAIN_COUNT = 32 * WORD_COUNT;
constexpr word ALL_CHAINS = ~0u;

#ifndef CUDA_EMULATION
extern __shared__ word shared_memory[];
#endif

// Read-only data that the host has packed into one allocation. Its structs refer to each other by offsets in words.
struct Tables {
    const word *base;

    template <class T>
    __device__ const T *get_array(int offset) const { return (const T *)(base + offset); }
};

// A list in Tables.
struct Span {
    int offset;
    int count;
};

// A field at a displacement from a site.
struct alignas(16) Factor {
    // Along each axis, the first coordinate from which the displacement wraps around.
    int wrap_start[4];
    // The index of the spin, in [field][site], that belongs to site 0.
    int shift;
    int field;
};

struct Geometry {
    int extent[4];
    // The product of the extents up to and including each axis.
    int period[4];
    int site_count;
    int field_count;
};

// The coordinates of a site.
struct Position {
    int site;
    int coordinates[4];

    __device__ Position(const Geometry &geometry, int site) : site(site) {
        unsigned rest = site;
#pragma unroll
        for (int axis = 0; axis < 3; axis++) {
            const unsigned quotient = rest / geometry.extent[axis];
            coordinates[axis] = rest - quotient * geometry.extent[axis];
            rest = quotient;
        }
        coordinates[3] = rest;
    }

    // Returns the index of a factor's spin within one word's lattice.
    __device__ int locate_factor(const Geometry &geometry, const Factor factor) const {
        int index = site + factor.shift;
#pragma unroll
        for (int axis = 0; axis < 4; axis++)
            if (coordinates[axis] >= factor.wrap_start[axis]) index -= geometry.period[axis];
        return index;
    }
};

// The lattices of all words, with what is needed to evaluate products on them.
struct Lattice {
    word *all_spins;
    Tables tables;
    Geometry geometry;
    int group_size;
    int sampled_field_count;

    // Returns the spins of this block's word.
    __device__ word *get_spins() const { return all_spins + (size_t)blockIdx.x * geometry.field_count * geometry.site_count; }
};

// The exclusive or of some bits, which is a product of signs, or their conjunction.
struct alignas(16) Product {
    Span factors;
    int is_conjunction;
    // ALL_CHAINS inverts the result.
    word inversion;

    __device__ word evaluate(const Lattice &lattice, const word *spins, const Position &position) const {
        const Product product = *this;
        const Factor *list = lattice.tables.get_array<Factor>(product.factors.offset);
        word parity = 0, conjunction = ALL_CHAINS;
#pragma unroll 2
        for (int k = 0; k < product.factors.count; k++) {
            const word factor = spins[position.locate_factor(lattice.geometry, list[k])];
            parity ^= factor;
            conjunction &= factor;
        }
        return (product.is_conjunction ? conjunction : parity) ^ product.inversion;
    }
};

// The chains of a group share random numbers. A rotation by a multiple of 32 / group_size must keep each bit of a
// word within its group, so the groups are interleaved. Returns the bit that holds one of the word's chains.
__device__ inline int get_chain_bit(int chain, int group_size) {
    return chain % group_size * (32 / group_size) + chain / group_size;
}

__device__ inline word rotate_left(word value, word count) { return __funnelshift_l(value, value, count); }

__device__ inline word select_bits(word condition, word if_set, word if_clear) {
    return (condition & if_set) | (~condition & if_clear);
}

__device__ inline word get_majority(word a, word b, word c) { return (a & b) | (c & (a | b)); }

// Returns ALL_CHAINS if the given bit of value is set, and 0 otherwise.
__device__ inline word broadcast_bit(word value, int bit) { return (int)(value << (31 - bit)) >> 31; }

// Transposes the 32 x 32 bit matrix of a warp: bit j of lane k's result is bit k of lane j's value.
__device__ inline word transpose_warp(word value) {
    const int lane = threadIdx.x & 31;
#pragma unroll
    for (int width = 16; width; width >>= 1) {
        const word low_bits = ALL_CHAINS / ((1u << width) + 1);
        const word other = __shfl_xor_sync(ALL_CHAINS, value, width);
        const bool is_upper = lane & width;
        const word moved = rotate_left(other, is_upper ? 32 - width : width);
        value = select_bits(is_upper ? low_bits : ~low_bits, moved, value);
    }
    return value;
}
