# Every stage on two real data sets, in seconds. Too small to conclude anything from.
seed: 1
datasets: [cancer, credit]
redundancy:
  kinds: [duplicate, noisy_duplicate, noise]
  percent: [50, 100]
algorithm:
  nodes: [50, 200]
  iterations: 2000
folds: 5
tuning: {repeats: 1}
final: {repeats: 3}
