// Updates of a Z2 gauge field with matter in three dimensions. Fields 0 to 2 hold the gauge-invariant bonds.
//
// A sweep marches along z. Within a plane it updates the bonds along x, y and z and then the matter spins, each
// one color at a time. If they fit, three planes are held in a ring in shared memory. Both paths give the same bits.
#pragma once
#include "random.cuh"

struct GaugeArguments {
    Lattice lattice;
    long long first_sweep;
    Randomness randomness;
    int sweep_count;
    // Rows of a plane that the threads cover at once.
    int row_stride;
    // The probabilities of flipping a bond with 0, 1 or 2 negative plaquettes, each for a bond of +1 and then of -1.
    // The last of the six is 1, as are those with more negative plaquettes.
    ThresholdDigits<5> link_thresholds;
    // The probabilities of flipping a matter spin with 0, 1 or 2 negative bonds. With more it is 1.
    ThresholdDigits<3> matter_thresholds;
};

// Indices, within a plane, of a site and of the neighbors that its updates read.
struct Neighbors {
    int self, east, west, north, south, southeast, northwest;
};

// The ring stores a plane as [parity of x + y][y][x / 2][axis], which has no bank conflicts. Its sides are even.
struct RingLayout {
    int width, height, row_words, parity_words;

    __device__ RingLayout(const Geometry &geometry)
        : width(geometry.extent[0]), height(geometry.extent[1]), row_words(3 * width / 2), parity_words(row_words * height) {}

    __device__ int get_color_count() const { return 2; }
    __device__ int get_axis_stride() const { return 1; }

    // Finds the site of the given color among x = 2 pair and x = 2 pair + 1.
    __device__ bool find_site(int pair, int y, int color, Neighbors &sites) const {
        const int column = 3 * pair;
        const bool is_odd = (y + color) & 1;
        const int east = !is_odd ? column : column + 3 == row_words ? 0 : column + 3;
        const int west = is_odd ? column : (column == 0 ? row_words : column) - 3;
        const int row = y * row_words;
        const int north = y + 1 == height ? 0 : row + row_words;
        const int south = (y == 0 ? parity_words : row) - row_words;
        const int own = color * parity_words;
        const int other = parity_words - own;
        sites = {own + row + column,     other + row + east, other + row + west, other + north + column,
                 other + south + column, own + south + east, own + north + west};
        return true;
    }
};

// Planes where they lie in the lattice. An odd side needs a third color.
struct LatticeLayout {
    int width, height, site_count;

    __device__ LatticeLayout(const Geometry &geometry)
        : width(geometry.extent[0]), height(geometry.extent[1]), site_count(geometry.site_count) {}

    __device__ int get_color_count() const { return 2 + ((width | height) & 1); }
    __device__ int get_axis_stride() const { return site_count; }

    __device__ int get_color(int x, int y) const {
        const int column_color = x == (width & ~1) ? 2 : x & 1;
        const int row_color = y == (height & ~1) ? 2 : y & 1;
        return (column_color + row_color) % get_color_count();
    }

    __device__ bool find_site(int pair, int y, int color, Neighbors &sites) const {
        const int x = 2 * pair + (get_color(2 * pair, y) != color);
        const int east = x + 1 == width ? 0 : x + 1;
        const int west = (x == 0 ? width : x) - 1;
        const int row = y * width;
        const int north = y + 1 == height ? 0 : row + width;
        const int south = (y == 0 ? height * width : row) - width;
        sites = {row + x, row + east, row + west, north + x, south + x, south + east, north + west};
        return x < width && get_color(x, y) == color;
    }
};

template <class Layout>
struct GaugeSweeper {
    const GaugeArguments &arguments;
    const Layout layout;
    Generator generator;
    // This thread serves the sites x = 2 pair and 2 pair + 1 of every row_stride-th row.
    int pair, first_row;
    MaskStream<5> link_masks;
    MaskStream<3> matter_masks;

