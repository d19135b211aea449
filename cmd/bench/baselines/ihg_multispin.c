// Baseline: the Ising-Higgs gauge model with 512 independent chains, one per bit of a
// vector, in the gauge-invariant bonds b = tau sigma tau (a set bit is -1). Every chain gets
// its own exact Metropolis decision. A matter cluster move with a boundary twist is optional.
//
//   cc -O3 -march=native -o ihg_multispin ihg_multispin.c -lm
//   ./ihg_multispin L sweeps [cluster_every = 0] [snapshot_every file]
//
// Prints attempted updates per nanosecond (4 L^3 x 512 a sweep) and the mean bond and
// plaquette with errors over chains. The first fifth of the sweeps is warm-up. The file gets
// one byte a site and chain: bit d is the bond leaving the site along axis d.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifdef __AVX512F__
#include <immintrin.h>
#endif

enum { CHAINS = 512, DIGITS = 40 };
typedef uint64_t lanes __attribute__((vector_size(64)));
typedef struct { lanes s[4]; } generator;

static int L, N, (*up)[3], (*down)[3];
static lanes (*bond)[3];
static uint64_t link_digit[DIGITS][5], site_digit[DIGITS][3];  // all ones or all zeros

static uint64_t splitmix(void) {
    static uint64_t counter = 2027;
    uint64_t z = counter += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9, z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}
static inline lanes draw(generator *g) {
    lanes sum = g->s[0] + g->s[3], out = (sum << 23 | sum >> 41) + g->s[0], t = g->s[1] << 17;
    g->s[2] ^= g->s[0], g->s[3] ^= g->s[1], g->s[1] ^= g->s[2], g->s[0] ^= g->s[3];
    g->s[2] ^= t, g->s[3] = g->s[3] << 45 | g->s[3] >> 19;
    return out;
}
static inline int any(lanes v) {
#ifdef __AVX512F__
    return _mm512_test_epi64_mask((__m512i)v, (__m512i)v);
#else
    return (v[0] | v[1] | v[2] | v[3] | v[4] | v[5] | v[6] | v[7]) != 0;
#endif
}
static inline uint64_t digit(double p, int k) { return -((uint64_t)ldexp(p, k + 1) & 1); }
static inline int bit(const lanes *v, int chain) { return (*v)[chain >> 6] >> (chain & 63) & 1; }

// Compares a uniform number with each chain's acceptance probability, one binary digit at
// a time. A chain in none of the classes always accepts.
static inline __attribute__((always_inline)) lanes accept(generator *g, int n, const lanes *class,
                                                          const uint64_t *digits) {
    lanes open = {0};
    for (int c = 0; c < n; c++) open |= class[c];
    lanes yes = ~open;
    int k = 0;
#define NEXT_DIGIT                                                     \
    {                                                                  \
        lanes p = {0}, differs = draw(g);                              \
        for (int c = 0; c < n; c++) p |= class[c] & digits[k * n + c]; \
        yes |= open & differs & p, open &= ~differs;                   \
    }
#pragma GCC unroll 12
    for (; k < 12; k++) NEXT_DIGIT
    for (; k < DIGITS && any(open); k++) NEXT_DIGIT
    return yes;
}

static inline lanes plaquette(int i, int d, int e) {
    return bond[i][d] ^ bond[up[i][d]][e] ^ bond[up[i][e]][d] ^ bond[i][e];
}

static void sweep(generator *shared) {
    generator g = *shared;
    for (int i = 0; i < N; i++) {
        for (int d = 0; d < 3; d++) {
            int e = (d + 1) % 3, f = (d + 2) % 3;
            lanes a = plaquette(i, d, e), b = plaquette(down[i][e], d, e);
            lanes c = plaquette(i, d, f), h = plaquette(down[i][f], d, f), own = bond[i][d];
            lanes odd = a ^ b ^ c ^ h, two_or_more = (a & b) | (c & h) | ((a | b) & (c | h));
            lanes none = ~(odd | two_or_more), one = odd & ~two_or_more;
            lanes two = two_or_more & ~odd & ~(a & b & c & h);
            lanes class[5] = {none & ~own, none & own, one & ~own, one & own, two & ~own};
            bond[i][d] ^= accept(&g, 5, class, link_digit[0]);
        }
        lanes ones = {0}, twos = {0}, fours = {0};
        for (int k = 0; k < 6; k++) {
            lanes b = k < 3 ? bond[i][k] : bond[down[i][k - 3]][k - 3], carry = ones & b;
            ones ^= b, fours |= twos & carry, twos ^= carry;
        }
        lanes class[3] = {~(ones | twos | fours), ones & ~(twos | fours), twos & ~(ones | fours)};
        lanes flip = accept(&g, 3, class, site_digit[0]);
        for (int d = 0; d < 3; d++) bond[i][d] ^= flip, bond[down[i][d]][d] ^= flip;
    }
    *shared = g;
}

static int *parent;
static uint8_t *crossings;  // parity of boundary crossings on the way to the parent, a bit an axis
static int root(int i, int *parity) {
    for (*parity = 0; parent[i] != i; i = parent[i]) {
        int p = parent[i];
        crossings[i] ^= crossings[p], parent[i] = parent[p];
        *parity ^= crossings[i];
    }
    return i;
}

