// Fortuin-Kasteleyn moves. Every cluster that holds a seed is flipped. Seeds are placed without regard to the spins,
// so this is exact at any density. The density cycles through the scales, from one seed (Wolff's move) to every
// second node (close to Swendsen and Wang's).
//
// No mask is reused: shared bonds would raise the variance of a group, and the flood takes most of the time.
#pragma once
#include "flood.cuh"
#include "random.cuh"

// Freezes a bond, at each of its sites, with a probability where all conditions hold.
struct FreezeRule {
    Span sites;
    Span conditions;  // of Product
    int bond;
    word threshold;
};

struct ClusterMember {
    Span sites;
    int spin;
};

struct ClusterMove {
    Graph graph;     // a slot is a spin of the cell
    Span rules;      // of FreezeRule
    Span members;    // of ClusterMember
    Span exchanges;  // of states, two by two; empty if spins are signs
    Span densities;  // of thresholds; 0 stands for a single seed
    int state_count;
};

__device__ inline void freeze_bonds(const Lattice &lattice, const ClusterMove &move, const Flood &flood, Generator &generator) {
    const word *spins = lattice.get_spins();
    for (int index = 0; index < move.rules.count; index++) {
        const FreezeRule rule = lattice.tables.get_array<FreezeRule>(move.rules.offset)[index];
        for (int item = threadIdx.x; item < rule.sites.count; item += blockDim.x) {
            const Position position(lattice.geometry, lattice.tables.get_array<int>(rule.sites.offset)[item]);
            word frozen = draw_mask(generator, rule.threshold);
            for (int k = 0; k < rule.conditions.count; k++)
                frozen &= lattice.tables.get_array<Product>(rule.conditions.offset)[k].evaluate(lattice, spins, position);
            flood.frozen[rule.bond * lattice.geometry.site_count + position.site] |= frozen;
        }
    }
}

__device__ inline void place_seeds(const Lattice &lattice, const ClusterMove &move, const Flood &flood, word density, Generator &generator) {
    const ClusterMember *members = lattice.tables.get_array<ClusterMember>(move.members.offset);
    if (density == 0 && threadIdx.x < 32) {
        const ClusterMember member = members[__umulhi(generator.next_word(), move.members.count)];
        const int site = lattice.tables.get_array<int>(member.sites.offset)[__umulhi(generator.next_word(), member.sites.count)];
        atomicOr(&flood.inside[member.spin * lattice.geometry.site_count + site], 1u << threadIdx.x);
    }
    for (int index = 0; index < move.members.count && density != 0; index++) {
        const ClusterMember member = members[index];
        for (int item = threadIdx.x; item < member.sites.count; item += blockDim.x) {
            const int site = lattice.tables.get_array<int>(member.sites.offset)[item];
            flood.inside[member.spin * lattice.geometry.site_count + site] = draw_mask(generator, density);
        }
    }
}

// Flips the flooded nodes, or in the chains of `is_complemented` all the others.
__device__ inline void flip_clusters(const Lattice &lattice, const ClusterMove &move, const Flood &flood, word is_complemented) {
    const int site_count = lattice.geometry.site_count;
    const int *states = lattice.tables.get_array<int>(move.exchanges.offset);
    for (int index = 0; index < move.members.count; index++) {
        const ClusterMember member = lattice.tables.get_array<ClusterMember>(move.members.offset)[index];
        for (int item = threadIdx.x; item < member.sites.count; item += blockDim.x) {
            const int site = lattice.tables.get_array<int>(member.sites.offset)[item];
            const word flipped = flood.inside[member.spin * site_count + site] ^ is_complemented;
            if (move.exchanges.count == 0) lattice.get_spins()[member.spin * site_count + site] ^= flipped;
            for (int k = 0; k < move.exchanges.count; k += 2) {
                word &first = lattice.get_spins()[(member.spin * move.state_count + states[k]) * site_count + site];
                word &second = lattice.get_spins()[(member.spin * move.state_count + states[k + 1]) * site_count + site];
                const word difference = (first ^ second) & flipped;
                first ^= difference;
                second ^= difference;
            }
        }
    }
}

// `turn` counts the move's runs, and selects the density of seeds.
__device__ inline void run_cluster_move(const Lattice &lattice, const ClusterMove &move, word *workspaces, long long turn, Generator &generator) {
    const Flood flood(lattice.geometry, move.graph, workspaces);
    for (word *cleared = flood.frozen + threadIdx.x; cleared < flood.stamps; cleared += blockDim.x) *cleared = 0;
    // Without the complement, the largest cluster would alternate in sign.
    if (threadIdx.x == 0) flood.counters[3] = generator.next_word();
    __syncthreads();
    const word is_complemented = flood.counters[3];
    freeze_bonds(lattice, move, flood, generator);
    place_seeds(lattice, move, flood, lattice.tables.get_array<word>(move.densities.offset)[turn % move.densities.count], generator);
    flood.run(lattice, move.graph, [](word) { return ALL_CHAINS; });
    flip_clusters(lattice, move, flood, is_complemented);
    __syncthreads();
}
