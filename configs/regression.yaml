# Does Reorder help symbolic regression? After Cui, Margraf and Hähner (arXiv:2410.00518).
seed: 1
datasets: [koza-3, nguyen-5, nguyen-7, keijzer-6]
algorithm:
  nodes: 100
  evaluations: 100000
variants:
  standard: {}
  reorder: {reorder: true}
folds: 1  # so that each run has points of its own
final: {repeats: 50}
