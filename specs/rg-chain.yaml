name: rg-chain
description: The learned renormalization of the Ising chain, from correlation lengths, free energies and snapshots.
seed: 1
stages:
  by-length:
    kind: chain
    loss: correlation-length
    beta: &betas [0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2]
    factor: [2, 3, 10, 100]
  by-free-energy:           # one equation for two unknowns: every start ends at no loss, and elsewhere
    kind: chain
    loss: free-energy
    beta: *betas
    length: 512
    each: {start: [0.1, 0.5, 1.5]}
  by-both:
    kind: chain
    beta: *betas
    factor: [2, 100]
    length: 1e6
    each: {start: [0.1, 1.5]}
  chains:
    kind: sample
    model: {name: ising, dim: 1, beta: 1}
    snapshots: 2e4
    each: {size: [32, 128, 512]}
  decimated: {kind: coarsen, from: chains, rule: decimation}
  hamiltonian: {kind: couplings, from: decimated, pairs: all}   # the exact coupling is ln(cosh 2)/2 = 0.66250
