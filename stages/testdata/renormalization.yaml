name: renormalization
x-ising: &ising {kind: sample, model: {name: ising, beta: 0.4}, snapshots: 1100, warmup: 30, sweeps_between: 2, chains: 512}
stages:
  read: {kind: import, path: samples.csv, dim: 2}
  exact: {kind: chain, beta: [0.5, 1]}
  corpus: {<<: *ising, size: 8}
  stack: {kind: rbm, from: corpus, layers: 2, epochs: 2, batch: 200}
  fields: {kind: receptive, from: stack, corpus: corpus}
  blocks: {kind: coarsen, from: corpus}
  generated: {kind: generate, from: blocks, machine: stack}
  near: {kind: couplings, from: corpus}
  pairs: {kind: couplings, from: blocks, pairs: all}
  score: {kind: mcrg, from: corpus}
  grid: {<<: *ising, size: 4, each: {model.beta: [0.25, 0.32, 0.42]}}
  decay: {kind: lengths, from: grid, critical_beta: 0.44, power: 0}
  large: {kind: observe, from: corpus}
  small: {kind: observe, from: grid}
  flow: {kind: flow, from: large, onto: small}
  filter: {kind: learn, from: corpus, block: 2, buffer: 1, batch: 1024, max_pairs: 2e4, encoder: {architecture: linear}}
  applied: {kind: apply, from: corpus, operators: filter}
  models:
    <<: *ising
    size: 4
    snapshots: 600
    each:
      - {model: {name: potts, beta: 0.5}}
      - {model: {name: blume-capel, beta: 0.3, d: 1}}
      - {model: {name: transverse-ising, dim: 1, h: 2}}
      - {model: {name: custom, terms: {sites: [[0, 0], [1, 0], [0, 1]], coupling: 0.2}}}
  rotors: {<<: *ising, model: {name: xy, dim: 2, beta: 0.5}, size: 4}
