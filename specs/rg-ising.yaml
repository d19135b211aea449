name: rg-ising
description: Real-space renormalization of the square Ising model, with nu in three ways and the flow in one coupling and in two.
seed: 1
stages:
  near:
    kind: sample
    model: {name: ising, beta: 0.44}
    snapshots: 2e5
    each: {size: [8, 12, 16, 24, 32, 48]}
  point: {kind: critical, from: near, coupling: beta}   # nu by finite-size scaling
  corpus:
    kind: sample
    model: {name: ising}
    size: 64
    snapshots: 2e4
    each: {model.beta: [0.395, 0.4, 0.405, 0.41, 0.415, 0.42, 0.425, 0.43]}
  fits: {kind: lengths, from: corpus, critical_beta: {from: point}}   # nu as the paper finds it
  large: {kind: observe, from: corpus}
  grid:
    kind: sample
    model: {name: ising}
    snapshots: 1e5
    each: {size: [8, 16, 32], model.beta: [0.15, 0.2, 0.24, 0.28, 0.31, 0.34, 0.36, 0.38, 0.4, 0.415, 0.43]}
  small: {kind: observe, from: grid}
  flow: {kind: flow, from: large, onto: small}
  critical:                 # at Onsager's coupling
    kind: sample
    model: {name: ising, beta: 0.44068679}
    size: 64
    snapshots: 2e5
  exponents: {kind: mcrg, from: critical}
  blocks: {kind: coarsen, from: corpus}
  block-couplings: {kind: couplings, from: blocks}