    __device__ GaugeSweeper(const GaugeArguments &arguments, long long sweep)
        : arguments(arguments), layout(arguments.lattice.geometry), generator(arguments.randomness, sweep, 0) {
        const int pair_count = (layout.width + 1) / 2;
        pair = threadIdx.x % pair_count;
        first_row = threadIdx.x / pair_count;
        if (first_row >= arguments.row_stride) first_row = layout.height;
    }

    template <class Update>
    __device__ void run_pass(Update update) {
#pragma unroll 1
        for (int color = 0; color < layout.get_color_count(); color++) {
#pragma unroll 1
            for (int y = first_row; y < layout.height; y += arguments.row_stride) {
                Neighbors sites;
                if (layout.find_site(pair, y, color, sites)) update(sites);
            }
            __syncthreads();
        }
    }

    // a, b, c and d are the bond's four staples.
    __device__ void update_link(word &link, word a, word b, word c, word d) {
        link_masks.advance_nested(generator, arguments.randomness, arguments.link_thresholds);
        const word plaquettes[4] = {a ^ link, b ^ link, c ^ link, d ^ link};
        const word low = plaquettes[0] ^ plaquettes[1] ^ plaquettes[2];
        const word high = get_majority(plaquettes[0], plaquettes[1], plaquettes[2]);
        const word at_least_one = low | high | plaquettes[3];
        const word at_least_two = high | (low & plaquettes[3]);
        const word at_least_three = high & (low | plaquettes[3]);
        // A mask of a larger probability contains those of the smaller ones.
        const word *masks = link_masks.masks;
        const word with_none = masks[0] | (link & masks[1]);
        const word with_one = masks[2] | (link & masks[3]);
        const word with_two = masks[4] | link;
        link ^= with_none | (at_least_one & with_one) | (at_least_two & with_two) | at_least_three;
    }

    // Flipping a matter spin flips its six bonds.
    __device__ void update_matter(word *const (&bonds)[6]) {
        matter_masks.advance_nested(generator, arguments.randomness, arguments.matter_thresholds);
        word values[6];
#pragma unroll
        for (int k = 0; k < 6; k++) values[k] = *bonds[k];
        const word first_low = values[0] ^ values[1] ^ values[2];
        const word first_high = get_majority(values[0], values[1], values[2]);
        const word second_low = values[3] ^ values[4] ^ values[5];
        const word second_high = get_majority(values[3], values[4], values[5]);
        const word any_low = first_low | second_low;
        const word at_least_two = first_high | second_high | (first_low & second_low);
        const word at_least_three = get_majority(first_high, second_high, any_low);
        const word *masks = matter_masks.masks;
        const word flip = masks[0] | (any_low & masks[1]) | (at_least_two & masks[2]) | at_least_three;
#pragma unroll
        for (int k = 0; k < 6; k++) *bonds[k] = values[k] ^ flip;
    }

    __device__ void update_plane(word *below, word *here, word *above) {
        const int X = 0, Y = layout.get_axis_stride(), Z = 2 * Y;
        run_pass([&](const Neighbors &n) {
            update_link(here[X + n.self], here[Y + n.east] ^ here[X + n.north] ^ here[Y + n.self],
                        here[Y + n.southeast] ^ here[X + n.south] ^ here[Y + n.south],
                        here[Z + n.east] ^ above[X + n.self] ^ here[Z + n.self],
                        below[Z + n.east] ^ below[X + n.self] ^ below[Z + n.self]);
        });
        run_pass([&](const Neighbors &n) {
            update_link(here[Y + n.self], here[X + n.north] ^ here[Y + n.east] ^ here[X + n.self],
                        here[X + n.northwest] ^ here[Y + n.west] ^ here[X + n.west],
                        here[Z + n.north] ^ above[Y + n.self] ^ here[Z + n.self],
                        below[Z + n.north] ^ below[Y + n.self] ^ below[Z + n.self]);
        });
        run_pass([&](const Neighbors &n) {
            update_link(here[Z + n.self], above[X + n.self] ^ here[Z + n.east] ^ here[X + n.self],
                        above[X + n.west] ^ here[Z + n.west] ^ here[X + n.west],
                        above[Y + n.self] ^ here[Z + n.north] ^ here[Y + n.self],
                        above[Y + n.south] ^ here[Z + n.south] ^ here[Y + n.south]);
        });
        run_pass([&](const Neighbors &n) {
            update_matter({&here[X + n.self], &here[Y + n.self], &here[Z + n.self], &here[X + n.west],
                           &here[Y + n.south], &below[Z + n.self]});
        });
    }

