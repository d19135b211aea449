name: gauge-tower
description: The gauge model's eight leading operators, found in one run by the spectral method.
seed: 1
stages:
  corpus:
    kind: sample
    model: &multicritical {name: ising-higgs, tanh_k: 0.6367}
    size: 18
    snapshots: 6e4
  operators:
    kind: learn
    from: corpus
    block: 2
    method: spectral
    operators: 8
    each: {buffer: [3, 6]}  # 6 is the paper's
  # The rest only names what was found. No known operator enters the learning.
  ladder:
    kind: sample
    model: *multicritical
    snapshots: 4e5
    each: {size: [4, 6, 8, 12]}
  correlators: {kind: correlate, from: ladder, operators: operators}
  spectrum: {kind: dimensions, from: correlators}
