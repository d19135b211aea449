name: ising-filter
description: The best one-bit coarse-graining of the critical 2D Ising model, as a linear filter.
seed: 1
stages:
  corpus:
    kind: sample
    model: {name: ising, dim: 2, beta: 0.4406867935}
    size: 64
    snapshots: 48800
  observables: {kind: observe, from: corpus}
  operators:
    kind: learn
    from: corpus
    block: 8
    buffer: 5
    thickness: 4
    encoder: {architecture: linear}
    schedule: [{bits: 1, noiseless: true}]
