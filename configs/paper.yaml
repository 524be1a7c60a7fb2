# The whole study of CGP under redundant attributes: 81,600 runs.
seed: 1
protocol: corrected
datasets: [abalone, cancer, credit, page_blocks, shuttle, waveform]
redundancy:
  kinds: [duplicate, noisy_duplicate, noise]
  percent: [20, 40, 60, 80, 100]
algorithm:
  nodes: {from: 50, to: 2000, step: 50}
  iterations: 100000
folds: 5
# As in the paper, tuning uses every row. docs/analysis.md measures what that does to the scores.
tuning: {repeats: 4, rows: shared}
final: {repeats: 10}
