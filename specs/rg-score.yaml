name: rg-score
description: Is an RBM doing RG? Six coarse-grainings of the critical Ising model, scored alike.
seed: 1
stages:
  training: &critical
    kind: sample
    model: {name: ising, beta: 0.44068679}
    size: 32
    snapshots: 2e4
  corpus: {<<: *critical, snapshots: 1e5, stream: scoring}
  plain: {kind: rbm, from: training, layers: 3}
  biased: {kind: rbm, from: training, layers: 3, biases: true}
  variational: {kind: rbm, from: training, layers: 3, biases: true, variant: autoencoder, l1: 0.001}   # where rbm-future finds its fields most local
  filter:
    kind: learn
    from: training
    block: 2
    buffer: 2
    encoder: {architecture: linear}
    max_pairs: 4e6
  majority: &rule {kind: coarsen, from: training, steps: 3}
  decimation: {<<: *rule, rule: decimation}
  rsmi: {<<: *rule, operators: filter}
  rbm: {<<: *rule, machine: plain}
  rbm-with-biases: {<<: *rule, machine: biased}
  autoencoder: {<<: *rule, machine: variational}
  score:
    kind: mcrg
    from: corpus
    by: [majority, decimation, rsmi, rbm, rbm-with-biases, autoencoder]
