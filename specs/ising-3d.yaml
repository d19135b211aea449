name: ising-3d
description: The two relevant operators of the 3D Ising model.
seed: 1
stages:
  corpus:
    kind: sample
    model: &critical {name: ising, dim: 3, beta: 0.221654626}   # Ferrenberg, Xu and Landau 2018
    size: 16
    snapshots: 2e4
    stream: training
  odd: &learn
    kind: learn
    from: corpus
    block: 2
    buffer: 4
    method: spectral
    sector: {space: scalar, flip: odd}
    operators: 1
    max_pairs: 4e6
  even: {<<: *learn, sector: {space: scalar, flip: even}, operators: 1}
  ladder:
    kind: sample
    model: *critical
    keep: false
    each:
      - {size: 4, snapshots: 4e6}
      - {size: 6, snapshots: 4e6}
      - {size: 8, snapshots: 4e6}
      - {size: 12, snapshots: 2e6}
      - {size: 16, snapshots: 1.2e6}
      - {size: 24, snapshots: 4e5}
      - {size: 32, snapshots: 1.2e5}
  correlators: {kind: correlate, from: ladder, operators: [odd, even], stride: 2}
  spectrum:
    kind: dimensions
    from: correlators
    expect:
      sigma: {value: 0.5181489, source: &source "Kos et al. 2016"}
      epsilon: {value: 1.412625, source: *source}
