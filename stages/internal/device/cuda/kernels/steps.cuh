// Runs the local and cluster moves of a plan.
#pragma once
#include "cluster.cuh"
#include "local.cuh"

// A move that runs in the sweeps with sweep % period == phase.
struct Step {
    int period;
    int phase;
    int is_cluster;
    int move;  // the offset of a ClusterMove or a LocalMove
};

struct StepArguments {
    Lattice lattice;
    word *workspaces;
    long long first_sweep;
    Randomness randomness;
    Span steps;
    int sweep_count;
};

extern "C" __global__ void __launch_bounds__(512) run_steps(const __grid_constant__ StepArguments arguments) {
    const Lattice &lattice = arguments.lattice;
    for (long long sweep = arguments.first_sweep; sweep < arguments.first_sweep + arguments.sweep_count; sweep++) {
        Generator generator(arguments.randomness, sweep, 0);
        for (int index = 0; index < arguments.steps.count; index++) {
            const Step step = lattice.tables.get_array<Step>(arguments.steps.offset)[index];
            if (sweep % step.period != step.phase) continue;
            if (step.is_cluster) {
                const ClusterMove move = *lattice.tables.get_array<ClusterMove>(step.move);
                run_cluster_move(lattice, move, arguments.workspaces, sweep / step.period + index, generator);
                continue;
            }
            const LocalMove move = *lattice.tables.get_array<LocalMove>(step.move);
            if (move.plane_count == 4) run_local_move<4>(lattice, move, arguments.randomness, generator);
            else if (move.plane_count == 8) run_local_move<8>(lattice, move, arguments.randomness, generator);
            else run_local_move<30>(lattice, move, arguments.randomness, generator);
        }
    }
}
