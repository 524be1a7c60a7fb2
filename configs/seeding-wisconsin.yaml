# Seeded tree GP on Wisconsin: ten splits of the poster's size, with three runs on each.
seed: 1
datasets:
  - {name: wisconsin, holdout: {rows: 351, positives: 130}}
algorithm:
  learner: tree
  validation: 0  # the poster evolves on all 351 training rows
  constants: [-1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
variants:
  unseeded: {}
  20 records: {start: records, records: 20}
  128 records: {start: records, records: 128}
  351 records: {start: records}
folds: 3
final: {repeats: 10}
report: {target_hits: 326}
