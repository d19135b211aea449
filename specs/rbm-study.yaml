name: rbm-study
description: The second paper's stacked RBMs, 4096-1024-256-64 at eight couplings, beside block spins.
seed: 1
stages:
  corpus:
    kind: sample
    model: {name: ising}
    size: 64
    snapshots: 2e4
    each: {model.beta: [0.395, 0.4, 0.405, 0.41, 0.415, 0.42, 0.425, 0.43]}
  stack: {kind: rbm, from: corpus, layers: 3, epochs: 50}
  fields: {kind: receptive, from: stack, corpus: corpus}
  hidden: {kind: coarsen, from: corpus, machine: stack, each: &layers {steps: [1, 2, 3]}}
  blocks: {kind: coarsen, from: corpus, each: *layers}
  large: {kind: observe, from: corpus}
  grid:
    kind: sample
    model: {name: ising}
    size: 8
    snapshots: 1e5
    each: {model.beta: [0.15, 0.2, 0.24, 0.28, 0.31, 0.34, 0.36, 0.38, 0.4]}
  small: {kind: observe, from: grid}
  flow: {kind: flow, from: large, onto: small}
  seeds:
    description: 8x8 lattices at the coupling that each beta flows to. They are labelled by the beta that they came from.
    kind: sample
    model: {name: ising, beta: {from: flow, column: beta_prime}}
    size: 8
    snapshots: 2e4
    each: flow
  generated: {kind: generate, from: seeds, machine: stack}
  wolff-nu: &nu {kind: lengths, from: corpus, critical_beta: 0.44068679}
  blocks-nu: {<<: *nu, from: blocks}
  hidden-nu: {<<: *nu, from: hidden}
  generated-nu: {<<: *nu, from: generated}