    // Writes a slot of the ring to the plane `outgoing`, and fills it from `incoming`. Either may be null. A word
    // of the lattice is always moved by the same thread, so no barrier is needed between two calls.
    __device__ void exchange_plane(word *slot, word *outgoing, const word *incoming) const {
        const int site_count = arguments.lattice.geometry.site_count;
        for (int y = first_row; y < layout.height; y += arguments.row_stride) {
            const int site = y * layout.width + 2 * pair;
            word *even = slot + (y & 1) * layout.parity_words + y * layout.row_words + 3 * pair;
            word *odd = slot + (~y & 1) * layout.parity_words + y * layout.row_words + 3 * pair;
            WordPair loaded[3];
#pragma unroll
            for (int axis = 0; axis < 3; axis++)
                if (incoming) loaded[axis] = *(const WordPair *)&incoming[axis * site_count + site];
#pragma unroll
            for (int axis = 0; axis < 3; axis++) {
                if (outgoing) *(WordPair *)&outgoing[axis * site_count + site] = {even[axis], odd[axis]};
                if (!incoming) continue;
                even[axis] = loaded[axis].first;
                odd[axis] = loaded[axis].second;
            }
        }
    }

    struct alignas(8) WordPair {
        word first, second;
    };
};

// Needs at least four planes, so that the incoming plane is never one that the ring holds.
__device__ inline void sweep_in_ring(const GaugeArguments &arguments, word *spins, long long sweep) {
    GaugeSweeper<RingLayout> sweeper(arguments, sweep);
    const int area = sweeper.layout.width * sweeper.layout.height;
    const int depth = arguments.lattice.geometry.extent[2];
    auto get_plane = [&](int z) { return spins + (z < 0 ? z + depth : z < depth ? z : z - depth) * area; };
    int below = 0, here = 3 * area, above = 6 * area;
    for (int k = 0; k < 3; k++) sweeper.exchange_plane(shared_memory + 3 * area * k, nullptr, get_plane(k - 1));
#pragma unroll 1
    for (int z = 0; z < depth; z++) {
        __syncthreads();
        sweeper.update_plane(shared_memory + below, shared_memory + here, shared_memory + above);
        sweeper.exchange_plane(shared_memory + below, get_plane(z - 1), z + 1 < depth ? get_plane(z + 2) : nullptr);
        const int recycled = below;
        below = here;
        here = above;
        above = recycled;
    }
    sweeper.exchange_plane(shared_memory + below, get_plane(-1), nullptr);
    __syncthreads();
}

__device__ inline void sweep_in_place(const GaugeArguments &arguments, word *spins, long long sweep) {
    GaugeSweeper<LatticeLayout> sweeper(arguments, sweep);
    const int area = sweeper.layout.width * sweeper.layout.height;
    const int depth = arguments.lattice.geometry.extent[2];
#pragma unroll 1
    for (int z = 0; z < depth; z++) {
        word *below = spins + (z == 0 ? depth - 1 : z - 1) * area;
        word *above = spins + (z + 1 == depth ? 0 : z + 1) * area;
        sweeper.update_plane(below, spins + z * area, above);
    }
}

extern "C" __global__ void __launch_bounds__(1024) sweep_gauge_in_ring(const __grid_constant__ GaugeArguments arguments) {
    for (int k = 0; k < arguments.sweep_count; k++) sweep_in_ring(arguments, arguments.lattice.get_spins(), arguments.first_sweep + k);
}

extern "C" __global__ void __launch_bounds__(1024) sweep_gauge_in_place(const __grid_constant__ GaugeArguments arguments) {
    for (int k = 0; k < arguments.sweep_count; k++) sweep_in_place(arguments, arguments.lattice.get_spins(), arguments.first_sweep + k);
}
