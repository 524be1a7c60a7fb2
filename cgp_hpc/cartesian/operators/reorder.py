"""Goldman and Punch's Reorder: shuffle the nodes, keeping each after the two that it names.

The program is unchanged, and so are its cached columns, which move with their nodes.
"""

from typing import NamedTuple

import numpy as np

from ...compiler.jit import copy, inline, unsigned
from ...compiler.rng import below, borrow
from ..cache import ABSENT, ColumnCache, prune
from ..genome import FUNCTION, LEFT, N_GENES, RIGHT, Genome

AT_ONCE = 4  # most nodes have no more readers than this


class Shuffle(NamedTuple):
    """Scratch, by position; empty unless nodes move."""

    readers: np.ndarray  # the nodes that name each position in turn, the latest first
    first_reader: np.ndarray  # where a position's start, and the previous one's end
    waiting: np.ndarray  # how many of its connections name a node that is not placed yet
    ready: np.ndarray
    moved_to: np.ndarray
    genes: np.ndarray
    column: np.ndarray


def new_shuffle(size: int) -> Shuffle:
    return Shuffle(
        readers=np.zeros(2 * size + AT_ONCE, np.uint32),
        first_reader=np.empty(size + 1, np.uint32),
        waiting=np.zeros(size, np.uint8),
        ready=np.empty(size, np.uint32),
        moved_to=np.arange(size, dtype=np.int32),
        genes=np.empty((size, N_GENES), np.uint32),
        column=np.empty(size, np.int64),
    )


@inline
def _list_readers(genome: Genome, shuffle: Shuffle) -> int:
    """A counting sort of the connections. Return how many nodes are ready: they name no other."""
    genes, first_reader = genome.genes, shuffle.first_reader
    for position in range(len(first_reader)):
        first_reader[position] = 0
    n_ready = 0
    for node in range(unsigned(genome.n_inputs), unsigned(genome.first_output)):
        left, right = genes[node, LEFT], genes[node, RIGHT]
        first_reader[left] += 1
        first_reader[right] += 1
        waiting = shuffle.waiting[node] = (left >= genome.n_inputs) + (right >= genome.n_inputs)
        shuffle.ready[unsigned(n_ready)] = node
        n_ready += waiting == 0
    end = 0
    for position in range(len(first_reader)):
        end = first_reader[position] = end + first_reader[position]
    for node in range(unsigned(genome.n_inputs), unsigned(genome.first_output)):
        for source in (genes[node, LEFT], genes[node, RIGHT]):
            place = first_reader[source] = np.uint32(first_reader[source] - 1)
            shuffle.readers[place] = node
    return n_ready


@inline
def _count_down(shuffle: Shuffle, place: int, end: int) -> tuple[int, bool]:
    """A reader, and whether it has become ready. One beyond the end is left as it is."""
    reader, real = shuffle.readers[unsigned(place)], place < end
    still = shuffle.waiting[reader] = np.uint8(shuffle.waiting[reader] - real)
    return reader, real & (still == 0)


@inline
def _draw_order(genome: Genome, shuffle: Shuffle, stream: np.ndarray) -> None:
    ready = shuffle.ready
    n_ready, own = _list_readers(genome, shuffle), borrow(stream)
    for position in range(genome.n_inputs, genome.first_output):
        pick = unsigned(below(own, n_ready))
        n_ready -= 1
        node, ready[pick] = ready[pick], ready[unsigned(n_ready)]
        shuffle.moved_to[node] = position
        start, end = shuffle.first_reader[node], shuffle.first_reader[unsigned(node + 1)]
        # The number of readers cannot be foreseen, so idle steps cost less than stopping in time.
        while True:
            a, a_ready = _count_down(shuffle, start, end)
            b, b_ready = _count_down(shuffle, start + 1, end)
            c, c_ready = _count_down(shuffle, start + 2, end)
            d, d_ready = _count_down(shuffle, start + 3, end)
            for reader, is_ready in ((a, a_ready), (b, b_ready), (c, c_ready), (d, d_ready)):
                ready[unsigned(n_ready)] = reader
                n_ready += is_ready
            start = np.uint32(start + AT_ONCE)
            if start >= end:
                break
    stream[0] = own[0]


@inline
def move_genes(genome: Genome, shuffle: Shuffle) -> None:
    genes, moved_to = genome.genes, shuffle.moved_to
    for old in range(unsigned(genome.n_inputs), unsigned(len(genes))):
        moved = shuffle.genes[unsigned(moved_to[old])]
        moved[FUNCTION] = genes[old, FUNCTION]
        moved[LEFT], moved[RIGHT] = moved_to[genes[old, LEFT]], moved_to[genes[old, RIGHT]]
    copy(shuffle.genes[genome.n_inputs :], genes[genome.n_inputs :])


@inline
def move_columns(genome: Genome, cache: ColumnCache, shuffle: Shuffle) -> None:
    """`prune` must follow."""
    column, active = cache.column, cache.active
    for place in range(cache.n_active[0]):
        old = active[place].position
        shuffle.column[place], column[old] = column[old], ABSENT
    for place in range(cache.n_active[0]):
        column[shuffle.moved_to[active[place].position]] = shuffle.column[place]
    count = 0
    for position in range(unsigned(genome.n_inputs), unsigned(len(column))):
        active[unsigned(count)].position = position
        count += column[position] != ABSENT


def reorder(genome: Genome, cache: ColumnCache, shuffle: Shuffle, stream: np.ndarray) -> None:
    _draw_order(genome, shuffle, stream)
    move_genes(genome, shuffle)
    move_columns(genome, cache, shuffle)
    prune(genome, cache)
