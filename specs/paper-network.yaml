name: paper-network
description: >
  The network and training of Oppenheim et al., Appendix II.2, at a buffer that two cores can afford.
  For the paper's own size, plan it with --set stages.operators.buffer=6 --set stages.operators.max_pairs=5e7.
seed: 1
stages:
  corpus:
    kind: sample
    model: {name: ising-higgs, tanh_k: 0.6367}
    size: 18
    snapshots: 8192
  operators:
    kind: learn
    from: corpus
    block: 2
    buffer: 2
    schedule: [{augment: [cubic], bits: 1, gamma_max: 1.0}]
    encoder: {layers: 3, width_factor: 8}
    critic: {architecture: faces, layers: 3, width_factor: 2}
    estimator: {bound: infonce, bits_width: 64, embedding: 256}
    batch: 8000
    learning_rate: 0.001
    early_stopping: false
    max_pairs: 2e6          # the paper: five epochs of 1e7
