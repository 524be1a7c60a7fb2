# A little of every engine, operator and way of splitting. golden.json holds what each must give.
cgp:
  datasets: [cancer, page_blocks]
  algorithm: {nodes: 80, iterations: 600}
  variants:
    standard: {}
    point: {mutation: point}
    probabilistic: {mutation: probabilistic, mutation_rate: 0.05}
    4 + 16: {parents: 4, offspring: 16, evaluations: 3000}
    no drift: {neutral_drift: false}
    levels-back: {levels_back: 10}
    reorder: {reorder: true}
    logic: {functions: [quotient, and, or, nand, nor, xor, not, eq, approx, sub]}
    constants: {constants: [-1, 0.5, 2], solved_error: 0.1}
    correlation: {filter: correlation}
    information: {filter: mutual_information}
  folds: 2
  final: {repeats: 1}
cgp, tuned:
  datasets: [credit, {name: waveform, holdout: {rows: 500}}]
  redundancy:
    kinds: [duplicate, noisy_duplicate, noise, shuffled_copy, mixture]
    percent: 40
  algorithm: {nodes: [20, 200], iterations: 300, score: accuracy}
  folds: 2
  tuning: {repeats: 1}
  final: {repeats: 1}
cgp, published:
  protocol: published
  datasets: [abalone, credit]
  algorithm: {nodes: [100, 400], iterations: 300}
  folds: 2
  tuning: {repeats: 1}
  final: {repeats: 1}
tree:
  datasets:
    - {name: wisconsin, holdout: {rows: 351, positives: 130}}
    - {name: credit, holdout: {rows: 400, in_order: true}, algorithm: {score: top_fifth}}
    - {name: cancer, algorithm: {score: balanced_accuracy}}
  algorithm: {learner: tree, population: 60, generations: 8, validation: 0}
  variants:
    random: {}
    scalar: {selection: scalar, constants: [0, 1, 5]}
    records: {start: records, records: 20}
    decision tree: {start: decision_tree}
  folds: 2
  final: {repeats: 1}
tree, picture:
  datasets: [patterns]
  algorithm: {learner: tree, start: image, score: pixels, population: 20, generations: 4}
  folds: 1
  final: {repeats: 1}
tree, validated:
  datasets: [wisconsin, {name: credit, algorithm: {score: top_fifth}}]
  algorithm: {learner: tree, population: 60, generations: 8}
  compare: {start: [random, decision_tree]}
  folds: 2
  final: {repeats: 1}
formula:
  datasets: [credit, page_blocks, nguyen-7]
  algorithm: {learner: formula, rounds: 4}
  folds: 2
  final: {repeats: 1}
