# Does the ordering of nodes change how soon CGP finds a circuit? After Goldman and Punch (2015).
seed: 1
datasets: [parity-3, encode-16, decode-4]
algorithm:
  mutation: single_gene
  evaluations: 1000000
variants:  # each with the median of the node counts that they tuned for these circuits
  standard: {nodes: 1000}
  reorder: {nodes: 200, reorder: true}
  dag: {nodes: 100, dag: true}
final: {repeats: 6}
