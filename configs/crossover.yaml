# Does crossover help CGP? After Cui, Margraf, Heider and Hähner (2023).
seed: 1
datasets: [parity-3, koza-3, nguyen-7]
algorithm:
  nodes: 100
  evaluations: 100000
variants:
  no crossover: {selection: tournament}
  one-point: {selection: tournament, crossover: one_point}
  two-point: {selection: tournament, crossover: n_point}
  uniform: {selection: tournament, crossover: uniform}
  subgraph: {selection: tournament, crossover: subgraph}
  1 + 4: {}
folds: 1  # so that each run has points of its own
final: {repeats: 30}
