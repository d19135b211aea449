name: rbm-quick
description: A stack of RBMs on a 32x32 Ising lattice, with its receptive fields, its hidden spins and what it generates.
seed: 1
stages:
  corpus: {kind: sample, model: {name: ising, beta: 0.41}, size: 32, snapshots: 2e4}
  stack: {kind: rbm, from: corpus, layers: 2}
  fields: {kind: receptive, from: stack, corpus: corpus}
  hidden: {kind: coarsen, from: corpus, machine: stack, steps: 2}
  blocks: {kind: coarsen, from: corpus, steps: 2}
  generated: {kind: generate, from: blocks, machine: stack}
  compared: {kind: observe, from: [corpus, generated, blocks, hidden]}
