# Run this with `blockspin run quickstart.yaml`. After an edit, only what changed runs again.
name: quickstart            # results go to results/quickstart/
description: The leading operator of the self-dual Ising-Higgs gauge model, and its scaling dimension.
seed: 1
stages:
  corpus:                   # snapshots to learn from; warm-up and spacing are found from the data
    kind: sample
    model: &multicritical {name: ising-higgs, tanh_k: 0.6367}   # tanh_j defaults to the self-dual line
    size: 12
    snapshots: 3e4
    stream: training        # other chains than the ladder's at this size, so that all of those can be measured
  operators:                # the function of a cube that says most about a distant shell, as one noisy bit
    kind: learn
    from: corpus
    block: 2
    buffer: 3
    method: noisy-bits
    schedule: [{bits: 1, gamma_max: 0.1}]   # the noisier the bit, the less of other operators it mixes in
    max_pairs: 1.6e7
    score_training: true
  ladder:                   # one corpus for each size
    kind: sample
    model: *multicritical
    snapshots: 2e5
    each: {size: [4, 6, 8, 12, 16]}
  correlators:              # runs once for each size too
    kind: correlate
    from: ladder
    operators: operators
  spectrum:                 # gathers the sizes and extrapolates
    kind: dimensions
    from: correlators
    expect: {A: {value: 1.222, source: "Somoza, Serna and Nahum 2021"}}   # only printed beside the result
