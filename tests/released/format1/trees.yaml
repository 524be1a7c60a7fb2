datasets:
  - {name: passes, path: table.csv, target: passed, drop: grade, holdout: {rows: 60, in_order: true}}
  - {name: picture, path: picture.png, algorithm: {score: pixels}}
algorithm: {learner: tree, population: 20, generations: 3}
folds: 2
final: {repeats: 1}
