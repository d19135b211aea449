name: rbm-future
description: The second paper's future work. No L1 penalty, an autoencoder, more couplings, and a 128x128 lattice.
seed: 1
stages:
  corpus: {kind: sample, model: &warm {name: ising, beta: 0.41}, size: 32, snapshots: 2e4}
  stacks:
    kind: rbm
    from: corpus
    layers: 2
    each: {variant: [rbm, autoencoder], l1: [0, 0.001, 0.004]}
  fields: {kind: receptive, from: stacks, corpus: corpus}
  many:
    kind: sample
    model: {name: ising}
    size: 32
    snapshots: 1e4
    each: {model.beta: [0.35, 0.355, 0.36, 0.365, 0.37, 0.375, 0.38, 0.385, 0.39, 0.395, 0.4, 0.405, 0.41, 0.415, 0.42, 0.425]}
  many-stacks: {kind: rbm, from: many, layers: 2}
  hidden: {kind: coarsen, from: many, machine: many-stacks, each: &layers {steps: [1, 2]}}
  blocks: {kind: coarsen, from: many, each: *layers}
  hidden-nu: &nu {kind: lengths, from: hidden, critical_beta: 0.44068679}
  blocks-nu: {<<: *nu, from: blocks}
  large: {kind: sample, model: *warm, size: 128, snapshots: 1e4}
  large-stack: {kind: rbm, from: large, layers: 2, epochs: 24, learning_rate: 0.06}
  large-fields: {kind: receptive, from: large-stack, corpus: large}
