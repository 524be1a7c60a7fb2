"""Goldman and Punch's Reorder: shuffle the nodes, keeping each after the two that it names.

The program is unchanged, and so are its cached columns, which move with their nodes.
"""

from typing import NamedTuple

import numpy as np

from ...compiler.jit import copy, inline
from ...compiler.rng import below
from ..cache import ABSENT, ColumnCache, prune
from ..genome import FUNCTION, LEFT, N_GENES, RIGHT, Genome

END = -1


class Shuffle(NamedTuple):
    """Scratch, by position; empty unless nodes move. A link is 2 * node, plus 1 for RIGHT."""

    first_link: np.ndarray  # the head of the list of links that name this position
    next_link: np.ndarray  # by link
    waiting: np.ndarray  # how many of its links name a node that is not placed yet
    ready: np.ndarray
    moved_to: np.ndarray
    genes: np.ndarray
    column: np.ndarray


def new_shuffle(size: int) -> Shuffle:
    lists = [np.empty(length, np.int32) for length in (size, 2 * size, size, size, size)]
    return Shuffle._make([*lists, np.empty((size, N_GENES), np.uint32), np.empty(size, np.int64)])


@inline
def _draw_order(genome: Genome, shuffle: Shuffle, stream: np.ndarray) -> None:
    for position in range(len(genome.genes)):
        shuffle.first_link[position], shuffle.moved_to[position] = END, position
    n_ready = 0
    for node in range(genome.n_inputs, genome.first_output):
        waiting = 0
        for side in range(2):
            source, link = genome.genes[node, LEFT + side], 2 * node + side
            shuffle.next_link[link], shuffle.first_link[source] = shuffle.first_link[source], link
            waiting += source >= genome.n_inputs
        shuffle.waiting[node], shuffle.ready[n_ready] = waiting, node
        n_ready += waiting == 0
    for position in range(genome.n_inputs, genome.first_output):
        pick = below(stream, n_ready)
        n_ready -= 1
        node, shuffle.ready[pick] = shuffle.ready[pick], shuffle.ready[n_ready]
        shuffle.moved_to[node] = position
        link = shuffle.first_link[node]
        while link != END:
            shuffle.waiting[link >> 1] -= 1
            shuffle.ready[n_ready] = link >> 1
            n_ready += shuffle.waiting[link >> 1] == 0
            link = shuffle.next_link[link]


@inline
def move_genes(genome: Genome, shuffle: Shuffle) -> None:
    genes, moved_to = genome.genes, shuffle.moved_to
    for old in range(genome.n_inputs, len(genes)):
        moved = shuffle.genes[moved_to[old]]
        moved[FUNCTION] = genes[old, FUNCTION]
        moved[LEFT], moved[RIGHT] = moved_to[genes[old, LEFT]], moved_to[genes[old, RIGHT]]
    copy(shuffle.genes[genome.n_inputs :], genes[genome.n_inputs :])


@inline
def move_columns(genome: Genome, cache: ColumnCache, shuffle: Shuffle) -> None:
    """`prune` must follow."""
    for old in range(genome.n_inputs, len(genome.genes)):
        shuffle.column[shuffle.moved_to[old]] = cache.column[old]
    n_active = 0
    for position in range(genome.n_inputs, len(genome.genes)):
        cache.column[position] = shuffle.column[position]
        cache.active[n_active].position = position
        n_active += cache.column[position] != ABSENT


def reorder(genome: Genome, cache: ColumnCache, shuffle: Shuffle, stream: np.ndarray) -> None:
    _draw_order(genome, shuffle, stream)
    move_genes(genome, shuffle)
    move_columns(genome, cache, shuffle)
    prune(genome, cache)
