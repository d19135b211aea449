// Baseline: scalar Wolff clusters without branches, for the square-lattice Ising model and
// for the Ashkin-Teller transverse-field model in imaginary time (see docs/methods/models.md).
//
//   cc -O3 -march=native -o wolff wolff.c -lm
//   ./wolff ising L beta samples [file]
//   ./wolff at    L h    samples [file]        (L x L x 3L, dtau 0.083, J_AT 0.625)
//
// Samples are a fixed number of clusters apart, set in the warm-up to flip about twice the
// lattice. Prints nanoseconds per flipped spin, samples per second, the mean product of
// spins over spatial bonds and the Binder ratio. The file gets one signed byte a spin.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static unsigned long long state[4] = {0x9e3779b97f4a7c15, 0xbf58476d1ce4e5b9, 0x94d049bb133111eb, 1};
static inline uint64_t rotl(uint64_t v, int k) { return v << k | v >> (64 - k); }
static inline uint64_t draw(void) {
    uint64_t out = rotl(state[0] + state[3], 23) + state[0], t = state[1] << 17;
    state[2] ^= state[0], state[3] ^= state[1], state[1] ^= state[2], state[0] ^= state[3];
    state[2] ^= t, state[3] = rotl(state[3], 45);
    return out;
}
static uint32_t join_below(double coupling) { return ldexp(1 - exp(-2 * coupling), 32); }
static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + 1e-9 * t.tv_nsec;
}

static int L, T, N, at;
static int16_t *spin;  // not a char type, which would alias the generator
static uint32_t space[3], time_like;  // space[1 + product of the two crossing spins]
static inline int next(int c, int n) { return c + 1 == n ? 0 : c + 1; }
static inline int previous(int c, int n) { return c ? c - 1 : n - 1; }

typedef struct { int layer, place; } site;  // its index is their sum
static site *queue;
static int (*around)[4];  // within a layer: +x, -x, +y, -y

// Adds a neighbour without a branch: the queue's end moves only if it joins.
static inline int try_join(int end, int old, site j, uint32_t random, uint32_t below) {
    int s = spin[j.layer + j.place], joins = (s == old) & (random < below);
    spin[j.layer + j.place] = s - 2 * old * joins, queue[end] = j;
    return end + joins;
}

static inline __attribute__((always_inline)) int grow(const int at) {
    int area = L * L, seed = draw() % N, end = 1, old = spin[seed];
    spin[seed] = -old, queue[0] = (site){seed / area * area, seed % area};
    for (int head = 0; head < end; head++) {
        const int layer = at ? queue[head].layer : 0, place = queue[head].place, *n = around[place];
        uint64_t r[3] = {draw(), draw(), at ? draw() : 0};
        for (int k = 0; k < 4; k++) {
            int x = n[k & 1], y = n[2 + k / 2], crossing = at ? spin[layer + x] * spin[layer + y] : 0;
            site j = {layer, at ? x + y - place : n[k]};
            end = try_join(end, old, j, r[k / 2] >> k % 2 * 32, space[1 + crossing]);
        }
        if (!at) continue;
        int later = layer + area - (N & -(layer + area == N)), earlier = layer - area + (N & -!layer);
        end = try_join(end, old, (site){later, place}, r[2], time_like);
        end = try_join(end, old, (site){earlier, place}, r[2] >> 32, time_like);
    }
    return end;
}
static int flip_cluster(void) { return at ? grow(1) : grow(0); }

int main(int argc, char **argv) {
    if (argc < 5) return fprintf(stderr, "usage: %s ising|at L coupling samples [file]\n", argv[0]), 2;
    at = !strcmp(argv[1], "at"), L = atoi(argv[2]), T = at ? 3 * L : 1, N = L * L * T;
    double coupling = atof(argv[3]), dtau = 0.083, quartic = 0.625;
    int samples = atoi(argv[4]);
    FILE *file = argc > 5 ? fopen(argv[5], "wb") : NULL;
    for (int p = -1; p <= 1; p++) space[1 + p] = join_below(at ? dtau * (1 - quartic * p) : coupling);
    time_like = at ? join_below(-0.5 * log(tanh(coupling * dtau))) : 0;
    spin = malloc(N * sizeof *spin), queue = malloc((N + 1) * sizeof *queue);
    for (int i = 0; i < N; i++) spin[i] = 1;
    around = malloc(L * L * sizeof *around);
    for (int i = 0; i < L * L; i++)
        for (int d = 0, stride = 1; d < 2; d++, stride *= L) {
            int c = i / stride % L;
            around[i][2 * d] = i + (next(c, L) - c) * stride;
            around[i][2 * d + 1] = i + (previous(c, L) - c) * stride;
        }

    double flipped = 0, clusters = 0;
    while (flipped < 200.0 * N) flipped += flip_cluster();
    for (flipped = 0; flipped < 200.0 * N; clusters++) flipped += flip_cluster();
    int apart = ceil(2.0 * N * clusters / flipped);

    double updating = 0, bond = 0, m2 = 0, m4 = 0;
    flipped = 0;
    for (int s = 0; s < samples; s++) {
        double start = now(), m[2] = {0, 0};
        for (int c = 0; c < apart; c++) flipped += flip_cluster();
        updating += now() - start;
        long products = 0;
        for (int row = 0; row < L * T; row++)
            for (int x = 0, y = row % L; x < L; x++) {
                int i = row * L + x, other_row = at ? row - y + next(y, L) : row;
                m[at & (x + y)] += spin[i], products += spin[i] * spin[other_row * L + next(x, L)];
            }
        double square = (m[0] * m[0] + m[1] * m[1]) / N / N;
        bond += (double)products / N, m2 += square, m4 += square * square;
        for (int i = 0; file && i < N; i++) putc(spin[i], file);
    }
    printf("ns_per_flip %.2f samples_per_s %.1f bond %.5f binder %.4f\n", updating / flipped * 1e9,
           samples / updating, bond / samples, m4 * samples / (m2 * m2));
    return file ? fclose(file) : 0;
}
