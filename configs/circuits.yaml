# Does the ordering of nodes change how soon CGP finds a circuit? After Goldman and Punch (2015).
seed: 1
datasets: [parity-3, encode-16, decode-4]
algorithm:
  nodes: [100, 300, 1000]
  mutation: single_gene
  evaluations: 1000000
variants:
  standard: {}
  reorder: {reorder: true}
  dag: {dag: true}
tuning: {repeats: 2}
final: {repeats: 6}
