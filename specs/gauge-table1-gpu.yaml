name: gauge-table1-gpu
description: The gauge half of Table 1 of Oppenheim et al. on one GPU, with sizes up to 64.
seed: 1
device: cuda
stages:
  corpus:
    kind: sample
    model: &multicritical {name: ising-higgs, tanh_k: 0.6367}
    size: 18
    snapshots: 6e4
  scalars: &learn
    kind: learn
    from: corpus
    block: 2
    buffer: 5
    method: spectral
    sector: {space: scalar}
    operators: 2
    max_pairs: 8e6
  vectors:
    <<: *learn
    buffer: 3
    sector: {space: vector}
    operators: 9
    max_pairs: 3.2e7
  ladder:
    kind: sample
    model: *multicritical
    keep: false
    chains: 4096            # a multiprocessor serves 32 chains at a time
    each:
      - {size: 6, snapshots: 1.6e7}
      - {size: 8, snapshots: 1.6e7}
      - {size: 12, snapshots: 1.6e7, sweeps_between: 48}
      - {size: 16, snapshots: 1.6e7, sweeps_between: 80}
      - {size: 24, snapshots: 8e6, sweeps_between: 160}
      - {size: 32, snapshots: 4e6, sweeps_between: 256}
      - {size: 48, snapshots: 1.2e6, sweeps_between: 512}
      - {size: 64, snapshots: 4e5, sweeps_between: 1024}
  multicritical: {kind: critical, from: ladder, coupling: tanh_k}
  correlators: {kind: correlate, from: ladder, operators: [scalars, vectors]}
  spectrum:
    kind: dimensions
    from: correlators
    critical: multicritical
    expect:
      A: {value: 1.222, source: &somoza "Somoza, Serna and Nahum 2021"}
      S: {value: 1.502, source: *somoza}
      dA: {value: 2.222, source: *somoza}
      dS: {value: 2.502, source: *somoza}
  verdict: {kind: current, from: spectrum}
