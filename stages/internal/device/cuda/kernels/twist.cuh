// The boundary twist of a Z2 gauge field with matter in three dimensions.
#pragma once
#include "flood.cuh"
#include "random.cuh"

struct TwistArguments {
    Lattice lattice;
    word *workspaces;
    long long sweep;
    Randomness randomness;
    Graph graph;
    int axis;
    word freeze_threshold;
    // ALL_CHAINS if a bond of -1 is the satisfied one.
    word is_negative_frozen;
};

// Changes the winding sector. It freezes satisfied bonds as Swendsen and Wang do, cuts the lattice across an
// axis, floods from one side of the cut, and flips the flooded matter spins together with the cut bonds. A chain
// whose flood reaches the other end of a frozen cut bond is left unchanged, and so is a random eighth of the chains.
extern "C" __global__ void __launch_bounds__(1024, 1) twist_boundary(const __grid_constant__ TwistArguments arguments) {
    const Lattice &lattice = arguments.lattice;
    const int axis = arguments.axis;
    Generator generator(arguments.randomness, arguments.sweep, 1);
    word *spins = lattice.get_spins();
    const Geometry &geometry = lattice.geometry;
    const Flood flood(geometry, arguments.graph, arguments.workspaces);
    const int site_count = geometry.site_count;
    const int stride = axis == 0 ? 1 : geometry.extent[0] * (axis == 1 ? 1 : geometry.extent[1]);
    const int side = axis == 0 ? geometry.extent[0] : axis == 1 ? geometry.extent[1] : geometry.extent[2];
    auto get_first_layer_site = [&](int k) { return k / stride * stride * side + k % stride; };
    const int last_layer = (side - 1) * stride;

    MaskStream<1> freeze;
    for (int i = threadIdx.x; i < 3 * site_count; i += blockDim.x) {
        freeze.advance_independent(generator, arguments.randomness, &arguments.freeze_threshold);
        flood.frozen[i] = ~(spins[i] ^ arguments.is_negative_frozen) & freeze.masks[0];
        if (i < site_count) flood.inside[i] = 0;
    }
    word &rejected = flood.counters[3];
    if (threadIdx.x == 0) {
        rejected = ALL_CHAINS;
        for (int k = 0; k < 3; k++) rejected &= generator.next_word();
    }
    __syncthreads();

    // The frozen cut bonds move to a fourth bond, which the graph has no link for.
    word *cut = flood.frozen + 3 * site_count;
    for (int k = threadIdx.x; k < site_count / side; k += blockDim.x) {
        word &bond = flood.frozen[axis * site_count + get_first_layer_site(k) + last_layer];
        cut[k] = bond;
        flood.inside[get_first_layer_site(k)] = bond & ~rejected;
        bond = 0;
    }
    auto reject_spanning_chains = [&] {
        word spanning = 0;
        for (int k = threadIdx.x; k < site_count / side; k += blockDim.x)
            spanning |= cut[k] & flood.inside[get_first_layer_site(k) + last_layer];
        if (spanning) atomicOr(&rejected, spanning);
        __syncthreads();
        return ~rejected;
    };
    word live_chains = ALL_CHAINS;
    flood.run(lattice, arguments.graph, [&](word round) {
        if (round >= (word)side && round % 8 == 0) live_chains = reject_spanning_chains();
        return live_chains;
    });

    const word accepted = reject_spanning_chains();
    for (int site = threadIdx.x; site < site_count; site += blockDim.x) {
        const Position position(geometry, site);
        int step = 1;
#pragma unroll
        for (int direction = 0; direction < 3; direction++) {
            const bool wraps = position.coordinates[direction] + 1 == geometry.extent[direction];
            const int neighbor = site + step - (wraps ? step * geometry.extent[direction] : 0);
            const word is_cut = wraps && direction == axis ? ALL_CHAINS : 0;
            spins[direction * site_count + site] ^= accepted & (flood.inside[site] ^ flood.inside[neighbor] ^ is_cut);
            step *= geometry.extent[direction];
        }
    }
}