// Swendsen-Wang on the matter field, together with a twist of the boundary conditions
// drawn uniformly from those that no winding cluster forbids.
static void cluster_move(generator *g, double J) {
    uint64_t digits[DIGITS];
    for (int k = 0; k < DIGITS; k++) digits[k] = digit(1 - exp(-2 * J), k);
    lanes (*frozen)[3] = aligned_alloc(64, N * sizeof *frozen), *flip = aligned_alloc(64, N * 64);
    lanes twist[3] = {{0}}, all = ~(lanes){0};
    uint8_t *coin = malloc(N);
    memset(flip, 0, N * 64);
    for (int i = 0; i < N; i++)
        for (int d = 0; d < 3; d++) frozen[i][d] = ~bond[i][d] & accept(g, 1, &all, digits);
    for (int chain = 0; chain < CHAINS; chain++) {
        int allowed = 0xff, w, a, b;
        for (int i = 0; i < N; i++) parent[i] = i, crossings[i] = 0, coin[i] = splitmix() & 1;
        for (int i = 0; i < N; i++)
            for (int d = 0; d < 3; d++) {
                if (!bit(&frozen[i][d], chain)) continue;
                int r = root(i, &a), s = root(up[i][d], &b), loop = a ^ b ^ (up[i][d] < i) << d;
                if (r != s) parent[s] = r, crossings[s] = loop;
                else if (loop)
                    for (w = 1; w < 8; w++) allowed &= ~(__builtin_parity(w & loop) << w);
            }
        do w = splitmix() & 7; while (!(allowed >> w & 1));
        for (int i = 0; i < N; i++) {
            int r = root(i, &a);
            flip[i][chain >> 6] |= (uint64_t)(coin[r] ^ __builtin_parity(a & w)) << (chain & 63);
        }
        for (int d = 0; d < 3; d++) twist[d][chain >> 6] |= (uint64_t)(w >> d & 1) << (chain & 63);
    }
    for (int i = 0; i < N; i++)
        for (int d = 0; d < 3; d++) {
            bond[i][d] ^= flip[i] ^ flip[up[i][d]];
            if (up[i][d] < i) bond[i][d] ^= twist[d];
        }
    free(frozen), free(flip), free(coin);
}

static void report(const char *name, const double *sums, double count) {
    double mean = 0, square = 0;
    for (int c = 0; c < CHAINS; c++) mean += sums[c] / count / CHAINS;
    for (int c = 0; c < CHAINS; c++) square += pow(sums[c] / count - mean, 2);
    printf(" %s %.6f +- %.6f", name, mean, sqrt(square / CHAINS / (CHAINS - 1)));
}
static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + 1e-9 * t.tv_nsec;
}

int main(int argc, char **argv) {
    if (argc < 3) return fprintf(stderr, "usage: %s L sweeps [cluster_every] [every file]\n", argv[0]), 2;
    L = atoi(argv[1]), N = L * L * L;
    int sweeps = atoi(argv[2]), cluster_every = argc > 3 ? atoi(argv[3]) : 0;
    int every = argc > 5 ? atoi(argv[4]) : 100;
    FILE *file = argc > 5 ? fopen(argv[5], "wb") : NULL;
    double x = 0.6367, K = atanh(x), J = atanh((1 - x) / (1 + x));
    up = malloc(N * sizeof *up), down = malloc(N * sizeof *down);
    bond = memset(aligned_alloc(64, N * sizeof *bond), 0, N * sizeof *bond);
    parent = malloc(N * sizeof *parent), crossings = malloc(N);
    for (int i = 0; i < N; i++)
        for (int d = 0, stride = 1; d < 3; d++, stride *= L) {
            int c = i / stride % L;
            up[i][d] = i + ((c + 1) % L - c) * stride;
            down[i][d] = i + ((c + L - 1) % L - c) * stride;
        }
    for (int k = 0; k < DIGITS; k++) {
        for (int c = 0; c < 5; c++)
            link_digit[k][c] = digit(exp(-2 * K * (4 - c / 2 * 2) - 2 * J * (1 - c % 2 * 2)), k);
        for (int c = 0; c < 3; c++) site_digit[k][c] = digit(exp(-2 * J * (6 - 2 * c)), k);
    }
    generator g;
    for (int k = 0; k < 32; k++) g.s[k / 8][k % 8] = splitmix();

    static double bonds[CHAINS], plaquettes[CHAINS];
    double updating = 0, count = 0;
    uint8_t *snapshot = malloc((size_t)N * CHAINS);
    for (int s = 1; s <= sweeps; s++) {
        double start = now();
        sweep(&g);
        if (cluster_every && s % cluster_every == 0) cluster_move(&g, J);
        updating += now() - start;
        if (s <= sweeps / 5 || s % every) continue;
        memset(snapshot, 0, (size_t)N * CHAINS);
        for (int i = 0; i < N; i++)
            for (int d = 0; d < 3; d++, count++) {
                lanes p = plaquette(i, d, (d + 1) % 3);
                for (int c = 0; c < CHAINS; c++) {
                    int b = bit(&bond[i][d], c);
                    bonds[c] += 1 - 2 * b, plaquettes[c] += 1 - 2 * bit(&p, c);
                    if (file) snapshot[(size_t)c * N + i] |= b << d;
                }
            }
        if (file) fwrite(snapshot, N, CHAINS, file);
    }
    printf("updates_per_ns %.3f", 4.0 * N * CHAINS * sweeps / updating / 1e9);
    report("bond", bonds, count), report("plaquette", plaquettes, count), puts("");
    return file ? fclose(file) : 0;
}
