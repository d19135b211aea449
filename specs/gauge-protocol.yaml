name: gauge-protocol
description: The gauge model's operators as noisy bits, by the two-step protocol of Oppenheim et al., Appendix II.4.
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
    buffer: 2
    schedule:
      - {augment: [cubic], bits: 3, gamma_max: 1.0}
      - {augment: [cubic], saturate: true, noiseless: true}
      - {augment: [], bits: 3, gamma_max: 1.0}
  # The rest only names what was found. No known operator enters the learning.
  ladder:
    kind: sample
    model: *multicritical
    snapshots: 4e5
    each: {size: [4, 6, 8, 12]}
  correlators: {kind: correlate, from: ladder, operators: operators}
  spectrum: {kind: dimensions, from: correlators}
