// All kernels of the CUDA back end. `make ptx` compiles this file, and the emulator includes it.
#include "gauge.cuh"
#include "sums.cuh"
#include "products.cuh"
#include "steps.cuh"
#include "transfer.cuh"
#include "twist.cuh"

#define FOR_EACH_KERNEL(apply)   \
    apply(sweep_gauge_in_ring)   \
    apply(sweep_gauge_in_place)  \
    apply(twist_boundary)        \
    apply(run_steps)             \
    apply(convert_layout)        \
    apply(sum_blocks)            \
    apply(sum_pair_products)     \
    apply(index_blocks)          \
    apply(expand_blocks)         \
    apply(apply_layer)           \
    apply(combine_rows)          \
    apply(derive_fields)         \
    apply(count_products)
