name: gauge-table1
description: The gauge half of Table 1 of Oppenheim et al., from a range of couplings to learned operators one level further.
seed: 1
stages:
  scan:                     # somewhere in this range of the self-dual line
    kind: sample
    model: {name: ising-higgs}
    snapshots: 1e5
    keep: false
    each: {size: [4, 6, 8, 12], model.tanh_k: [0.63, 0.635, 0.64, 0.645]}
  rough: {kind: critical, from: scan}
  corpus:
    kind: sample
    model: {name: ising-higgs, tanh_k: {from: rough}}
    size: 18
    snapshots: 6e4
    keep: false
  scalars: &learn
    kind: learn
    from: corpus
    block: 2
    buffer: 5               # the wider the buffer, the less the operators mix
    method: spectral
    sector: {space: scalar}
    operators: 2
    max_pairs: 8e6
  vectors:
    <<: *learn
    buffer: 3               # vectors are lost in the noise at a wider one
    sector: {space: vector}
    operators: 9            # more than are there, which bounds the strength of any other
    max_pairs: 3.2e7
  # A larger size can be reweighted less far, so each group of sizes is sampled where the smaller ones put the point.
  small: &sample
    kind: sample
    model: {name: ising-higgs, tanh_k: {from: rough}}
    chains: 2048
    keep: false
    each:
      - {size: 4, snapshots: 6e6, sweeps_between: 8}
      - {size: 6, snapshots: 8e6, sweeps_between: 12}
      - {size: 8, snapshots: 8e6, sweeps_between: 24}
      - {size: 10, snapshots: 5e6, sweeps_between: 40}
      - {size: 12, snapshots: 5e6, sweeps_between: 64}
  near: {kind: critical, from: small, coupling: tanh_k}
  medium:
    <<: *sample
    model: {name: ising-higgs, tanh_k: {from: near}}
    each:
      - {size: 16, snapshots: 2.4e6, sweeps_between: 128}
      - {size: 20, snapshots: 6e5, sweeps_between: 200}
  closer: {kind: critical, from: [small, medium], coupling: tanh_k}
  large:
    <<: *sample
    model: {name: ising-higgs, tanh_k: {from: closer}}
    each:
      - {size: 24, snapshots: 7e5, sweeps_between: 256}
      - {size: 32, snapshots: 2.6e5, sweeps_between: 400}
  multicritical: {kind: critical, from: [small, medium, large], coupling: tanh_k}
  correlators: {kind: correlate, from: [small, medium, large], operators: [scalars, vectors]}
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
