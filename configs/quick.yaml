# All 96 conditions at the paper's baseline node counts, with no tuning: 4,800 runs.
seed: 1
protocol: corrected
datasets:
  - {name: abalone, algorithm: {nodes: 900}}
  - {name: cancer, algorithm: {nodes: 850}}
  - {name: credit, algorithm: {nodes: 1900}}
  - {name: page_blocks, algorithm: {nodes: 1500}}
  - {name: shuttle, algorithm: {nodes: 1550}}
  - {name: waveform, algorithm: {nodes: 1650}}
redundancy:
  kinds: [duplicate, noisy_duplicate, noise]
  percent: [20, 40, 60, 80, 100]
algorithm:
  iterations: 100000
folds: 5
final: {repeats: 10}
