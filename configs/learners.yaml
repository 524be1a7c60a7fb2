# Is CGP more robust to noise attributes than other learners? None of them is tuned.
seed: 1
datasets: [abalone, cancer, credit, page_blocks, shuttle, waveform]
redundancy: {kinds: [noise], percent: [100]}
compare:
  learner:
    - cgp
    - formula
    - logistic_regression
    - nearest_neighbours
    - decision_tree
    - random_forest
    - gradient_boosting
folds: 5
final: {repeats: 3}
