name: blume-capel
description: The leading operators at the tricritical point of the square-lattice Blume-Capel model.
seed: 1
stages:
  corpus:
    kind: sample
    model: &critical {name: blume-capel, beta: 1.6431758, d: 1.9658149}   # T = 0.6085776
    size: 16
    snapshots: 4e4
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
      - {size: 4, snapshots: 1e6}
      - {size: 6, snapshots: 1e6}
      - {size: 8, snapshots: 1e6}
      - {size: 12, snapshots: 5e5}
      - {size: 16, snapshots: 3e5}
      - {size: 24, snapshots: 8e4}
      - {size: 32, snapshots: 3e4}
  correlators: {kind: correlate, from: ladder, operators: [odd, even]}
  spectrum:
    kind: dimensions
    from: correlators
    expect:
      sigma: {value: 0.075, source: &source "exact"}
      epsilon: {value: 0.2, source: *source}
