"""Tune a new mutation, and compare it with Single. Run it with python, or under mpirun."""

from typing import Any

import cgp_hpc
from cgp_hpc import plugins


@plugins.mutation
def burst(genome: Any, rng: Any, length: int = 3) -> None:
    """Redraw neighbouring genes, until one of them is active."""
    while True:
        first = rng.integers(genome.n_genes)
        for gene in range(first, min(first + length, genome.n_genes)):
            genome.redraw_gene(gene)
        if genome.is_active_gene(first):
            return


study = {
    "datasets": ["parity-3", "adder-1"],
    "algorithm": {"nodes": 100, "evaluations": 100_000},
    "variants": {
        "single": {"mutation": "single"},
        "burst": {"mutation": burst, "length": [1, 2, 4, 8]},
    },
}
results = cgp_hpc.run(study, out="results/own_mutation")
print(*results.headline, sep="\n")
results.figures["solved"].savefig(results.folder / "solved.pdf")
