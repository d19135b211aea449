// Random numbers. They are a function of the seed, the word, the thread and the sweep, so chains carry no
// generator state, and the result depends neither on the card nor on how sweeps are split among launches.
#pragma once
#include "common.cuh"

struct Randomness {
    word key[2];
    word counter_mask[2];
    int rotation_unit;  // 32 / group_size
    int reuse_count;    // at most group_size
};

// xoshiro128++ (Blackman and Vigna), seeded by Philox4x32-10 (Salmon et al.).
struct Generator {
    word a, b, c, d;

    // `stream` is below 2^18 and tells apart the generators of one thread and sweep.
    __device__ Generator(const Randomness &seed, long long sweep, word stream) {
        a = (word)sweep;
        b = (word)(sweep >> 32) ^ seed.counter_mask[0];
        c = stream << 14 | blockIdx.x << 10 | threadIdx.x;
        d = seed.counter_mask[1];
#pragma unroll
        for (word round = 0; round < 10; round++) {
            const unsigned long long first = 0xD2511F53ull * a;
            const unsigned long long second = 0xCD9E8D57ull * c;
            a = (word)(second >> 32) ^ b ^ (seed.key[0] + round * 0x9E3779B9u);
            b = (word)second;
            c = (word)(first >> 32) ^ d ^ (seed.key[1] + round * 0xBB67AE85u);
            d = (word)first;
        }
    }

    __device__ word next_word() {
        const word result = rotate_left(a + d, 7) + a;
        const word shifted = b << 9;
        c ^= a;
        d ^= b;
        b ^= c;
        a ^= d;
        c ^= shifted;
        d = rotate_left(d, 11);
        return result;
    }
};

// N probabilities. digits[d][c] is ALL_CHAINS if binary digit d after the point of probability c is 1.
template <int N>
struct ThresholdDigits {
    word digits[32][N];
};

// Draws one uniform number for each of 32 chains, a binary digit at a time, and stops when all comparisons
// are decided. Bit k of masks[c] is set if chain k's number is below probability c.
template <int N>
__device__ inline void draw_masks(Generator &generator, const ThresholdDigits<N> &thresholds, word *masks) {
    word undecided[N];
#pragma unroll
    for (int c = 0; c < N; c++) {
        masks[c] = 0;
        undecided[c] = ALL_CHAINS;
    }
#pragma unroll 1
    for (int first = 0; first < 32; first += 4) {
        word pending = 0;
#pragma unroll
        for (int digit = first; digit < first + 4; digit++) {
            const word random = generator.next_word();
#pragma unroll
            for (int c = 0; c < N; c++) {
                const word threshold = thresholds.digits[digit][c];
                const word still_undecided = undecided[c] & ~(random ^ threshold);
                masks[c] |= (undecided[c] ^ still_undecided) & threshold;
                undecided[c] = still_undecided;
            }
        }
#pragma unroll
        for (int c = 0; c < N; c++) pending |= undecided[c];
        if (!pending) break;
    }
}

// Is draw_masks for the one probability threshold / 2^32.
__device__ inline word draw_mask(Generator &generator, word threshold) {
    word mask = 0;
#pragma unroll 1
    for (word undecided = ALL_CHAINS; undecided && threshold;) {
#pragma unroll
        for (int k = 0; k < 4; k++) {
            const word digit = broadcast_bit(threshold, 31);
            const word differing = undecided & (generator.next_word() ^ digit);
            mask |= differing & digit;
            undecided ^= differing;
            threshold <<= 1;
        }
    }
    return mask;
}

// Serves one set of masks reuse_count times, at rotations that are distinct multiples of a random odd number of
// positions within a group. No chain sees a random number twice, so each is an exact Markov chain.
template <int N>
struct MaskStream {
    word masks[N];
    word step;
    int remaining_count = 0;

    // `draw` fills the masks anew.
    template <class Draw>
    __device__ void advance(Generator &generator, const Randomness &randomness, Draw draw) {
        if (remaining_count-- == 0) {
            draw();
            step = (generator.next_word() | 1) * randomness.rotation_unit;
            remaining_count = randomness.reuse_count - 1;
        }
#pragma unroll
        for (int c = 0; c < N; c++) masks[c] = rotate_left(masks[c], step);
    }

    // The masks compare one number with N probabilities.
    __device__ void advance_nested(Generator &generator, const Randomness &randomness, const ThresholdDigits<N> &thresholds) {
        advance(generator, randomness, [&] { draw_masks<N>(generator, thresholds, masks); });
    }

    // Each mask has a number of its own.
    __device__ void advance_independent(Generator &generator, const Randomness &randomness, const word *thresholds) {
        advance(generator, randomness, [&] {
#pragma unroll
            for (int c = 0; c < N; c++) masks[c] = draw_mask(generator, thresholds[c]);
        });
    }
};
