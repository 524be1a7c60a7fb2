# CGP's variants on equal budgets of evaluations, each with its node count tuned.
seed: 1
datasets: [cancer, page_blocks]
algorithm:
  nodes: [100, 400, 1600]
  evaluations: 100000
variants:
  standard: {}
  point mutation: {mutation: point}
  probabilistic mutation: {mutation: probabilistic}
  4 + 16: {parents: 4, offspring: 16}
  no drift: {neutral_drift: false}
  levels-back 20: {levels_back: 20}
  reorder: {reorder: true}
  arithmetic only: {functions: [add, sub, mul, div]}
  constants: {constants: [-1, 0.5, 1, 2]}
folds: 5
tuning: {repeats: 2}
final: {repeats: 10}
