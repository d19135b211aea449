description: The operators of the self-dual Ising-Higgs gauge model.
stages:
  operators:
    kind: spectrum
    model: {name: ising-higgs}
    search: {tanh_k: [0.62, 0.65]}   # along the self-dual line
    budget: 4
