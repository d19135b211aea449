// Baseline: scalar Wolff clusters of the O(N) model on the cubic lattice.
//
//   cc -O3 -march=native -DN=2 -o wolff_vector wolff_vector.c -lm
//   ./wolff_vector L beta samples
//
// Prints independent samples of the energy for each second of updates, from the variance of block means.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
static uint64_t a = 0x9e3779b97f4a7c15, b = 0xbf58476d1ce4e5b9, c = 0x94d049bb133111eb, d = 1;
static inline float draw_uniform(void) {
	uint64_t sum = a + d, out = (sum << 23 | sum >> 41) + a, t = b << 17;
	c ^= a, d ^= b, b ^= c, a ^= d, c ^= t, d = d << 45 | d >> 19;
	return (out >> 40) * 0x1p-24f;
}
static int volume, (*neighbors)[6], *queue;
static float (*spins)[N], beta;
static inline float dot(const float *x, const float *y) {
	float sum = 0;
	for (int k = 0; k < N; k++) sum += x[k] * y[k];
	return sum;
}
static inline void reflect(float *spin, const float *mirror, float along) {
	for (int k = 0; k < N; k++) spin[k] -= 2 * along * mirror[k];
}
// A reflected spin has changed its side of the mirror, so it cannot join again.
static int flip_cluster(void) {
	float mirror[N], square;
	do {
		for (int k = 0; k < N; k++) mirror[k] = 2 * draw_uniform() - 1;
		square = dot(mirror, mirror);
	} while (square > 1 || square < 0.01f);
	for (int k = 0; k < N; k++) mirror[k] /= sqrtf(square);
	int end = 1;
	queue[0] = draw_uniform() * volume;
	reflect(spins[queue[0]], mirror, dot(spins[queue[0]], mirror));
	for (int head = 0; head < end; head++) {
		float own = 2 * beta * dot(spins[queue[head]], mirror);
		for (int k = 0; k < 6; k++) {
			int site = neighbors[queue[head]][k];
			float along = dot(spins[site], mirror);
			if (own * along >= 0 || draw_uniform() < expf(own * along)) continue;
			reflect(spins[site], mirror, along);
			queue[end++] = site;
		}
	}
	return end;
}
int main(int argc, char **argv) {
	enum { BLOCK = 40 };
	int side = atoi(argv[1]), sample_count = atoi(argv[3]) / BLOCK * BLOCK;
	beta = atof(argv[2]), volume = side * side * side;
	spins = calloc(volume, sizeof *spins), neighbors = malloc(volume * sizeof *neighbors);
	queue = malloc(2 * volume * sizeof *queue);
	for (int i = 0; i < volume; i++) {
		spins[i][0] = 1;
		for (int axis = 0, stride = 1; axis < 3; axis++, stride *= side) {
			int x = i / stride % side;
			neighbors[i][axis] = i + ((x + 1) % side - x) * stride;
			neighbors[i][3 + axis] = i + ((x + side - 1) % side - x) * stride;
		}
	}
	double flipped = 0, cluster_count = 0, sums[3] = {0}, block_sum = 0, seconds = 0;
	while (flipped < 100.0 * volume) flipped += flip_cluster();
	for (flipped = 0; flipped < 100.0 * volume; cluster_count++) flipped += flip_cluster();
	int spacing = ceil(2 * volume * cluster_count / flipped);
	for (int sample = 1; sample <= sample_count; sample++) {
		clock_t start = clock();
		for (int k = 0; k < spacing; k++) flip_cluster();
		seconds += (double)(clock() - start) / CLOCKS_PER_SEC;
		double energy = 0;
		for (int i = 0; i < volume; i++)
			for (int axis = 0; axis < 3; axis++) energy -= dot(spins[i], spins[neighbors[i][axis]]) / volume;
		sums[0] += energy, sums[1] += energy * energy, block_sum += energy / BLOCK;
		if (sample % BLOCK == 0) sums[2] += block_sum * block_sum * BLOCK, block_sum = 0;
	}
	double mean = sums[0] / sample_count, variance = sums[1] / sample_count - mean * mean;
	double two_tau = BLOCK * (sums[2] / sample_count - mean * mean) / variance;
	printf("independent_per_s %g energy %g\n", sample_count / seconds / two_tau, mean);
}
