name: transverse-ising
description: The transverse-field Ising model on the square lattice, from a range of fields to its spectrum.
seed: 1
stages:
  scan:                     # so long a time step raises the critical field from 3.04438, and makes the lattice nearly isotropic
    kind: sample
    model: {name: transverse-ising, dtau: 0.2, aspect: 1}
    snapshots: 1e5
    keep: false
    each: {size: [4, 6, 8, 12, 16], model.h: [3.25, 3.3, 3.35, 3.4, 3.45]}
  field: {kind: critical, from: scan}
  corpus:
    kind: sample
    model: &critical {name: transverse-ising, h: {from: field}, dtau: 0.2, aspect: 1}
    size: 12
    snapshots: 2e4
    stream: training
  odd: &learn
    kind: learn
    from: corpus
    block: 2
    buffer: 3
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
      - {size: 12, snapshots: 4e5}
      - {size: 16, snapshots: 1.5e5}
  correlators: {kind: correlate, from: ladder, operators: [odd, even], stride: 2}
  spectrum:
    kind: dimensions
    from: correlators
    expect:
      sigma: {value: 0.5181489, source: &source "3D Ising, Kos et al. 2016"}
      epsilon: {value: 1.412625, source: *source}
