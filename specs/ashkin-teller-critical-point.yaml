name: ashkin-teller-critical-point
description: The Ashkin-Teller model's critical field and nu, as in Figure 3 of Oppenheim et al.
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
      - {size: 12, snapshots: 1.8e6, sweeps_between: 5}
  smallest: {kind: sample, model: *rough, chains: 2048, keep: false, size: 4, snapshots: 4e6}
  near: {kind: critical, from: [smallest, small], coupling: h}
  medium:
    <<: *sample
    model: {name: ashkin-teller, h: {from: near}}
    each:
      - {size: 16, snapshots: 1e6, sweeps_between: 6}
      - {size: 24, snapshots: 3.6e5, sweeps_between: 8}
  closer: {kind: critical, from: [smallest, small, medium], coupling: h}
  large:
    <<: *sample
    model: {name: ashkin-teller, h: {from: closer}}
    each: [{size: 32, snapshots: 1.5e5, sweeps_between: 10}]
  field: {kind: critical, from: [smallest, small, medium, large], coupling: h}
