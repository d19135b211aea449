name: heisenberg
description: The vector, the traceless tensor and the singlet of the 3D Heisenberg model.
seed: 1
stages:
  corpus:
    kind: sample
    model: &critical {name: heisenberg, beta: 0.693003}
    size: 12
    snapshots: 1e4
    stream: training
  odd: &learn
    kind: learn
    from: corpus
    block: 2
    buffer: 3
    method: spectral
    operators: 3
    encoder: {architecture: linear}
    max_pairs: 2e6
  even:
    <<: *learn
    sector: {flip: even}
    operators: 6
    encoder: {architecture: quadratic}
    max_pairs: 1.6e7
  ladder:
    kind: sample
    model: *critical
    keep: false
    each:
      - {size: 4, snapshots: 4e5}
      - {size: 6, snapshots: 3e5}
      - {size: 8, snapshots: 2e5}
      - {size: 12, snapshots: 6e4}
      - {size: 16, snapshots: 2e4}
  correlators: {kind: correlate, from: ladder, operators: [odd, even], stride: 2}
  spectrum:
    kind: dimensions
    from: correlators
    expect:
      sigma: {value: 0.518936, source: &source "Chester et al. 2021"}
      epsilon: {value: 1.59488, source: *source}
