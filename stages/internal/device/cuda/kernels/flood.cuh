// Grows clusters of frozen bonds in the 32 chains of a word at once, breadth first.
#pragma once
#include "common.cuh"

// One end of a bond. A node is a spin that clusters can hold; its index is its slot * site_count + site.
struct Link {
    // The node at the other end. Its field is that node's slot, or -1 for a link that only pads the list.
    Factor neighbor;
    // The bond is stored at this index in [bond][site], at the neighbor's site if is_reversed and else at the node's.
    int bond;
    int is_reversed;
};

struct Graph {
    int links;  // the offset of [slot][degree] in Tables
    int degree;
    int slot_count;
    int bond_count;
};

constexpr int FLOOD_COUNTER_COUNT = 4;

// One word's working memory: FLOOD_COUNTER_COUNT + (bond_count + 4 slot_count) site_count words.
struct Flood {
    word *counters;  // three queue lengths, used in rotation, and a word for the caller
    word *frozen;    // [bond][site]
    word *inside;    // [node]: the seeds before run, and their clusters after it
    word *stamps;    // [node]: the last round that queued the node
    word *queues;    // [2][node]
    int node_count;

    // `workspaces` is null if the working memory lies in shared memory.
    __device__ Flood(const Geometry &geometry, const Graph &graph, word *workspaces) {
        node_count = graph.slot_count * geometry.site_count;
        const size_t word_count = FLOOD_COUNTER_COUNT + (size_t)graph.bond_count * geometry.site_count + 4 * node_count;
        counters = workspaces ? workspaces + blockIdx.x * word_count : shared_memory;
        frozen = counters + FLOOD_COUNTER_COUNT;
        inside = frozen + graph.bond_count * geometry.site_count;
        stamps = inside + node_count;
        queues = stamps + node_count;
    }

    // Extends `inside` to every node that frozen bonds connect to it. get_live_chains(round) is called by all
    // threads between rounds, and gives the chains that still matter. The others are left incomplete.
    //
    // Reads of `inside` race with writes. A stale value only repeats work, and each change queues its node for
    // the next round, so the fixed point does not depend on the order of the threads.
    template <class LiveChains>
    __device__ void run(const Lattice &lattice, const Graph &graph, LiveChains get_live_chains) const {
        for (int i = threadIdx.x; i < 3; i += blockDim.x) counters[i] = 0;
        __syncthreads();
        for (int node = threadIdx.x; node < node_count; node += blockDim.x) {
            stamps[node] = 0;
            if (inside[node]) queues[node_count + atomicAdd(&counters[1], 1u)] = node;
        }
        __syncthreads();
        for (word round = 1;; round++) {
            const unsigned item_count = counters[round % 3] * graph.degree;
            if (item_count == 0) break;
            const word live_chains = get_live_chains(round);
            const word *queue = queues + (round & 1) * node_count;
            word *next_queue = queues + (~round & 1) * node_count;
            if (threadIdx.x == 0) counters[(round + 2) % 3] = 0;
            for (unsigned item = threadIdx.x; item < item_count; item += blockDim.x) {
                const int neighbor = cross_link(lattice, graph, queue[item / graph.degree], item % graph.degree, live_chains);
                if (neighbor >= 0 && atomicExch(&stamps[neighbor], round) != round)
                    next_queue[atomicAdd(&counters[(round + 1) % 3], 1u)] = neighbor;
            }
            __syncthreads();
        }
        __syncthreads();
    }

    // Returns the node at the link's other end if it joins a cluster in any chain, and -1 otherwise.
    __device__ int cross_link(const Lattice &lattice, const Graph &graph, unsigned node, int link_index, word chains) const {
        const Geometry &geometry = lattice.geometry;
        const unsigned slot = node / geometry.site_count;
        const int site = node - slot * geometry.site_count;
        const Link link = lattice.tables.get_array<Link>(graph.links)[slot * graph.degree + link_index];
        if (link.neighbor.field < 0) return -1;
        const int neighbor = Position(geometry, site).locate_factor(geometry, link.neighbor);
        const int bond_site = link.is_reversed ? neighbor - link.neighbor.field * geometry.site_count : site;
        const volatile word *current = inside;
        const word added = chains & current[node] & frozen[link.bond * geometry.site_count + bond_site] & ~current[neighbor];
        if (!added) return -1;
        atomicOr(&inside[neighbor], added);
        return neighbor;
    }
};
