name: potts
description: The order parameter and the energy of the three-state Potts model on the square lattice.
seed: 1
stages:
  corpus:
    kind: sample
    model: &critical {name: potts, q: 3, beta: 1.00505254}   # ln(1 + sqrt 3)
    size: 32
    snapshots: 4e4
    stream: training
  odd: &learn
    kind: learn
    from: corpus
    block: 2
    buffer: 6
    method: spectral
    sector: {space: scalar, cycle: odd}
    operators: 2
    max_pairs: 4e6
  even: {<<: *learn, sector: {space: scalar, cycle: even}, operators: 1}
  ladder:
    kind: sample
    model: *critical
    keep: false
    each:
      - {size: 4, snapshots: 2e6}
      - {size: 8, snapshots: 2e6}
      - {size: 12, snapshots: 2e6}
      - {size: 16, snapshots: 2e6}
      - {size: 24, snapshots: 1e6}
      - {size: 32, snapshots: 8e5}
      - {size: 48, snapshots: 3e5}
      - {size: 64, snapshots: 1.5e5}
  correlators: {kind: correlate, from: ladder, operators: [odd, even], stride: 2}
  spectrum:
    kind: dimensions
    from: correlators
    expect:
      sigma: {value: 0.133333, source: &source "exact"}
      epsilon: {value: 0.8, source: *source}
