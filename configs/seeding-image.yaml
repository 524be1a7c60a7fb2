# Compress a made-up picture, starting from a program that draws it exactly.
# For your own: --set datasets.patterns.path=picture.png
seed: 1
datasets: [patterns]
algorithm:
  learner: tree
  start: image
  score: pixels
folds: 1
final: {repeats: 2}
