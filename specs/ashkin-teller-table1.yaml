name: ashkin-teller-table1
description: The Ashkin-Teller half of Table 1 of Oppenheim et al., from a range of fields to its current.
seed: 1
stages:
  scan:                     # somewhere in this range
    kind: sample
    model: {name: ashkin-teller}
    snapshots: 4e4
    keep: false
    tempering: {coupling: h, values: &fields [2.55, 2.6, 2.65, 2.7, 2.75]}
    each: {size: [6, 8, 12, 16], model.h: *fields}
  rough: {kind: critical, from: scan}
  # A larger size can be reweighted less far, so each group of sizes is sampled where the smaller ones put the point.
  small: &sample
    kind: sample
    model: &rough {name: ashkin-teller, h: {from: rough}}
    chains: 2048
    keep: false
    each:
      - {size: 6, snapshots: 3e6, sweeps_between: 3}
      - {size: 8, snapshots: 3e6, sweeps_between: 4}
      - {size: 12, snapshots: 2.4e6, sweeps_between: 5}
  smallest: {kind: sample, model: *rough, chains: 2048, keep: false, size: 4, snapshots: 4e6}
  near: {kind: critical, from: [smallest, small], coupling: h}
  medium:
    <<: *sample
    model: {name: ashkin-teller, h: {from: near}}
    each:
      - {size: 16, snapshots: 2.2e6, sweeps_between: 6}
      - {size: 24, snapshots: 9e5, sweeps_between: 8}
  closer: {kind: critical, from: [smallest, small, medium], coupling: h}
  large:
    <<: *sample
    model: {name: ashkin-teller, h: {from: closer}}
    each: [{size: 32, snapshots: 3.6e5, sweeps_between: 10}]
  field: {kind: critical, from: [smallest, small, medium, large], coupling: h}
  corpus: {kind: sample, model: *rough, size: 16, snapshots: 2e4, stream: training, keep: false}
  even: &learn
    kind: learn
    from: corpus
    block: [3, 3, 9]        # smaller than the paper's, so that small lattices count; a side of 2 has no current
    buffer: [4, 4, 12]
    method: spectral
    sector: {flip: even}
    operators: 9            # the currents are nearly as weak as the gradients after them, so take some of those too
    encoder: {architecture: quadratic}
    max_pairs: 4e6
  odd:
    <<: *learn
    sector: {flip: odd}
    operators: 2
    encoder: {architecture: linear}
    max_pairs: 2e6
  correlators: {kind: correlate, from: [small, medium, large], operators: [odd, even], stride: [2, 2, 9]}
  spectrum:
    kind: dimensions
    from: correlators
    critical: field
    expect:
      sigma: &order {value: 0.519088, source: &chester "Chester et al. 2020"}
      tau: *order
      s2-t2: &charged {value: 1.23629, source: *chester}
      st: *charged
      s2+t2: {value: 1.51136, source: *chester}
      current: {value: 2, source: conservation}
  verdict: {kind: current, from: spectrum}
  extremes: {kind: extremal, from: even}
