"""The mutation operators. Each changes the genome in place and lists what it changed.

Single mutation hits random positions until it hits an active one. Nearly all the earlier hits
land on nodes that nobody reads unless the offspring wins, so they are drawn late, with the same
distribution. Call a position *known* if it is active or has been revealed. Before each hit on a
known position lies a *gap*: a run of hits on unknown nodes, which ends at the first known draw.
`single` draws the active hit, which makes one gap. `reveal` draws one node's share of the gaps
when the offspring wakes it, and each of its hits splits a gap. `drift` plays out the winner's gaps.
"""

from typing import NamedTuple

import numpy as np

from ...compiler.jit import inline
from ...compiler.rng import below, uniform
from ...registry import MUTATIONS
from ..cache import ABSENT, ColumnCache
from ..genome import LEFT, N_GENES, Genome, redraw
from ..offspring import Offspring, note_change


class Mutation(NamedTuple):
    rate: float
    stream: np.ndarray


@inline
def _hit(genome: Genome, position: int, stream: np.ndarray) -> None:
    gene = below(stream, N_GENES) if position < genome.first_output else LEFT
    redraw(genome, position, gene, stream)


@MUTATIONS.register("single")
def single(genome: Genome, cache: ColumnCache, child: Offspring, mutation: Mutation) -> None:
    position = cache.active[below(mutation.stream, cache.n_active[0])].position
    note_change(genome, position, child)
    _hit(genome, position, mutation.stream)
    child.tally[0].gaps = 1


@inline
def reveal(genome: Genome, node: int, known: int, child: Offspring, stream: np.ndarray) -> None:
    hits = 0
    for _ in range(child.tally[0].gaps):
        while below(stream, known + 1) == 0:
            if hits == 0:
                note_change(genome, node, child)
            _hit(genome, node, stream)
            hits += 1
    child.tally[0].gaps += hits


@inline
def drift(genome: Genome, cache: ColumnCache, gaps: int, stream: np.ndarray) -> None:
    """The known positions must be exactly those that have a column."""
    while gaps:
        position = genome.n_inputs + below(stream, len(genome.genes) - genome.n_inputs)
        if cache.column[position] == ABSENT:
            _hit(genome, position, stream)
        else:
            gaps -= 1


@inline
def count_genes(genome: Genome) -> int:
    return (
        (genome.first_output - genome.n_inputs) * N_GENES + len(genome.genes) - genome.first_output
    )


@inline
def change_gene(
    genome: Genome, cache: ColumnCache, child: Offspring, index: int, stream: np.ndarray
) -> None:
    """Redraw the index'th of all the genes, and list the change."""
    position, gene = genome.n_inputs + index // N_GENES, index % N_GENES
    if position >= genome.first_output:
        position, gene = len(genome.genes) - count_genes(genome) + index, LEFT
    if not cache.scratch.listed[position]:
        cache.scratch.listed[position] = True
        note_change(genome, position, child)
    redraw(genome, position, gene, stream)


@MUTATIONS.register("point")
def point(genome: Genome, cache: ColumnCache, child: Offspring, mutation: Mutation) -> None:
    """A fixed share of the genes, drawn with replacement."""
    for _ in range(max(1, round(mutation.rate * count_genes(genome)))):
        index = below(mutation.stream, count_genes(genome))
        change_gene(genome, cache, child, index, mutation.stream)


@MUTATIONS.register("probabilistic")
def probabilistic(genome: Genome, cache: ColumnCache, child: Offspring, mutation: Mutation) -> None:
    """Each gene independently, so the distance from one to the next is geometric."""
    index, log_spared = -1.0, np.log1p(-mutation.rate)
    while True:
        index += 1 + np.floor(np.log(uniform(mutation.stream)) / log_spared)
        if index >= count_genes(genome):
            return
        change_gene(genome, cache, child, int(index), mutation.stream)
