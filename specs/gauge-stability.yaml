name: gauge-stability
description: Whether the gauge model's operators depend on the block, the buffer, the network's width or the noise of a bit.
seed: 1
stages:
  corpus:
    kind: sample
    model: &multicritical {name: ising-higgs, tanh_k: 0.6367}
    size: 12
    snapshots: 3e4
    stream: training
  operators:
    kind: learn
    from: corpus
    max_pairs: 4e6
    each:
      - &tower {method: spectral, operators: 5, block: 2, buffer: 2, encoder.width: 32}
      - {<<: *tower, buffer: 3}
      - {<<: *tower, encoder.width: 8}
      - {<<: *tower, encoder.width: 96}
      - {<<: *tower, block: 3}
      - {<<: *tower, block: 3, buffer: 3}
      - &bit {method: noisy-bits, schedule.gamma_max: 0.1, block: 2, buffer: 2, encoder.width: 32}
      - {<<: *bit, schedule.gamma_max: 1}
      - {<<: *bit, schedule.gamma_max: 3}
  ladder:
    kind: sample
    model: *multicritical
    snapshots: 1e5
    each: {size: [6, 8, 12]}
  correlators: {kind: correlate, from: ladder, operators: operators, stride: 2}
  spectrum: {kind: dimensions, from: correlators}
  verdict: {kind: current, from: spectrum}
  extremes: {kind: extremal, from: {stage: operators, where: {block: 3, buffer: 2}}}
