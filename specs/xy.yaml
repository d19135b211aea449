name: xy
description: The 3D XY model, with its conserved current.
seed: 1
stages:
  corpus:
    kind: sample
    model: &critical {name: xy, beta: 0.45416474}
    size: 12
    snapshots: 2e4
    stream: training
  odd: &learn
    kind: learn
    from: corpus
    block: 2
    buffer: 3
    method: spectral
    operators: 2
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
      - {size: 4, snapshots: 1.5e6}
      - {size: 6, snapshots: 1e6}
      - {size: 8, snapshots: 8e5}
      - {size: 12, snapshots: 3e5}
      - {size: 16, snapshots: 1.5e5}
  correlators: {kind: correlate, from: ladder, operators: [odd, even], stride: 2}
  spectrum:
    kind: dimensions
    from: correlators
    expect:
      sigma: {value: 0.519088, source: &source "Chester et al. 2020"}
      tensor: {value: 1.23629, source: *source}
      epsilon: {value: 1.51136, source: *source}
      current: {value: 2, source: conservation}
  verdict: {kind: current, from: spectrum}
