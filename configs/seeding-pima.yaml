# Seeded tree GP on your own copy of the Pima diabetes data, which its owner has withdrawn.
seed: 1
datasets:
  - name: pima
    path: pima.csv
    target: -1
    holdout: {rows: 576, positives: 194}
    about: >-
      This study needs your own copy of the Pima diabetes data: 768 rows of eight attributes, and
      then the class. Put it in the current folder, or add --set datasets.pima.path=FILE
algorithm:
  learner: tree
  validation: 0  # the poster evolves on all 576 training rows
variants:
  unseeded: {}
  unseeded, scalar: {selection: scalar}
  20 records: {start: records, records: 20}
  288 records: {start: records, records: 288}
  576 records: {start: records}
folds: 3
final: {repeats: 10}
report: {target_hits: 137}
