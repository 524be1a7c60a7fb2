# Seeded tree GP on CoIL 2000: find the caravan owners among the top 800 of 4,000 evaluation rows.
seed: 1
datasets:
  - name: insurance
    copies: apart  # the challenge's own test set, whole
    path: [ticdata2000.txt, [ticeval2000.txt, tictgts2000.txt]]
    target: -1
    holdout: {rows: 5822, in_order: true}
    about: >-
      This study needs ticdata2000.txt, ticeval2000.txt and tictgts2000.txt in the current folder.
      They are the Insurance Company Benchmark (CoIL 2000) of the UCI Machine Learning Repository,
      and are for non-commercial use.
algorithm:
  learner: tree
  score: top_fifth
variants:
  decision tree: {start: decision_tree}
  unseeded: {}
folds: 1
final: {repeats: 10}
