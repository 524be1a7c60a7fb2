datasets:
  - {name: grades, path: table.csv, target: grade, drop: passed}
redundancy: {kinds: noise, percent: 50}
variants:
  evolved: {nodes: [10, 40], iterations: 200, constants: [1]}
  neighbours: {learner: nearest_neighbours, neighbours: [1, 5]}
folds: 3
tuning: {repeats: 1}
final: {repeats: 2}
