name: rbm-256
description: Three epochs of a 65536-16384-4096-1024 stack, which shows that one fits in 12 GiB. It learns little in so few steps.
seed: 1
stages:
  corpus: {kind: sample, model: {name: ising, beta: 0.41}, size: 256, snapshots: 256, chains: 256}
  stack: {kind: rbm, from: corpus, epochs: 3, batch: 100}
