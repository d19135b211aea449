name: pipeline
x-ising: &ising {kind: sample, model: {name: ising, beta: 0.44}, snapshots: 1000, warmup: 40, sweeps_between: 2, chains: 512}
x-learn: &learn {kind: learn, from: corpus, block: 2, buffer: 1, batch: 1024, max_pairs: 2e4}
stages:
  gauge: {kind: sample, model: {name: ising-higgs, tanh_k: 0.3}, size: 2, snapshots: 17000}
  observables: {kind: observe, from: gauge}
  corpus: {<<: *ising, size: 8, stream: training}
  bits: {<<: *learn, schedule: [{bits: 1}, {noiseless: true, augment: cubic}]}
  plain: {<<: *learn, estimator: {bound: infonce}}
  tower: {<<: *learn, method: spectral, operators: 2}
  ladder: {<<: *ising, each: {size: [4, 8, 24]}}
  ladder-bits: {kind: correlate, from: ladder, operators: bits}
  known: {kind: correlate, from: corpus}
  spectrum: {kind: dimensions, from: ladder-bits}
  verdict: {kind: current, from: spectrum}
  extremes: {kind: extremal, from: plain}
  tempered: {<<: *ising, snapshots: 4000, keep: false, tempering: {coupling: beta, values: [0.44, 0.46]}, each: {size: [4, 8]}}
  point: {kind: critical, from: tempered, coupling: beta}
  note: {kind: script, from: gauge, params: {n: 1}, run: 'cat "$FROM/corpus.json" "$PARAMS" > "$OUT/note.txt"'}
