name: gauge-limits
description: The gauge model's two Ising transitions, located from gauge-invariant quantities alone.
seed: 1
stages:
  higgs-scan:               # one plaquette in thousands is -1, so this is the Ising model in the bonds
    kind: sample
    model: {name: ising-higgs, tanh_k: 0.85}
    snapshots: 3e4
    each: {size: [6, 8], model.tanh_j: [0.2, 0.21, 0.22, 0.23, 0.24]}
  higgs-rough: {kind: critical, from: higgs-scan}
  higgs-ladder:
    kind: sample
    model: {name: ising-higgs, tanh_k: 0.85, tanh_j: {from: higgs-rough}}
    snapshots: 2e5
    keep: false
    each: {size: [4, 6, 8, 10, 12]}
  higgs: {kind: critical, from: higgs-ladder, coupling: tanh_j}
  confinement-scan:         # no matter: the pure gauge theory
    kind: sample
    model: {name: ising-higgs, tanh_j: 0}
    snapshots: 3e4
    each: {size: [6, 8], model.tanh_k: [0.62, 0.63, 0.64, 0.65, 0.66]}
  confinement-rough: {kind: critical, from: confinement-scan}
  confinement-ladder:
    kind: sample
    model: {name: ising-higgs, tanh_j: 0, tanh_k: {from: confinement-rough}}
    snapshots: 2e5
    keep: false
    each: {size: [4, 6, 8, 10, 12]}
  confinement: {kind: critical, from: confinement-ladder, coupling: tanh_k}
