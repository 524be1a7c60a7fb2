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

from ..primitives.jit import inline
from ..primitives.rng import below
from .cache import ABSENT, ColumnCache
from .genome import LEFT, N_GENES, Genome, redraw
from .offspring import Offspring, note_change

SINGLE, POINT = range(2)
OPERATORS = {"single": SINGLE, "point": POINT}


class Mutation(NamedTuple):
    operator: int
    hits: int  # how many genes point mutation draws
    stream: np.ndarray


def new_mutation(name: str, rate: float, n_genes: int, stream: np.ndarray) -> Mutation:
    return Mutation(OPERATORS[name], max(1, round(rate * n_genes)), stream)


@inline
def _hit(genome: Genome, position: int, stream: np.ndarray) -> None:
    gene = below(stream, N_GENES) if position < genome.first_output else LEFT
    redraw(genome, position, gene, stream)


@inline
def single(genome: Genome, cache: ColumnCache, child: Offspring, stream: np.ndarray) -> None:
    position = cache.active[below(stream, cache.tally[0].active)].position
    note_change(genome, position, child)
    _hit(genome, position, stream)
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
def point(genome: Genome, cache: ColumnCache, child: Offspring, mutation: Mutation) -> None:
    node_genes = (genome.first_output - genome.n_inputs) * N_GENES
    n_outputs = len(genome.genes) - genome.first_output
    for _ in range(mutation.hits):
        index = below(mutation.stream, node_genes + n_outputs)
        if index < node_genes:
            position, gene = genome.n_inputs + index // N_GENES, index % N_GENES
        else:
            position, gene = genome.first_output + index - node_genes, LEFT
        if not cache.marked[position]:
            cache.marked[position] = True
            note_change(genome, position, child)
        redraw(genome, position, gene, mutation.stream)


@inline
def mutate(genome: Genome, cache: ColumnCache, child: Offspring, mutation: Mutation) -> None:
    child.tally[0].changes = child.tally[0].gaps = 0
    if mutation.operator == SINGLE:
        single(genome, cache, child, mutation.stream)
    else:
        point(genome, cache, child, mutation)
